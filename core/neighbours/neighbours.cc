#include "core/neighbours/neighbours.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors/error.h"
#include "core/neighbours/distances.h"

namespace hack {
namespace {

Neighbourhood FromSquares(const Neighbourhood& squares, FeatureShape shape, std::size_t searched) {
  constexpr double kLargestSquare = 1e38;  // beyond it float32 has overflowed
  const double unit = shape.IsVector() ? 1 : 255;
  Neighbourhood found(searched);
  for (std::size_t i = 0; i < squares.rows().size(); ++i)
    found.Offer(std::sqrt(std::min(squares.distances()[i], kLargestSquare)) / unit, squares.rows()[i]);
  return found;
}

}  // namespace

void Neighbourhood::Offer(double distance, std::size_t row) {
  if (!Admits(distance)) return;
  count_ = std::min(count_ + 1, kNeighbours);
  std::size_t place = count_ - 1;
  for (; place > 0 && nearest_[place - 1] > distance; --place) {
    nearest_[place] = nearest_[place - 1];
    rows_[place] = rows_[place - 1];
  }
  nearest_[place] = distance;
  rows_[place] = row;
}

void Neighbourhood::Merge(const Neighbourhood& other) {
  searched_ += other.searched_;
  for (std::size_t i = 0; i < other.count_; ++i) Offer(other.nearest_[i], other.rows_[i]);
}

double Neighbourhood::MeanDistance() const {
  if (count_ == 0) return 0;
  const std::span<const double> used =
      distances().first(std::min(count_, std::max<std::size_t>(searched_, 2) - 1));
  return std::accumulate(used.begin(), used.end(), 0.0) / static_cast<double>(used.size());
}

void ForEachQuery(const Features& queries, const Features& bank, std::size_t rows,
                  const std::function<void(std::size_t, std::span<const double>)>& visit) {
  if (queries.shape() != bank.shape()) throw Error(ErrorCode::kInvalid, "the features differ in shape");
  constexpr std::size_t kQueriesAtOnce = 16;  // that share one reading of the bank
  const FeatureShape& shape = bank.shape();
  rows = std::min(rows, bank.size());
  const std::span<const std::uint8_t> searched = bank.bytes().first(rows * shape.RowBytes());
  std::vector<double> squares(std::min(kQueriesAtOnce, queries.size()) * rows);
  for (std::size_t query = 0; query < queries.size(); ++query) {
    if (query % kQueriesAtOnce == 0) {
      const std::span<const std::uint8_t> next = queries.bytes().subspan(
          query * shape.RowBytes(), std::min(kQueriesAtOnce, queries.size() - query) * shape.RowBytes());
      if (shape.IsVector()) {
        SquaredDistances(FloatsOf(next), FloatsOf(searched), shape.Values(), squares);
      } else {
        SquaredDistances(next, searched, shape.Values(), squares);
      }
    }
    visit(query, std::span(squares).subspan(query % kQueriesAtOnce * rows, rows));
  }
}

std::vector<Neighbourhood> FindNeighbours(const Features& queries, const Features& bank, std::size_t rows) {
  std::vector<Neighbourhood> found(queries.size());
  ForEachQuery(queries, bank, rows, [&](std::size_t query, std::span<const double> squares) {
    Neighbourhood nearest;  // by their squares
    for (std::size_t row = 0; row < squares.size(); ++row) {
      if (nearest.Admits(squares[row]) && bank.hash(row) != queries.hash(query))
        nearest.Offer(squares[row], row);
    }
    found[query] = FromSquares(nearest, bank.shape(), squares.size());
  });
  return found;
}

void MeasureRows(const Features& queries, std::size_t query, const Features& bank,
                 std::span<MeasuredRow> rows) {
  std::vector<std::size_t> places(rows.size());
  std::ranges::transform(rows, places.begin(), &MeasuredRow::row);
  ForEachQuery(queries.Pick(std::vector{query}), bank.Pick(places), SIZE_MAX,
               [&](std::size_t /*query*/, std::span<const double> squares) {
                 for (std::size_t i = 0; i < rows.size(); ++i) rows[i].square = squares[i];
               });
}

Neighbourhood NearestAmong(std::vector<MeasuredRow> rows, FeatureShape shape, std::size_t searched) {
  std::ranges::sort(rows, {}, &MeasuredRow::row);  // the first of equals wins
  Neighbourhood nearest;
  for (const auto& [row, square] : rows) nearest.Offer(square, row);
  return FromSquares(nearest, shape, searched);
}

}  // namespace hack

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/features/features.h"

namespace hack {

inline constexpr std::size_t kNeighbours = 10;

// The distances from one image to its nearest in some banks.
class Neighbourhood {
 public:
  Neighbourhood() = default;
  // `searched` is the number of rows in the banks, the image's own copy included.
  explicit Neighbourhood(std::size_t searched) : searched_(searched) {}

  bool Admits(double distance) const { return count_ < kNeighbours || distance < nearest_.back(); }
  void Offer(double distance, std::size_t row = 0);
  void Merge(const Neighbourhood& other);

  // Over min(10, rows - 1) neighbours, but at least one: the same number for an image that is in the bank
  // and for one that is not. Zero when there is no neighbour.
  double MeanDistance() const;

  std::span<const double> distances() const { return std::span(nearest_).first(count_); }  // ascending
  std::span<const std::uint32_t> rows() const { return std::span(rows_).first(count_); }   // each in its bank

 private:
  std::array<double, kNeighbours> nearest_{};
  std::array<std::uint32_t, kNeighbours> rows_{};
  std::size_t count_ = 0;
  std::size_t searched_ = 0;
};

// Calls visit(query, squares) for each query in turn, with its squared distance to each of the first `rows`
// of `bank`. Pixels count from 0 to 255.
void ForEachQuery(const Features& queries, const Features& bank, std::size_t rows,
                  const std::function<void(std::size_t, std::span<const double>)>& visit);

// Among the first `rows` of `bank`. Distances are Euclidean, with pixels scaled to [0, 1]. A row with the
// query's input hash is not its neighbour.
std::vector<Neighbourhood> FindNeighbours(const Features& queries, const Features& bank,
                                          std::size_t rows = SIZE_MAX);

// These two do the same for a query whose nearest are known to be among a few rows.
struct MeasuredRow {
  std::size_t row = 0;
  double square = 0;
};

// Sets each one's square as ForEachQuery() gives it.
void MeasureRows(const Features& queries, std::size_t query, const Features& bank,
                 std::span<MeasuredRow> rows);
Neighbourhood NearestAmong(std::vector<MeasuredRow> rows, FeatureShape shape, std::size_t searched);

}  // namespace hack

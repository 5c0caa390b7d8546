#include "core/matching/assignment.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/errors/error.h"

namespace hack {
namespace {

constexpr int kNone = -1;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Shortest augmenting paths, after Jonker and Volgenant. Columns have prices, and each assigned row holds
// a column that is cheapest for it at those prices; once every row does, the assignment is optimal.
class Solver {
 public:
  Solver(std::span<const float> costs, std::size_t size)
      : costs_(costs),
        size_(size),
        column_of_(size, kNone),
        row_of_(size, kNone),
        prices_(size),
        lengths_(size),
        came_from_(size),
        columns_(size) {}

  Assignment Solve() && {
    SetFirstPrices();
    for (int row = 0; std::cmp_less(row, size_); ++row) Augment(row, FindPath(row));
    return std::move(column_of_);
  }

 private:
  std::span<const float> Row(std::size_t row) const { return costs_.subspan(row * size_, size_); }

  // Each column starts at its mean cost, which takes out what all rows agree on.
  void SetFirstPrices() {
    for (std::size_t row = 0; row < size_; ++row) {
      const std::span<const float> costs = Row(row);
      for (std::size_t column = 0; column < size_; ++column) prices_[column] += costs[column];
    }
    for (double& price : prices_) price /= static_cast<double>(size_);
  }

  // Dijkstra's search from a free row to the nearest free column, which it returns. Reprices the columns
  // that it settled on the way.
  int FindPath(int start) {
    std::ranges::fill(lengths_, kInfinity);
    std::iota(columns_.begin(), columns_.end(), 0);
    std::size_t open = size_;  // columns_[0, open) are not settled yet
    int row = start;
    double offset = 0;
    while (true) {
      const std::span<const float> costs = Row(row);
      std::size_t nearest = 0;
      double least = kInfinity;
      for (std::size_t i = 0; i < open; ++i) {
        const int column = columns_[i];
        if (const double length = offset + costs[column] - prices_[column]; length < lengths_[column]) {
          lengths_[column] = length;
          came_from_[column] = row;
        }
        // Among equals a free column ends the search, which matters when many costs tie.
        if (lengths_[column] < least || (lengths_[column] == least && row_of_[column] == kNone)) {
          least = lengths_[column];
          nearest = i;
        }
      }
      const int column = columns_[nearest];
      std::swap(columns_[nearest], columns_[--open]);
      if (row_of_[column] == kNone) {
        for (std::size_t i = open; i < size_; ++i) prices_[columns_[i]] += lengths_[columns_[i]] - least;
        return column;
      }
      row = row_of_[column];
      offset = least - (Row(row)[column] - prices_[column]);
    }
  }

  void Augment(int start, int column) {
    for (int row = kNone; row != start;) {
      row = came_from_[column];
      row_of_[column] = row;
      std::swap(column_of_[row], column);
    }
  }

  std::span<const float> costs_;
  std::size_t size_;
  Assignment column_of_;
  std::vector<int> row_of_;
  std::vector<double> prices_;
  std::vector<double> lengths_;
  std::vector<int> came_from_;
  std::vector<int> columns_;
};

}  // namespace

Assignment SolveAssignment(std::span<const float> costs, std::size_t size) {
  if (costs.size() != size * size) throw Error(ErrorKind::kInvalid, "the cost matrix is not square");
  if (!std::ranges::all_of(costs, [](float cost) { return std::isfinite(cost); })) {
    throw Error(ErrorKind::kInvalid, "an assignment cost is not finite");
  }
  return Solver(costs, size).Solve();
}

}  // namespace hack

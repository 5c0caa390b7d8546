#include "core/search/nearest.h"

#include <faiss/IndexHNSW.h>
#include <faiss/IndexIVFFlat.h>
#include <faiss/utils/distances.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <memory>

namespace hack {
namespace {

constexpr std::size_t kMostExactSearched = 16'384;  // of the rows or of the queries, whichever are fewer
constexpr std::size_t kRowsInACell = 128;
constexpr int kCellsProbed = 12;
constexpr std::size_t kQueriesInARound = 4096;

// faiss links a graph in another order on several threads. The count belongs to the calling thread.
class OneThread {
 public:
  OneThread() { omp_set_num_threads(1); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

// Cells of rows about centres, and a graph that leads a query to the nearest centres.
class CellIndex {
 public:
  CellIndex(std::span<const float> rows, std::size_t width)
      : centres_(static_cast<int>(width), 16), cells_(&centres_, width, rows.size() / width / kRowsInACell) {
    const auto count = static_cast<faiss::idx_t>(rows.size() / width);
    centres_.hnsw.efSearch = 2 * kCellsProbed;
    cells_.cp.niter = 4;
    cells_.cp.min_points_per_centroid = 1;
    cells_.cp.max_points_per_centroid = 24;
    cells_.nprobe = kCellsProbed;
    cells_.train(count, rows.data());
    cells_.add(count, rows.data());
  }

  const faiss::Index& index() const { return cells_; }

 private:
  faiss::IndexHNSWFlat centres_;
  faiss::IndexIVFFlat cells_;
};

}  // namespace

std::vector<std::vector<Hit>> FindNearest(std::span<const float> rows, std::span<const float> queries,
                                          std::size_t width, std::size_t count) {
  const std::size_t row_count = rows.size() / width;
  std::vector<std::vector<Hit>> hits(queries.size() / width);
  count = std::min(count, row_count);
  if (count == 0) return hits;

  const OneThread one_thread;
  std::unique_ptr<CellIndex> cells;
  if (std::min(row_count, hits.size()) > kMostExactSearched) cells = std::make_unique<CellIndex>(rows, width);
  std::vector<float> squares(std::min(kQueriesInARound, hits.size()) * count);
  std::vector<faiss::idx_t> found(squares.size());
  for (std::size_t first = 0; first < hits.size(); first += kQueriesInARound) {
    const std::size_t size = std::min(kQueriesInARound, hits.size() - first);
    const float* const some = &queries[first * width];
    if (cells) {
      cells->index().search(static_cast<faiss::idx_t>(size), some, static_cast<faiss::idx_t>(count),
                            squares.data(), found.data());
    } else {
      faiss::knn_L2sqr(some, rows.data(), width, size, row_count, count, squares.data(), found.data());
    }
    for (std::size_t i = 0; i < size * count; ++i) {
      if (found[i] >= 0)
        hits[first + i / count].push_back(
            {static_cast<std::uint32_t>(found[i]), std::sqrt(std::max(squares[i], 0.0F))});
    }
  }
  return hits;
}

}  // namespace hack

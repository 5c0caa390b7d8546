#pragma once

#include <cstdint>

#include "core/geometry/spot.h"

namespace hack {

// Within each batch of `rows`, the particles that those images hold are reassigned among them, at the
// least total of distance plus `loyalty * (starting norm - particle's norm)²`.
struct Reassignment {
  // For each image of the class.
  const Spot* points;
  const float* starting_norms;
  Spot* particles;

  const std::int64_t* rows;
  std::int64_t count;
  int batch_size;
  float loyalty;

  std::int64_t Batches() const { return (count + batch_size - 1) / batch_size; }
  const std::int64_t* RowsOf(std::int64_t batch) const { return rows + batch * batch_size; }
  int SizeOf(std::int64_t batch) const {
    const std::int64_t left = count - batch * batch_size;
    return left < batch_size ? static_cast<int>(left) : batch_size;
  }
};

void ReassignBatch(const Reassignment& reassignment, std::int64_t batch);

}  // namespace hack

#pragma once

// Includes LibTorch: for core/ only.

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "core/geometry/disk.h"

namespace hack {

// Where each image of a class lies and the particle that it is pulled toward, on one device. The first rows
// of `anchors` are the members', and the rest the negatives'.
struct Targets {
  // `standardised` is undefined for the paper recipe.
  Targets(std::span<const Point> first, const at::Tensor& standardised, float weight, at::Device device);

  at::Tensor particles;  // stays one-to-one
  at::Tensor starting_norms;
  at::Tensor points;  // as each image's latest step placed it
  at::Tensor anchors;
  at::Tensor directions;  // if defined, these take the place of the head's; a row for each row of anchors
  float loyalty;          // see Reassignment
};

// One step's rows of the class's tables: `members` images of the class, then negatives.
struct StepRows {
  at::Tensor outputs;  // the network's, detached
  at::Tensor rows;
  std::int64_t members = 0;
};

// The part of a step that lies between the network's forward and backward passes.
class Objective {
 public:
  virtual ~Objective() = default;
  virtual void Place(const StepRows& step, const Targets& targets) const = 0;
  // Within each batch of `rows`, as reassignment.h says.
  virtual void Reassign(const at::Tensor& rows, int batch_size, const Targets& targets) const = 0;
  // Of the loss, with respect to the outputs.
  virtual at::Tensor Gradient(const StepRows& step, const Targets& targets) const = 0;
};

const Objective& FusedObjective();
const Objective& PlainObjective();

// core/head/polar_head.h in LibTorch's operations. `rows` says which row of `anchors` each row of `outputs`
// has. `anchors` is undefined for the paper recipe.
at::Tensor TangentsOf(const at::Tensor& outputs, const at::Tensor& rows, const at::Tensor& anchors);

// (n, 2) tensors on any device.
std::vector<Point> ToPoints(const at::Tensor& points);
at::Tensor ToTensor(std::span<const Point> points, at::Device device);

}  // namespace hack

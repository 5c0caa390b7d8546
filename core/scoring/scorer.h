#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/encoders/class_encoder.h"
#include "core/neighbours/class_means.h"

namespace hack {

// One class of a model. Classes are numbered by their place in it.
struct ScoringClass {
  std::unique_ptr<const ClassEncoder> encoder;  // null for a class that only serves as a rival
  Features bank;                                // empty for the paper recipe
  std::vector<float> mean;
  std::vector<std::size_t> rivals;
};

struct Verdict {
  std::size_t class_index = 0;
  Placement placement;
};

// Places new images with a model's encoders. Thread-safe.
class Scorer {
 public:
  // "Fits best" is the smallest norm among this many classes, those whose means are nearest to the image.
  static constexpr std::size_t kCandidates = 10;

  explicit Scorer(std::vector<ScoringClass> classes);  // at least one has an encoder

  // Judges each image against its entry of `wanted`, a class with an encoder, or with none against the
  // class that fits best.
  std::vector<Verdict> Judge(const Features& images,
                             std::span<const std::optional<std::size_t>> wanted) const;

 private:
  std::vector<std::size_t> Candidates(const Features& image) const;
  std::vector<Anchors> AnchorsFor(const Features& image, std::span<const std::size_t> candidates) const;

  std::vector<ScoringClass> classes_;
  std::vector<std::size_t> trained_;  // the classes with encoders, as trained_means_ numbers them
  ClassMeans trained_means_;
};

}  // namespace hack

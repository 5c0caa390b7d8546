#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/features/features.h"

namespace hack {

// What one class brings to the opinion.
struct LabelledSample {
  std::size_t number = 0;
  std::size_t members = 0;  // of the whole class
  bool is_trained = false;  // or else it is only a rival
  Features rows;            // at least one; no hash is in two samples
};

// What the opinion says of an image that is filed under some class.
struct LabelVerdict {
  double support = 0;     // that class's score: about 1 for its clear members, and 0 for others
  double quality = 1;     // the chance that the label is right
  std::size_t other = 0;  // the likeliest other class

  bool IsWrong() const { return quality < 0.5; }
};

// What a model has of one of its classes.
struct ClassPart {
  bool has_bank = false;
  bool is_trained = false;
};

// A classifier over a model's classes, with an estimate of how many of each one's labels are wrong. It judges
// an image that it was fitted on as if that image had been left out. Thread-safe.
class Opinion {
 public:
  // How many rows of each class it wants, when there are this many.
  static std::size_t SampleSize(std::size_t classes);

  // Takes two classes or more, by rising number, and returns safetensors.
  static std::string Fit(std::span<const LabelledSample> samples);

  // Throws Error if it is damaged.
  Opinion(std::string_view safetensors, FeatureShape shape);
  ~Opinion();

  // The classes that it knows, by rising number, and whether one of them has an encoder.
  std::span<const std::size_t> classes() const;
  bool IsTrained(std::size_t number) const;

  // Throws Error unless it knows just the classes that have banks, and which of them are trained.
  void RequireFits(std::span<const ClassPart> parts) const;

  // If `rivals` is not empty, only those are weighed against the given class.
  std::vector<LabelVerdict> Judge(const Features& images, std::size_t given,
                                  std::span<const std::size_t> rivals = {}) const;

  // The likeliest trained class of each image.
  std::vector<std::size_t> Choose(const Features& images) const;

 private:
  struct Parts;
  std::unique_ptr<const Parts> parts_;
};

}  // namespace hack

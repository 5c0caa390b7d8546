#pragma once

// What each backbone says about itself. docs/encoders.md tells how to add one.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace hack {

class FrozenNetwork;
struct NetworkSource;

// The sides, in pixels, of the square images that a network takes.
struct ImageSizes {
  int usual = 0;
  int least = 0;
  int most = 0;
  int step = 1;
};

// For red, green and blue, on a scale from 0 to 1.
struct Normalisation {
  std::array<float, 3> mean{};
  std::array<float, 3> deviation{};
};

inline constexpr Normalisation kImageNet{.mean = {0.485F, 0.456F, 0.406F},
                                         .deviation = {0.229F, 0.224F, 0.225F}};

// Vectors of unit length that have nothing in common lie at about this squared distance, and few lie farther.
inline constexpr double kUnrelated = 2;

// The file model.safetensors of a repository on huggingface.co, at a fixed commit.
struct PublishedWeights {
  std::string repository;
  std::string commit;
  std::string sha256;
  std::uint64_t bytes = 0;
};

// A model stores only its backbone's name and description, and relies on its features. So an entry never
// changes in a way that changes them: other weights are another entry.
struct BackboneEntry {
  std::string name;  // as users type it
  int width = 0;     // of its features
  ImageSizes sizes;
  Normalisation normalisation;
  PublishedWeights weights;
  bool prefers_integers = false;  // set if int8 is measured to keep its quality, and so is a CPU's default
  std::string description;        // of one that is not built in: all that is needed to make the entry again
  std::string prefix;             // may stand before its tensors' names, as when it is part of a larger model
  std::uint64_t parameters = 0;   // that its network reads, and keeps in memory
  // Set if, on a CPU, the last digits of an image's features depend on its place in a batch.
  bool repeatable_only_alone = false;
  bool runs_in_integers = false;
  int patch = 0;                  // the pixels along a side of each of its patches; 0 if it has none
  int patch_width = 0;            // of their features
  double unrelated = kUnrelated;  // for its features
  // Throws Error if the weights are not this network's.
  std::function<std::unique_ptr<FrozenNetwork>(const NetworkSource&)> make;
};

// Those of cmake/Backbones.cmake, in its order. They last as long as the process.
std::span<const BackboneEntry> RegisteredBackbones();

}  // namespace hack

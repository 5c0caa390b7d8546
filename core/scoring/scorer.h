#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/results.h"
#include "core/details/patch_bank.h"
#include "core/encoders/class_encoder.h"
#include "core/evidence/clues.h"
#include "core/neighbours/class_means.h"

namespace hack {

class Assessor;

// One class of a model, as it is kept. Classes are numbered by their place in the model.
struct SavedClass {
  std::string weights;  // empty for a class that only serves as a rival
  std::string bank;     // empty for the paper recipe
  std::vector<float> mean;
  std::vector<std::size_t> rivals;
};

// The class that an image was judged against, and all its results but those that need the class's ranking.
struct Verdict {
  std::size_t class_index = 0;
  Results results;
  std::optional<HeatMap> distances;  // with --details: of its patches, as multiples of the usual one
};

// Gives the patches of the image in that row. It is called at most once for each.
using PatchSource = std::function<Patches(std::size_t row)>;

// Places images with a model's encoders. Thread-safe once its classes are added.
class Scorer {
 public:
  // These two are for models that are not screened, and Judge() has a way of its own for those.
  // "Fits best" is the smallest norm among this many classes, those whose means are nearest to the image.
  static constexpr std::size_t kCandidates = 10;
  // Another class is looked for only if an image's norm is above this: beyond its own class's particles.
  static constexpr double kSuspectNorm = 2;

  // Whether its encoders are worth a trip to a GPU. Each class that a request touches makes one, so a small
  // encoder runs on the CPU whatever the device.
  static bool WantsGpu(const EncoderSpec& spec) {
    return spec.architecture == Architecture::kResNet20 ||
           (spec.architecture == Architecture::kLeNet && spec.size > 32);
  }

  Scorer(const EncoderSpec& spec, const Device& device)
      : spec_(spec), device_(WantsGpu(spec) ? device : Device()), patch_device_(device) {}

  // In the order of their numbers. Throws Error if it is damaged.
  void Add(std::string name, SavedClass saved);
  // A screened model of several classes has an opinion, which comes after them. Empty stands for none. Throws
  // Error if it is damaged, is missing, or does not fit the classes.
  void SetOpinion(std::string_view safetensors);

  // Judges each image against its entry of `wanted`, a class with weights, or with none against the class
  // that fits best. A model with --details needs `patches_of`.
  std::vector<Verdict> Judge(const Features& images, std::span<const std::optional<std::size_t>> wanted,
                             const PatchSource& patches_of = {}) const;

  // A verdict's distances, on the scale where 0 is usual and 1 is a region with the norm `threshold`.
  HeatMap HeatOf(HeatMap distances, std::size_t class_index, double threshold) const;

 private:
  using RowsByClass = std::map<std::size_t, std::vector<std::size_t>>;

  // A few rivals can only seem farther than all of them do, so they give a floor under the norm.
  enum class Rivals : std::uint8_t { kFew, kAll };

  struct LoadedClass : Witness {
    std::vector<std::size_t> rivals;
    std::shared_ptr<const Assessor> assessor;  // in a screened model, in place of the next two
    std::unique_ptr<const ClassEncoder> encoder;
    std::shared_ptr<const KindMap> kinds;      // in an unlabelled model
    std::shared_ptr<const PatchBank> patches;  // with --details, unless the class has only one picture
  };

  std::vector<Verdict> JudgeScreened(const Features& images,
                                     std::span<const std::optional<std::size_t>> wanted,
                                     const PatchSource& patches_of) const;
  // `regions` is empty, or has one for each image.
  std::vector<Results> Assess(const Features& images, std::size_t index, bool is_labelled,
                              std::span<const Regions> regions = {}) const;
  void AddMargins(const Features& images, std::span<Verdict> verdicts) const;

  std::vector<Verdict> JudgeUnscreened(const Features& images,
                                       std::span<const std::optional<std::size_t>> wanted) const;
  // With `ceilings`, one for each image, it tries only the classes that could be suggested within them.
  std::vector<Verdict> Place(const Features& images, std::span<const std::optional<std::size_t>> wanted,
                             std::span<const double> ceilings = {}) const;
  // Leaves out the trials whose norm passes its ceiling even against a few rivals.
  RowsByClass PruneTrials(const Features& images, const RowsByClass& trials,
                          std::span<const double> ceilings) const;
  std::span<const std::size_t> RivalsOf(std::size_t index, Rivals which) const;
  std::vector<std::size_t> Candidates(const Features& image) const;
  std::map<std::size_t, std::vector<Anchors>> AnchorsFor(const Features& images, const RowsByClass& trials,
                                                         Rivals which) const;

  EncoderSpec spec_;
  Device device_;
  Device patch_device_;
  std::vector<LoadedClass> classes_;
  std::vector<std::size_t> trained_;  // the classes with encoders, as trained_means_ numbers them
  ClassMeans trained_means_;
  std::unique_ptr<const Opinion> opinion_;
};

}  // namespace hack

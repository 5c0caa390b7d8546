#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/selection/coverage.h"
#include "server/viewing/new_images.h"

namespace hack {

// The new images that may be worth labelling, out of any number. It keeps a bounded sample, which depends on
// the seed and the images, and not on the order in which they come.
class CandidatePool {
 public:
  CandidatePool(const EncoderSpec& encoder, std::size_t count, std::uint64_t seed);

  // The image's record has its path.
  void Offer(NewImage image);

  // Up to `count`, the most wanted first. It empties the pool. `check` is called now and then, and may throw.
  std::vector<ImageRecord> Choose(const KnownImages& known, int threads, const std::function<void()>& check);

  // Of the images that were ruled out, so far. One that was left out of the sample is not among them.
  const FindingCounts& passed_over() const { return passed_over_; }

 private:
  struct Entry {
    ImageRecord record;
    InputHash hash{};
    std::vector<float> row;  // folded
    std::string thumbnail;
    std::int64_t longest_side = 0;
  };

  // Those with the lowest lots stay. An image's lot is the hash of its input and the seed.
  using Sample = std::map<Digest, Entry>;

  void PassOver(Finding finding, std::size_t count);
  void RuleOutCopiedPictures(std::vector<Entry>& entries, int threads, const std::function<void()>& check);

  EncoderSpec encoder_;
  std::size_t count_;
  std::uint64_t seed_;
  // The typical, the atypical and the off-topic images have one each, so that none crowds the others out.
  std::array<Sample, 3> samples_;
  FindingCounts passed_over_;
};

}  // namespace hack

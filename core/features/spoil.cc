#include "core/features/spoil.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace hack {
namespace {

// Makes spoiled images one at a time. Each way of spoiling is a function from a position to a value in [0,
// 255].
class ImageSpoiler {
 public:
  ImageSpoiler(const Features& originals, Generator& generator)
      : originals_(originals), generator_(generator), side_(originals.shape().side) {}

  std::vector<std::uint8_t> Spoil(std::size_t original) {
    static constexpr std::array kKinds{&ImageSpoiler::Noise,    &ImageSpoiler::Blobs,  &ImageSpoiler::Flat,
                                       &ImageSpoiler::Inverted, &ImageSpoiler::Pasted, &ImageSpoiler::Shifted,
                                       &ImageSpoiler::Masked};
    const Painter paint = (this->*kKinds[generator_.Below(kKinds.size())])(Original(original));
    std::vector<std::uint8_t> pixels;
    pixels.reserve(originals_.shape().RowBytes());
    for (int channel = 0; channel < originals_.shape().channels; ++channel) {
      for (int y = 0; y < side_; ++y) {
        for (int x = 0; x < side_; ++x) pixels.push_back(static_cast<std::uint8_t>(paint(channel, y, x)));
      }
    }
    return pixels;
  }

 private:
  using Painter = std::function<double(int channel, int y, int x)>;

  int Below(int bound) { return static_cast<int>(generator_.Below(bound)); }

  Painter Original(std::size_t index) const {
    return [row = originals_.row(index), side = side_](int channel, int y, int x) {
      return row[(channel * side + y) * side + x];
    };
  }

  Painter Noise(const Painter& /*original*/) {
    return [this, level = 255 * generator_.Uniform()](int, int, int) { return level * generator_.Uniform(); };
  }

  Painter Blobs(const Painter& /*original*/) {
    constexpr int kKnots = 5;
    std::vector<double> knots(static_cast<std::size_t>(originals_.shape().channels) * kKnots * kKnots);
    for (double& knot : knots) knot = 255 * generator_.Uniform();
    return [knots = std::move(knots), side = side_](int channel, int y, int x) {
      const auto along = [side](int at) {
        return std::clamp((at + 0.5) * kKnots / side - 0.5, 0.0, kKnots - 1.001);
      };
      const int row = static_cast<int>(along(y));
      const int column = static_cast<int>(along(x));
      const double* const corner = &knots[(channel * kKnots + row) * kKnots + column];
      return std::lerp(std::lerp(corner[0], corner[1], along(x) - column),
                       std::lerp(corner[kKnots], corner[kKnots + 1], along(x) - column), along(y) - row);
    };
  }

  Painter Flat(const Painter& /*original*/) {
    return [level = 255 * std::pow(generator_.Uniform(), 2)](int, int, int) { return level; };
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is one of kKinds.
  Painter Inverted(const Painter& original) {
    return [original](int channel, int y, int x) { return 255 - original(channel, y, x); };
  }

  // Another image of the class, turned by a right angle.
  Painter Pasted(const Painter& original) {
    const Painter other = Original(generator_.Below(originals_.size()));
    return Patched(original, [other, side = side_](int channel, int y, int x) {
      return other(channel, x, side - 1 - y);
    });
  }

  Painter Shifted(const Painter& original) {
    const auto draw = [this] {
      const int length = side_ / 5 + Below(side_ / 2 - side_ / 5);
      return Below(2) == 0 ? length : side_ - length;
    };
    const int down = draw();
    const int right = draw();
    return [=, side = side_](int channel, int y, int x) {
      return original(channel, (y + down) % side, (x + right) % side);
    };
  }

  Painter Masked(const Painter& original) {
    return Patched(original, [](int, int, int) { return 0.0; });
  }

  // `patch` shows through a window of half the side.
  Painter Patched(const Painter& original, const Painter& patch) {
    const int half = side_ / 2;
    const int top = Below(half);
    const int left = Below(half);
    return [=](int channel, int y, int x) {
      const bool inside = y >= top && y < top + half && x >= left && x < left + half;
      return (inside ? patch : original)(channel, y, x);
    };
  }

  const Features& originals_;
  Generator& generator_;
  int side_;
};

// The noise is one to three times as strong as the originals' own spread.
class VectorSpoiler {
 public:
  VectorSpoiler(const Features& originals, Generator& generator)
      : originals_(originals), generator_(generator) {
    const std::vector<float> mean = originals.Mean();
    const std::span<const float> values = FloatsOf(originals.bytes());
    double squares = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      squares += std::pow(values[i] - (originals.size() > 1 ? mean[i % mean.size()] : 0), 2);
    }
    spread_ = std::sqrt(squares / static_cast<double>(values.size()));
  }

  std::vector<std::uint8_t> Spoil(std::size_t original) {
    const std::span<const float> from = FloatsOf(originals_.row(original));
    std::vector<float> to(from.size());
    if (generator_.Below(2) == 0) {
      std::ranges::transform(generator_.Permutation(from.size()), to.begin(),
                             [&](std::int64_t i) { return from[i]; });
    } else {
      const double strength = spread_ * (1 + 2 * generator_.Uniform()) * std::sqrt(12.0);
      std::ranges::transform(from, to.begin(),
                             [&](float value) { return value + strength * (generator_.Uniform() - 0.5); });
    }
    return {BytesOf(to).begin(), BytesOf(to).end()};
  }

 private:
  const Features& originals_;
  Generator& generator_;
  double spread_ = 0;
};

template <typename Spoiler>
Features SpoilWith(const Features& originals, std::size_t count, Generator& generator) {
  Spoiler spoiler(originals, generator);
  Features spoiled(originals.shape());
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t original = generator.Below(originals.size());
    const std::vector<std::uint8_t> row = spoiler.Spoil(original);
    spoiled.Append(std::ranges::equal(row, originals.row(original)) ? originals.hash(original) : InputHash{},
                   row);
  }
  return spoiled;
}

}  // namespace

Features Spoil(const Features& originals, std::size_t count, Generator& generator) {
  return (originals.shape().IsVector() ? SpoilWith<VectorSpoiler> : SpoilWith<ImageSpoiler>)(originals, count,
                                                                                             generator);
}

}  // namespace hack

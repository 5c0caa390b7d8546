#include "core/analysis/duplicates.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "core/errors/error.h"
#include "core/random/generator.h"

namespace hack {
namespace {

constexpr int kGreySide = 16;
constexpr int kColourSide = 4;
constexpr std::size_t kGreys = std::size_t{kGreySide} * kGreySide;

constexpr int kFrequencies = 8;
constexpr float kSpectrumLength = 400;

// The mean over each cell of a `cells` x `cells` grid, with a pixel on a border shared in proportion.
std::vector<double> Shrunk(std::span<const std::uint8_t> plane, int side, int cells) {
  const auto overlap = [&](int pixel, int cell) {
    return std::min((pixel + 1) * cells, (cell + 1) * side) - std::max(pixel * cells, cell * side);
  };
  std::vector<double> means;
  for (int row = 0; row < cells; ++row) {
    for (int column = 0; column < cells; ++column) {
      std::int64_t sum = 0;
      for (int y = row * side / cells; y * cells < (row + 1) * side; ++y) {
        for (int x = column * side / cells; x * cells < (column + 1) * side; ++x)
          sum += plane[y * side + x] * overlap(y, row) * overlap(x, column);
      }
      means.push_back(static_cast<double>(sum) / (side * side));
    }
  }
  return means;
}

double MeanGrey(const Signature& signature) {
  return std::accumulate(signature.begin(), signature.begin() + kGreys, 0.0) / kGreys;
}

using Projections = std::array<std::array<float, 64>, kGreys>;

Projections MakeProjections() {
  Generator generator(0, "near copies");
  Projections projections;
  for (auto& weights : projections) std::ranges::generate(weights, [&] { return generator.Normal(); });
  return projections;
}

// The lowest frequencies of a cosine transform along each row, with the result transposed.
template <std::size_t Rows>
std::array<float, kFrequencies * Rows> Transformed(const std::array<float, Rows * kGreySide>& values) {
  static const auto cosines = [] {
    std::array<float, std::size_t{kFrequencies} * kGreySide> table{};
    for (int frequency = 0; frequency < kFrequencies; ++frequency) {
      for (int x = 0; x < kGreySide; ++x)
        table[frequency * kGreySide + x] = std::cos(std::numbers::pi * frequency * (x + 0.5) / kGreySide);
    }
    return table;
  }();
  std::array<float, kFrequencies * Rows> sums{};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const float* const row = &values[i % Rows * kGreySide];
    sums[i] = std::inner_product(row, row + kGreySide, &cosines[i / Rows * kGreySide], 0.0F);
  }
  return sums;
}

// Mirroring changes only the signs of the transform, and a quarter turn transposes it as well.
Spectrum SpectrumOf(const Signature& signature) {
  std::array<float, kGreys> greys{};
  std::copy_n(signature.begin(), kGreys, greys.begin());
  const auto transform = Transformed<kFrequencies>(Transformed<kGreySide>(greys));
  std::array<float, sizeof(Spectrum)> strengths{};
  for (int u = 0; u < kFrequencies; ++u) {
    for (int v = 0; v < kFrequencies; ++v) {
      const float own = std::abs(transform[u * kFrequencies + v]);
      const float opposite = std::abs(transform[v * kFrequencies + u]);
      // Higher frequencies are fainter in any picture, and are weighted up to count alike.
      strengths[u * kFrequencies + v] = (u <= v ? own + opposite : std::abs(own - opposite)) * (u + v);
    }
  }
  const float length =
      std::sqrt(std::inner_product(strengths.begin(), strengths.end(), strengths.begin(), 1.0F));
  Spectrum spectrum{};
  std::ranges::transform(strengths, spectrum.begin(), [&](float strength) {
    return std::min(255.0F, strength * kSpectrumLength / length + 0.5F);
  });
  return spectrum;
}

}  // namespace

Signature SignatureOf(std::span<const std::uint8_t> planes, FeatureShape shape) {
  constexpr std::array kLuma{0.299, 0.587, 0.114};
  const std::size_t pixels = planes.size() / shape.channels;
  Signature signature{};
  std::array<double, kGreys> greys{};
  std::size_t next = kGreys;
  for (int channel = 0; channel < shape.channels; ++channel) {
    const std::span<const std::uint8_t> plane = planes.subspan(channel * pixels, pixels);
    const std::vector<double> fine = Shrunk(plane, shape.side, kGreySide);
    for (std::size_t i = 0; i < kGreys; ++i)
      greys[i] += fine[i] * (shape.channels == 1 ? 1 : kLuma.at(channel));
    for (const double colour : Shrunk(plane, shape.side, kColourSide))
      signature[next++] = std::lround(colour);
  }
  std::ranges::transform(greys, signature.begin(), [](double grey) { return std::lround(grey); });
  return signature;
}

// Each bit is the side of a random plane that the picture lies on.
std::uint64_t CodeOf(const Signature& signature) {
  static const Projections projections = MakeProjections();
  const auto mean = static_cast<float>(MeanGrey(signature));
  std::array<float, 64> sums{};
  for (std::size_t i = 0; i < kGreys; ++i) {
    for (std::size_t bit = 0; bit < sums.size(); ++bit)
      sums[bit] += projections[i][bit] * (signature[i] - mean);
  }
  std::uint64_t code = 0;
  for (const float sum : sums) code = code << 1 | static_cast<std::uint64_t>(sum > 0);
  return code;
}

double DistanceBetween(const Spectrum& a, const Spectrum& b) {
  int squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(squares) / kSpectrumLength;
}

Sketch SketchOf(const Signature& signature) { return {CodeOf(signature), SpectrumOf(signature)}; }

std::string PackSketch(const Sketch& sketch) {
  return {reinterpret_cast<const char*>(&sketch), sizeof(sketch)};
}

Sketch UnpackSketch(std::string_view bytes) {
  if (bytes.size() != sizeof(Sketch))
    throw Error(ErrorCode::kCorrupt, "a picture's sketch has the wrong size");
  std::array<char, sizeof(Sketch)> whole{};
  std::ranges::copy(bytes, whole.begin());
  return std::bit_cast<Sketch>(whole);
}

}  // namespace hack

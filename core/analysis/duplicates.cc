#include "core/analysis/duplicates.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "core/random/generator.h"

namespace hack {
namespace {

constexpr int kGreySide = 16;
constexpr int kColourSide = 4;
constexpr std::size_t kGreys = std::size_t{kGreySide} * kGreySide;

// Compression spreads a faint error over the whole picture, while two pictures that are merely alike differ
// sharply somewhere. Both bounds are shares of the picture's contrast, plus grey levels.
constexpr double kMeanShare = 0.05;
constexpr double kMeanLevels = 0.6;
constexpr double kWorstShare = 0.2;
constexpr double kWorstLevels = 3;
constexpr int kColourLevels = 10;

constexpr int kMostDifferentBits = 6;
constexpr std::size_t kWindow = 8;  // the codes after each, in each sorted order, that it is compared with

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

double Contrast(const Signature& signature) {
  const double mean = MeanGrey(signature);
  double squares = 0;
  for (std::size_t i = 0; i < kGreys; ++i) squares += (signature[i] - mean) * (signature[i] - mean);
  return std::sqrt(squares / kGreys);
}

using Projections = std::array<std::array<float, 64>, kGreys>;

Projections MakeProjections() {
  Generator generator(0, "near copies");
  Projections projections;
  for (auto& weights : projections) std::ranges::generate(weights, [&] { return generator.Normal(); });
  return projections;
}

std::size_t RootOf(std::vector<std::size_t>& parents, std::size_t index) {
  while (parents[index] != index) index = parents[index] = parents[parents[index]];
  return index;
}

// Two close codes share a long prefix under some rotation, and so lie near each other in that order.
std::vector<std::size_t> LinkNearCopies(std::span<const std::uint64_t> codes,
                                        const std::function<Signature(std::size_t)>& signature_of) {
  std::vector<std::size_t> parents(codes.size());
  std::iota(parents.begin(), parents.end(), 0);
  std::vector<std::size_t> order = parents;
  for (int rotation = 0; rotation < 64; rotation += 8) {
    std::ranges::sort(order, {},
                      [&](std::size_t index) { return std::pair(std::rotl(codes[index], rotation), index); });
    for (std::size_t place = 0; place < order.size(); ++place) {
      const std::size_t a = order[place];
      for (const std::size_t b :
           std::span(order).subspan(place + 1, std::min(kWindow, order.size() - place - 1))) {
        if (std::popcount(codes[a] ^ codes[b]) > kMostDifferentBits ||
            RootOf(parents, a) == RootOf(parents, b))
          continue;
        if (AreNearCopies(signature_of(a), signature_of(b))) parents[RootOf(parents, a)] = RootOf(parents, b);
      }
    }
  }
  return parents;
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

bool AreNearCopies(const Signature& a, const Signature& b) {
  const double contrast = std::min(Contrast(a), Contrast(b));
  double squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const int gap = std::abs(a[i] - b[i]);
    if (gap > (i < kGreys ? kWorstShare * contrast + kWorstLevels : kColourLevels)) return false;
    if (i < kGreys) squares += gap * gap;
  }
  return std::sqrt(squares / kGreys) <= kMeanShare * contrast + kMeanLevels;
}

// Links can chain, as the frames of a slow video do, so a picture joins only a leader that it is near itself.
std::vector<std::size_t> GroupNearCopies(std::span<const std::uint64_t> codes,
                                         const std::function<Signature(std::size_t)>& signature_of) {
  std::vector<std::size_t> parents = LinkNearCopies(codes, signature_of);
  std::vector<bool> is_linked(codes.size());
  for (std::size_t index = 0; index < codes.size(); ++index) {
    if (parents[index] != index) is_linked[RootOf(parents, index)] = true;
  }
  std::map<std::size_t, std::vector<std::pair<std::size_t, Signature>>> leaders_by_root;
  std::vector<std::size_t> leaders(codes.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  for (std::size_t index = 0; index < codes.size(); ++index) {
    if (!is_linked[RootOf(parents, index)]) continue;
    const Signature signature = signature_of(index);
    auto& earlier = leaders_by_root[RootOf(parents, index)];
    const auto found = std::ranges::find_if(
        earlier, [&](const auto& leader) { return AreNearCopies(leader.second, signature); });
    if (found != earlier.end()) {
      leaders[index] = found->first;
    } else {
      earlier.emplace_back(index, signature);
    }
  }
  return leaders;
}

}  // namespace hack

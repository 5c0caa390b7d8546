#include "server/store/compact_row.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <new>

#include "core/errors/error.h"

namespace hack {
namespace {

using Exponent = std::int16_t;
using Half = _Float16;

constexpr int kHighestHalfExponent = 15;

void RequireFit(bool holds) {
  if (!holds) throw Error(ErrorCode::kCorrupt, "an image's features do not fit their shape");
}

std::string Deflated(std::span<const std::uint8_t> pixels) {
  uLongf size = compressBound(pixels.size());
  std::string compact(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(compact.data()), &size, pixels.data(), pixels.size(),
                Z_BEST_SPEED) != Z_OK)
    throw std::bad_alloc();
  compact.resize(size);
  return compact;
}

std::vector<std::uint8_t> Inflated(std::string_view compact, std::size_t bytes) {
  std::vector<std::uint8_t> pixels(bytes);
  uLongf size = bytes;
  RequireFit(uncompress(pixels.data(), &size, BytesOf(compact).data(), compact.size()) == Z_OK &&
             size == bytes);
  return pixels;
}

std::string Halved(std::span<const float> values) {
  float largest = 0;
  for (const float value : values) largest = std::max(largest, std::abs(value));
  int bits = 0;
  std::frexp(largest, &bits);
  const auto exponent = static_cast<Exponent>(bits - kHighestHalfExponent);
  const double scale = std::ldexp(1.0, -exponent);
  std::vector<Half> halves(values.size());
  std::ranges::transform(values, halves.begin(),
                         [&](float value) { return static_cast<Half>(value * scale); });
  return std::string(reinterpret_cast<const char*>(&exponent), sizeof(exponent))
      .append(reinterpret_cast<const char*>(halves.data()), halves.size() * sizeof(Half));
}

// By a half's bits. With no instruction to count on, each conversion would be a call.
std::span<const float> FloatsOfHalves() {
  static const std::vector<float> floats = [] {
    std::vector<float> all(1 << 16);
    for (std::size_t bits = 0; bits < all.size(); ++bits)
      all[bits] = static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits)));
    return all;
  }();
  return floats;
}

std::vector<std::uint8_t> Widened(std::string_view compact, std::size_t width) {
  RequireFit(compact.size() == sizeof(Exponent) + width * sizeof(Half));
  Exponent exponent = 0;
  std::vector<std::uint16_t> halves(width);
  std::memcpy(&exponent, compact.data(), sizeof(exponent));
  std::memcpy(halves.data(), compact.data() + sizeof(exponent), width * sizeof(Half));
  const std::span<const float> floats = FloatsOfHalves();
  const double scale = std::ldexp(1.0, exponent);
  std::vector<float> values(width);
  std::ranges::transform(halves, values.begin(),
                         [&](std::uint16_t half) { return static_cast<float>(floats[half] * scale); });
  RequireFit(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }));
  const std::span<const std::uint8_t> bytes = BytesOf(values);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::string CompactRow(FeatureShape shape, std::span<const std::uint8_t> row) {
  RequireFit(row.size() == shape.RowBytes());
  return shape.IsVector() ? Halved(FloatsOf(row)) : Deflated(row);
}

std::vector<std::uint8_t> ExpandRow(FeatureShape shape, std::string_view compact) {
  return shape.IsVector() ? Widened(compact, shape.Values()) : Inflated(compact, shape.RowBytes());
}

}  // namespace hack

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace hack {

inline std::span<const std::uint8_t> BytesOf(std::span<const float> values) {
  return {reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes()};
}

// For rows of Features that are vectors, which are aligned.
inline std::span<const float> FloatsOf(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)};
}

// A digest of what the encoder is fed. Two images with one input hash are copies.
using InputHash = std::array<std::uint8_t, 32>;

inline std::span<const std::uint8_t> BytesOf(std::string_view bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

// A row of features is a square image (8-bit planes, one for each channel) or a vector of float32.
struct FeatureShape {
  int channels = 0;
  int side = 0;
  int width = 0;  // of a vector; 0 for an image

  bool IsVector() const { return width > 0; }
  std::size_t Values() const { return IsVector() ? width : static_cast<std::size_t>(channels) * side * side; }
  std::size_t RowBytes() const { return Values() * (IsVector() ? sizeof(float) : 1); }
  bool operator==(const FeatureShape&) const = default;
};

// Rows of one shape, each with its input hash.
class Features {
 public:
  Features() = default;
  explicit Features(FeatureShape shape) : shape_(shape) {}

  // Throws Error if the row has another size than the shape says.
  void Append(const InputHash& hash, std::span<const std::uint8_t> row);
  void Append(const Features& other, std::size_t index) { Append(other.hash(index), other.row(index)); }

  // Many rows, as hashes() and bytes() lay them out.
  void AppendPacked(std::span<const std::uint8_t> hashes, std::span<const std::uint8_t> rows);

  // The first `count` rows, or all if there are fewer. Of rows in hash order, that is a random sample.
  Features Head(std::size_t count) const;

  // Those rows, in that order.
  Features Pick(std::span<const std::size_t> rows) const;

  // Rows with one hash are not each other's neighbours, so a copy takes the hash of its original.
  void SetHash(std::size_t index, const InputHash& hash) { hashes_[index] = hash; }

  // The mean row, with pixels scaled to [0, 1].
  std::vector<float> Mean() const;

  const FeatureShape& shape() const { return shape_; }
  std::size_t size() const { return hashes_.size(); }
  bool empty() const { return hashes_.empty(); }
  const InputHash& hash(std::size_t index) const { return hashes_[index]; }
  std::span<const InputHash> hashes() const { return hashes_; }
  std::span<const std::uint8_t> bytes() const { return bytes_; }
  std::span<const std::uint8_t> row(std::size_t index) const {
    return bytes().subspan(index * shape_.RowBytes(), shape_.RowBytes());
  }

  bool operator==(const Features&) const = default;

 private:
  FeatureShape shape_;
  std::vector<InputHash> hashes_;
  std::vector<std::uint8_t> bytes_;
};

}  // namespace hack

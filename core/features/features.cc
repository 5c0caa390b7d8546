#include "core/features/features.h"

#include <algorithm>
#include <string>

#include "core/errors/error.h"

namespace hack {

void Features::Append(const InputHash& hash, std::span<const std::uint8_t> row) {
  if (row.size() != shape_.RowBytes()) {
    throw Error(ErrorCode::kInvalid, "a row of features has " + std::to_string(row.size()) + " bytes, not " +
                                         std::to_string(shape_.RowBytes()));
  }
  hashes_.push_back(hash);
  bytes_.insert(bytes_.end(), row.begin(), row.end());
}

void Features::AppendPacked(std::span<const std::uint8_t> hashes, std::span<const std::uint8_t> rows) {
  const std::size_t count = hashes.size() / sizeof(InputHash);
  if (rows.size() != count * shape_.RowBytes())
    throw Error(ErrorCode::kCorrupt, "the features do not fit their shape");
  for (std::size_t i = 0; i < count; ++i) {
    std::ranges::copy(hashes.subspan(i * sizeof(InputHash), sizeof(InputHash)),
                      hashes_.emplace_back().begin());
  }
  bytes_.insert(bytes_.end(), rows.begin(), rows.end());
}

Features Features::Head(std::size_t count) const {
  Features head(shape_);
  for (std::size_t i = 0; i < std::min(count, size()); ++i) head.Append(*this, i);
  return head;
}

Features Features::Pick(std::span<const std::size_t> rows) const {
  Features picked(shape_);
  picked.bytes_.reserve(rows.size() * shape_.RowBytes());
  for (const std::size_t row : rows) picked.Append(*this, row);
  return picked;
}

std::vector<float> Features::Mean() const {
  std::vector<double> sums(shape_.Values());
  const auto add = [&](const auto& values) {
    std::ranges::transform(sums, values, sums.begin(), std::plus());
  };
  for (std::size_t i = 0; i < size(); ++i) shape_.IsVector() ? add(FloatsOf(row(i))) : add(row(i));
  std::vector<float> mean(sums.size());
  const double divisor = (shape_.IsVector() ? 1 : 255) * static_cast<double>(size());
  std::ranges::transform(sums, mean.begin(), [&](double sum) { return static_cast<float>(sum / divisor); });
  return mean;
}

}  // namespace hack

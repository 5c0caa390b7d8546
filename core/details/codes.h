#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/device/device.h"
#include "core/integer/nearest.h"

namespace hack {

// Parts that are all the same lie closer than this, and then it stands for their usual distance. It is about
// that between two shots of one scene.
inline constexpr float kLeastUsualDistance = 36;

// Patches of one layer in their short form, each with the number of the picture that it came from.
struct Codes {
  static constexpr std::int32_t kNobody = -1;  // owns a query that may meet every row

  std::vector<std::int8_t> values;
  std::vector<std::int32_t> owners;

  std::size_t size() const { return owners.size(); }
  std::span<const std::int8_t> row(std::size_t index) const {
    return std::span(values).subspan(index * kCodeWidth, kCodeWidth);
  }
  void Append(const Codes& other, std::size_t index);
  void Append(const Codes& other);
};

// Rows to search among. Its arithmetic is exact, so a CPU and a GPU give the same answers. Thread-safe.
class CodeSearch {
 public:
  // Past every distance. It is the answer for a query whose owner has all the rows.
  static constexpr float kFar = 0x1p23F;

  // `rows` has at least one. `surcharges` is empty, or has a whole number from 0 to 2^21 for each row.
  explicit CodeSearch(Codes rows, std::span<const float> surcharges = {}, const Device& device = {});
  CodeSearch(CodeSearch&&) noexcept;
  ~CodeSearch();

  // For each query, the least of its squared distance from a row plus that row's surcharge, over the rows of
  // other owners.
  std::vector<float> Squares(const Codes& queries) const;

  // The same by LibTorch's products on `device`, which is the CPU only in tests.
  std::vector<float> SquaresByProducts(const Codes& queries) const;

 private:
  struct Tensors;

  Device device_;
  Codes rows_;
  std::vector<float> costs_;
  std::unique_ptr<const Tensors> tensors_;
};

// `count` of the rows, or all if there are fewer, such that no other lies far from one of them. Each is about
// the farthest from those before it, so what is rare is kept and what is common is not repeated.
Codes ChooseCovering(const Codes& rows, std::size_t count);

}  // namespace hack

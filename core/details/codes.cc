#include "core/details/codes.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <numeric>

#include "core/encoders/inference.h"
#include "core/encoders/weights.h"

namespace hack {
namespace {

float SquaredLengthOf(std::span<const std::int8_t> code) {
  int sum = 0;
  for (std::size_t i = 0; i < kCodeWidth; ++i) sum += code[i] * code[i];
  return static_cast<float>(sum);
}

float SquareBetween(std::span<const std::int8_t> first, std::span<const std::int8_t> second) {
  int sum = 0;
  for (std::size_t i = 0; i < kCodeWidth; ++i) {
    const auto gap = static_cast<std::int16_t>(first[i] - second[i]);
    sum += gap * gap;
  }
  return static_cast<float>(sum);
}

// It borrows the values.
template <typename Value>
at::Tensor Borrowed(const std::vector<Value>& values, std::size_t width) {
  return at::from_blob(const_cast<Value*>(values.data()), {std::ssize(values)},  // only read
                       c10::CppTypeToScalarType<Value>::value)
      .view({-1, static_cast<std::int64_t>(width)});
}

// Of the rows that lie farthest from those chosen so far, up to `count` that also lie far from each other.
std::vector<std::size_t> NextToChoose(const Codes& rows, std::span<const float> gaps, std::size_t count) {
  constexpr std::size_t kListedForEach = 4;
  constexpr std::size_t kFewestChosen = 16;
  std::vector<std::size_t> listed(rows.size());
  std::iota(listed.begin(), listed.end(), 0);
  const auto size = static_cast<std::ptrdiff_t>(std::min(kListedForEach * count, rows.size()));
  const auto farthest_first = [&](std::size_t row) { return std::pair(-gaps[row], row); };
  std::ranges::nth_element(listed, listed.begin() + size - 1, {}, farthest_first);
  listed.resize(size);
  std::ranges::sort(listed, {}, farthest_first);
  std::vector<float> left(listed.size());
  std::ranges::transform(listed, left.begin(), [&](std::size_t row) { return gaps[row]; });
  std::vector<std::size_t> chosen;
  while (chosen.size() < count) {
    const auto best = std::ranges::max_element(left);
    if (chosen.size() >= kFewestChosen && 4 * *best < gaps[listed.back()]) break;  // others are far better
    chosen.push_back(listed[best - left.begin()]);
    *best = -1;
    for (std::size_t i = 0; i < listed.size(); ++i)
      left[i] = std::min(left[i], SquareBetween(rows.row(listed[i]), rows.row(chosen.back())));
  }
  return chosen;
}

}  // namespace

void Codes::Append(const Codes& other, std::size_t index) {
  values.insert(values.end(), other.row(index).begin(), other.row(index).end());
  owners.push_back(other.owners[index]);
}

void Codes::Append(const Codes& other) {
  values.insert(values.end(), other.values.begin(), other.values.end());
  owners.insert(owners.end(), other.owners.begin(), other.owners.end());
}

struct CodeSearch::Tensors {
  at::Tensor values;
  at::Tensor owners;
  at::Tensor costs;
};

CodeSearch::CodeSearch(Codes rows, std::span<const float> surcharges, const Device& device)
    : device_(device), rows_(std::move(rows)) {
  for (std::size_t row = 0; row < rows_.size(); ++row)
    costs_.push_back(SquaredLengthOf(rows_.row(row)) + (surcharges.empty() ? 0 : surcharges[row]));
  const Codes first{{rows_.row(0).begin(), rows_.row(0).end()}, {rows_.owners.front()}};
  while (rows_.size() % kCodeRowsAtOnce != 0) {
    rows_.Append(first);
    costs_.push_back(costs_.front());
  }
  OnDevice(device, [&] {
    const at::Device there = TorchDevice(device);
    tensors_ = std::make_unique<Tensors>(Borrowed(rows_.values, kCodeWidth).to(there),
                                         Borrowed(rows_.owners, rows_.size()).to(there),
                                         Borrowed(costs_, rows_.size()).to(there));
  });
}

CodeSearch::CodeSearch(CodeSearch&&) noexcept = default;
CodeSearch::~CodeSearch() = default;

std::vector<float> CodeSearch::Squares(const Codes& queries) const {
  if (device_.cuda) return SquaresByProducts(queries);
  std::vector<float> squares(queries.size(), kFar);
  LowerToLeastCost({queries.values, queries.owners}, {rows_.values, rows_.owners}, costs_, squares);
  for (std::size_t row = 0; row < squares.size(); ++row)
    squares[row] = std::min(squares[row] + SquaredLengthOf(queries.row(row)), kFar);
  return squares;
}

std::vector<float> CodeSearch::SquaresByProducts(const Codes& queries) const {
  constexpr std::int64_t kQueriesAtOnce = 1024;
  std::vector<float> squares(queries.size());
  if (squares.empty()) return squares;
  Infer(device_, [&] {
    const at::Tensor searched = tensors_->values.to(at::kFloat).t();
    const auto values = Borrowed(queries.values, kCodeWidth).to(searched.device()).split(kQueriesAtOnce);
    const auto owners = Borrowed(queries.owners, 1).to(searched.device()).split(kQueriesAtOnce);
    std::vector<at::Tensor> least;
    for (std::size_t part = 0; part < values.size(); ++part) {
      const at::Tensor sought = values[part].to(at::kFloat);
      const at::Tensor costs = at::addmm(tensors_->costs, sought, searched, 1, -2)
                                   .masked_fill_(owners[part] == tensors_->owners, kFar);
      least.push_back(costs.amin(1).add_(sought.square().sum(1)).clamp_max_(kFar));
    }
    const at::Tensor all = at::cat(least).cpu();
    std::copy_n(all.const_data_ptr<float>(), squares.size(), squares.begin());
  });
  return squares;
}

Codes ChooseCovering(const Codes& rows, std::size_t count) {
  constexpr std::size_t kChosenAtOnce = 128;
  if (rows.size() <= count) return rows;
  const Codes queries{rows.values, std::vector(rows.size(), Codes::kNobody)};
  std::vector<float> gaps(rows.size(), CodeSearch::kFar);
  Codes chosen;
  while (chosen.size() < count) {
    Codes latest;
    for (const std::size_t row : NextToChoose(rows, gaps, std::min(kChosenAtOnce, count - chosen.size()))) {
      latest.Append(rows, row);
      gaps[row] = -1;
    }
    chosen.Append(latest);
    std::ranges::transform(gaps, CodeSearch(std::move(latest)).Squares(queries), gaps.begin(),
                           std::ranges::min);
  }
  return chosen;
}

}  // namespace hack

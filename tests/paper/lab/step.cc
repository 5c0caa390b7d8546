#include "tests/paper/lab/step.h"

#include <cstring>
#include <iostream>
#include <map>

#include "proto/wire/digest.h"

namespace hack::lab {
namespace {

Features DistinctInHashOrder(const Features& rows) {
  std::map<InputHash, std::size_t> firsts;
  for (std::size_t row = 0; row < rows.size(); ++row) firsts.emplace(rows.hash(row), row);
  Features ordered(rows.shape());
  for (const auto& [hash, row] : firsts) ordered.Append(rows, row);
  return ordered;
}

}  // namespace

std::string Step::Text(const std::string& name) const {
  const auto bytes = given_.at(name).bytes;
  return {bytes.begin(), bytes.end()};
}

std::vector<double> Step::Numbers(const std::string& name) const {
  const auto bytes = given_.at(name).bytes;
  std::vector<double> numbers(bytes.size() / sizeof(double));
  std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(double));
  return numbers;
}

Features Step::Rows(const std::string& name) const {
  const TensorView& array = given_.at(name);
  const auto size = [&](int axis) { return static_cast<int>(array.shape.at(axis)); };
  Features rows(array.shape.size() == 2 ? FeatureShape{.width = size(1)} : FeatureShape{size(1), size(2)});
  const std::size_t length = rows.shape().RowBytes();
  for (std::size_t begin = 0; begin < array.bytes.size(); begin += length) {
    const auto row = array.bytes.subspan(begin, length);
    rows.Append(Sha256({reinterpret_cast<const char*>(row.data()), length}), row);
  }
  return rows;
}

FitProblem Step::Problem() const {
  const EncoderSpec encoder = Completed({.recipe = ParseRecipe(Text("recipe")),
                                         .architecture = ParseArchitecture(Text("encoder")),
                                         .unlabelled = Count("unlabelled") != 0});
  const Schedule chosen{.epochs = Count("epochs"), .batch_size = Count("batch_size")};
  FitProblem problem{
      .options = {encoder, ScheduleFor(encoder.recipe, chosen), static_cast<std::uint64_t>(Count("seed"))},
      .members = DistinctInHashOrder(Rows("members"))};
  problem.particles = Pack(problem.members.size());
  const int rivals = Count("rivals");
  for (int rival = 0; rival < rivals; ++rival)
    problem.rivals.push_back(
        DistinctInHashOrder(Rows("rival" + std::to_string(rival))).Head(RivalSampleSize(rivals)));
  if (Has("spoiled")) problem.spoiled = Rows("spoiled");
  return problem;
}

void Step::Report(double share) {
  if (static_cast<int>(100 * share) <= percent_) return;
  percent_ = static_cast<int>(100 * share);
  std::cout << percent_ << '\n' << std::flush;
}

void Step::Give(const std::string& name, std::span<const float> values, std::vector<std::int64_t> shape) {
  results_[name] = {"F32", std::move(shape), BytesOf(held_.emplace_back(values.begin(), values.end()))};
}

}  // namespace hack::lab

#include "core/evidence/groups.h"

#include "core/encoders/saved_values.h"

namespace hack {
namespace {

constexpr const char* kGroupValues = "groups.values";  // the edge, then three for each group

std::string GroupPrefix(std::size_t index) { return "groups." + std::to_string(index) + "."; }

}  // namespace

GroupMap::GroupMap(std::string_view safetensors, FeatureShape shape) {
  const TensorViews tensors = ReadSafetensors(safetensors);
  const std::vector<float> values = FloatsIn(tensors, kGroupValues);
  RequireIntact(values.size() % 3 == 1, kGroupValues);
  edge_ = values.front();
  for (std::size_t at = 1; at < values.size(); at += 3) {
    RequireIntact(values[at + 1] > 0, kGroupValues);
    groups_.push_back({RowsIn(tensors, GroupPrefix(groups_.size()), shape),
                       {values[at], values[at + 1]},
                       values[at + 2] > 0});
  }
}

std::string GroupMap::AddTo(std::string_view safetensors) const {
  TensorViews tensors;
  std::vector<float> values{static_cast<float>(edge_)};
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    const Group& group = groups_[index];
    AddRows(tensors, GroupPrefix(index), group.bank);
    values.insert(values.end(), {static_cast<float>(group.spread.middle),
                                 static_cast<float>(group.spread.width), group.is_rare ? 1.0F : 0.0F});
  }
  tensors[kGroupValues] = ViewOf(values);
  return Joined(safetensors, tensors);
}

std::vector<std::optional<Membership>> GroupMap::Find(const Features& images,
                                                      std::span<const Clues> clues) const {
  constexpr double kGroupWidths = 4;
  std::vector<std::optional<Membership>> found(images.size());
  if (groups_.empty()) return found;
  std::vector<std::size_t> outside;
  std::vector<double> nearest;  // the class, or the group that is nearer still
  for (std::size_t row = 0; row < images.size(); ++row) {
    if (clues[row].from_class <= edge_) continue;
    outside.push_back(row);
    nearest.push_back(clues[row].from_class);
  }
  const Features rows = images.Pick(outside);
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    const Group& group = groups_[index];
    const std::vector<Neighbourhood> around = FindNeighbours(rows, group.bank);
    for (std::size_t i = 0; i < outside.size(); ++i) {
      const double square = SquaredMean(around[i]);
      if (square >= nearest[i] || group.spread.Widths(square) > kGroupWidths) continue;
      nearest[i] = square;
      found[outside[i]] = Membership{index, group.is_rare, group.spread.Widths(square)};
    }
  }
  return found;
}

}  // namespace hack

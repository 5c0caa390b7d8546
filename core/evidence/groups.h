#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/evidence/clues.h"
#include "core/evidence/spread.h"

namespace hack {

// Alike images that stand apart from their class.
struct Group {
  Features bank;         // a sample of them
  Spread spread;         // of their squared mean distance to that
  bool is_rare = false;  // and so belongs to the class; otherwise it is off-topic
};

struct Membership {
  std::size_t index = 0;  // of the group
  bool is_rare = false;
  double widths = 0;  // how far out in the group the image lies
};

// One class's groups. Any image gets its own from their banks.
class GroupMap {
 public:
  // An image can be in a group only if its Clues::from_class is above `edge`.
  GroupMap(std::vector<Group> groups, double edge) : groups_(std::move(groups)), edge_(edge) {}

  // From what AddTo() gave. Throws Error if that is damaged.
  GroupMap(std::string_view safetensors, FeatureShape shape);
  std::string AddTo(std::string_view safetensors) const;

  std::vector<std::optional<Membership>> Find(const Features& images, std::span<const Clues> clues) const;

 private:
  std::vector<Group> groups_;
  double edge_ = 0;
};

}  // namespace hack

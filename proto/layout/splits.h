#pragma once

#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hack {

// Its message follows the source's name.
class NoSuchSplit : public std::runtime_error {
 public:
  NoSuchSplit(const std::string& wanted, const std::set<std::string>& names);
};

struct SplitChoice {
  std::string chosen;
  std::vector<std::string> left_out;      // all other names
  std::vector<std::string> other_splits;  // those of them that are for training, validation or testing
  bool is_asked_for = false;
};

// Whether names that lie side by side are splits, and which to use: `wanted`, or else the one for training.
// Nothing if they are not, or if `wanted` is not among them. With `bare_only`, "seg_train" is no split.
std::optional<SplitChoice> ChooseSplit(const std::set<std::string>& names, const std::string& wanted,
                                       bool bare_only = false);

// The first half of the line that says how a source was read.
std::string SplitInWords(const std::optional<SplitChoice>& choice, std::string_view source);

// "'a', 'b', 'c' and 7 more"
std::string SomeOf(const std::vector<std::string>& names);

}  // namespace hack

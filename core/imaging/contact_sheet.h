#pragma once

#include <span>
#include <string>
#include <vector>

namespace hack {

struct Exhibit {
  std::string thumbnail;           // if empty, its place stays blank
  std::vector<std::string> lines;  // up to three, to write under it; a letter that is not ASCII becomes '?'
  bool flagged = false;
};

// A PNG file with `subjects` large on the left, and `others` in two rows on their right.
std::string DrawContactSheet(std::span<const Exhibit> subjects, std::span<const Exhibit> others);

}  // namespace hack

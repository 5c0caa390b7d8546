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

// A PNG file with `subject` large on the left, and `others` in two rows on its right.
std::string DrawContactSheet(const Exhibit& subject, std::span<const Exhibit> others);

}  // namespace hack

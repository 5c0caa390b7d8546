#pragma once

#include <string>

namespace hack {

// The files of page/ as one document, which has the report's data as JSON between the two parts.
struct PageFrame {
  std::string before;
  std::string after;
};

PageFrame MakePageFrame();

}  // namespace hack

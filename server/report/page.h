#pragma once

#include <string>

namespace hack {

// The review app as one document, which has the report's data as JSON between the two parts.
struct PageFrame {
  std::string before;
  std::string after;
};

PageFrame MakePageFrame();

}  // namespace hack

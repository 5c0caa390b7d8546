#pragma once

#include <span>
#include <string_view>

namespace hack {

struct AppFile {
  std::string_view name;  // such as "main.js"
  std::string_view text;
};

// The files of page/, which the daemon serves as the review app, and of which a report is made. They name
// each other by relative addresses, and "index.html" is the page.
std::span<const AppFile> AppFiles();

}  // namespace hack

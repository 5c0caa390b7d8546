#pragma once

#include <map>
#include <string>

#include "server/http/exchange.h"

namespace hack::http {

// The review app's files. They hold no data, so they need no token. Thread-safe.
class Pages {
 public:
  Pages();

  bool Has(std::string_view path) const { return by_path_.contains(path); }
  // For a path that it has.
  Response Get(const Request& request) const;

 private:
  struct Page {
    std::string_view text;
    std::string content_type;
    std::string tag;
  };

  std::map<std::string, Page, std::less<>> by_path_;
};

}  // namespace hack::http

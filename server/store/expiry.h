#pragma once

#include <string>
#include <vector>

#include "server/store/records.h"

namespace hack {

class Store;

// Which versions of each data set and model are kept. One that either rule keeps stays, and 0 is no rule.
struct Retention {
  std::int64_t versions = 0;  // the newest ones
  double seconds = 0;         // of age

  bool IsSet() const { return versions > 0 || seconds > 0; }
};

// Deletes the versions that are not kept, and returns their full names. It never takes a name's newest
// version, one that an alias names or would roll back to, or a data set that a model which stays was trained
// on.
std::vector<std::string> Expire(Store& store, const Retention& retention, Milliseconds now);

}  // namespace hack

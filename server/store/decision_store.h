#pragma once

#include "server/store/records.h"

namespace hack {

class Database;

// What people have decided about images. Thread-safe.
class DecisionStore {
 public:
  explicit DecisionStore(Database& database) : database_(database) {}

 private:
  Database& database_;
};

}  // namespace hack

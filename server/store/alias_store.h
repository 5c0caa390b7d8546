#pragma once

#include "server/store/records.h"

namespace hack {

class Database;

// Models' aliases, and the record of their changes. Thread-safe.
class AliasStore {
 public:
  explicit AliasStore(Database& database) : database_(database) {}

 private:
  Database& database_;
};

}  // namespace hack

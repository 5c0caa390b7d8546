#pragma once

#include "server/store/records.h"

namespace hack {

class Database;

// What the review app draws: the points of a ranking, and the files behind its rows. Thread-safe.
class PictureStore {
 public:
  explicit PictureStore(Database& database) : database_(database) {}

 private:
  Database& database_;
};

}  // namespace hack

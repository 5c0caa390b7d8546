#pragma once

#include <string>
#include <vector>

namespace hack {

class Database;

// Thread-safe.
class ProjectStore {
 public:
  explicit ProjectStore(Database& database) : database_(database) {}

  // Those that hold a data set, a job or a model, in order.
  std::vector<std::string> List();

 private:
  Database& database_;
};

}  // namespace hack

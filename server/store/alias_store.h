#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/store/records.h"

namespace hack {

class Database;

struct AliasChangeRecord {
  std::int64_t id = 0;
  std::string alias;
  std::string action;                       // "set", "roll-back" or "delete"
  std::optional<std::int64_t> old_version;  // none if the alias was new
  std::optional<std::int64_t> new_version;  // none if it was deleted
  std::string author;
  Milliseconds time = 0;
};

// Models' aliases, and the record of their changes. An alias always names a version that exists. Each `name`
// is NAME@ALIAS, and an unknown alias or version throws Error. Thread-safe.
class AliasStore {
 public:
  explicit AliasStore(Database& database) : database_(database) {}

  // Nothing if there is no such alias.
  std::optional<std::int64_t> VersionOf(const ResourceName& name);

  // Setting an alias to the version that it names already is not recorded, so it is safe to repeat.
  AliasChangeRecord Set(const ResourceName& name, std::int64_t version, const std::string& author);

  // The version that RollBack() would go to. Both throw Error if there is none, or if it has been deleted.
  std::int64_t EarlierVersion(const ResourceName& name);
  std::optional<std::int64_t> FindEarlierVersion(const ResourceName& name);  // nothing in those cases
  AliasChangeRecord RollBack(const ResourceName& name, const std::string& author);

  AliasChangeRecord Delete(const ResourceName& name, const std::string& author);

  // Oldest first. For a bare NAME, those of all its aliases.
  std::vector<AliasChangeRecord> Changes(const ResourceName& name, Page page);

 private:
  Database& database_;
};

}  // namespace hack

#include "server/store/alias_store.h"

#include <fmt/format.h>

#include "server/store/columns.h"

namespace hack {
namespace {

AliasChangeRecord ReadAliasChange(Row& row) {
  return {row.Integer(),      row.Text(), row.Text(),   row.MaybeInteger(),
          row.MaybeInteger(), row.Text(), row.Integer()};
}

std::optional<std::int64_t> AliasedVersion(Session& session, const ResourceName& name) {
  return session.Find(&Row::Integer, "aliased_version", name.project, name.id, name.alias);
}

bool HasModelVersion(Session& session, const ResourceName& name, std::int64_t version) {
  return session.Find(&Row::Integer, "model_version_exists", name.project, name.id, version).has_value();
}

std::vector<AliasChangeRecord> AliasChanges(Session& session, const ResourceName& name, Page page) {
  return session.All(ReadAliasChange, "list_alias_changes", name.project, name.id, name.alias, page.after,
                     page.size);
}

// The record is played through as a stack: a move adds the version that it left, and a roll-back takes it.
std::int64_t VersionBeforeLastMove(Session& session, const ResourceName& name) {
  if (!AliasedVersion(session, name)) throw UnknownAlias(name);
  std::vector<std::int64_t> left;
  for (const AliasChangeRecord& change : AliasChanges(session, name, {})) {
    if (!change.old_version) {
      left.clear();
    } else if (change.action == "set") {
      left.push_back(*change.old_version);
    } else if (!left.empty()) {
      left.pop_back();
    }
  }
  if (left.empty()) {
    throw Error(ErrorCode::kConflict,
                fmt::format("'{}' names the version that it was made with, so there is no move to take back",
                            name.Short()));
  }
  if (HasModelVersion(session, name, left.back())) return left.back();
  throw Error(ErrorCode::kConflict,
              fmt::format("'{0}@{1}' cannot go back to {0}@{2}, which has been deleted; "
                          "`hackctl model alias {0}@VERSION {1}` moves it to another version",
                          name.id, name.alias, left.back()));
}

AliasChangeRecord ChangeAlias(Session& session, const ResourceName& name, const char* action,
                              std::optional<std::int64_t> version, const std::string& author) {
  AliasChangeRecord change{0, name.alias, action, AliasedVersion(session, name), version, author, Now()};
  if (!version && !change.old_version) throw UnknownAlias(name);
  if (version == change.old_version) return change;
  if (version) {
    session.Run("set_alias", name.project, name.id, name.alias, *version);
  } else {
    session.Run("delete_alias", name.project, name.id, name.alias);
  }
  change.id = session.One(&Row::Integer, "add_alias_change", name.project, name.id, name.alias, change.action,
                          change.old_version, version, author, change.time);
  return change;
}

}  // namespace

std::optional<std::int64_t> AliasStore::VersionOf(const ResourceName& name) {
  Snapshot session(database_);
  return AliasedVersion(session, name);
}

// These three use the reserve, since a full disk must not stand in the way of a rollback.
AliasChangeRecord AliasStore::Set(const ResourceName& name, std::int64_t version, const std::string& author) {
  AliasChangeRecord change;
  database_.CommitUsingReserve([&](Session& session) {
    if (!HasModelVersion(session, name, version))
      throw Unknown("model", "model", {name.project, name.id, version});
    change = ChangeAlias(session, name, "set", version, author);
  });
  return change;
}

AliasChangeRecord AliasStore::RollBack(const ResourceName& name, const std::string& author) {
  AliasChangeRecord change;
  database_.CommitUsingReserve([&](Session& session) {
    change = ChangeAlias(session, name, "roll-back", VersionBeforeLastMove(session, name), author);
  });
  return change;
}

AliasChangeRecord AliasStore::Delete(const ResourceName& name, const std::string& author) {
  AliasChangeRecord change;
  database_.CommitUsingReserve(
      [&](Session& session) { change = ChangeAlias(session, name, "delete", std::nullopt, author); });
  return change;
}

std::int64_t AliasStore::EarlierVersion(const ResourceName& name) {
  Snapshot session(database_);
  return VersionBeforeLastMove(session, name);
}

std::optional<std::int64_t> AliasStore::FindEarlierVersion(const ResourceName& name) {
  try {
    return EarlierVersion(name);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCorrupt) throw;
    return std::nullopt;
  }
}

std::vector<AliasChangeRecord> AliasStore::Changes(const ResourceName& name, Page page) {
  Snapshot session(database_);
  return AliasChanges(session, name, page);
}

}  // namespace hack

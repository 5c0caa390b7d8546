#include <spdlog/spdlog.h>

#include "proto/wire/text.h"
#include "server/operations/operations.h"
#include "server/operations/paging.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"
#include "server/serving/busy.h"

namespace hack::operations {
namespace {

v1::AliasChange AliasChangeMessage(const AliasChangeRecord& change) {
  v1::AliasChange message;
  message.set_alias(change.alias);
  message.set_action(change.action);
  message.set_old_version(change.old_version.value_or(0));
  message.set_new_version(change.new_version.value_or(0));
  message.set_author(change.author);
  *message.mutable_time() = TimestampOf(change.time);
  return message;
}

v1::AliasChange LoggedAliasChange(const ResourceName& name, const AliasChangeRecord& change) {
  if (change.old_version != change.new_version) {
    spdlog::info("{} {}{}", Printable(name.In(kModels)),
                 change.new_version ? fmt::format("now names version {}", *change.new_version) : "is deleted",
                 change.author.empty() ? "" : ", by " + Printable(change.author));
  }
  return AliasChangeMessage(change);
}

ResourceName AliasNamed(const std::string& text) {
  ResourceName name = NameIn(kModels, text);
  if (!name.alias.empty()) return name;
  throw Error(ErrorCode::kInvalid, fmt::format("'{}' names no alias; write it as NAME@ALIAS, such as {}@prod",
                                               name.Short(), name.id));
}

// A version is loaded before it goes live, so that a fault shows now, and no caller waits for the loading.
void RequireServable(const Backend& backend, const ResourceName& alias, const ModelRecord& model) {
  std::optional<ModelRecord> replaced;
  if (backend.store.aliases().VersionOf(alias)) replaced = backend.store.models().Get(alias);
  if (replaced && replaced->id == model.id) return;
  try {
    backend.serving.WarmUp(model, replaced);
  } catch (const Busy&) {
    throw;
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("'{}' is unchanged, since {} cannot be served: {}", alias.Short(),
                                          model.name.Short(), error.what()));
  }
}

}  // namespace

Reply SetAlias(const Backend& backend, const Origin& origin, const v1::SetAliasRequest& request,
               v1::SetAliasResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    if (!IsValidAlias(request.alias()))
      throw Error(ErrorCode::kInvalid,
                  fmt::format("'{}' cannot be an alias: {}", request.alias(), kAliasRule));
    const std::string author = AuthorOf(call.caller(), request.author(), backend.limits);
    const ModelRecord model = backend.store.models().Get(NameIn(kModels, request.model()));
    const ResourceName alias{.project = model.name.project, .id = model.name.id, .alias = request.alias()};
    RequireServable(backend, alias, model);
    call.Check();
    *response.mutable_change() =
        LoggedAliasChange(alias, backend.store.aliases().Set(alias, model.name.version.value_or(0), author));
  });
}

Reply RollBackAlias(const Backend& backend, const Origin& origin, const v1::RollBackAliasRequest& request,
                    v1::RollBackAliasResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    const ResourceName alias = AliasNamed(request.name());
    const std::string author = AuthorOf(call.caller(), request.author(), backend.limits);
    const ResourceName earlier{alias.project, alias.id, backend.store.aliases().EarlierVersion(alias)};
    RequireServable(backend, alias, backend.store.models().Get(earlier));
    call.Check();
    *response.mutable_change() = LoggedAliasChange(alias, backend.store.aliases().RollBack(alias, author));
  });
}

Reply DeleteAlias(const Backend& backend, const Origin& origin, const v1::DeleteAliasRequest& request,
                  v1::DeleteAliasResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    const ResourceName alias = AliasNamed(request.name());
    const std::string author = AuthorOf(call.caller(), request.author(), backend.limits);
    *response.mutable_change() = LoggedAliasChange(alias, backend.store.aliases().Delete(alias, author));
  });
}

Reply ListAliasChanges(const Backend& backend, const Origin& origin,
                       const v1::ListAliasChangesRequest& request, v1::ListAliasChangesResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const ResourceName name = NameIn(kModels, request.parent());
    if (name.version) {
      throw Error(
          ErrorCode::kInvalid,
          fmt::format("the record is that of '{0}' or of {0}@ALIAS, and not of one version", name.id));
    }
    // The record outlives the model and the alias, so only a name that has none must be known.
    if (backend.store.aliases().Changes(name, {.size = 1}).empty()) backend.store.models().Get(name);
    const auto fetch = [&](Page page) { return backend.store.aliases().Changes(name, page); };
    response.set_next_page_token(FillPage(request, 0, response.mutable_changes(), fetch, AliasChangeMessage));
  });
}

}  // namespace hack::operations

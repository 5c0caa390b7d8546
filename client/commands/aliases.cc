#include <fmt/format.h>

#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

// The full name for MODEL@NAME.
std::string TypedAlias(const Connection& daemon, const std::string& typed) {
  std::string name = daemon.NameIn(kModels, typed);
  if (IsAlias(name)) return name;
  throw WrongUsage(fmt::format("'{}' names no alias; write it as MODEL@NAME, such as {}@prod", ToWire(typed),
                               BareName(name)));
}

std::string AliasChangeInWords(std::string_view model, const v1::AliasChange& change) {
  const auto say = [&](std::string_view words) {
    return fmt::format(fmt::runtime(words), model, change.alias(), change.old_version(),
                       change.new_version());
  };
  if (change.new_version() == 0) return say("deleted the alias {0}@{1}; {0}@{2} stays");
  if (change.old_version() == 0) return say("{0}@{1} is now {0}@{3}");
  if (change.old_version() == change.new_version()) return say("{0}@{1} is already {0}@{3}");
  return say("{0}@{1} is now {0}@{3}, and was {0}@{2}");
}

void PrintAliasChange(const Printer& printer, const std::string& name, const v1::AliasChange& change) {
  Json outcome{{"model", BareName(name)}};
  outcome.update(ToJson(change));
  printer.Outcome(outcome, AliasChangeInWords(BareName(name), change));
}

void DeleteAlias(const Context& context, const AliasFlags& flags) {
  const std::string typed =
      flags.alias.empty() ? flags.model : flags.model.substr(0, flags.model.find('@')) + "@" + flags.alias;
  v1::DeleteAliasRequest request;
  request.set_name(TypedAlias(context.daemon, typed));
  request.set_author(LoginName());
  PrintAliasChange(context.printer, request.name(),
                   context.daemon.CallOnce(&v1::ModelService::Stub::DeleteAlias, request).change());
}

}  // namespace

void AliasModel(const Context& context, const AliasFlags& flags) {
  if (flags.is_deletion) return DeleteAlias(context, flags);
  if (flags.alias.empty())
    throw WrongUsage("the alias needs a NAME, as in `hackctl model alias photos@2 prod`");
  if (!IsValidAlias(flags.alias))
    throw WrongUsage(fmt::format("'{}' cannot be an alias: {}", ToWire(flags.alias), kAliasRule));
  v1::SetAliasRequest request;
  request.set_model(context.daemon.NameIn(kModels, flags.model));
  request.set_alias(flags.alias);
  request.set_author(LoginName());
  PrintAliasChange(context.printer, request.model(),
                   context.daemon.CallOnce(&v1::ModelService::Stub::SetAlias, request).change());
}

void RollBackAlias(const Context& context, const std::string& name) {
  v1::RollBackAliasRequest request;
  request.set_name(TypedAlias(context.daemon, name));
  request.set_author(LoginName());
  PrintAliasChange(context.printer, request.name(),
                   context.daemon.CallOnce(&v1::ModelService::Stub::RollBackAlias, request).change());
}

void ShowAliasHistory(const Context& context, const std::string& name) {
  Json changes = Json::array();
  context.daemon.ForEachPage(&v1::ModelService::Stub::ListAliasChanges, context.daemon.NameIn(kModels, name),
                             [&](const auto& page) { return AppendAll(changes, page.changes()); });
  context.printer.List(changes, {"time", "alias", "action", "old_version", "new_version", "author"},
                       "no aliases yet; `hackctl model alias` makes one");
}

}  // namespace hack

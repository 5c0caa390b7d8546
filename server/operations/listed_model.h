#pragma once

#include <string>

#include "server/operations/backend.h"
#include "server/operations/requests.h"

namespace hack {

// The model that a paged request lists, where FillPage() has the model's id as its scope. Through an alias,
// the later pages are those of the first page's version, wherever the alias has gone since.
ModelRecord ListedModel(const Backend& backend, const auto& request) {
  const ResourceName name = NameIn(kModels, request.parent());
  const std::string_view token = request.page_token();
  if (const auto id = ParsePositive(token.substr(0, token.find('-'))); id && !name.alias.empty()) {
    if (std::optional<ModelRecord> model = backend.store.models().VersionWithId(name, *id)) return *model;
  }
  return backend.store.models().Get(name);
}

}  // namespace hack

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "server/store/store.h"

// What becomes of a model's images once its decisions, and the findings that a person accepts, are carried
// out.

namespace hack {

struct Fate {
  DecisionKind kind = DecisionKind::kNone;
  std::string new_class;
  std::optional<Finding> accepted;  // the one that gave it, unless a person did
};

using Fates = std::map<std::int64_t, Fate>;  // by the images' ids

// Of the images that people have decided on.
Fates DecidedFates(Store& store, const ModelRecord& model, const std::function<void()>& check);

// "any" stands for every finding but `rare-group`, whose images are usually worth having. Throws Error for a
// word that is no finding.
std::set<Finding> AcceptedFindings(std::span<const std::string> words);

// Visits every image, in the order of the ranking, with the decisions as they stood at the start. It calls
// `check` now and then.
void ForEachFate(Store& store, const ModelRecord& model, const std::set<Finding>& accepted,
                 const std::function<void()>& check,
                 const std::function<void(const ImageRecord&, const Fate&)>& visit);

}  // namespace hack

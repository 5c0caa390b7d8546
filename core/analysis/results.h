#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/geometry/disk.h"

namespace hack {

// What HACK says about one image. The worker protocol, the store, model files, the report and the API carry
// whatever ForEachResult() names, and know none of it one by one.
//
// Models that were trained before a result existed do not have it, so a new one is optional or a string. An
// empty string stands for no value.
struct Results {
  std::optional<std::int64_t> rank;  // in its class, from 1; a new image has none
  double typicality = 0;
  double norm = 0;
  double x = 0;
  double y = 0;
  std::string suggested_class;
  std::optional<double> suggestion_margin;
  std::string duplicate_of;             // the path of the image that stands for this one
  std::string duplicate_kind;           // "exact", "near" or "edited"
  std::optional<std::int64_t> kind;     // in an unlabelled model, from 1
  std::string findings;                 // see findings.h
  std::optional<double> label_quality;  // from 0 to 1, in a model of several classes
  std::optional<std::int64_t> group;    // from 1: alike images that stand apart from their class
  std::optional<double> region_norm;    // with --details: the norm that its oddest region alone would give it

  Point point() const { return {x, y}; }
  bool operator==(const Results&) const = default;
};

// Calls visit(name, member) for each result. The name is stored in data folders and model files, and is that
// of the field of hack.v1.ScoredImage, so it never changes.
void ForEachResult(auto& results, const auto& visit) {
  visit("rank", results.rank);
  visit("typicality", results.typicality);
  visit("norm", results.norm);
  visit("x", results.x);
  visit("y", results.y);
  visit("suggested_class", results.suggested_class);
  visit("suggestion_margin", results.suggestion_margin);
  visit("duplicate_of", results.duplicate_of);
  visit("duplicate_kind", results.duplicate_kind);
  visit("kind", results.kind);
  visit("findings", results.findings);
  visit("label_quality", results.label_quality);
  visit("group", results.group);
  visit("region_norm", results.region_norm);
}

// A member's value, or null if it has none.
inline const double* ValueOf(const double& result) { return &result; }
inline const std::string* ValueOf(const std::string& result) { return result.empty() ? nullptr : &result; }
template <typename Number>
const Number* ValueOf(const std::optional<Number>& result) {
  return result ? &*result : nullptr;
}

// Calls visit(name, value) for each result that has a value: a std::int64_t, a double or a std::string.
void ForEachValue(const Results& results, const auto& visit) {
  ForEachResult(results, [&](const char* name, const auto& result) {
    if (const auto* const value = ValueOf(result)) visit(name, *value);
  });
}

inline Results ResultsAt(const Placement& placement) {
  Results results{.norm = placement.norm, .x = placement.point.x, .y = placement.point.y};
  if (placement.kind != 0) results.kind = placement.kind;
  return results;
}

}  // namespace hack

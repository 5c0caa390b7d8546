#include "server/results/json.h"

#include <nlohmann/json.hpp>

#include "core/errors/error.h"

namespace hack {
namespace {

void RequireWellFormed(bool holds) {
  if (!holds) throw Error(ErrorCode::kCorrupt, "an image's results are malformed");
}

void Take(const nlohmann::json& value, std::int64_t& result) {
  RequireWellFormed(value.is_number_integer());
  value.get_to(result);
}

void Take(const nlohmann::json& value, double& result) {
  RequireWellFormed(value.is_number());
  value.get_to(result);
}

void Take(const nlohmann::json& value, std::string& result) {
  RequireWellFormed(value.is_string());
  value.get_to(result);
}

template <typename Number>
void Take(const nlohmann::json& value, std::optional<Number>& result) {
  Take(value, result.emplace());
}

}  // namespace

nlohmann::json ResultsJson(const Results& results) {
  nlohmann::json object;
  ForEachValue(results, [&](const char* name, const auto& value) { object[name] = value; });
  return object;
}

std::string EncodeResults(const Results& results) { return ResultsJson(results).dump(); }

Results ResultsIn(const nlohmann::json& object) {
  RequireWellFormed(object.is_object());
  Results results;
  for (auto member = object.begin(); member != object.end(); ++member) {
    bool is_known = false;
    ForEachResult(results, [&](std::string_view name, auto& result) {
      if (name != member.key()) return;
      is_known = true;
      Take(member.value(), result);
    });
    if (!is_known) {
      throw Error(ErrorCode::kConflict,
                  "the model has the result '" + member.key() + "', which this hackd lacks; upgrade hackd");
    }
  }
  return results;
}

Results DecodeResults(std::string_view text) {
  return ResultsIn(nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false));
}

}  // namespace hack

#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "core/analysis/results.h"

// An image's results as a JSON object, with a member for each that has a value. Workers send this, and the
// store and model files keep it. Numbers come back exactly.

namespace hack {

nlohmann::json ResultsJson(const Results& results);
std::string EncodeResults(const Results& results);

// These throw Error for a value of the wrong type, or for a result that only a newer hackd knows.
Results ResultsIn(const nlohmann::json& object);
Results DecodeResults(std::string_view text);

}  // namespace hack

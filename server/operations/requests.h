#pragma once

#include <optional>
#include <string>

#include "hack/v1/images.pb.h"
#include "hack/v1/training_options.pb.h"
#include "server/access/caller.h"
#include "server/inputs/import_roots.h"
#include "server/store/records.h"
#include "server/weights/weights_library.h"

// Reads the fields that several requests share. Each function throws Error for a malformed one.

namespace hack {

void RequireOfRequest(bool holds, const char* rule);

std::string ProjectOf(const std::string& parent, const Limits& limits);
ResourceName NameIn(std::string_view collection, const std::string& name);

// A job or an upload.
struct Numbered {
  std::string project;
  std::int64_t id = 0;
};
Numbered NumberedIn(std::string_view collection, const std::string& name);

// Returns a name for a new data set or model.
std::string NewName(const std::string& name, const Limits& limits);
std::string RequestId(const std::string& id);

// Who makes a change: the name of the token, or if the daemon asks for none, the name that the caller gave.
std::string AuthorOf(const Caller& caller, const std::string& given, const Limits& limits);

// Each box counts as an input.
void CheckInputCount(const google::protobuf::RepeatedPtrField<v1::Input>& inputs);
void RequireNoBoxes(const v1::Input& input);
// The encoded file that an input holds or stands for. A bare hash has none.
std::string FileOf(const v1::Input& input, const ImportRoots& roots, const Limits& limits);

JobOptions FromMessage(const v1::TrainingOptions& message, const WeightsLibrary& weights);

double CheckedThreshold(double threshold);

std::optional<double> ThresholdOf(const auto& request) {
  return request.has_threshold() ? std::optional(CheckedThreshold(request.threshold())) : std::nullopt;
}

}  // namespace hack

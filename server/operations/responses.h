#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <optional>

#include "hack/v1/dataset_service.pb.h"
#include "hack/v1/images.pb.h"
#include "hack/v1/training_options.pb.h"
#include "server/store/records.h"

// Writes the messages that several responses share.

namespace hack {

google::protobuf::Timestamp TimestampOf(Milliseconds time);
v1::TrainingOptions ToMessage(const JobOptions& options);
v1::Dataset DatasetMessage(const DatasetRecord& dataset);
v1::HeatMap ToMessage(const HeatMap& map);
v1::SkippedFile SkipMessage(const SkipRecord& skip);

// `threshold` takes the place of the class's own.
v1::ScoredImage ToMessage(const ImageRecord& image, std::optional<double> threshold);

}  // namespace hack

#pragma once

#include <span>
#include <vector>

#include "hack/v1/review_service.pb.h"
#include "server/store/store.h"

namespace hack {

v1::Decision DecisionMessage(const DecisionRecord& decision);

// Rows of the model's ranking, each with its decision.
std::vector<v1::ReviewImage> ReviewMessages(Store& store, const ModelRecord& model,
                                            std::span<const ImageRecord> images);

}  // namespace hack

#pragma once

#include "hack/worker/v1/worker_service.pb.h"
#include "server/jobs/task.h"
#include "server/store/model_store.h"

// Tasks and their data, as they are sent to workers.

namespace hack {

worker::v1::TakeTaskResponse TaskMessage(const Task& task);
worker::v1::ReadFeaturesResponse RowsMessage(const Features& rows);
worker::v1::ReadClassesResponse SavedClassMessage(const SavedClass& saved);

}  // namespace hack

#pragma once

#include <functional>

#include "hack/worker/v1/worker_service.pb.h"
#include "server/jobs/task_board.h"

// Tasks and their outcomes as they travel between a daemon and a worker. They look the same for every stage.

namespace hack {

worker::v1::TakeTaskResponse TaskMessage(const Lease& lease);
TaskBrief BriefIn(const worker::v1::TakeTaskResponse& task);

// Reading throws Error for a hash of another length, or an unknown kind.
InputHash InputHashIn(std::string_view bytes);
worker::v1::CopyLink LinkMessage(const CopyLink& link);
CopyLink LinkIn(const worker::v1::CopyLink& message);

// Passes `send` one message after another.
void SendOutcome(const TaskOutcome& outcome,
                 const std::function<void(const worker::v1::FinishTaskRequest&)>& send);
// `read` returns false at the end of the stream. Throws Error if that comes before the last message.
TaskOutcome ReceiveOutcome(const std::function<bool(worker::v1::FinishTaskRequest&)>& read);

inline GpuUse GpuUseIn(std::uint32_t number) {
  return number < static_cast<std::uint32_t>(GpuUse::kNone) ? static_cast<GpuUse>(number) : GpuUse::kNone;
}

}  // namespace hack

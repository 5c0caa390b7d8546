#pragma once

#include "server/inputs/import_roots.h"
#include "server/jobs/job_queue.h"
#include "server/operations/descriptors.h"
#include "server/operations/gate.h"
#include "server/serving/serving.h"

namespace hack {

// The way into the review app, for one browser.
struct Invitation {
  std::string url;
  std::string ticket;  // empty if the app needs none
};

// What calls are served with. It outlives them.
struct Backend {
  Store& store;
  JobQueue& queue;
  CardRecords& cards;
  Serving& serving;
  Activity& activity;
  Gate& gate;
  const Limits& limits;
  const Quotas& quotas;
  const Capacity& capacity;
  const ImportRoots& roots;  // for workers; a caller has its own
  const WeightsLibrary& weights;
  ConnectionLimits connections;
  // What a job has to decode one image in, and the flag that sets it.
  std::pair<std::uint64_t, std::string_view> training_memory{UINT64_MAX, ""};
  Milliseconds start_time = Now();
  std::function<Invitation(const Origin&, const Caller&)> invite;  // unset if the daemon serves no app

  // What was made with random weights would pass for a true model anywhere else.
  void RequireTrueWeights() const {
    if (weights.is_random())
      throw Error(ErrorCode::kConflict,
                  "this daemon has --random-weights, so no model may enter or leave it");
  }
};

}  // namespace hack

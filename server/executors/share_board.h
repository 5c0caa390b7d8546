#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/jobs/task_board.h"
#include "server/store/job_store.h"

namespace hack {

// For a cluster's workers. Each one's tasks, its shares, are fixed in advance, so it is safe for a worker to
// start late or more than once, and to outlive the daemon. Its token is SECRET/SHARE, and ends with its
// batch. A batch is known here by the hash of that secret, and a worker by its index in the batch.
class ShareBoard final : public TaskBoard {
 public:
  // Keys that are finished, unknown or another batch's are left out.
  void AddBatch(const Digest& batch, const Shares& shares, int side_by_side);
  void RemoveBatch(const Digest& batch);

  std::vector<Task> Unassigned() const;  // to any share
  std::size_t UnassignedCount() const;
  std::vector<WorkerState> StatesOf(const Digest& batch) const;

  // It keeps only the tasks that it is at work on, and is asked to give those back.
  void AskToGiveWay(const Digest& batch, int worker);
  void TakeAllFrom(const Digest& batch, int worker);
  // Takes this part of each share's tasks back, of those that have not been begun.
  void Thin(double part);

  // The cluster has put it aside, so nobody is at work on its tasks.
  void NoteAbsence(const Digest& batch, int worker);
  // Returns the most times that one of its tasks has been dropped since its last checkpoint.
  int NoteDeath(const Digest& batch, int worker);

 private:
  using Worker = std::vector<Desk>;  // one for each share

  void Reset(std::size_t task_count) override;
  Desk& DeskOf(const std::string& token) override;
  void PutBack(std::size_t task) override { unassigned_.insert(task); }
  void Shorten(Desk& desk, std::size_t length);

  std::map<Digest, std::vector<Worker>> batches_;
  std::set<std::size_t> unassigned_;
};

}  // namespace hack

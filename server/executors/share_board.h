#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/jobs/task_board.h"
#include "server/store/job_store.h"

namespace hack {

// For a cluster's workers. Each one's tasks, its share, are fixed in advance, so it is safe for a worker to
// start late or more than once, and to outlive the daemon. Its token is SECRET/SHARE, and ends with the
// stage.
class ShareBoard final : public TaskBoard {
 public:
  // These replace any earlier ones. Keys that are finished or unknown are left out.
  void SetShares(const Digest& secret_hash, const Shares& shares);
  bool HasBeenCalled() const;  // since SetShares()

  bool HasWork(std::size_t first_share, std::size_t count) const;
  // Returns the most times that one of their tasks has been dropped since its last checkpoint.
  int NoteDeath(std::size_t first_share, std::size_t count);

 private:
  void Reset(std::size_t task_count) override;
  TaskList& TasksOf(const std::string& token) override;

  std::optional<Digest> secret_hash_;
  std::vector<TaskList> shares_;
  bool has_been_called_ = false;
};

}  // namespace hack

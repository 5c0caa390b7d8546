#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <string>

#include "server/executors/cluster.h"
#include "server/executors/share_board.h"
#include "server/jobs/capacity.h"
#include "server/jobs/executor.h"
#include "server/jobs/stopwatch.h"

namespace hack {

// What the cluster executors of all jobs have in common. The references outlive them.
struct Fleet {
  Cluster& cluster;
  JobStore& jobs;
  const Capacity& capacity;    // of one worker
  std::string daemon_address;  // as workers reach it
  std::string certificate;
  std::vector<std::string> worker_flags;
  int most_workers = 1;
  double most_silence = 0;                    // in seconds
  std::chrono::milliseconds first_poll{500};  // later ones are further apart
};

// Splits tasks into shares of about equal weight, heaviest first. Each run of `side_by_side` shares is one
// worker's.
Shares ShareOut(const std::vector<Task>& tasks, int workers, int side_by_side);

// Removes the batches that jobs which are over have left behind.
void TidyBatches(const Fleet& fleet);

// Runs each stage as a batch in a cluster. Tasks that a worker gives back, or leaves by falling silent, go
// into a further batch beside it. The store knows of a batch before the cluster does, so the next daemon
// finds it. When the daemon drains, its workers go on.
class ClusterExecutor final : public Executor {
 public:
  ClusterExecutor(Fleet fleet, FairShare::Claim& claim) : fleet_(std::move(fleet)), claim_(claim) {}

  void Run(Workload workload, const JobLog& log, const std::stop_token& stop) override;
  TaskBoard& board() override { return board_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Member {
    bool runs = false;  // as the cluster last said
    bool gives_way = false;
    Silence silence;
  };

  // A batch that is being followed.
  struct Followed {
    std::string name;
    Digest key{};  // on the board
    std::vector<Member> members;
    Clock::time_point start = Clock::now();
    Clock::time_point next_poll;
    double unheard_seconds = 0;  // for which some worker has run, and none has ever called
    int polls_without_work = 0;
    std::string waiting;
    bool has_told = false;  // the job's log of that
  };

  // One stage's state.
  struct StageRun {
    const Workload& workload;
    const JobLog& log;
    std::list<Followed> batches;
    int allowed = INT32_MAX;  // the fewest workers that have been due since tasks were last shared out
    int largest = INT32_MAX;  // batch that the cluster may take
    Clock::time_point next_submission;
    std::string refusal;  // of the last submission, if that will pass
  };

  void Adopt(StageRun& stage);
  void Follow(StageRun& stage, const BatchRecord& record);
  // Each returns whether the batch is over.
  bool Poll(const StageRun& stage, Followed& batch);
  bool Review(const StageRun& stage, Followed& batch, const BatchState& state);
  void Listen(const StageRun& stage, Followed& batch, double seconds);
  void CountDeath(const StageRun& stage, const Followed& batch, int worker, const std::string& cause);
  void KeepToWhatIsDue(StageRun& stage);
  void Submit(StageRun& stage, const std::vector<Task>& tasks, int workers);
  void ShowWaiting(StageRun& stage);

  ShareBoard board_;
  const Fleet fleet_;
  FairShare::Claim& claim_;
};

}  // namespace hack

#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace hack {

// How far a GPU is relied on, from most to least.
enum class GpuUse : std::uint8_t {
  kGraphs,   // HACK's kernels, in steps that are replayed from CUDA graphs
  kKernels,  // those, with no graphs
  kPlain,    // only LibTorch's operations
  kNone,     // the work is done on the CPU
};

struct CardStanding {
  GpuUse use = GpuUse::kGraphs;
  bool needs_check = false;  // before `use` may be relied on for training
};

// What workers have found out about their GPUs, for those that come after them. A card's check holds for as
// long as the daemon runs, and a fault for the rest of its job. Thread-safe.
class CardRecords {
 public:
  // What the operator allows.
  void Limit(GpuUse use);

  // For a cluster, which tries a worker only three times, and each time perhaps on another card.
  void LoseAllCardsTogether();

  void NoteCheck(const std::string& card, GpuUse passed);
  // A fault with HACK's kernels in use may be theirs, so the job does without them on every card. A fault
  // without them is the card's, and the job does without that card.
  void NoteFault(std::int64_t job_id, const std::string& card, GpuUse during);

  // For a worker that died with no word, as LibTorch makes one that meets a fault in a destructor. Returns
  // how far the job still relies on any card.
  GpuUse NoteCrash(std::int64_t job_id);
  void ForgetJob(std::int64_t job_id);

  CardStanding StandingOf(std::int64_t job_id, const std::string& card) const;

 private:
  struct Faults {
    std::set<std::string> lost_cards;
    bool has_lost_all = false;
  };

  mutable std::mutex mutex_;  // guards all below
  GpuUse limit_ = GpuUse::kGraphs;
  std::map<std::string, GpuUse> checked_;
  bool loses_all_together_ = false;
  std::map<std::int64_t, Faults> faults_;  // of the jobs that have had any
};

}  // namespace hack

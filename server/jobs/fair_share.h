#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace hack {

// An amount of what jobs share. In a cluster, a core stands for a whole worker.
struct Portion {
  int cores = 0;
  std::uint64_t memory = 0;
  int cards = 0;

  bool operator==(const Portion&) const = default;
};

// Decides how many workers each job is due.
//
// Workers are dealt out one at a time, each to the project that has the smallest share so far of whatever it
// has most of. Within a project they go to the oldest job that wants more. Where the pool does not divide
// evenly, the project that has had least is dealt to first, and that order is settled anew at each turn.
// Thread-safe.
class FairShare {
 public:
  // What a worker holds of the pool.
  struct Place {
    Portion held;
    int card = -1;  // its number in the pool, if it holds one
  };

  // One job's part in the sharing. It frees its job's places when it ends.
  class Claim {
   public:
    Claim(FairShare& pool, std::string project, std::int64_t job_id);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // The job could use this many workers, all of which must fit in the pool together.
    void Ask(const Portion& each, int count);
    // While none of its workers has begun, what it is due does not count as had, so its turn is not wasted.
    void SetCharged(bool is_charged);
    int Due() const;
    bool HasCompany() const;
    // For the job's owner, so it names no other project.
    std::string WhyWaiting() const;

    // Makes a place as large as was asked. Returns false if others have yet to leave the room for it. Cores
    // can be shared, so after some seconds only memory and cards are waited for.
    bool Occupy(Place& place);
    // For a worker that stays but is idle. It keeps its card.
    void Rest(Place& place);
    void Leave(Place& place);

   private:
    friend class FairShare;

    void Resize(Place& place, const Portion& wanted);

    FairShare& pool_;
    const std::string project_;
    const std::int64_t job_id_;
    // The pool's mutex guards the rest.
    Portion each_;
    int count_ = 0;
    int due_ = 0;
    bool is_charged_ = true;
    Portion held_;
    std::set<int> cards_;
    std::optional<double> short_since_;  // of cores that it is due
  };

  FairShare(const Portion& whole, double turn_seconds) : whole_(whole), turn_seconds_(turn_seconds) {}

  // Time passes only by this.
  void Elapse(double seconds);

  // Takes memory away from the jobs for as long as the result lives. They may have to give way for it, which
  // they have done when IsWithinMemory().
  std::shared_ptr<void> Lend(std::uint64_t bytes);
  bool IsWithinMemory() const;

 private:
  // These need mutex_.
  void Enter(Claim& claim);
  void BeginTurn();
  void Deal();
  double ShareOf(const Portion& portion) const;
  Portion Held() const;
  double LeastUse() const;

  const Portion whole_;
  const double turn_seconds_;
  mutable std::mutex mutex_;  // guards all below
  double now_ = 0;
  double turn_start_ = 0;
  std::uint64_t lent_ = 0;
  std::map<std::string, std::map<std::int64_t, Claim*>> claims_;  // by project and job
  std::map<std::string, double> use_;  // in seconds of the whole pool; it outlasts a project's jobs
  std::vector<std::string> order_;     // of the projects that have claims
};

}  // namespace hack

#pragma once

#include <condition_variable>
#include <mutex>
#include <string>

namespace hack {

// Shares a GPU's memory among the tasks of one stage. Each time that it runs out, they get less: first fewer
// run at once, then the one that is left works in smaller parts, and at last the rest is done on the CPU.
// Thread-safe.
class Rationing {
 public:
  static constexpr int kMostParts = 32;

  explicit Rationing(int at_once) : at_once_(at_once) {}

  // One try at a task. Making it waits until the task may run.
  class Turn {
   public:
    explicit Turn(Rationing& rationing);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    int parts() const { return parts_; }
    bool is_on_cpu() const { return is_on_cpu_; }

    // Returns how the stage goes on, in words, or nothing if that has changed since this turn began.
    std::string RanOut();
    // Sends the rest of the stage to the CPU. Returns false if it is there already.
    bool GiveUp();

   private:
    Rationing& rationing_;
    int round_ = 0;
    int parts_ = 1;
    bool is_on_cpu_ = false;
  };

 private:
  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  int at_once_;
  int parts_ = 1;
  bool is_on_cpu_ = false;
  int round_ = 0;  // counts the changes to those three
  int running_ = 0;
  int most_running_ = 0;  // in this round
};

}  // namespace hack

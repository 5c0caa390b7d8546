#include "server/jobs/card_records.h"

#include <algorithm>
#include <utility>

namespace hack {

void CardRecords::Limit(GpuUse use) {
  const std::scoped_lock lock(mutex_);
  limit_ = use;
}

void CardRecords::LoseAllCardsTogether() {
  const std::scoped_lock lock(mutex_);
  loses_all_together_ = true;
}

void CardRecords::NoteCheck(const std::string& card, GpuUse passed) {
  const std::scoped_lock lock(mutex_);
  checked_[card] = passed;
}

void CardRecords::NoteFault(std::int64_t job_id, const std::string& card, GpuUse during) {
  const std::scoped_lock lock(mutex_);
  Faults& faults = faults_[job_id];
  if (during < GpuUse::kPlain) return;
  faults.lost_cards.insert(card);
  faults.has_lost_all |= loses_all_together_;
}

GpuUse CardRecords::NoteCrash(std::int64_t job_id) {
  const std::scoped_lock lock(mutex_);
  const bool has_lost_all = faults_.contains(job_id);
  faults_[job_id] = {.has_lost_all = has_lost_all};
  return has_lost_all ? GpuUse::kNone : GpuUse::kPlain;
}

void CardRecords::ForgetJob(std::int64_t job_id) {
  const std::scoped_lock lock(mutex_);
  faults_.erase(job_id);
}

CardStanding CardRecords::StandingOf(std::int64_t job_id, const std::string& card) const {
  const std::scoped_lock lock(mutex_);
  if (const auto job = faults_.find(job_id); job != faults_.end())
    return {job->second.has_lost_all || job->second.lost_cards.contains(card) ? GpuUse::kNone
                                                                              : GpuUse::kPlain};
  const auto found = checked_.find(card);
  if (found == checked_.end()) return {limit_, limit_ < GpuUse::kPlain};
  return {std::max(limit_, found->second)};
}

}  // namespace hack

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
  if (std::exchange(faulty_job_, job_id) != job_id) {
    lost_cards_.clear();
    has_lost_all_ = false;
  }
  if (during < GpuUse::kPlain) return;
  lost_cards_.insert(card);
  has_lost_all_ |= loses_all_together_;
}

GpuUse CardRecords::NoteCrash(std::int64_t job_id) {
  const std::scoped_lock lock(mutex_);
  has_lost_all_ = std::exchange(faulty_job_, job_id) == job_id;
  lost_cards_.clear();
  return has_lost_all_ ? GpuUse::kNone : GpuUse::kPlain;
}

CardStanding CardRecords::StandingOf(std::int64_t job_id, const std::string& card) const {
  const std::scoped_lock lock(mutex_);
  if (job_id == faulty_job_)
    return {has_lost_all_ || lost_cards_.contains(card) ? GpuUse::kNone : GpuUse::kPlain};
  const auto found = checked_.find(card);
  if (found == checked_.end()) return {limit_, limit_ < GpuUse::kPlain};
  return {std::max(limit_, found->second)};
}

}  // namespace hack

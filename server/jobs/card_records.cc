#include "server/jobs/card_records.h"

#include <algorithm>
#include <utility>

namespace hack {

void CardRecords::Limit(GpuUse use) {
  const std::scoped_lock lock(mutex_);
  limit_ = use;
}

void CardRecords::NoteCheck(const std::string& card, GpuUse passed) {
  const std::scoped_lock lock(mutex_);
  checked_[card] = passed;
}

void CardRecords::NoteFault(std::int64_t job_id, const std::string& card, GpuUse during) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(faulty_job_, job_id) != job_id) lost_cards_.clear();
  if (during >= GpuUse::kPlain) lost_cards_.insert(card);
}

CardStanding CardRecords::StandingOf(std::int64_t job_id, const std::string& card) const {
  const std::scoped_lock lock(mutex_);
  if (job_id == faulty_job_) return {lost_cards_.contains(card) ? GpuUse::kNone : GpuUse::kPlain};
  const auto found = checked_.find(card);
  if (found == checked_.end()) return {limit_, limit_ < GpuUse::kPlain};
  return {std::max(limit_, found->second)};
}

}  // namespace hack

#include "server/jobs/fair_share.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ranges>

namespace hack {
namespace {

// A class gives way after its present step, but other tasks run to their end.
constexpr double kSecondsToGiveWay = 5;

Portion Plus(const Portion& base, const Portion& more, int times = 1) {
  return {base.cores + times * more.cores,
          static_cast<std::uint64_t>(static_cast<std::int64_t>(base.memory) +
                                     times * static_cast<std::int64_t>(more.memory)),
          base.cards + times * more.cards};
}

bool FitsIn(const Portion& part, const Portion& whole) {
  return part.cores <= whole.cores && part.memory <= whole.memory && part.cards <= whole.cards;
}

}  // namespace

FairShare::Claim::Claim(FairShare& pool, std::string project, std::int64_t job_id)
    : pool_(pool), project_(std::move(project)), job_id_(job_id) {
  const std::scoped_lock lock(pool_.mutex_);
  pool_.Enter(*this);
}

FairShare::Claim::~Claim() {
  const std::scoped_lock lock(pool_.mutex_);
  pool_.claims_[project_].erase(job_id_);
  if (pool_.claims_[project_].empty()) {
    pool_.claims_.erase(project_);
    std::erase(pool_.order_, project_);
  }
  pool_.Deal();
}

void FairShare::Claim::Ask(const Portion& each, int count) {
  const std::scoped_lock lock(pool_.mutex_);
  if (each == each_ && count == count_) return;
  each_ = each;
  count_ = count;
  pool_.Deal();
}

void FairShare::Claim::SetCharged(bool is_charged) {
  const std::scoped_lock lock(pool_.mutex_);
  is_charged_ = is_charged;
}

int FairShare::Claim::Due() const {
  const std::scoped_lock lock(pool_.mutex_);
  return due_;
}

bool FairShare::Claim::HasCompany() const {
  const std::scoped_lock lock(pool_.mutex_);
  return pool_.claims_.size() > 1 || pool_.claims_.at(project_).size() > 1;
}

std::string FairShare::Claim::WhyWaiting() const {
  const std::scoped_lock lock(pool_.mutex_);
  if (due_ > 0) return "it is this job's turn, and other work has yet to reach a point where it can give way";
  const std::int64_t oldest = pool_.claims_.at(project_).begin()->first;
  if (oldest != job_id_) return fmt::format("job {} comes first, and leaves no room", oldest);
  if (pool_.claims_.size() == 1) return "the memory is lent to the scoring of a very large image";
  return fmt::format("other projects have their turn, and a turn takes {} s", pool_.turn_seconds_);
}

bool FairShare::Claim::Occupy(Place& place) {
  const std::scoped_lock lock(pool_.mutex_);
  if (place.held == each_) return true;
  Portion after = Plus(Plus(pool_.Held(), place.held, -1), each_);
  if (after.cores > pool_.whole_.cores) {
    short_since_ = short_since_.value_or(pool_.now_);
    if (pool_.now_ - *short_since_ >= kSecondsToGiveWay) after.cores = 0;
  } else {
    short_since_.reset();
  }
  if (!FitsIn(after, pool_.whole_)) return false;
  Resize(place, each_);
  const auto is_taken = [this](int card) {
    return std::ranges::any_of(pool_.claims_ | std::views::values | std::views::join,
                               [&](const auto& job) { return job.second->cards_.contains(card); });
  };
  for (int card = 0; each_.cards > 0 && place.card < 0; ++card) {
    if (!is_taken(card)) cards_.insert(place.card = card);
  }
  return true;
}

void FairShare::Claim::Rest(Place& place) {
  const std::scoped_lock lock(pool_.mutex_);
  Resize(place, {.cards = place.held.cards});
}

void FairShare::Claim::Leave(Place& place) {
  const std::scoped_lock lock(pool_.mutex_);
  Resize(place, {});
  cards_.erase(std::exchange(place.card, -1));
}

void FairShare::Claim::Resize(Place& place, const Portion& wanted) {
  held_ = Plus(Plus(held_, place.held, -1), wanted);
  place.held = wanted;
}

void FairShare::Elapse(double seconds) {
  const std::scoped_lock lock(mutex_);
  now_ += seconds;
  for (const auto& [project, jobs] : claims_) {
    Portion due;
    for (const auto& [id, claim] : jobs) due = Plus(due, claim->each_, claim->is_charged_ ? claim->due_ : 0);
    use_[project] += seconds * ShareOf(due);
  }
  if (now_ - turn_start_ >= turn_seconds_) BeginTurn();
}

std::shared_ptr<void> FairShare::Lend(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  lent_ += bytes;
  Deal();
  return {this, [bytes](FairShare* pool) {
            const std::scoped_lock returning(pool->mutex_);
            pool->lent_ -= bytes;
            pool->Deal();
          }};
}

bool FairShare::IsWithinMemory() const {
  const std::scoped_lock lock(mutex_);
  return Held().memory <= whole_.memory;
}

// A project that has been away goes first, for a turn or so. It gains no more by staying away for longer, and
// nothing by leaving for a moment.
void FairShare::Enter(Claim& claim) {
  const bool is_new = !claims_.contains(claim.project_);
  if (claims_.empty()) use_.clear();
  const double least = claims_.empty() ? 0 : LeastUse() - turn_seconds_;
  claims_[claim.project_][claim.job_id_] = &claim;
  if (!is_new) return;
  double& use = use_.try_emplace(claim.project_, least).first->second;
  use = std::max(use, least);
  order_.push_back(claim.project_);
  BeginTurn();
}

// One that wants little must not save up a lead, with which it could later keep the others out for long.
void FairShare::BeginTurn() {
  turn_start_ = now_;
  std::ranges::stable_sort(order_, {}, [this](const std::string& project) { return use_.at(project); });
  if (order_.empty()) return;
  const double floor = use_.at(order_.back()) - 2 * turn_seconds_;
  std::erase_if(use_, [&](const auto& use) { return use.second < floor && !claims_.contains(use.first); });
  for (auto& [project, use] : use_) use = std::max(use, floor);
  Deal();
}

void FairShare::Deal() {
  struct Hand {
    const std::map<std::int64_t, Claim*>* jobs;
    Portion dealt;
  };
  std::vector<Hand> hands;
  for (const std::string& project : order_) {
    for (const auto& [id, claim] : *hands.emplace_back(&claims_.at(project)).jobs) claim->due_ = 0;
  }
  for (Portion dealt{.memory = lent_}; !hands.empty();) {
    const auto hand =
        std::ranges::min_element(hands, {}, [this](const Hand& each) { return ShareOf(each.dealt); });
    const auto job = std::ranges::find_if(
        *hand->jobs, [](const auto& each) { return each.second->due_ < each.second->count_; });
    if (job == hand->jobs->end() || !FitsIn(Plus(dealt, job->second->each_), whole_)) {
      hands.erase(hand);
      continue;
    }
    ++job->second->due_;
    hand->dealt = Plus(hand->dealt, job->second->each_);
    dealt = Plus(dealt, job->second->each_);
  }
}

double FairShare::ShareOf(const Portion& portion) const {
  const auto share = [](auto part, auto whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
  };
  return std::max({share(portion.cores, whole_.cores), share(portion.memory, whole_.memory),
                   share(portion.cards, whole_.cards)});
}

Portion FairShare::Held() const {
  Portion held{.memory = lent_};
  for (const auto& [id, claim] : claims_ | std::views::values | std::views::join)
    held = Plus(held, claim->held_);
  return held;
}

double FairShare::LeastUse() const {
  double least = std::numeric_limits<double>::max();
  for (const std::string& project : order_) least = std::min(least, use_.at(project));
  return least;
}

}  // namespace hack

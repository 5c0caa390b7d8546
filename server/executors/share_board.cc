#include "server/executors/share_board.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <ranges>

namespace hack {

void ShareBoard::SetShares(const Digest& secret_hash, const Shares& shares) {
  const auto lock = Lock();
  secret_hash_ = secret_hash;
  has_been_called_ = false;
  shares_.assign(shares.size(), {});
  for (std::size_t share = 0; share < shares.size(); ++share) {
    for (const std::string& key : shares[share]) {
      if (const std::optional<std::size_t> task = FindUnfinished(key)) shares_[share].push_back(*task);
    }
  }
}

bool ShareBoard::HasBeenCalled() const {
  const auto lock = Lock();
  return has_been_called_;
}

bool ShareBoard::HasWork(std::size_t first_share, std::size_t count) const {
  const auto lock = Lock();
  return std::ranges::any_of(shares_ | std::views::drop(first_share) | std::views::take(count),
                             [](const TaskList& tasks) { return !tasks.empty(); });
}

int ShareBoard::NoteDeath(std::size_t first_share, std::size_t count) {
  const auto lock = Lock();
  int drops = 0;
  for (const TaskList& tasks : shares_ | std::views::drop(first_share) | std::views::take(count)) {
    if (!tasks.empty()) drops = std::max(drops, Drop(tasks.front()));
  }
  return drops;
}

void ShareBoard::Reset(std::size_t /*task_count*/) {
  secret_hash_.reset();
  shares_.clear();
}

TaskBoard::TaskList& ShareBoard::TasksOf(const std::string& token) {
  const std::size_t slash = token.find('/');
  std::size_t share = 0;
  if (Sha256(token.substr(0, slash)) != secret_hash_ || !absl::SimpleAtoi(token.substr(slash + 1), &share) ||
      share >= shares_.size())
    throw UnknownToken();
  has_been_called_ = true;
  return shares_[share];
}

}  // namespace hack

#include "server/stages/batcher.h"

#include <utility>

namespace hack {

struct Batcher::Batch {
  Features rows;  // the images, and once it is done their features
  bool is_done = false;
  std::exception_ptr failure;
};

Batcher::Batcher(FeatureShape input_shape, std::size_t batch_size, Embed embed)
    : input_shape_(input_shape), batch_size_(batch_size), embed_(std::move(embed)) {}

Batcher::Feed::Feed(Batcher& batcher) : batcher_(batcher) {
  const std::scoped_lock lock(batcher.mutex_);
  ++batcher.feeds_;
}

Batcher::Feed::~Feed() {
  const std::scoped_lock lock(batcher_.mutex_);
  --batcher_.feeds_;
  batcher_.changed_.notify_all();
}

Batcher::Ticket Batcher::Feed::Add(const InputHash& hash, std::span<const std::uint8_t> image) {
  std::unique_lock lock(batcher_.mutex_);
  std::shared_ptr<Batch>& open = batcher_.open_;
  if (!open) open = std::make_shared<Batch>(Batch{Features(batcher_.input_shape_)});
  Ticket ticket{open, open->rows.size()};
  open->rows.Append(hash, image);
  if (open->rows.size() == batcher_.batch_size_) batcher_.RunOpenBatch(lock);
  if (ticket.batch->is_done && ticket.batch->failure) std::rethrow_exception(ticket.batch->failure);
  return ticket;
}

void Batcher::RunOpenBatch(std::unique_lock<std::mutex>& lock) {
  const std::shared_ptr<Batch> batch = std::exchange(open_, nullptr);
  lock.unlock();
  try {
    batch->rows = embed_(batch->rows);
  } catch (...) {
    batch->failure = std::current_exception();
  }
  lock.lock();
  batch->is_done = true;
  changed_.notify_all();
}

std::span<const std::uint8_t> Batcher::Redeem(const Ticket& ticket) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ticket.batch->is_done || (ticket.batch == open_ && feeds_ == 0); });
  if (!ticket.batch->is_done) RunOpenBatch(lock);
  if (ticket.batch->failure) std::rethrow_exception(ticket.batch->failure);
  return ticket.batch->rows.row(ticket.row);
}

}  // namespace hack

#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <span>

#include "core/features/features.h"

namespace hack {

// Gathers the images of all of a worker's tasks into full batches. The thread that fills a batch takes it
// through the backbone, while the others go on decoding. Only when no task has more to bring does one go part
// full. Thread-safe.
class Batcher {
  struct Batch;

 public:
  using Embed = std::function<Features(const Features&)>;

  Batcher(FeatureShape input_shape, std::size_t batch_size, Embed embed);

  // Stands for one image's features.
  struct Ticket {
    std::shared_ptr<Batch> batch;
    std::size_t row = 0;
  };

  // A task's promise to bring more images, which lasts as long as this does.
  class Feed {
   public:
    explicit Feed(Batcher& batcher);
    Feed(const Feed&) = delete;
    Feed& operator=(const Feed&) = delete;
    ~Feed();

    Ticket Add(const InputHash& hash, std::span<const std::uint8_t> image);

   private:
    Batcher& batcher_;
  };

  // Waits for the features, which last as long as the ticket. Throws what their batch threw. The caller must
  // have no Feed.
  std::span<const std::uint8_t> Redeem(const Ticket& ticket);

 private:
  void RunOpenBatch(std::unique_lock<std::mutex>& lock);

  const FeatureShape input_shape_;
  const std::size_t batch_size_;
  const Embed embed_;
  std::mutex mutex_;  // guards the two below, and each batch's is_done
  std::shared_ptr<Batch> open_;
  int feeds_ = 0;
  std::condition_variable changed_;
};

}  // namespace hack

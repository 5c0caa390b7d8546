#pragma once

#include <functional>
#include <utility>

#include "client/connection/connection.h"
#include "client/sources/source.h"

namespace hack {

// Gathers inputs into requests of a few megabytes. A larger input goes alone.
class Batcher {
 public:
  Batcher(int most_inputs, std::function<void(Inputs)> send)
      : most_inputs_(most_inputs), send_(std::move(send)) {}

  void Add(v1::Input input) {
    constexpr std::size_t kMostBytes = 8 << 20;
    constexpr std::size_t kPathBytes = 32 << 10;  // stands for the daemon's work of reading the file
    const std::size_t bytes = input.has_server_path() ? kPathBytes : input.ByteSizeLong();
    if (bytes_ + bytes > kMostBytes || boxes_ + input.boxes_size() > kMostBoxes) Flush();
    boxes_ += input.boxes_size();
    bytes_ += bytes;
    inputs_.Add(std::move(input));
    if (inputs_.size() == most_inputs_) Flush();
  }

  void Flush() {
    bytes_ = 0;
    boxes_ = 0;
    if (!inputs_.empty()) send_(std::exchange(inputs_, {}));
  }

 private:
  int most_inputs_;
  std::function<void(Inputs)> send_;
  Inputs inputs_;
  std::size_t bytes_ = 0;
  int boxes_ = 0;
};

}  // namespace hack

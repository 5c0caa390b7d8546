#pragma once

#include <memory>

#include "core/backbones/backbone.h"
#include "server/worker/daemon_link.h"

namespace hack {

// Does a worker's features tasks. They are all of one job, so its backbone is loaded once.
class FeatureMaker {
 public:
  explicit FeatureMaker(DaemonLink& daemon) : daemon_(daemon) {}

  void Do(const worker::v1::FeaturesTask& task, const EncoderSpec& encoder, const Device& device);

 private:
  DaemonLink& daemon_;
  std::unique_ptr<const Backbone> backbone_;
};

}  // namespace hack

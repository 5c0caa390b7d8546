#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/device/device.h"
#include "core/encoders/encoder_spec.h"
#include "core/geometry/disk.h"
#include "core/neighbours/anchors.h"

namespace hack {

class Network;

// A trained encoder. Ranking and scoring both place images through it, which is why they agree.
// One over vectors is two small products, and runs on the CPU whatever the device. Thread-safe.
class ClassEncoder {
 public:
  // Throws Error if the weights are damaged or belong to another spec.
  ClassEncoder(const EncoderSpec& spec, std::string_view safetensors, const Device& device);
  ~ClassEncoder();

  // `anchors` has one entry for each image, or none for the paper recipe.
  std::vector<Placement> Place(const Features& images, std::span<const Anchors> anchors) const;

 private:
  Device device_;
  std::unique_ptr<const Network> network_;
};

}  // namespace hack

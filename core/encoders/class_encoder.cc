#include "core/encoders/class_encoder.h"

#include "core/encoders/inference.h"
#include "core/encoders/network.h"

namespace hack {

ClassEncoder::ClassEncoder(const EncoderSpec& spec, std::string_view safetensors, const Device& device)
    : device_(spec.RowShape().IsVector() ? Device() : device) {
  Weights weights(safetensors, device_);
  OnDevice(device_, [&] { network_ = std::make_unique<Network>(spec, weights); });
}

ClassEncoder::~ClassEncoder() = default;

std::vector<Placement> ClassEncoder::Place(const Features& images, std::span<const Anchors> anchors) const {
  constexpr std::int64_t kRowsAtOnce = 128;
  if (images.empty()) return {};
  std::vector<Placement> placements;
  placements.reserve(images.size());
  Infer(device_, [&] {
    for (std::int64_t begin = 0; begin < std::ssize(images); begin += kRowsAtOnce) {
      const at::Tensor inputs =
          InputsOf(images).slice(0, begin, begin + kRowsAtOnce).to(TorchDevice(device_));
      for (const Point tangent :
           network_->Tangents(inputs, anchors.empty() ? anchors : anchors.subspan(begin, inputs.size(0))))
        placements.push_back(ExpMap(tangent));
    }
  });
  for (std::size_t i = 0; i < anchors.size(); ++i) placements[i].kind = anchors[i].bearing.kind;
  return placements;
}

}  // namespace hack

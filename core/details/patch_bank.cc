#include "core/details/patch_bank.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/encoders/saved_values.h"

namespace hack {
namespace {

constexpr const char* kPatchHashes = "patches.hashes";
constexpr const char* kPatchDistances = "patches.distances";

std::string PartName(const char* part, std::size_t layer) {
  return std::string("patches.") + part + "." + std::to_string(layer);
}

template <typename Value>
TensorView RawView(std::span<const Value> values) {
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes());
  return {"U8", {std::ssize(bytes)}, bytes};
}

template <typename Value>
std::vector<Value> RawValuesIn(const TensorViews& tensors, const std::string& name) {
  const auto found = tensors.find(name);
  RequireIntact(found != tensors.end() && !found->second.bytes.empty() &&
                    found->second.bytes.size() % sizeof(Value) == 0,
                name);
  std::vector<Value> values(found->second.bytes.size() / sizeof(Value));
  std::memcpy(values.data(), found->second.bytes.data(), found->second.bytes.size());
  return values;
}

CodeSearch SearchIn(const TensorViews& tensors, std::size_t layer, const Device& device) {
  Codes rows{RawValuesIn<std::int8_t>(tensors, PartName("codes", layer)),
             RawValuesIn<std::int32_t>(tensors, PartName("owners", layer))};
  const std::vector<float> surcharges = FloatsIn(tensors, PartName("surcharges", layer));
  RequireIntact(rows.values.size() == rows.size() * kCodeWidth && surcharges.size() == rows.size() &&
                    std::ranges::min(surcharges) >= 0 && std::ranges::min(rows.owners) >= 0 &&
                    std::ranges::min(rows.values) >= -kCodePeak && std::ranges::max(rows.values) <= kCodePeak,
                PartName("codes", layer));
  return CodeSearch(std::move(rows), surcharges, device);
}

}  // namespace

std::string SavePatchBank(const Projection& projection, std::span<const BankLayer> layers,
                          std::span<const InputHash> owners) {
  TensorViews tensors{{kPatchHashes, RawView(owners)}};
  projection.AddTo(tensors);
  std::vector<float> distances;
  for (const BankLayer& layer : layers) {
    tensors[PartName("codes", distances.size())] = RawView<std::int8_t>(layer.rows.values);
    tensors[PartName("owners", distances.size())] = RawView<std::int32_t>(layer.rows.owners);
    tensors[PartName("surcharges", distances.size())] = ViewOf(layer.surcharges);
    distances.push_back(layer.usual_distance);
  }
  tensors[kPatchDistances] = ViewOf(distances);
  return WriteSafetensors(tensors);
}

std::shared_ptr<const PatchBank> PatchBank::In(std::string_view safetensors, std::size_t width,
                                               const Device& device) {
  const TensorViews tensors = ReadSafetensors(safetensors);
  if (!tensors.contains(kPatchHashes)) return nullptr;
  PatchBank bank(Projection(tensors, width));
  std::int32_t owner = 0;
  for (const InputHash& hash : RawValuesIn<InputHash>(tensors, kPatchHashes))
    bank.owners_.emplace(hash, owner++);
  bank.usual_distances_ = FloatsIn(tensors, kPatchDistances);
  RequireIntact(bank.usual_distances_.size() == kPatchLayers && std::ranges::min(bank.usual_distances_) >= 1,
                kPatchDistances);
  for (std::size_t layer = 0; layer < kPatchLayers; ++layer)
    bank.searches_.push_back(SearchIn(tensors, layer, device));
  return std::make_shared<const PatchBank>(std::move(bank));
}

HeatMap PatchBank::Measure(const Patches& patches, const InputHash& hash) const {
  const auto known = owners_.find(hash);
  HeatMap map = Measure(projection_.Code(patches, known == owners_.end() ? Codes::kNobody : known->second));
  map.picture = patches.picture;
  return map;
}

HeatMap PatchBank::Measure(const CodedPicture& picture) const {
  HeatMap map{picture.columns, picture.rows, std::vector<float>(picture.size())};
  for (std::size_t layer = 0; layer < kPatchLayers; ++layer) {
    const std::vector<float> squares = searches_[layer].Squares(picture.layers[layer]);
    for (std::size_t cell = 0; cell < squares.size(); ++cell)
      map.values[cell] += std::sqrt(squares[cell]) / (kPatchLayers * usual_distances_[layer]);
  }
  return map;
}

}  // namespace hack

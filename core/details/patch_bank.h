#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/analysis/heat_map.h"
#include "core/details/projection.h"

namespace hack {

// The most patches that a bank keeps of each layer.
inline constexpr std::size_t kPatchBankSize = 16384;

// What a bank keeps of one layer.
struct BankLayer {
  Codes rows;
  std::vector<float> surcharges;
  float usual_distance = 1;
};

// As safetensors, for a class's weights. Rows' owners count among `owners`.
std::string SavePatchBank(const Projection& projection, std::span<const BankLayer> layers,
                          std::span<const InputHash> owners);

// The patches that are normal in one class. Thread-safe.
class PatchBank {
 public:
  // Null if the tensors hold none. Throws Error if they are damaged, or are not for patches of that width.
  static std::shared_ptr<const PatchBank> In(std::string_view safetensors, std::size_t width,
                                             const Device& device);

  // Each patch's distance from the nearest in the bank, as a multiple of the usual one. Those of the picture
  // with that hash are left out.
  HeatMap Measure(const Patches& patches, const InputHash& hash) const;
  HeatMap Measure(const CodedPicture& picture) const;  // it names no size

 private:
  explicit PatchBank(Projection projection) : projection_(std::move(projection)) {}

  Projection projection_;
  std::map<InputHash, std::int32_t> owners_;
  std::vector<CodeSearch> searches_;
  std::vector<float> usual_distances_;
};

}  // namespace hack

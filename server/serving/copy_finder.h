#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/copies/code_index.h"
#include "server/store/copy_store.h"

namespace hack {

// The training image that a new one copies.
struct Original {
  std::string path;
  CopyKind kind = CopyKind::kExact;
  InputHash
      leader{};  // of the training image's group, as in training; its own input hash if it has no copies
};

// Looks for a new image's original among a model's training images, with the comparison that training used.
// It holds only what chooses the candidates, and reads the rest from the store. Thread-safe.
class CopyFinder {
 public:
  // The memory that it keeps for such a model.
  static std::uint64_t BytesFor(const ModelRecord& model);

  // It finds nothing for a model that keeps no features, or once the model is deleted.
  CopyFinder(CopyStore& store, const ModelRecord& model);

  // `row` has the encoder's RowShape(). `thumbnail` is called at most once, and only if there is a candidate.
  std::optional<Original> Find(const InputHash& hash, std::span<const std::uint8_t> row,
                               const std::function<std::string()>& thumbnail) const;

 private:
  std::vector<std::uint32_t> CandidatesFor(std::span<const std::uint8_t> row,
                                           const std::string& thumbnail) const;
  std::optional<Original> Closest(std::span<const std::uint32_t> candidates,
                                  const std::string& thumbnail) const;

  CopyStore& store_;
  std::int64_t model_id_;
  FeatureShape shape_;
  bool has_backbone_;
  bool has_details_;  // then a second shot of a part is no copy
  bool keeps_inputs_;
  // For each distinct picture: its row of the ranking, and what it is searched by.
  std::vector<std::int64_t> ordinals_;
  std::vector<std::uint8_t> rows_;     // a backbone's features, in a byte each
  std::vector<std::uint8_t> spectra_;  // beside those
  std::optional<CodeIndex> codes_;     // in place of both, without a backbone
};

}  // namespace hack

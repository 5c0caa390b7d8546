#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/ranking.h"
#include "core/analysis/shots.h"
#include "core/backbones/backbone.h"
#include "core/scoring/scorer.h"
#include "server/serving/combiner.h"
#include "server/serving/copy_finder.h"
#include "server/store/store.h"
#include "server/telemetry/metrics.h"

namespace hack {

// What scoring needs of an image, beside its features.
struct Arrival {
  std::optional<std::size_t> wanted;  // the class to judge it against, or none for the one that fits best
  Shot shot;
  std::function<std::string()> thumbnail;  // asked for only if it may be a copy
  bool is_counted = true;                  // in the metrics

  // The rest is for --details. On a CPU, a picture of one tile gets its patches with its features, and any
  // other by `tiles`.
  std::optional<PictureSize> one_tile;
  std::shared_ptr<const Patches> patches;
  std::function<Tiles()> tiles;
};

// A model in memory. It keeps working after it is deleted from the store, but then finds no copies.
// Thread-safe.
class ServedModel {
 public:
  // `backbone` is null for an encoder that has none.
  ServedModel(Store& store, ModelRecord record, std::shared_ptr<const Backbone> backbone, Metrics& metrics,
              const Device& device, int cores);

  // The number of a trained class, or nothing for the empty name. Throws Error for an unknown one.
  std::optional<std::size_t> FindClass(const std::string& name) const;

  // Takes rows of the encoder's InputShape() to its RowShape().
  Features Embed(Features inputs) const { return backbone_ ? backbone_->Embed(inputs) : std::move(inputs); }

  // The same, and it gives the arrivals any patches that come with that.
  Features Embed(Features inputs, std::span<Arrival> arrivals) const;

  // Takes rows of its RowShape(). The records have no path.
  std::vector<ImageRecord> Judge(Features images, std::span<const Arrival> arrivals) const;

  // Embeds and judges one input, together with any that other threads bring meanwhile.
  ImageRecord JudgeOne(const Features& input, const Arrival& arrival) const;

  const ModelRecord& record() const { return record_; }
  const Device& device() const { return device_; }

 private:
  struct TrainedClass {
    std::string name;
    Percentiles percentiles;
    std::optional<double> threshold;
    UsualShot usual_shot;
  };

  struct Single {
    const Features& input;
    const Arrival& arrival;
    ImageRecord answer;
  };

  void Count(std::span<const ImageRecord> records, std::span<const Arrival> arrivals) const;
  void JudgeSingles(std::span<Single* const> singles) const;

  ModelRecord record_;
  Device device_;
  std::shared_ptr<const Backbone> backbone_;
  Metrics& metrics_;
  std::map<std::string, std::size_t> numbers_;
  std::map<std::size_t, TrainedClass> trained_;
  Scorer scorer_;
  CopyFinder copies_;
  mutable Combiner<Single> singles_;
};

}  // namespace hack

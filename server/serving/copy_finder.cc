#include "server/serving/copy_finder.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/copies/candidates.h"
#include "core/copies/verdict.h"
#include "core/imaging/decode.h"
#include "core/neighbours/distances.h"
#include "server/store/compact_row.h"

namespace hack {
namespace {

// A new image that shares its ground with so many different training images lies on a template.
constexpr std::size_t kTemplateOriginals = 3;

// Values of up to four times the row's root mean square keep their size.
void AppendAsBytes(std::span<const float> values, std::vector<std::uint8_t>& bytes) {
  const float squares = std::inner_product(values.begin(), values.end(), values.begin(), 1e-20F);
  const float scale = 32 / std::sqrt(squares / static_cast<float>(values.size()));
  for (const float value : values)
    bytes.push_back(static_cast<std::uint8_t>(std::clamp(128.5F + value * scale, 0.0F, 255.0F)));
}

std::vector<std::uint32_t> NearestOf(std::span<const std::uint8_t> rows, std::span<const std::uint8_t> query,
                                     std::size_t count) {
  std::vector<double> distances(rows.size() / query.size());
  SquaredDistances(query, rows, query.size(), distances);
  std::vector<std::uint32_t> places(distances.size());
  std::iota(places.begin(), places.end(), 0);
  std::vector<std::uint32_t> nearest(std::min(count, places.size()));
  const auto key = [&](std::uint32_t place) { return std::pair(distances[place], place); };
  std::ranges::partial_sort_copy(places, nearest, {}, key, key);
  return nearest;
}

// The features may have come from the cache, so the thumbnail stands in for the pixels.
Spectrum SpectrumOfThumbnail(const std::string& thumbnail) {
  constexpr FeatureShape kCells{.channels = 1, .side = 16};
  const std::vector<std::uint8_t> cells =
      DecodeImage(thumbnail, ReadImageHeader(thumbnail, UINT64_MAX), kCells);
  return SketchOf(SignatureOf(cells, kCells)).spectrum;
}

}  // namespace

std::uint64_t CopyFinder::BytesFor(const ModelRecord& model) {
  const EncoderSpec& encoder = model.settings.training.encoder;
  if (model.features_size == 0 || encoder.InputShape().IsVector()) return 0;
  const std::size_t searched = IsBackbone(encoder.architecture)
                                   ? encoder.RowShape().Values() + sizeof(Spectrum)
                                   : CodeIndex::kBytesForEach;
  return model.image_count * (sizeof(std::int64_t) + searched);
}

CopyFinder::CopyFinder(CopyStore& store, const ModelRecord& model)
    : store_(store),
      model_id_(model.id),
      shape_(model.settings.training.encoder.RowShape()),
      has_backbone_(IsBackbone(model.settings.training.encoder.architecture)),
      has_details_(model.settings.training.encoder.details.has_value()),
      keeps_inputs_(store.KeepsInputs(model.id)) {
  if (BytesFor(model) == 0) return;
  const auto count = static_cast<std::size_t>(model.image_count);
  std::vector<Sketch> sketches;
  ordinals_.reserve(count);
  rows_.reserve(has_backbone_ ? count * shape_.Values() : 0);
  spectra_.reserve(has_backbone_ ? count * sizeof(Spectrum) : 0);
  sketches.reserve(has_backbone_ ? 0 : count);
  for (Page page{.size = RowsInABatch(shape_)};; page.after = ordinals_.back()) {
    const std::vector<KeptSketch> some = store_.Sketches(model_id_, page, has_backbone_);
    if (some.empty()) break;
    for (const auto& [ordinal, sketch, features] : some) {
      ordinals_.push_back(ordinal);
      if (has_backbone_) {
        AppendAsBytes(FloatsOf(ExpandRow(shape_, features)), rows_);
        spectra_.insert(spectra_.end(), sketch.spectrum.begin(), sketch.spectrum.end());
      } else {
        sketches.push_back(sketch);
      }
    }
  }
  if (!has_backbone_) codes_.emplace(std::move(sketches));
}

std::optional<Original> CopyFinder::Find(const InputHash& hash, std::span<const std::uint8_t> row,
                                         const std::function<std::string()>& thumbnail) const {
  if (!keeps_inputs_) return std::nullopt;
  if (std::optional<TrainingImage> same = store_.WithInput(model_id_, hash))
    return Original{std::move(same->path), CopyKind::kExact, same->leader};
  if (ordinals_.empty()) return std::nullopt;
  if (codes_) {
    const std::vector<std::uint32_t> candidates =
        codes_->Find(SketchOf(SignatureOf(row, shape_)), kCandidatesByCode);
    return candidates.empty() ? std::nullopt : Closest(candidates, thumbnail());
  }
  const std::string small = thumbnail();
  return small.empty() ? std::nullopt : Closest(CandidatesFor(row, small), small);
}

// In training a picture also meets those that count it among their own nearest, so this takes one more.
std::vector<std::uint32_t> CopyFinder::CandidatesFor(std::span<const std::uint8_t> row,
                                                     const std::string& thumbnail) const {
  std::vector<std::uint8_t> query;
  AppendAsBytes(FloatsOf(row), query);
  std::vector<std::uint32_t> candidates = NearestOf(rows_, query, kCandidatesByFeatures + 1);
  const Spectrum own = SpectrumOfThumbnail(thumbnail);
  for (const std::uint32_t place : NearestOf(spectra_, own, kCandidatesBySpectrum)) {
    Spectrum other{};
    std::copy_n(&spectra_[place * other.size()], other.size(), other.begin());
    if (DistanceBetween(own, other) <= kMostTurnedSpectrum && std::ranges::count(candidates, place) == 0)
      candidates.push_back(place);
  }
  return candidates;
}

std::optional<Original> CopyFinder::Closest(std::span<const std::uint32_t> candidates,
                                            const std::string& thumbnail) const {
  const std::shared_ptr<const Picture> own = ReadPicture(thumbnail);
  if (!own) return std::nullopt;
  std::vector<std::pair<TrainingImage, Likeness>> related;
  std::set<InputHash> leaders;
  for (const std::uint32_t place : candidates) {
    std::optional<TrainingImage> image = store_.At(model_id_, ordinals_[place]);
    const std::shared_ptr<const Picture> other = image ? ReadPicture(image->thumbnail) : nullptr;
    if (!image || !other) continue;
    const Likeness likeness = Compare(*other, *own, has_backbone_ ? Edits::kSeek : Edits::kIgnore);
    if (likeness.relation == Relation::kUnrelated || (has_details_ && likeness.may_be_retake)) continue;
    leaders.insert(image->leader);
    related.emplace_back(std::move(*image), likeness);
  }
  std::ranges::stable_sort(related, std::greater(), [](const auto& found) { return found.second.relation; });
  for (auto& [image, likeness] : related) {
    if (const std::optional<CopyKind> kind = KindOfCopy(likeness, leaders.size() >= kTemplateOriginals))
      return Original{std::move(image.path), *kind, image.leader};
  }
  return std::nullopt;
}

}  // namespace hack

#include "server/serving/served_model.h"

#include "core/evidence/assessor.h"

#include <algorithm>
#include <utility>

#include "core/scoring/usual_shot.h"

namespace hack {
namespace {

// A GPU is fed best by few, full batches. Beside a small network, taking the calls is half of the work, and
// gets half of the cores.
int BatchesAtOnce(bool has_backbone, const Device& device, int cores) {
  if (device.cuda) return 2;
  return has_backbone ? cores : std::max(1, cores / 2);
}

}  // namespace

ServedModel::ServedModel(Store& store, ModelRecord record, std::shared_ptr<const Backbone> backbone,
                         Metrics& metrics, const Device& device, int cores)
    : record_(std::move(record)),
      device_(device),
      backbone_(std::move(backbone)),
      metrics_(metrics),
      scorer_(record_.settings.training.encoder, device),
      copies_(store.copies(), record_),
      singles_(BatchesAtOnce(backbone_ != nullptr, device, cores), backbone_ ? backbone_->batch_size() : 64,
               [this](std::span<Single* const> singles) { JudgeSingles(singles); }) {
  std::size_t number = 0;
  store.models().ForEachClass(record_.id, [&](StoredClass stored) {
    if (!stored.saved.weights.empty()) {
      numbers_[stored.name] = number;
      trained_.emplace(number, TrainedClass{stored.name, Percentiles(std::move(stored.norms)),
                                            stored.threshold, UsualShotIn(stored.saved.weights)});
    }
    scorer_.Add(std::move(stored.name), std::move(stored.saved));
    ++number;
  });
  scorer_.SetOpinion(store.screening().OpinionOf(record_.id));
  store.models().RequireNotDeleted(record_.id);
}

std::optional<std::size_t> ServedModel::FindClass(const std::string& name) const {
  if (name.empty()) return std::nullopt;
  const auto found = numbers_.find(name);
  if (found == numbers_.end()) throw UnknownClass(record_.name, name);
  return found->second;
}

Features ServedModel::Embed(Features inputs, std::span<Arrival> arrivals) const {
  if (!record_.settings.training.encoder.details || device_.cuda) return Embed(std::move(inputs));
  std::vector<Patches> patches;
  Features rows = backbone_->Embed(inputs, patches);
  for (std::size_t row = 0; row < patches.size(); ++row) {
    const std::optional<PictureSize>& picture = arrivals[row].one_tile;
    if (!picture) continue;
    patches[row].picture = *picture;
    arrivals[row].patches = std::make_shared<const Patches>(std::move(patches[row]));
  }
  return rows;
}

// A copy is judged under its leader's hash, as in training, so that its original does not vouch for it.
std::vector<ImageRecord> ServedModel::Judge(Features images, std::span<const Arrival> arrivals) const {
  std::vector<std::optional<std::size_t>> wanted;
  std::vector<std::optional<Original>> originals;
  for (std::size_t row = 0; row < images.size(); ++row) {
    wanted.push_back(arrivals[row].wanted);
    const std::optional<Original>& original =
        originals.emplace_back(copies_.Find(images.hash(row), images.row(row), arrivals[row].thumbnail));
    if (original && record_.settings.training.encoder.IsScreened()) images.SetHash(row, original->leader);
  }
  std::vector<ImageRecord> records;
  const auto patches_of = [&](std::size_t row) {
    return arrivals[row].patches ? *arrivals[row].patches : backbone_->PatchesOf(arrivals[row].tiles());
  };
  for (Verdict& verdict : scorer_.Judge(images, wanted, patches_of)) {
    const TrainedClass& judge = trained_.at(verdict.class_index);
    AddFlaws(verdict.results, judge.usual_shot.Judge(arrivals[records.size()].shot));
    if (record_.settings.training.encoder.IsScreened()) MoveOutIfBlank(verdict.results);
    if (const std::optional<Original>& original = originals[records.size()]) {
      verdict.results.duplicate_of = original->path;
      verdict.results.duplicate_kind = NameOf(original->kind);
      Add(verdict.results, Finding::kCopy);
    }
    const double threshold = judge.threshold.value_or(kOutlierNorm);
    JudgeRegion(verdict.results, threshold);
    verdict.results.typicality = judge.percentiles.Typicality(verdict.results.norm);
    records.push_back(
        {.class_name = judge.name, .results = std::move(verdict.results), .threshold = judge.threshold});
    if (verdict.distances)
      records.back().heat = scorer_.HeatOf(std::move(*verdict.distances), verdict.class_index, threshold);
  }
  Count(records, arrivals);
  return records;
}

void ServedModel::Count(std::span<const ImageRecord> records, std::span<const Arrival> arrivals) const {
  std::vector<double> typicalities;
  int outliers = 0;
  for (std::size_t row = 0; row < records.size(); ++row) {
    if (!arrivals[row].is_counted) continue;
    typicalities.push_back(records[row].results.typicality);
    outliers += records[row].IsOutlier() ? 1 : 0;
  }
  if (!typicalities.empty()) metrics_.CountScores(record_.name, typicalities, outliers);
}

ImageRecord ServedModel::JudgeOne(const Features& input, const Arrival& arrival) const {
  Single single{input, arrival};
  singles_.Run(single);
  return std::move(single.answer);
}

void ServedModel::JudgeSingles(std::span<Single* const> singles) const {
  Features inputs(singles.front()->input.shape());
  std::vector<Arrival> arrivals;
  for (const Single* const single : singles) {
    inputs.Append(single->input, 0);
    arrivals.push_back(single->arrival);
  }
  std::vector<ImageRecord> answers = Judge(Embed(std::move(inputs), arrivals), arrivals);
  for (std::size_t i = 0; i < singles.size(); ++i) singles[i]->answer = std::move(answers[i]);
}

}  // namespace hack

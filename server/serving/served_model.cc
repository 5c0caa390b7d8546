#include "server/serving/served_model.h"

#include <algorithm>
#include <utility>

namespace hack {

// Beside a small network, taking the calls is half of the work, and gets half of the cores.
ServedModel::ServedModel(ModelStore& models, ModelRecord record, std::shared_ptr<const Backbone> backbone,
                         Metrics& metrics, const Device& device, int cores)
    : record_(std::move(record)),
      backbone_(std::move(backbone)),
      metrics_(metrics),
      scorer_(record_.settings.training.encoder, device),
      singles_(backbone_ && !device.cuda ? cores : std::max(1, cores / 2),
               backbone_ ? backbone_->batch_size() : 64,
               [this](std::span<Single* const> singles) { JudgeSingles(singles); }) {
  std::size_t number = 0;
  models.ForEachClass(record_.id, [&](StoredClass stored) {
    if (!stored.saved.weights.empty()) {
      numbers_[stored.name] = number;
      trained_.emplace(number,
                       TrainedClass{stored.name, Percentiles(std::move(stored.norms)), stored.threshold});
    }
    scorer_.Add(std::move(stored.name), std::move(stored.saved));
    ++number;
  });
}

std::optional<std::size_t> ServedModel::FindClass(const std::string& name) const {
  if (name.empty()) return std::nullopt;
  const auto found = numbers_.find(name);
  if (found == numbers_.end()) throw UnknownClass(record_.name, name);
  return found->second;
}

std::vector<ImageRecord> ServedModel::Judge(const Features& images,
                                            std::span<const std::optional<std::size_t>> wanted) const {
  std::vector<ImageRecord> records;
  std::vector<double> typicalities;
  for (Verdict& verdict : scorer_.Judge(images, wanted)) {
    const TrainedClass& judge = trained_.at(verdict.class_index);
    verdict.results.typicality =
        typicalities.emplace_back(judge.percentiles.Typicality(verdict.results.norm));
    records.push_back(
        {.class_name = judge.name, .results = std::move(verdict.results), .threshold = judge.threshold});
  }
  if (!records.empty())
    metrics_.CountScores(record_.name, typicalities,
                         static_cast<int>(std::ranges::count_if(records, &ImageRecord::IsOutlier)));
  return records;
}

ImageRecord ServedModel::JudgeOne(const Features& input, std::optional<std::size_t> wanted) const {
  Single single{input, wanted};
  singles_.Run(single);
  return std::move(single.answer);
}

void ServedModel::JudgeSingles(std::span<Single* const> singles) const {
  Features inputs(singles.front()->input.shape());
  std::vector<std::optional<std::size_t>> wanted;
  for (const Single* const single : singles) {
    inputs.Append(single->input, 0);
    wanted.push_back(single->wanted);
  }
  std::vector<ImageRecord> answers = Judge(Embed(std::move(inputs)), wanted);
  for (std::size_t i = 0; i < singles.size(); ++i) singles[i]->answer = std::move(answers[i]);
}

}  // namespace hack

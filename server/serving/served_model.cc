#include "server/serving/served_model.h"

#include <utility>

#include "core/scoring/bank.h"

namespace hack {

ServedModel::ServedModel(ModelStore& models, ModelRecord record, const Device& device)
    : record_(std::move(record)), scorer_(Load(models, device)) {}

std::vector<ScoringClass> ServedModel::Load(ModelStore& models, const Device& device) {
  const EncoderSpec& spec = record_.settings.training.encoder;
  std::vector<ScoringClass> classes(models.CountStoredClasses(record_));
  for (std::size_t number = 0; number < classes.size(); ++number) {
    StoredClass stored = models.LoadClass(record_, number);
    classes[number] = {.mean = std::move(stored.mean), .rivals = std::move(stored.rivals)};
    if (!stored.bank.empty()) classes[number].bank = LoadBank(stored.bank, spec.shape);
    if (stored.weights.empty()) continue;
    classes[number].encoder = std::make_unique<ClassEncoder>(spec, stored.weights, device);
    numbers_[stored.name] = number;
    trained_.emplace(number,
                     TrainedClass{stored.name, Percentiles(std::move(stored.norms)), stored.threshold});
  }
  return classes;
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
  for (const Verdict& verdict : scorer_.Judge(images, wanted)) {
    const TrainedClass& judge = trained_.at(verdict.class_index);
    records.push_back({.class_name = judge.name,
                       .typicality = judge.percentiles.Typicality(verdict.placement.norm),
                       .placement = verdict.placement,
                       .threshold = judge.threshold});
  }
  return records;
}

}  // namespace hack

#include "core/scoring/scorer.h"

#include <algorithm>
#include <utility>

#include "core/encoders/saved_values.h"
#include "core/evidence/assessor.h"
#include "core/scoring/bank.h"

namespace hack {

void Scorer::Add(std::string name, SavedClass saved) {
  LoadedClass loaded{{.name = std::move(name)}, std::move(saved.rivals)};
  if (!saved.bank.empty()) loaded.bank = LoadBank(saved.bank, spec_.RowShape());
  if (!saved.weights.empty()) {
    if (spec_.IsScreened()) {
      loaded.assessor = std::make_shared<Assessor>(spec_, saved.weights, loaded.bank, device_);
    } else {
      loaded.encoder = std::make_unique<ClassEncoder>(spec_, saved.weights, device_);
      if (spec_.unlabelled) loaded.kinds = std::make_shared<KindMap>(saved.weights, loaded.bank);
    }
    trained_.push_back(classes_.size());
    trained_means_.Add(saved.mean);
  }
  classes_.push_back(std::move(loaded));
}

void Scorer::SetOpinion(std::string_view safetensors) {
  RequireIntact(safetensors.empty() == (!spec_.IsScreened() || classes_.size() < 2),
                "its opinion of the labels");
  if (safetensors.empty()) return;
  opinion_ = std::make_unique<Opinion>(safetensors, spec_.RowShape());
  std::vector<ClassPart> parts(classes_.size());
  std::ranges::transform(classes_, parts.begin(), [](const LoadedClass& loaded) {
    return ClassPart{!loaded.bank.empty(), loaded.assessor != nullptr};
  });
  opinion_->RequireFits(parts);
}

std::vector<Verdict> Scorer::Judge(const Features& images,
                                   std::span<const std::optional<std::size_t>> wanted) const {
  return spec_.IsScreened() ? JudgeScreened(images, wanted) : JudgeUnscreened(images, wanted);
}

std::vector<Results> Scorer::Assess(const Features& images, std::size_t index, bool is_labelled) const {
  const Assessor& assessor = *classes_[index].assessor;
  const Surroundings around{index, classes_[index].rivals,
                            [this](std::size_t number) -> const Witness& { return classes_[number]; },
                            opinion_.get()};
  return assessor.Judge(images, GatherClues(images, around, assessor.kinds()), around, is_labelled);
}

std::vector<Verdict> Scorer::JudgeScreened(const Features& images,
                                           std::span<const std::optional<std::size_t>> wanted) const {
  std::map<std::pair<std::size_t, bool>, std::vector<std::size_t>>
      trials;  // by class, and whether it was named
  std::vector<std::size_t> unnamed;
  for (std::size_t row = 0; row < images.size(); ++row) {
    const std::optional<std::size_t>& named = wanted[row];
    (named ? trials[{*named, true}] : unnamed).push_back(row);
  }
  const std::vector<std::size_t> chosen = opinion_ && !unnamed.empty()
                                              ? opinion_->Choose(images.Pick(unnamed))
                                              : std::vector(unnamed.size(), trained_.front());
  for (std::size_t i = 0; i < unnamed.size(); ++i) trials[{chosen[i], false}].push_back(unnamed[i]);

  std::vector<Verdict> verdicts(images.size());
  std::map<std::string, std::vector<std::size_t>> suggestions;
  for (const auto& [trial, rows] : trials) {
    std::vector<Results> results = Assess(images.Pick(rows), trial.first, trial.second);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!results[i].suggested_class.empty()) suggestions[results[i].suggested_class].push_back(rows[i]);
      verdicts[rows[i]] = {trial.first, std::move(results[i])};
    }
  }
  for (const auto& [name, rows] : suggestions) {
    const std::size_t index = std::ranges::find(classes_, name, &Witness::name) - classes_.begin();
    const std::vector<Results> there = Assess(images.Pick(rows), index, /*is_labelled=*/false);
    for (std::size_t i = 0; i < rows.size(); ++i)
      verdicts[rows[i]].results.suggestion_margin = verdicts[rows[i]].results.norm - there[i].norm;
  }
  return verdicts;
}

}  // namespace hack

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
      if (spec_.details)
        loaded.patches =
            PatchBank::In(saved.weights, spec_.architecture.backbone().patch_width, patch_device_);
      RequireIntact(
          !spec_.details || (loaded.patches != nullptr) == loaded.assessor->yardstick().HasRegions(),
          "its patches");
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

std::vector<Verdict> Scorer::Judge(const Features& images, std::span<const std::optional<std::size_t>> wanted,
                                   const PatchSource& patches_of) const {
  return spec_.IsScreened() ? JudgeScreened(images, wanted, patches_of) : JudgeUnscreened(images, wanted);
}

HeatMap Scorer::HeatOf(HeatMap distances, std::size_t class_index, double threshold) const {
  constexpr double kLeastReach = 0.05;
  const double reach =
      std::max(classes_[class_index].assessor->yardstick().RegionAt(threshold) - 1, kLeastReach);
  for (float& value : distances.values) value = static_cast<float>((value - 1) / reach);
  return distances;
}

std::vector<Results> Scorer::Assess(const Features& images, std::size_t index, bool is_labelled,
                                    std::span<const Regions> regions) const {
  const Assessor& assessor = *classes_[index].assessor;
  const Surroundings around{index, classes_[index].rivals,
                            [this](std::size_t number) -> const Witness& { return classes_[number]; },
                            opinion_.get()};
  std::vector<Clues> clues = GatherClues(images, around, assessor.kinds());
  for (std::size_t row = 0; row < regions.size(); ++row) clues[row].regions = regions[row];
  return assessor.Judge(images, clues, around, is_labelled);
}

std::vector<Verdict> Scorer::JudgeScreened(const Features& images,
                                           std::span<const std::optional<std::size_t>> wanted,
                                           const PatchSource& patches_of) const {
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
  for (const auto& [trial, rows] : trials) {
    std::vector<Regions> regions;
    if (const std::shared_ptr<const PatchBank>& bank = classes_[trial.first].patches) {
      for (const std::size_t row : rows)
        regions.push_back(
            RegionsOf(verdicts[row].distances.emplace(bank->Measure(patches_of(row), images.hash(row)))));
    }
    std::vector<Results> results = Assess(images.Pick(rows), trial.first, trial.second, regions);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      verdicts[rows[i]].class_index = trial.first;
      verdicts[rows[i]].results = std::move(results[i]);
    }
  }
  AddMargins(images, verdicts);
  return verdicts;
}

// A margin is between the norms of the whole image, so its regions are measured only in its own class.
void Scorer::AddMargins(const Features& images, std::span<Verdict> verdicts) const {
  std::map<std::pair<std::size_t, std::string>, std::vector<std::size_t>> suggestions;
  for (std::size_t row = 0; row < verdicts.size(); ++row) {
    const Verdict& verdict = verdicts[row];
    if (!verdict.results.suggested_class.empty())
      suggestions[{verdict.class_index, verdict.results.suggested_class}].push_back(row);
  }
  for (const auto& [move, rows] : suggestions) {
    const Features moved = images.Pick(rows);
    const std::size_t index = std::ranges::find(classes_, move.second, &Witness::name) - classes_.begin();
    const std::vector<Results> there = Assess(moved, index, /*is_labelled=*/false);
    const std::vector<Results> here =
        spec_.details ? Assess(moved, move.first, /*is_labelled=*/true) : std::vector<Results>();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      Results& results = verdicts[rows[i]].results;
      results.suggestion_margin = (here.empty() ? results : here[i]).norm - there[i].norm;
    }
  }
}

}  // namespace hack

#include "server/report/evidence.h"

#include <algorithm>
#include <map>
#include <set>

namespace hack {
namespace {

constexpr std::size_t kMostCases = 2000;
constexpr std::size_t kNeighboursShown = 4;
constexpr std::size_t kShownOfAGroup = 8;  // so that no group takes all the room
// The searches compare about this many values in all, but the top of each list is searched for at any cost.
constexpr double kSearchedValues = 5e10;
constexpr std::size_t kFewestSearches = 48;

struct CaseList {
  std::vector<ImageRecord> images;  // worst first
  bool needs_neighbours = true;
};

// In the order of the lists of server/app/page/report_source.js.
void KeepWorst(Finding finding, std::vector<ImageRecord>& images) {
  std::ranges::stable_sort(images, {}, [&](const ImageRecord& image) {
    return finding == Finding::kMislabelled ? image.results.label_quality.value_or(1) : -image.results.norm;
  });
  if (finding == Finding::kRareGroup) {
    std::map<std::optional<std::int64_t>, std::size_t> kept;
    std::erase_if(images,
                  [&](const ImageRecord& image) { return ++kept[image.results.group] > kShownOfAGroup; });
  }
  images.resize(std::min(images.size(), kMostCases));
}

CaseList WorstWith(Finding finding, ModelStore& models, const ModelRecord& model,
                   std::span<const ModelClassRecord> classes) {
  // A copy's evidence is its original, and a group's is its members.
  CaseList list{.needs_neighbours = finding != Finding::kCopy && finding != Finding::kRareGroup};
  for (const ModelClassRecord& listed : classes) {
    if (!listed.findings.contains(std::string(NameOf(finding)))) continue;
    for (Page page{.size = 10'000};;) {
      std::vector<ImageRecord> more =
          models.Ranking(model, {.class_name = listed.name, .findings = {finding}}, page);
      std::ranges::copy(more, std::back_inserter(list.images));
      if (list.images.size() > 2 * kMostCases) KeepWorst(finding, list.images);
      if (std::ssize(more) < page.size) break;
      page.after = more.back().id;
    }
  }
  KeepWorst(finding, list.images);
  return list;
}

CaseList FarthestOutliers(ModelStore& models, const ModelRecord& model, const std::string& class_name) {
  CaseList list{models.Ranking(model, {.class_name = class_name, .worst_first = true}, {.size = kMostCases})};
  std::erase_if(list.images, [](const ImageRecord& image) { return !image.IsOutlier(); });
  return list;
}

void AddOriginals(ModelStore& models, const ModelRecord& model, const std::string& class_name,
                  std::span<Case> cases) {
  std::set<std::string> paths;
  for (const Case& listed : cases) paths.insert(listed.image.results.duplicate_of);
  paths.erase("");
  std::map<std::string, ImageRecord> originals;
  for (const ImageRecord& image : models.ImagesAt(model.id, paths)) {
    if (image.results.duplicate_of.empty() && (class_name.empty() || image.class_name == class_name))
      originals.emplace(image.path, image);
  }
  for (Case& listed : cases) {
    const auto original = originals.find(listed.image.results.duplicate_of);
    if (original != originals.end()) listed.original = original->second;
  }
}

std::size_t AffordableSearches(const ModelRecord& model, std::span<const ModelClassRecord> classes) {
  double values = 1;
  for (const ModelClassRecord& listed : classes)
    values += static_cast<double>(listed.image_count * model.settings.training.encoder.RowShape().Values());
  return std::max(kFewestSearches, static_cast<std::size_t>(kSearchedValues / values));
}

}  // namespace

std::vector<Case> GatherCases(ModelStore& models, const ModelRecord& model,
                              std::span<const ModelClassRecord> classes, const HtmlOptions& options) {
  if (model.features_size == 0) return {};
  std::vector<CaseList> lists{FarthestOutliers(models, model, options.class_name)};
  for (const Finding finding : kFindings) lists.push_back(WorstWith(finding, models, model, classes));

  const std::size_t most_searches = AffordableSearches(model, classes);
  std::vector<Case> cases;
  std::set<std::int64_t> listed_ids;
  std::set<std::int64_t> sought_ids;
  for (std::size_t depth = 0; depth < kMostCases && cases.size() < kMostCases; ++depth) {
    for (const CaseList& list : lists) {
      if (depth >= list.images.size()) continue;
      const ImageRecord& image = list.images[depth];
      if (listed_ids.insert(image.id).second) cases.push_back({image});
      if (list.needs_neighbours && sought_ids.size() < most_searches) sought_ids.insert(image.id);
    }
  }
  AddOriginals(models, model, options.class_name, cases);

  std::vector<ImageRecord> sought;
  for (const Case& listed : cases) {
    if (sought_ids.contains(listed.image.id)) sought.push_back(listed.image);
  }
  auto found = FindNearestImages(models, model, SoughtTrainingImages(models, model, sought),
                                 {kNeighboursShown, options.class_name, options.check});
  auto next = found.begin();
  for (Case& listed : cases) {
    if (sought_ids.contains(listed.image.id)) listed.neighbours = std::move(*next++);
  }
  return cases;
}

}  // namespace hack

#include "server/similar/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/imaging/contact_sheet.h"
#include "core/imaging/overlay.h"

namespace hack {
namespace {

// What an image is judged within.
std::string HomeOf(const ImageRecord& image) {
  return image.results.kind ? fmt::format("kind {}", *image.results.kind)
                            : fmt::format("class '{}'", image.class_name);
}

std::string NormReason(const ImageRecord& image) {
  const Results& results = image.results;
  const std::string place =
      image.threshold
          ? fmt::format(", {} the threshold of {:.2f} for {}{}", image.IsOutlier() ? "past" : "within",
                        *image.threshold, HomeOf(image), image.IsOutlier() ? ", so it is an outlier" : "")
          : " in " + HomeOf(image);
  return fmt::format("Its norm is {:.2f}{}. It is more typical than {:.0f}% of {}.", results.norm, place,
                     std::floor(100 * results.typicality),
                     results.kind ? "the training images" : "that class");
}

std::string LabelEvidence(const ImageRecord& image) {
  const Results& results = image.results;
  std::vector<std::string> parts;
  if (results.label_quality && !Has(results, Finding::kOffTopic))
    parts.push_back(fmt::format("The quality of its label '{}' is {:.2f}, on a scale from 0 to 1.",
                                image.class_name, *results.label_quality));
  if (!results.suggested_class.empty())
    parts.push_back(fmt::format("Class '{}' fits it better.", results.suggested_class));
  return fmt::to_string(fmt::join(parts, " "));
}

std::string CopyEvidence(const Explanation& explanation) {
  const Results& results = explanation.image.results;
  if (results.duplicate_of.empty()) return "It repeats a training image.";
  const bool is_elsewhere =
      explanation.original && explanation.original->class_name != explanation.image.class_name;
  return fmt::format("It is {} {} copy of '{}'{}.", results.duplicate_kind == "near" ? "a" : "an",
                     results.duplicate_kind, results.duplicate_of,
                     is_elsewhere ? ", which is in " + HomeOf(*explanation.original) : "");
}

std::string GroupEvidence(const Explanation& explanation) {
  const std::optional<std::int64_t> group = explanation.image.results.group;
  if (!group) return "It is like a few other images, which stand apart from the rest of their class.";
  return fmt::format(
      "It belongs to group {}, whose {} training images are alike and stand apart from their class.", *group,
      fmt::group_digits(explanation.group_size));
}

std::string EvidenceOf(Finding finding, const Explanation& explanation) {
  switch (finding) {
    case Finding::kOffTopic:
      return "It is unlike the training images of every class, so it probably does not belong with them.";
    case Finding::kMislabelled:
      return "Its label is probably wrong. " + LabelEvidence(explanation.image);
    case Finding::kCopy:
      return CopyEvidence(explanation);
    case Finding::kBlurry:
      return "Its edges are far less sharp than is usual among the training images.";
    case Finding::kDark:
      return "It is far darker than is usual among the training images.";
    case Finding::kOverexposed:
      return "Far more of it is washed out to white than is usual among the training images.";
    case Finding::kBlank:
      return "It is almost one flat colour, and shows next to nothing.";
    case Finding::kTiny:
      return "It has far fewer pixels than is usual among the training images.";
    case Finding::kDefect:
      return "A part of it is unlike anything in the good training images of its class.";
    case Finding::kRareGroup:
      return GroupEvidence(explanation);
  }
  return "";
}

std::string RegionReason(const Explanation& explanation, double region_norm) {
  const std::optional<HeatMap>& heat = explanation.image.heat;
  std::string place;
  if (heat) {
    const auto [left, top, width, height] = OddestBox(*heat);
    place =
        fmt::format(", {} x {} pixels at {} from the left and {} from the top,", width, height, left, top);
  }
  return fmt::format("Its oddest region{} has a norm of {:.2f}.{}", place, region_norm,
                     explanation.why_no_heat.empty()
                         ? ""
                         : fmt::format(" There is no heat map, since {}.", explanation.why_no_heat));
}

std::string NeighboursReason(std::span<const NearImage> neighbours) {
  if (neighbours.size() == 1) {
    return fmt::format("The only training image to compare it with is in {}, at a distance of {:.3g}.",
                       HomeOf(neighbours.front().image), neighbours.front().distance);
  }
  std::vector<std::pair<std::string, int>> homes;
  for (const NearImage& neighbour : neighbours) {
    const std::string home = HomeOf(neighbour.image);
    const auto known = std::ranges::find(homes, home, &std::pair<std::string, int>::first);
    ++(known == homes.end() ? homes.emplace_back(home, 0) : *known).second;
  }
  std::ranges::stable_sort(homes, std::greater(), &std::pair<std::string, int>::second);
  std::string shares;
  for (const auto& [home, count] : homes) {
    if (!shares.empty()) shares += home == homes.back().first ? " and " : ", ";
    shares += fmt::format("{}{} in {}", count, !shares.empty() ? "" : count == 1 ? " is" : " are", home);
  }
  return fmt::format("Its {} nearest training images lie at distances from {:.3g} to {:.3g}. Of those, {}.",
                     neighbours.size(), neighbours.front().distance, neighbours.back().distance, shares);
}

std::string CaptionOf(const ImageRecord& image) {
  return image.results.kind ? fmt::format("kind {}", *image.results.kind) : image.class_name;
}

}  // namespace

Explanation Explain(Store& store, const ModelRecord& model, ImageRecord image,
                    std::vector<NearImage> neighbours) {
  Explanation explanation{.image = std::move(image), .neighbours = std::move(neighbours)};
  if (const std::optional<std::int64_t> id = store.pictures().OriginalOf(model.id, explanation.image))
    explanation.original = store.models().Images(model.id, {&*id, 1}).front();
  if (const std::optional<std::int64_t> group = explanation.image.results.group)
    explanation.group_size = store.pictures().GroupSize(model.id, explanation.image.class_name, *group);
  return explanation;
}

std::vector<std::string> ReasonsOf(const Explanation& explanation) {
  const Results& results = explanation.image.results;
  std::vector<std::string> reasons;
  for (const Finding finding : kFindings) {
    if (Has(results, finding))
      reasons.push_back(fmt::format("{}: {}", NameOf(finding), EvidenceOf(finding, explanation)));
  }
  if (reasons.empty()) reasons.emplace_back("It has no findings.");
  reasons.push_back(NormReason(explanation.image));
  if (results.region_norm) reasons.push_back(RegionReason(explanation, *results.region_norm));
  if (const std::string label = LabelEvidence(explanation.image);
      !label.empty() && !Has(results, Finding::kMislabelled))
    reasons.push_back(label);
  if (!results.duplicate_of.empty() && !Has(results, Finding::kCopy))
    reasons.push_back(CopyEvidence(explanation));
  if (results.group && !Has(results, Finding::kRareGroup)) reasons.push_back(GroupEvidence(explanation));
  if (!explanation.neighbours.empty()) reasons.push_back(NeighboursReason(explanation.neighbours));
  return reasons;
}

std::string DrawExplanation(ModelStore& models, const Explanation& explanation, std::string thumbnail) {
  const ImageRecord& image = explanation.image;
  const Results& results = image.results;
  std::vector<Exhibit> subjects{
      {.thumbnail = std::move(thumbnail),
       .lines = {image.path,
                 fmt::format("{}{}, norm {:.2f}", CaptionOf(image),
                             results.suggested_class.empty() ? "" : " -> " + results.suggested_class,
                             results.norm),
                 results.findings.empty() ? "no findings" : results.findings},
       .flagged = image.IsOutlier() || !results.findings.empty()}};
  if (image.heat) {
    subjects.push_back({DrawHeatMap(subjects.front().thumbnail, *image.heat),
                        {fmt::format("oddest region: norm {:.2f}", results.region_norm.value_or(0)),
                         "amber is near the threshold, and red is past it"}});
    if (std::string close_up = DrawCloseUp(subjects.front().thumbnail, *image.heat); !close_up.empty())
      subjects.push_back({std::move(close_up), {"the oddest region, from close by"}});
  }
  std::vector<ImageRecord> shown;
  std::vector<Exhibit> others;
  const auto show = [&](const ImageRecord& other, const std::string& note) {
    shown.push_back(other);
    others.push_back({.lines = {other.path, CaptionOf(other), note}});
  };
  if (explanation.original) show(*explanation.original, "the original");
  for (const auto& [neighbour, distance] : explanation.neighbours) {
    const bool is_shown = explanation.original && explanation.original->id == neighbour.id;
    if (!is_shown && others.size() < explanation.neighbours.size())
      show(neighbour, fmt::format("distance {:.3g}", distance));
  }
  std::vector<std::string> thumbnails = models.Thumbnails(shown);
  for (std::size_t i = 0; i < others.size(); ++i) others[i].thumbnail = std::move(thumbnails[i]);
  return DrawContactSheet(subjects, others);
}

}  // namespace hack

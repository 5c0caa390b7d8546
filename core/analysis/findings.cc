#include "core/analysis/findings.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

#include "core/errors/error.h"

namespace hack {
namespace {

constexpr std::array<std::string_view, kFindings.size()> kFindingWords{
    "off-topic",   "mislabelled", "copy", "blurry", "dark",
    "overexposed", "blank",       "tiny", "defect", "rare-group"};

void SetFinding(Results& results, Finding changed, bool holds) {
  std::string words;
  for (const Finding finding : kFindings) {
    if (finding == changed ? holds : Has(results, finding))
      words.append(words.empty() ? "" : " ").append(NameOf(finding));
  }
  results.findings = std::move(words);
}

}  // namespace

std::string_view NameOf(Finding finding) { return kFindingWords[static_cast<std::size_t>(finding)]; }

Finding ParseFinding(std::string_view name) {
  std::string message = "there is no finding '" + std::string(name) + "'; choose from:";
  for (const Finding finding : kFindings) {
    if (NameOf(finding) == name) return finding;
    message.append(" ").append(NameOf(finding));
  }
  throw Error(ErrorCode::kInvalid, message);
}

bool Has(const Results& results, Finding finding) {
  return std::ranges::any_of(std::views::split(results.findings, ' '),
                             [&](const auto& word) { return std::ranges::equal(word, NameOf(finding)); });
}

void Add(Results& results, Finding finding) { SetFinding(results, finding, true); }

void Remove(Results& results, Finding finding) { SetFinding(results, finding, false); }

void SpareLabel(Results& results) {
  Remove(results, Finding::kMislabelled);
  results.suggested_class.clear();
  results.suggestion_margin.reset();
  if (results.label_quality) results.label_quality = std::max(*results.label_quality, 0.5);
}

void AddFlaws(Results& results, std::span<const Finding> flaws) {
  if (flaws.empty()) return;
  for (const Finding flaw : flaws) Add(results, flaw);
  Remove(results, Finding::kOffTopic);
  Remove(results, Finding::kRareGroup);
  SpareLabel(results);
}

void JudgeRegion(Results& results, double threshold) {
  if (!results.region_norm) return;
  const bool is_explained = std::ranges::any_of(kFindings, [&](Finding other) {
    return other != Finding::kCopy && other != Finding::kDefect && Has(results, other);
  });
  SetFinding(results, Finding::kDefect, !is_explained && *results.region_norm > threshold);
}

}  // namespace hack

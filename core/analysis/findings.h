#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/analysis/results.h"

namespace hack {

// A reason to look at an image. Results::findings lists them in this order.
enum class Finding : std::uint8_t {
  kOffTopic,
  kMislabelled,
  kCopy,
  kBlurry,
  kDark,
  kOverexposed,
  kBlank,
  kTiny,
  kDefect,
  kRareGroup
};

inline constexpr std::array kFindings{
    Finding::kOffTopic,    Finding::kMislabelled, Finding::kCopy, Finding::kBlurry, Finding::kDark,
    Finding::kOverexposed, Finding::kBlank,       Finding::kTiny, Finding::kDefect, Finding::kRareGroup};

// The word that users see and that models keep. Parsing throws Error, which lists the choices.
std::string_view NameOf(Finding finding);
Finding ParseFinding(std::string_view name);

bool Has(const Results& results, Finding finding);
void Add(Results& results, Finding finding);
void Remove(Results& results, Finding finding);

// For an image that no class can be expected to recognise: its label is not called wrong.
void SpareLabel(Results& results);

// Adds the faults of a bad shot. They account for its being unlike the others, so it is then neither
// off-topic nor mislabelled, nor one of a rare group.
void AddFlaws(Results& results, std::span<const Finding> flaws);

// Gives it the finding `defect` if its oddest region is past the threshold, and no other finding accounts for
// that. Otherwise it takes that finding away.
void JudgeRegion(Results& results, double threshold);

}  // namespace hack

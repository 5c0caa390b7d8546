#pragma once

#include <span>

#include "core/encoders/encoder_spec.h"
#include "core/evidence/clues.h"
#include "core/evidence/spread.h"

namespace hack {

bool HaveUnitLength(const Features& rows);

// The squared distance that a share of the pairs of images lie within.
double ExtentOf(const Features& images, double share);

// The scale of Clues::from_all on which an image of this class is off-topic past kOffTopicWidths. `of_bank`
// are the clues of the class's bank.
Spread TopicOf(const Surroundings& around, std::span<const Clues> of_bank, const EncoderSpec& spec);

}  // namespace hack

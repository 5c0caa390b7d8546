#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/similar/nearest_images.h"
#include "server/store/store.h"

namespace hack {

// What is known about one image, from the ranking or new.
struct Explanation {
  ImageRecord image;
  std::vector<NearImage> neighbours;
  std::optional<ImageRecord> original;  // that it is a copy of
  std::int64_t group_size = 0;
  std::string why_no_heat;  // for a training image that should have a heat map
};

// Looks up the image's original and its group.
Explanation Explain(Store& store, const ModelRecord& model, ImageRecord image,
                    std::vector<NearImage> neighbours);

// Sentences for a person, about the norm, each finding, the label and the neighbours.
std::vector<std::string> ReasonsOf(const Explanation& explanation);

// A PNG file of the image, whose thumbnail or preview this takes, beside any heat map, its original and its
// neighbours.
std::string DrawExplanation(ModelStore& models, const Explanation& explanation, std::string thumbnail);

}  // namespace hack

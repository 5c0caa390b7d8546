#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/heat_map.h"
#include "core/device/device.h"
#include "core/evidence/opinion.h"
#include "core/kinds/kind_map.h"
#include "core/neighbours/anchors.h"

namespace hack {

// One class of a model, as other classes see it.
struct Witness {
  std::string name;
  Features bank;
};

// What an image is measured against, when it is judged as one of a class.
struct Surroundings {
  std::size_t number = 0;
  std::span<const std::size_t> rivals;
  std::function<const Witness&(std::size_t)> witness;  // by number; what it returns must stay in place
  const Opinion* opinion = nullptr;                    // null in a model of one class
  Device device;                                       // that searches the banks
};

// What is known of an image before any encoder sees it. Its own row, and its copies', count for nothing.
struct Clues {
  Anchors anchors;
  // The squares of its mean distance to its nearest neighbours: in its class, and in any class.
  double from_class = 0;
  double from_all = 0;
  std::optional<LabelVerdict> label;
  std::optional<Regions> regions;  // with --details; GatherClues() leaves them out
};

// `kinds` is null unless the class is unlabelled.
std::vector<Clues> GatherClues(const Features& images, const Surroundings& around, const KindMap* kinds);

std::vector<Anchors> AnchorsIn(std::span<const Clues> clues);
std::vector<double> EachClue(std::span<const Clues> clues, double Clues::* clue);

inline double SquaredMean(const Neighbourhood& nearest) {
  return nearest.MeanDistance() * nearest.MeanDistance();
}

}  // namespace hack

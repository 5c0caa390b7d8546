#pragma once

#include <functional>

#include "core/analysis/originals.h"
#include "core/evidence/clues.h"
#include "core/screening/body.h"
#include "core/training/fit.h"

namespace hack {

// Gives each copy the hash of its leader, so that copies are not each other's neighbours.
Features UnderLeaders(Features rows, const Leaders& leaders);

// The first row of each hash, in hash order.
std::vector<std::size_t> DistinctRows(const Features& rows);

// One class to train, once every class has been screened.
struct ScreenedProblem {
  TrainingOptions options;
  Features members;  // as UnderLeaders() gives them
  Surroundings around;
  RivalSamples rival_samples;  // of RivalSampleSize() rows
  std::function<Packing(std::size_t count)> pack;
  Stepping stepping;
  std::string checkpoint;
  std::vector<Regions>
      regions;  // with --details, one for each member, unless the class has no bank of patches
};

// The assignment is partial: only the members that the evidence finds sound get particles, and only they are
// trained on. Then all are placed. The weights are for Assessor.
FittedClass FitScreened(const ScreenedProblem& problem, const Device& device, const FitProgress& progress,
                        const CheckpointOffer& offer = {});

// Whether a member's norm is that of an image which nothing has learnt from, as --false-alarm needs. Clues
// always leave the image out. An encoder that has a say in the norm is spared a fifth of the members.
bool IsHeldOut(const TrainingOptions& options, const InputHash& hash);

}  // namespace hack

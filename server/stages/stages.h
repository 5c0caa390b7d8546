#pragma once

#include <array>
#include <span>

#include "server/jobs/stage.h"

namespace hack {

// Each is defined in the file of its name.
Stage SurveyStage();
Stage ShotsStage();
Stage FeaturesStage();
Stage CopiesStage();
Stage PlanStage();
Stage LabelsStage();
Stage ScreenStage();
Stage PatchesStage();
Stage RegionsStage();
Stage NegativesStage();
Stage FitStage();
Stage ReviewStage();
Stage AlarmsStage();
Stage FinishStage();

// In the order that a job goes through them.
inline std::span<const Stage> AllStages() {
  static const std::array stages{SurveyStage(),  ShotsStage(),     FeaturesStage(), CopiesStage(),
                                 PlanStage(),    LabelsStage(),    ScreenStage(),   PatchesStage(),
                                 RegionsStage(), NegativesStage(), FitStage(),      ReviewStage(),
                                 AlarmsStage(),  FinishStage()};
  return stages;
}

}  // namespace hack

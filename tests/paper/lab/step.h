#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "core/encoders/safetensors.h"
#include "core/training/fit.h"

namespace hack::lab {

// One piece of an experiment's work. Its settings and arrays come in one safetensors file, and its results
// leave in another. lab.py is the other end. Asking for what is not there throws.
class Step {
 public:
  Step(std::string_view file, const Device& device) : given_(ReadSafetensors(file)), device_(device) {}

  bool Has(const std::string& name) const { return given_.contains(name); }
  std::string Text(const std::string& name) const;
  std::vector<double> Numbers(const std::string& name) const;
  double Number(const std::string& name) const { return Numbers(name).at(0); }
  int Count(const std::string& name) const { return static_cast<int>(Number(name)); }
  // Images (n, channels, side, side) or vectors (n, width), in the order given.
  Features Rows(const std::string& name) const;
  // The class to train, as the daemon would hand it to a worker.
  FitProblem Problem() const;
  const Device& device() const { return device_; }

  void Report(double share);
  void Give(const std::string& name, std::span<const float> values, std::vector<std::int64_t> shape);
  std::string Results() const { return WriteSafetensors(results_); }

 private:
  TensorViews given_;
  Device device_;
  int percent_ = 0;
  std::list<std::vector<float>> held_;
  TensorViews results_;
};

void Classify(Step& step);
void Congeal(Step& step);
void Embed(Step& step);
void Fit(Step& step);
void FitVariation(Step& step);
void PackParticles(Step& step);

}  // namespace hack::lab

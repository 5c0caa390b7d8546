#include "core/details/bank_fit.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/analysis/ranking.h"
#include "core/details/jury.h"
#include "core/device/threads.h"

namespace hack {
namespace {

// A patch that is chosen keeps its likes in other pictures out, so its own picture, which must do without it,
// would seem odder than a new one. Folds that choose apart keep some of those likes.
constexpr std::size_t kBankFolds = 4;

Codes ChooseRows(const PatchSample& sample, std::span<const std::vector<bool>> flaws, std::size_t layer,
                 std::size_t fold) {
  Codes rows;
  for (std::size_t i = 0; i < sample.pictures.size(); ++i) {
    const Codes& codes = sample.pictures[i].layers[layer];
    if (codes.owners.front() % kBankFolds != fold) continue;
    for (std::size_t cell = 0; cell < codes.size(); ++cell) {
      if (sample.is_trusted[i] || !flaws[i][cell]) rows.Append(codes, cell);
    }
  }
  return ChooseCovering(rows, kPatchBankSize / kBankFolds);
}

// From a row's squared distance to other pictures, past the usual one. It is half of a small excess, and
// grows until what lies near a plain flaw is as odd as that is.
double SurchargeFor(double excess, double usual) {
  constexpr double kPlainExcess = 1.2;
  constexpr double kMostSurcharge = 0x1p21;
  return std::round(
      std::clamp(excess / 2 + 1.5 * std::max(0.0, excess - kPlainExcess * usual), 0.0, kMostSurcharge));
}

// A row vouches only as far as other pictures vouch for it. This is for the flaws that the juries have
// missed.
void Surcharge(const PatchSample& sample, std::size_t layer, const Device& device, BankLayer& bank) {
  constexpr std::size_t kMeasuredPatches = 1 << 14;
  const CodeSearch search(bank.rows, {}, device);
  Codes measured;
  std::set<std::int32_t> trusted;
  for (std::size_t i = 0; i < sample.pictures.size(); ++i) {
    const Codes& codes = sample.pictures[i].layers[layer];
    if (measured.size() < kMeasuredPatches) measured.Append(codes);
    if (sample.is_trusted[i]) trusted.insert(codes.owners.front());
  }
  const std::vector<float> squares = search.Squares(measured);
  const double median = Percentiles({squares.begin(), squares.end()}).Quantile(0.5);
  bank.usual_distance = std::max(static_cast<float>(std::sqrt(median)), kLeastUsualDistance);
  const double usual = std::pow(bank.usual_distance, 2);
  bank.surcharges = search.Squares(bank.rows);
  for (std::size_t row = 0; row < bank.rows.size(); ++row) {
    const double excess = trusted.contains(bank.rows.owners[row]) ? 0 : bank.surcharges[row] - usual;
    bank.surcharges[row] = static_cast<float>(SurchargeFor(excess, usual));
  }
}

}  // namespace

std::string FitPatchBank(const Projection& projection, const PatchSample& sample, const Device& device,
                         int threads, const std::function<void(double)>& report) {
  const std::vector<std::vector<bool>> flaws = FindFlaws(sample.pictures, device, threads);
  std::array<BankLayer, kPatchLayers> layers;
  for (std::size_t layer = 0; layer < kPatchLayers; ++layer) {
    report(static_cast<double>(2 + layer) / (3 + kPatchLayers));
    std::array<Codes, kBankFolds> folds;
    ForEachOnThreads(kBankFolds, threads,
                     [&](std::size_t fold) { folds[fold] = ChooseRows(sample, flaws, layer, fold); });
    for (const Codes& fold : folds) layers[layer].rows.Append(fold);
  }
  ForEachOnThreads(kPatchLayers, threads,
                   [&](std::size_t layer) { Surcharge(sample, layer, device, layers[layer]); });
  return SavePatchBank(projection, layers, sample.owners);
}

}  // namespace hack

#include "core/details/jury.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/analysis/heat_map.h"
#include "core/device/threads.h"
#include "core/evidence/spread.h"

namespace hack {
namespace {

// If a twentieth of the pictures have a flaw, one jury in four has seen it.
constexpr std::size_t kJuries = 9;
constexpr std::size_t kMostJurors = 6;
constexpr std::size_t kMostJuryRows = 2048;

float MedianAmong(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// For each picture, each patch's median distance from the juries.
std::vector<std::vector<float>> AskJuries(std::span<const CodedPicture> pictures, std::size_t layer,
                                          const Device& device, int threads) {
  const std::size_t jurors = std::min(pictures.size() / kJuries, kMostJurors);
  std::vector<std::optional<CodeSearch>> juries(kJuries);
  ForEachOnThreads(kJuries, threads, [&](std::size_t jury) {
    Codes rows;
    for (const CodedPicture& juror : pictures.subspan(jury * jurors, jurors))
      rows.Append(juror.layers[layer]);
    juries[jury].emplace(ChooseCovering(rows, kMostJuryRows), std::span<const float>(), device);
  });
  std::vector<std::vector<float>> distances(pictures.size());
  ForEachOnThreads(pictures.size(), threads, [&](std::size_t i) {
    std::vector<std::vector<float>> verdicts(pictures[i].size());
    for (const std::optional<CodeSearch>& jury : juries) {
      const std::vector<float> squares = jury.value().Squares(pictures[i].layers[layer]);
      for (std::size_t cell = 0; cell < squares.size(); ++cell) verdicts[cell].push_back(squares[cell]);
    }
    for (std::vector<float>& squares : verdicts)
      distances[i].push_back(std::sqrt(MedianAmong(std::move(squares))));
  });
  return distances;
}

std::vector<HeatMap> JuriesMaps(std::span<const CodedPicture> pictures, const Device& device, int threads) {
  std::vector<HeatMap> maps;
  for (const CodedPicture& picture : pictures)
    maps.push_back({picture.columns, picture.rows, std::vector<float>(picture.size())});
  for (std::size_t layer = 0; layer < kPatchLayers; ++layer) {
    const std::vector<std::vector<float>> distances = AskJuries(pictures, layer, device, threads);
    std::vector<float> medians(distances.size());
    std::ranges::transform(distances, medians.begin(), MedianAmong);
    const float usual = std::max(MedianAmong(medians), kLeastUsualDistance);
    for (std::size_t i = 0; i < maps.size(); ++i) {
      for (std::size_t cell = 0; cell < distances[i].size(); ++cell)
        maps[i].values[cell] += distances[i][cell] / (kPatchLayers * usual);
    }
  }
  return maps;
}

// The cells above `level`, and those beside them, which have seen some of the same.
std::vector<bool> CellsAround(const HeatMap& map, double level) {
  std::vector<bool> cells(map.values.size());
  for (int cell = 0; cell < std::ssize(cells); ++cell) {
    if (map.values[cell] <= level) continue;
    const auto [y, x] = std::div(cell, map.columns);
    for (int row = std::max(y - 1, 0); row < std::min(y + 2, map.rows); ++row) {
      for (int column = std::max(x - 1, 0); column < std::min(x + 2, map.columns); ++column)
        cells[row * map.columns + column] = true;
    }
  }
  return cells;
}

}  // namespace

std::vector<std::vector<bool>> FindFlaws(std::span<const CodedPicture> pictures, const Device& device,
                                         int threads) {
  constexpr double kEdgeWidths = 1;  // where a flaw ends
  std::vector<std::vector<bool>> flaws;
  for (const CodedPicture& picture : pictures) flaws.emplace_back(picture.size());
  if (pictures.size() < kJuries) return flaws;
  const std::vector<HeatMap> maps = JuriesMaps(pictures, device, threads);
  std::vector<double> oddest(maps.size());
  std::ranges::transform(maps, oddest.begin(), [](const HeatMap& map) { return RegionsOf(map).oddest; });
  const Spread spread = SpreadOfRegions(oddest);
  for (std::size_t i = 0; i < maps.size(); ++i) {
    if (spread.Widths(oddest[i]) > kFlawedRegionWidths &&
        spread.Widths(RegionsOf(maps[i]).usual) < kEdgeWidths)
      flaws[i] = CellsAround(maps[i], spread.At(kEdgeWidths));
  }
  return flaws;
}

}  // namespace hack

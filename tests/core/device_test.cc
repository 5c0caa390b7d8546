// What a GPU does in a way of its own, against the CPU's way.

#include <gmock/gmock.h>

#include "core/backbones/backbone.h"
#include "core/check/check.h"
#include "core/evidence/device_search.h"
#include "tests/core/devices.h"
#include "tests/core/pictures.h"

namespace hack {
namespace {

class AnyDevice : public OnEachDevice {};
HACK_ON_EACH_DEVICE(AnyDevice);

// `levels` values to a side, so that few levels make many ties.
Features LatticeRows(int count, int levels, double offset, double step) {
  Generator generator(count, "lattice");
  Features rows(FeatureShape{.width = 9});
  std::vector<float> row(9);
  for (int i = 0; i < count; ++i) {
    std::ranges::generate(row, [&] { return offset + step * static_cast<double>(generator.Below(levels)); });
    rows.Append(NumberedHash(i), BytesOf(row));
  }
  return rows;
}

TEST_P(AnyDevice, ProductsFindExactlyTheNeighboursThatTheHostDoes) {
  const FeatureShape shape{.channels = 3, .side = 7};
  Features flat(shape);
  for (int i = 0; i < 90; ++i)
    flat.Append(NumberedHash(i), std::vector<std::uint8_t>(shape.RowBytes(), i % 4));
  for (const Features& queries :
       {NoiseRows(shape, 200, 0), flat, LatticeRows(200, 1000, 0, 1e-3), LatticeRows(200, 2, 0, 0.1),
        LatticeRows(200, 1000, 1e7, 1), LatticeRows(200, 1000, 0, 1e30), LatticeRows(200, 1000, 0, 1e-30)}) {
    const std::vector<Neighbourhood> wanted = FindNeighbours(queries, queries.Head(80), 70);
    const std::vector<Neighbourhood> found =
        FindNeighboursByProducts(device(), queries, queries.Head(80), 70);
    ASSERT_EQ(found.size(), wanted.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      ASSERT_THAT(found[i].rows(), testing::ElementsAreArray(wanted[i].rows()));
      ASSERT_THAT(found[i].distances(), testing::ElementsAreArray(wanted[i].distances()));
      ASSERT_EQ(found[i].MeanDistance(), wanted[i].MeanDistance());
    }
  }
}

TEST_P(AnyDevice, ABatchInPartsTrainsAsAWholeOneDoes) {
  for (const Recipe recipe : {Recipe::kAnchored, Recipe::kPaper}) {
    FitProblem problem = MadeUpProblem({recipe, Architecture::kLeNet, 16}, 61, 2);
    problem.options.schedule.batch_size = 20;
    const FittedClass whole = FitClass(problem, device(), [](double) {});
    problem.stepping.parts = 4;
    const FittedClass parted = FitClass(problem, device(), [](double) {});
    for (std::size_t i = 0; i < whole.results.size(); ++i)
      EXPECT_LT(Distance(whole.results[i].point(), parted.results[i].point()), 2e-3);
  }
}

TEST_P(AnyDevice, EveryPrecisionGivesNearlyTheFeaturesOfFloat32OnTheCpu) {
  for (const BackboneEntry& entry : RegisteredBackbones()) {
    const std::string weights = RandomWeights(entry);
    EncoderSpec spec{.architecture = Architecture(entry), .size = entry.sizes.least};
    const Features images = Bars(spec.InputShape(), 1, 3, 0);
    const Features wanted = Backbone(spec, weights, {}).Embed(images);
    for (const auto& [precision, most_gap] : {std::pair{Precision::kFloat32, 1e-4},
                                              {Precision::kFloat16, 1e-2},
                                              {Precision::kBfloat16, 6e-2},
                                              {Precision::kInt8, 6e-2}}) {
      if (precision == Precision::kInt8 && !entry.runs_in_integers) continue;
      spec.precision = precision;
      const Features found = Backbone(spec, weights, device()).Embed(images);
      ForEachQuery(found, wanted, SIZE_MAX, [&](std::size_t row, std::span<const double> squares) {
        EXPECT_LT(std::sqrt(squares[row]), most_gap) << entry.name << " in " << NameOf(precision);
        EXPECT_EQ(std::ranges::min(squares), squares[row]);
      });
    }
  }
}

}  // namespace
}  // namespace hack

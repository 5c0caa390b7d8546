#include <gmock/gmock.h>

#include <map>
#include <numbers>
#include <ranges>
#include <set>

#include "core/encoders/safetensors.h"
#include "core/kinds/graph.h"
#include "core/kinds/kind_map.h"
#include "tests/core/pictures.h"
#include "tests/core/throws.h"

namespace hack {
namespace {

void Link(Graph& graph, std::size_t a, std::size_t b, double weight = 1) {
  graph[a][b] = graph[b][a] = weight;
}

void AddClique(Graph& graph, std::size_t size) {
  const std::size_t first = graph.size();
  graph.resize(first + size);
  for (std::size_t a = first; a < graph.size(); ++a) {
    for (std::size_t b = first; b < a; ++b) Link(graph, a, b);
  }
}

TEST(Communities, AreChainedFromTheLargestAndASmallOneJoinsItsNeighbour) {
  Graph graph;
  for (const int size : {5, 5, 7, 3}) AddClique(graph, size);
  Link(graph, 10, 5, 0.5);
  Link(graph, 10, 0, 0.1);
  Link(graph, 17, 0, 0.1);
  EXPECT_THAT(FindCommunities(graph, 3),
              testing::ElementsAreArray({2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 3, 3, 3}));
  EXPECT_THAT(FindCommunities(graph, 4),
              testing::ElementsAreArray({2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2}));
  EXPECT_THAT(FindCommunities(Graph(1), 4), testing::ElementsAre(0));
}

TEST(LineUp, RecoversTheOrderOfAShuffledBand) {
  constexpr std::size_t kCount = 60;
  const std::vector<std::int64_t> nodes = Generator(0, "band").Permutation(kCount);
  Graph graph(kCount);
  for (std::size_t i = 0; i < kCount; ++i) {
    for (std::size_t j = i + 1; j < std::min(kCount, i + 9); ++j) Link(graph, nodes[i], nodes[j]);
  }
  const std::vector<double> places = LineUp(graph, std::vector<std::size_t>(kCount));
  const bool reversed = places[nodes[0]] > 0.5;
  for (std::size_t i = 0; i < kCount; ++i)
    EXPECT_NEAR(reversed ? 1 - places[nodes[i]] : places[nodes[i]], static_cast<double>(i) / kCount, 0.1);
}

// Three clouds far apart, the last ten times as wide as the first. Row i is of cloud i % 3.
Features Clouds(int count, int first_number) {
  Generator generator(first_number, "clouds");
  Features rows({.width = 12});
  for (int i = 0; i < count; ++i) {
    std::vector<float> row(12);
    for (float& value : row) value = static_cast<float>(generator.Normal() * std::array{1, 3, 10}[i % 3]);
    row[i % 3] += 500;
    rows.Append(NumberedHash(first_number + i), BytesOf(row));
  }
  return rows;
}

TEST(KindMap, GivesEachKindItsOwnAnglesAndJudgesWithinIt) {
  const Features members = Clouds(300, 0);
  const Features bank = members.Head(120);
  const KindMap kinds(FindNeighbours(members, bank), bank);
  const std::vector<Anchors> fresh = kinds.AnchorsOf(FindNeighbours(Clouds(300, 1000), bank));
  std::map<double, int> round_the_disk;
  std::map<int, std::set<std::size_t>> clouds_of_kinds;
  std::array<double, 3> remoteness{};
  for (std::size_t i = 0; i < fresh.size(); ++i) {
    round_the_disk[fresh[i].bearing.angle] = fresh[i].bearing.kind;
    clouds_of_kinds[fresh[i].bearing.kind].insert(i % 3);
    remoteness.at(i % 3) += fresh[i].remoteness / 100;
  }
  EXPECT_THAT(clouds_of_kinds, testing::Each(testing::Pair(testing::Ge(1), testing::SizeIs(1))));
  EXPECT_TRUE(std::ranges::is_sorted(std::views::values(round_the_disk)));
  EXPECT_THAT(round_the_disk.begin()->first, testing::DoubleNear(0.4, 0.4));
  EXPECT_THAT(round_the_disk.rbegin()->first, testing::DoubleNear(2 * std::numbers::pi - 0.4, 0.4));
  EXPECT_THAT(remoteness, testing::Each(testing::DoubleNear(0, 0.4)));
}

TEST(KindMap, DoesNotLetASmallKindsOutliersHideEachOther) {
  const Features bank = Clouds(60, 0);
  Features members = Clouds(60, 0);
  for (int i = 0; i < 3; ++i) {  // of the first cloud, and ten times as far out as its other rows
    std::vector<float> row(12);
    row[0] = 500;
    row[4 + i] = 45;
    members.Append(NumberedHash(100 + i), BytesOf(row));
  }
  const std::vector<Neighbourhood> around = FindNeighbours(members, bank);
  const std::vector<Anchors> anchors = KindMap(around, bank).AnchorsOf(around);
  EXPECT_THAT(std::span(anchors).last(3),
              testing::Each(testing::Field(&Anchors::remoteness, testing::Gt(6))));
}

TEST(KindMap, IsTheSameWhenLoadedAndRefusesAnotherBank) {
  for (const int count : {1, 2, 11, 90}) {
    const Features bank = Clouds(count, 0);
    const std::vector<Neighbourhood> around = FindNeighbours(bank, bank);
    const KindMap kinds(around, bank);
    const std::string saved = kinds.AddTo(WriteSafetensors({}));
    EXPECT_EQ(KindMap(saved, bank).AnchorsOf(around), kinds.AnchorsOf(around)) << count;
    EXPECT_THAT([&] { KindMap(saved, Clouds(count + 1, 0)); }, ThrowsError("do not fit its bank"));

    TensorViews damaged = ReadSafetensors(saved);
    const std::vector<float> beyond(count, 99);
    damaged["kinds.of_rows"].bytes = BytesOf(beyond);
    EXPECT_THAT([&] { KindMap(WriteSafetensors(damaged), bank); }, ThrowsError("do not fit its bank"));
  }
}

}  // namespace
}  // namespace hack

#include <gmock/gmock.h>

#include <barrier>
#include <thread>

#include "core/geometry/packing.h"
#include "core/gpu/team_reassignment.h"

namespace hack {
namespace {

TEST(PairCost, IsTheDistancePlusLoyalty) {
  const Packing particles = Sunflower(50);
  for (const Point point : {Point{0, 0}, {0.3, -0.4}, {-0.99, 0}, particles[7]}) {
    for (const Point particle : particles) {
      const auto spot = [](Point at) { return Spot{static_cast<float>(at.x), static_cast<float>(at.y)}; };
      const double cost = PairCost(ImageSite(spot(point), 1.5), ParticleSite(spot(particle)), 2);
      EXPECT_NEAR(cost / kCostRange * kDearestPair,
                  Distance(point, particle) + 2 * std::pow(1.5 - Norm(particle), 2), 1e-5);
    }
  }
}

// CPU threads in the place of a block of the GPU's.
struct ThreadTeam {
  static constexpr int kSize = 3;

  int rank() const { return number; }
  static int size() { return kSize; }
  void Sync() const { barrier.arrive_and_wait(); }

  std::uint64_t Least(std::uint64_t value) {
    turn = 1 - turn;
    offers[turn][number] = value;
    Sync();
    return std::ranges::min(offers[turn]);
  }

  Nearest Scan(const std::int32_t* costs, int count, const SolverState& state, int row, std::int32_t offset) {
    return ScanTogether(*this, costs, count, state, row, offset);
  }

  int number;
  std::barrier<>& barrier;
  std::array<std::array<std::uint64_t, kSize>, 2>& offers;
  int turn = 0;
};

void ReassignAsTheKernelsDo(const Reassignment& reassignment) {
  std::vector<std::int32_t> integers(
      reassignment.Batches() * gpu::ReassignmentMemory::IntegersEach(reassignment.batch_size), 12345);
  std::vector<Spot> held(reassignment.Batches() * reassignment.batch_size);
  const gpu::ReassignmentMemory memory{integers.data(), held.data()};
  for (std::int64_t batch = 0; batch < reassignment.Batches(); ++batch) {
    for (int cell = 0; cell < 64 * 64; ++cell)
      gpu::FillCost(reassignment, memory, batch, cell / 64, cell % 64);
  }
  for (std::int64_t batch = 0; batch < reassignment.Batches(); ++batch) {
    std::barrier<> barrier(ThreadTeam::kSize);
    std::array<std::array<std::uint64_t, ThreadTeam::kSize>, 2> offers{};
    std::array<std::jthread, ThreadTeam::kSize> threads;
    for (int number = 0; number < ThreadTeam::kSize; ++number) {
      threads[number] = std::jthread([&, number] {
        ThreadTeam team{number, barrier, offers};
        gpu::ReassignTogether(team, reassignment, memory, batch);
      });
    }
  }
}

TEST(Reassignment, ATeamOfThreadsFindsWhatVectorsDo) {
  constexpr int kCount = 75;  // two whole batches, and a batch of one
  Generator generator(3, "");
  const auto spots = [&] {
    std::vector<Spot> drawn(kCount);
    for (Spot& spot : drawn)
      spot = {static_cast<float>(generator.Uniform() - 0.5), static_cast<float>(generator.Uniform() - 0.5)};
    return drawn;
  };
  const std::vector<Spot> points = spots();
  const std::vector<Spot> first = spots();
  std::vector<float> norms(kCount);
  std::ranges::generate(norms, [&] { return static_cast<float>(generator.Uniform()); });
  const std::vector<std::int64_t> rows = generator.Permutation(kCount);

  std::vector<Spot> by_team = first;
  std::vector<Spot> by_vectors = first;
  ReassignAsTheKernelsDo({points.data(), norms.data(), by_team.data(), rows.data(), kCount, 37, 2});
  for (int batch = 0; batch < 3; ++batch)
    ReassignOnCpu({points.data(), norms.data(), by_vectors.data(), rows.data(), kCount, 37, 2}, batch);
  EXPECT_TRUE(std::ranges::equal(by_team, by_vectors, {}, &Spot::x, &Spot::x));
  EXPECT_FALSE(std::ranges::equal(by_team, first, {}, &Spot::x, &Spot::x));
}

}  // namespace
}  // namespace hack

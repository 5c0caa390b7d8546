#include "core/evidence/device_search.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include <algorithm>

#include "core/encoders/inference.h"
#include "core/encoders/network.h"

namespace hack {
namespace {

constexpr std::int64_t kShortListSize = kNeighbours + 6;
constexpr std::int64_t kDoublesAtOnce = 2 << 20;

// For each query, the nearest rows in ascending order, on the host.
struct ShortLists {
  at::Tensor squares;
  at::Tensor rows;
  at::Tensor error;  // a bound on the rounding in any of a query's squares
};

// In double precision, which holds sums of pixels exactly.
ShortLists ListNearest(const Device& device, const Features& queries, const Features& bank,
                       std::int64_t rows) {
  const auto on_device = [&](const at::Tensor& some) {
    return some.flatten(1).to(TorchDevice(device)).to(at::kDouble);
  };
  at::Tensor searched;
  at::Tensor lengths;
  Infer(device, [&] {
    searched = on_device(InputsOf(bank).slice(0, 0, rows));
    lengths = searched.square().sum(1);
  });
  std::vector<at::Tensor> squares;
  std::vector<at::Tensor> places;
  std::vector<at::Tensor> errors;
  // In short trips, since a class that is about to capture a graph waits for each.
  for (const at::Tensor& some : InputsOf(queries).split(
           std::max<std::int64_t>(1, kDoublesAtOnce / std::max(rows, searched.size(1))))) {
    Infer(device, [&] {
      const at::Tensor sought = on_device(some);
      const at::Tensor own = sought.square().sum(1, /*keepdim=*/true);
      const auto [least, where] =
          sought.mm(searched.t()).mul_(-2).add_(lengths).add_(own).topk(kShortListSize, 1, /*largest=*/false);
      squares.push_back(least.cpu());
      places.push_back(where.cpu());
      errors.push_back((own + lengths.max()).cpu() * 1e-10);
    });
  }
  return {at::cat(squares), at::cat(places), at::cat(errors)};
}

}  // namespace

std::vector<Neighbourhood> FindNeighboursByProducts(const Device& device, const Features& queries,
                                                    const Features& bank, std::size_t rows) {
  rows = std::min(rows, bank.size());
  if (rows <= kShortListSize || queries.empty() || queries.shape() != bank.shape())
    return FindNeighbours(queries, bank, rows);
  const ShortLists lists = ListNearest(device, queries, bank, static_cast<std::int64_t>(rows));
  const bool is_exact = !bank.shape().IsVector();
  // The host sums a vector's squares in float32, which this bounds.
  const double slack = is_exact ? 0 : 1e-7 * static_cast<double>(bank.shape().Values() + 16);
  std::vector<Neighbourhood> found(queries.size());
  for (std::size_t query = 0; query < queries.size(); ++query) {
    const std::span places(lists.rows.const_data_ptr<std::int64_t>() + query * kShortListSize,
                           kShortListSize);
    const std::span squares(lists.squares.const_data_ptr<double>() + query * kShortListSize, kShortListSize);
    std::vector<MeasuredRow> listed;
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (bank.hash(places[i]) != queries.hash(query))
        listed.push_back({static_cast<std::size_t>(places[i]), squares[i]});
    }
    // A row that is not listed may tie with one that is wanted, or float32 may not hold their squares.
    const double error = is_exact ? 0 : 1e-30 + 2 * lists.error.const_data_ptr<double>()[query];
    if (listed.size() < kNeighbours || !(squares.back() < 1e37) ||
        !(listed[kNeighbours - 1].square * (1 + slack) + error < squares.back())) {
      found[query] = FindNeighbours(queries.Pick(std::vector{query}), bank, rows).front();
      continue;
    }
    if (!is_exact) MeasureRows(queries, query, bank, listed);
    found[query] = NearestAmong(std::move(listed), bank.shape(), rows);
  }
  return found;
}

std::vector<Neighbourhood> FindNeighboursOn(const Device& device, const Features& queries,
                                            const Features& bank, std::size_t rows) {
  constexpr std::size_t kFewestWorthATrip = 128;
  return device.cuda && queries.size() >= kFewestWorthATrip
             ? FindNeighboursByProducts(device, queries, bank, rows)
             : FindNeighbours(queries, bank, rows);
}

}  // namespace hack

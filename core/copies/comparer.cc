#include "core/copies/comparer.h"

#include <algorithm>

#include "core/device/threads.h"

namespace hack {
namespace {

constexpr std::size_t kPairsAtOnce = 512;

std::vector<std::uint32_t> PlacesIn(std::span<const PicturePair> pairs) {
  std::vector<std::uint32_t> places;
  for (const auto& [first, second] : pairs) places.insert(places.end(), {first, second});
  std::ranges::sort(places);
  places.erase(std::ranges::unique(places).begin(), places.end());
  return places;
}

}  // namespace

std::vector<Likeness> Comparer::Compare(std::span<const PicturePair> pairs,
                                        const std::function<void(double)>& report) const {
  std::vector<Likeness> likenesses(pairs.size());
  for (std::size_t done = 0; done < pairs.size(); done += kPairsAtOnce) {
    if (report) report(static_cast<double>(done) / static_cast<double>(pairs.size()));
    const std::span<const PicturePair> some =
        pairs.subspan(done, std::min(kPairsAtOnce, pairs.size() - done));
    const std::vector<std::uint32_t> places = PlacesIn(some);
    const std::vector<std::string> thumbnails = read_thumbnails(places);
    std::vector<std::shared_ptr<const Picture>> pictures(places.size());
    ForEachOnThreads(places.size(), threads,
                     [&](std::size_t i) { pictures[i] = ReadPicture(thumbnails.at(i)); });
    const auto at = [&](std::uint32_t place) {
      return pictures[std::ranges::lower_bound(places, place) - places.begin()].get();
    };
    ForEachOnThreads(some.size(), threads, [&](std::size_t i) {
      const Picture* const first = at(some[i].first);
      const Picture* const second = at(some[i].second);
      if (first != nullptr && second != nullptr) likenesses[done + i] = hack::Compare(*first, *second, edits);
    });
  }
  for (std::size_t i = 0; on_retake && i < pairs.size(); ++i) {
    if (!likenesses[i].may_be_retake) continue;
    on_retake(pairs[i], likenesses[i]);
    likenesses[i] = {};
  }
  return likenesses;
}

}  // namespace hack

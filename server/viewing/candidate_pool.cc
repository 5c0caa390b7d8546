#include "server/viewing/candidate_pool.h"

#include <algorithm>
#include <set>

#include "core/copies/groups.h"
#include "core/imaging/decode.h"
#include "core/selection/folding.h"

namespace hack {
namespace {

constexpr std::size_t kLeastSampleSize = 4096;
constexpr double kAtypical = 0.1;
constexpr std::array kRulingOut{Finding::kCopy,        Finding::kBlurry, Finding::kDark,
                                Finding::kOverexposed, Finding::kBlank,  Finding::kTiny};

Sketch SketchOfThumbnail(const std::string& thumbnail) {
  constexpr FeatureShape kCells{.channels = 3, .side = 16};
  return SketchOf(
      SignatureOf(DecodeImage(thumbnail, ReadImageHeader(thumbnail, UINT64_MAX), kCells), kCells));
}

}  // namespace

CandidatePool::CandidatePool(const EncoderSpec& encoder, std::size_t count, std::uint64_t seed)
    : encoder_(encoder), count_(count), seed_(seed) {}

void CandidatePool::PassOver(Finding finding, std::size_t count) {
  if (count > 0) passed_over_[std::string(NameOf(finding))] += static_cast<std::int64_t>(count);
}

void CandidatePool::Offer(NewImage image) {
  const Results& results = image.record.results;
  const auto has = [&](Finding finding) { return Has(results, finding); };
  if (const auto* const fault = std::ranges::find_if(kRulingOut, has); fault != kRulingOut.end())
    return PassOver(*fault, 1);

  Sample& sample = samples_[has(Finding::kOffTopic) ? 2 : results.typicality < kAtypical ? 1 : 0];
  const InputHash& hash = image.row.hash(0);
  const Digest lot = Sha256(std::to_string(seed_).append(hash.begin(), hash.end()));
  if (const auto twin = sample.find(lot); twin != sample.end()) {
    PassOver(Finding::kCopy, 1);
    const auto order = [](const std::string& path) { return std::pair(path.size(), std::string_view(path)); };
    if (order(twin->second.record.path) <= order(image.record.path)) return;
  }
  sample[lot] = {std::move(image.record), hash, Folded(image.row.row(0), image.row.shape()),
                 std::move(image.thumbnail), image.longest_side};
  if (sample.size() > std::max(kLeastSampleSize, count_ + count_ / 4)) sample.erase(std::prev(sample.end()));
}

// As training does it, so edits are sought only with a backbone.
void CandidatePool::RuleOutCopiedPictures(std::vector<Entry>& entries, int threads,
                                          const std::function<void()>& check) {
  const bool seeks_edits = IsBackbone(encoder_.architecture);
  std::vector<ListedPicture> pictures;
  std::vector<Sketch> sketches;
  Features rows({.width = static_cast<int>(entries.front().row.size())});
  for (const Entry& entry : entries) {
    pictures.push_back({entry.hash, entry.longest_side});
    sketches.push_back(SketchOfThumbnail(entry.thumbnail));
    if (seeks_edits) rows.Append(entry.hash, BytesOf(entry.row));
  }
  const auto read_thumbnails = [&](std::span<const std::uint32_t> places) {
    std::vector<std::string> thumbnails(places.size());
    std::ranges::transform(places, thumbnails.begin(),
                           [&](std::uint32_t at) { return entries[at].thumbnail; });
    return thumbnails;
  };
  const Candidates pairs = seeks_edits ? CandidatesByFeatures(sketches, rows) : CandidatesByCode(sketches);
  std::set<InputHash> copies;
  for (const CopyLink& link :
       GroupCopies(pictures, pairs, {read_thumbnails, seeks_edits ? Edits::kSeek : Edits::kIgnore, threads},
                   [&](double /*fraction*/) { check(); }))
    copies.insert(link.copy);
  PassOver(Finding::kCopy,
           std::erase_if(entries, [&](const Entry& entry) { return copies.contains(entry.hash); }));
}

std::vector<ImageRecord> CandidatePool::Choose(const KnownImages& known, int threads,
                                               const std::function<void()>& check) {
  std::vector<Entry> entries;
  for (Sample& sample : samples_) {
    for (auto& [lot, entry] : std::exchange(sample, {})) entries.push_back(std::move(entry));
  }
  std::ranges::stable_sort(entries, {}, &Entry::hash);
  const bool has_pictures = !encoder_.InputShape().IsVector();
  if (has_pictures && entries.size() > 1) RuleOutCopiedPictures(entries, threads, check);

  std::vector<float> rows;
  rows.reserve(entries.empty() ? 0 : entries.size() * entries.front().row.size());
  std::vector<Newcomer> newcomers;
  for (Entry& entry : entries) {
    std::ranges::copy(std::exchange(entry.row, {}), std::back_inserter(rows));
    const ImageRecord& record = entry.record;
    newcomers.push_back({record.results.norm, record.IsOutlier(), Has(record.results, Finding::kOffTopic)});
  }
  const Coverage coverage = ChooseByCoverage(rows, newcomers, known, {count_, !has_pictures, check});
  PassOver(Finding::kOffTopic, coverage.off_topic_count);
  PassOver(Finding::kCopy, coverage.copy_count);
  std::vector<ImageRecord> chosen(coverage.chosen.size());
  std::ranges::transform(coverage.chosen, chosen.begin(), [&](std::size_t at) { return entries[at].record; });
  return chosen;
}

}  // namespace hack

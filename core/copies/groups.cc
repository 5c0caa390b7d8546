#include "core/copies/groups.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "core/copies/verdict.h"

namespace hack {
namespace {

// So many different pictures on one ground make it a template, whatever else they show.
constexpr int kTemplatePictures = 7;
// A picture is compared with at most so many leaders that were not among its candidates.
constexpr std::size_t kMostLeadersTried = 4;

using Links = std::map<PicturePair, Likeness>;

// For each picture, one of those that it is joined to by a chain of links that are at least as close.
std::vector<std::uint32_t> RootsOf(std::size_t count, const Links& links, Relation least) {
  std::vector<std::uint32_t> parents(count);
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](std::uint32_t place) {
    while (parents[place] != place) place = parents[place] = parents[parents[place]];
    return place;
  };
  for (const auto& [pair, likeness] : links) {
    const std::uint32_t second = root(pair.second);
    if (likeness.relation >= least) parents[root(pair.first)] = second;
  }
  for (std::uint32_t place = 0; place < count; ++place) parents[place] = root(place);
  return parents;
}

// Of the links between different versions.
struct Tally {
  int links = 0;
  int overlays = 0;  // laid over this version
  double area = 0;

  // `seniority` is that of the version whose tally it is.
  void Add(const Likeness& likeness, int seniority) {
    ++links;
    overlays += likeness.relation == Relation::kOverlaid && seniority >= 0 ? 1 : 0;
    area += likeness.area;
  }
};

// Two captioned versions differ in both captions, so each is nearer to the original than to the other.
bool IsUnderTheOthers(const Tally& version, const Tally& family, int versions) {
  constexpr double kNearer = 0.75;
  const int others = family.links - version.links;
  if (3 * version.overlays < 2 * std::max(version.links, versions - 1)) return false;
  return others == 0 || version.area / version.links < kNearer * (family.area - version.area) / others;
}

// The pictures that share a ground are a family, and plain copies within it count as one version. A few
// versions are an original with captions, if one of them lies under the others. Otherwise the ground is a
// template.
std::vector<bool> FindTemplates(std::size_t count, const Links& links) {
  const std::vector<std::uint32_t> families = RootsOf(count, links, Relation::kSameGround);
  const std::vector<std::uint32_t> versions = RootsOf(count, links, Relation::kEdited);
  std::map<std::uint32_t, Tally> by_family;
  std::map<std::uint32_t, Tally> by_version;
  for (const auto& [pair, likeness] : links) {
    if (versions[pair.first] == versions[pair.second]) continue;
    by_family[families[pair.first]].Add(likeness, 0);
    by_version[versions[pair.first]].Add(likeness, likeness.seniority);
    by_version[versions[pair.second]].Add(likeness, -likeness.seniority);
  }
  std::vector<int> version_counts(count);
  for (const auto& [version, tally] : by_version) ++version_counts[families[version]];
  std::vector<bool> has_original(count);
  for (const auto& [version, tally] : by_version) {
    const std::uint32_t family = families[version];
    if (IsUnderTheOthers(tally, by_family.at(family), version_counts[family])) has_original[family] = true;
  }
  std::vector<bool> on_template(count);
  for (std::uint32_t place = 0; place < count; ++place) {
    const int size = version_counts[families[place]];
    on_template[place] = size >= kTemplatePictures || (size > 2 && !has_original[families[place]]);
  }
  return on_template;
}

// The pictures that chains of copies join, each group with the likeliest original first.
std::vector<std::vector<std::uint32_t>> ChainedGroups(std::span<const ListedPicture> pictures,
                                                      std::span<const float> oddness, const Links& copies) {
  const std::vector<std::uint32_t> roots = RootsOf(pictures.size(), copies, Relation::kOverlaid);
  struct Record {
    double links = 0;
    double as_derived = 0;
  };
  std::map<std::uint32_t, Record> records;
  for (const auto& [pair, likeness] : copies) {
    ++records[pair.first].links;
    ++records[pair.second].links;
    if (likeness.seniority != 0) ++records[likeness.seniority < 0 ? pair.first : pair.second].as_derived;
  }
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_root;
  for (const auto& [place, record] : records) by_root[roots[place]].push_back(place);
  std::vector<std::vector<std::uint32_t>> groups;
  for (auto& [root, group] : by_root) {
    std::ranges::sort(group, {}, [&](std::uint32_t place) {
      const Record record = records.at(place);
      return std::tuple(record.as_derived / record.links, -pictures[place].longest_side, oddness[place],
                        place);
    });
    groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace

// Links can chain, as the frames of a slow video do, so a picture joins only a leader that it copies itself.
std::vector<CopyLink> GroupCopies(std::span<const ListedPicture> pictures, const Candidates& candidates,
                                  const Comparer& comparer, const std::function<void(double)>& report) {
  const std::vector<Likeness> likenesses = comparer.Compare(candidates.pairs, report);
  Links links;
  for (std::size_t i = 0; i < likenesses.size(); ++i) {
    if (likenesses[i].relation != Relation::kUnrelated) links.emplace(candidates.pairs[i], likenesses[i]);
  }
  const std::vector<bool> on_template = FindTemplates(pictures.size(), links);
  std::erase_if(links,
                [&](const auto& link) { return !KindOfCopy(link.second, on_template[link.first.first]); });

  std::vector<CopyLink> found;
  for (const std::vector<std::uint32_t>& group : ChainedGroups(pictures, candidates.oddness, links)) {
    std::vector<std::uint32_t> leaders;
    for (const std::uint32_t place : group) {
      report(1);
      std::optional<CopyKind> kind;
      for (std::size_t i = 0; i < leaders.size() && !kind; ++i) {
        const PicturePair pair = std::minmax(leaders[i], place);
        if (const auto link = links.find(pair); link != links.end()) {
          kind = KindOfCopy(link->second, on_template[place]);
        } else if (i + kMostLeadersTried >= leaders.size()) {
          kind = KindOfCopy(comparer.Compare({&pair, 1}).front(), on_template[place]);
        }
        if (kind) found.push_back({pictures[place].hash, pictures[leaders[i]].hash, *kind});
      }
      if (!kind) leaders.push_back(place);
    }
  }
  return found;
}

void DissolveFixedViews(std::vector<CopyLink>& links) {
  std::map<InputHash, int> copies;
  for (const CopyLink& link : links) ++copies[link.leader];
  std::erase_if(links, [&](const CopyLink& link) { return 1 + copies[link.leader] >= kTemplatePictures; });
}

}  // namespace hack

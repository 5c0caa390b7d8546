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

// The pictures that share a ground are a family, and plain copies within it count as one version. A few
// versions are an original with captions, if one version is what the others were laid over. Otherwise the
// ground is a template.
std::vector<bool> FindTemplates(std::size_t count, const Links& links) {
  const std::vector<std::uint32_t> families = RootsOf(count, links, Relation::kSameGround);
  const std::vector<std::uint32_t> versions = RootsOf(count, links, Relation::kEdited);
  std::vector<int> balance(count);  // by version: its links of an overlay, less those of two subjects
  for (const auto& [pair, likeness] : links) {
    if (versions[pair.first] == versions[pair.second]) continue;
    for (const std::uint32_t place : {pair.first, pair.second})
      balance[versions[place]] += likeness.relation == Relation::kOverlaid ? 1 : -1;
  }
  std::vector<int> version_counts(count);
  std::vector<int> best_balance(count);
  for (std::uint32_t place = 0; place < count; ++place) {
    if (versions[place] != place) continue;
    ++version_counts[families[place]];
    best_balance[families[place]] = std::max(best_balance[families[place]], balance[place]);
  }
  std::vector<bool> on_template(count);
  for (std::uint32_t place = 0; place < count; ++place) {
    const int others = version_counts[families[place]] - 1;
    on_template[place] =
        others + 1 >= kTemplatePictures || (others > 1 && 2 * best_balance[families[place]] < others);
  }
  return on_template;
}

// The pictures that chains of copies join, each group with the likeliest original first.
std::vector<std::vector<std::uint32_t>> ChainedGroups(std::span<const ListedPicture> pictures,
                                                      std::span<const float> oddness, const Links& copies) {
  const std::vector<std::uint32_t> roots = RootsOf(pictures.size(), copies, Relation::kOverlaid);
  std::map<std::uint32_t, bool> seems_derived;
  for (const auto& [pair, likeness] : copies) {
    seems_derived[pair.first] |= likeness.seniority < 0;
    seems_derived[pair.second] |= likeness.seniority > 0;
  }
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_root;
  for (const auto& [place, is_derived] : seems_derived) by_root[roots[place]].push_back(place);
  std::vector<std::vector<std::uint32_t>> groups;
  for (auto& [root, group] : by_root) {
    std::ranges::sort(group, {}, [&](std::uint32_t place) {
      return std::tuple(seems_derived.at(place), -pictures[place].longest_side, oddness[place], place);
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

}  // namespace hack

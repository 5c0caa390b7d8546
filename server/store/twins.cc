#include "server/store/twins.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace hack {
namespace {

using Likeness = std::pair<std::string_view, std::string_view>;

Likeness ByPlace(const TwinPlace& place) { return {place.class_name, place.path}; }
Likeness ByPath(const TwinPlace& place) { return {"", place.path}; }
Likeness ByClass(const TwinPlace& place) { return {place.class_name, ""}; }
Likeness ByNothing(const TwinPlace& /*place*/) { return {}; }

Likeness ByFileName(const TwinPlace& place) {
  return {place.class_name, std::string_view(place.path).substr(place.path.rfind('/') + 1)};
}

// Of the twins in one class, the first in this order is the original. See MarkDuplicates().
auto OriginalFirst(const TwinPlace& place) {
  return std::tuple(std::ranges::count_if(place.path, [](char byte) { return (byte & 0xC0) != 0x80; }),
                    std::string_view(place.path), std::string_view(place.class_name));
}

bool IsDrop(const LedgerEntry& entry) { return entry.kind == DecisionKind::kDrop; }

std::string_view DestinationOf(const LedgerEntry& entry) {
  return entry.kind == DecisionKind::kRelabel ? entry.new_class : entry.place.class_name;
}

bool MayBeOneClass(std::string_view one, std::string_view other) {
  return one.empty() || other.empty() || one == other;
}

class TwinMatcher {
 public:
  TwinMatcher(std::span<const LedgerEntry> entries, std::span<const TwinPlace> images)
      : images_(images), matches_(images.size()), open_images_(images.size()) {
    for (const LedgerEntry& entry : entries) open_entries_.push_back(&entry);
    std::ranges::sort(open_entries_, {}, [](const LedgerEntry* entry) {
      return std::tuple(OriginalFirst(entry->place), -entry->revision, entry->id);
    });
    std::iota(open_images_.begin(), open_images_.end(), 0);
    std::ranges::sort(open_images_, {}, [&](std::size_t image) { return OriginalFirst(images[image]); });
  }

  // Null for an image that no entry is about.
  std::vector<const LedgerEntry*> Match(std::int64_t spared) && {
    Pair(open_entries_, ByPlace);
    Pair(open_entries_, ByPath);
    // If some have gone, they are taken to be the dropped ones.
    Entries last;
    if (open_entries_.size() > open_images_.size()) {
      std::ranges::copy_if(open_entries_, std::back_inserter(last),
                           [](const LedgerEntry* entry) { return IsDrop(*entry); });
      std::erase_if(open_entries_, [](const LedgerEntry* entry) { return IsDrop(*entry); });
    }
    PairRenamed(open_entries_);
    PairRenamed(last);
    Spare(spared);
    return std::move(matches_);
  }

 private:
  using Entries = std::vector<const LedgerEntry*>;
  using LikenessOf = Likeness (*)(const TwinPlace&);
  enum class Pairing : std::uint8_t { kPlain, kOnlyEqualNumbers, kByDestination };

  void PairRenamed(Entries& entries) {
    Pair(entries, ByFileName);
    Pair(entries, ByClass, Pairing::kOnlyEqualNumbers);
    Pair(entries, ByClass, Pairing::kByDestination);
    Pair(entries, ByClass);
    Pair(entries, ByNothing);
  }

  // Among those that are alike, the first entry takes the first image, and so on.
  void Pair(Entries& entries, LikenessOf likeness, Pairing pairing = Pairing::kPlain) {
    if (entries.empty() || open_images_.empty()) return;
    struct Alike {
      std::vector<std::size_t> entries;
      std::vector<std::size_t> images;
    };
    std::map<Likeness, Alike> groups;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const bool by_destination = pairing == Pairing::kByDestination;
      groups[by_destination ? Likeness(DestinationOf(*entries[i]), "") : likeness(entries[i]->place)]
          .entries.push_back(i);
    }
    for (const std::size_t image : open_images_) groups[likeness(images_[image])].images.push_back(image);
    for (const auto& [shared, alike] : groups) {
      if (pairing == Pairing::kOnlyEqualNumbers && alike.entries.size() != alike.images.size()) continue;
      for (std::size_t i = 0; i < std::min(alike.entries.size(), alike.images.size()); ++i)
        matches_[alike.images[i]] = std::exchange(entries[alike.entries[i]], nullptr);
    }
    std::erase(entries, nullptr);
    std::erase_if(open_images_, [&](std::size_t image) { return matches_[image] != nullptr; });
  }

  // A twin that was to stay may have been given the path of one that was dropped.
  void Spare(std::int64_t spared) {
    const auto is_dropped = [](const LedgerEntry* match) { return match != nullptr && IsDrop(*match); };
    std::int64_t staying = std::ssize(matches_) - std::ranges::count_if(matches_, is_dropped);
    for (std::size_t image = 0; image < images_.size() && staying < spared; ++image) {
      if (!is_dropped(matches_[image])) continue;
      const auto missing = std::ranges::find_if(open_entries_, [&](const LedgerEntry* entry) {
        return !IsDrop(*entry) && MayBeOneClass(DestinationOf(*entry), images_[image].class_name);
      });
      if (missing == open_entries_.end()) continue;
      matches_[image] = *missing;
      open_entries_.erase(missing);
      ++staying;
    }
  }

  std::span<const TwinPlace> images_;
  Entries matches_;
  Entries open_entries_;
  std::vector<std::size_t> open_images_;
};

// The drop that a new twin in this class shares, once no twin was to stay.
LedgerEntry InheritedDrop(std::span<const LedgerEntry> entries, std::string_view class_name) {
  const auto dropped = std::ranges::find_if(entries, [&](const LedgerEntry& entry) {
    return IsDrop(entry) && MayBeOneClass(entry.place.class_name, class_name);
  });
  if (dropped == entries.end()) return {};
  LedgerEntry inherited = *dropped;
  inherited.id = 0;
  return inherited;
}

}  // namespace

bool MayBeAmong(const LedgerEntry& entry, std::span<const std::string> classes) {
  return std::ranges::any_of(classes, [&](const std::string& name) {
    return MayBeOneClass(entry.place.class_name, name) || DestinationOf(entry) == name;
  });
}

std::vector<LedgerEntry> MatchTwins(std::span<const LedgerEntry> entries, std::span<const TwinPlace> images) {
  std::vector<LedgerEntry> matched(images.size());
  if (entries.empty()) return matched;
  const std::int64_t spared = std::ranges::max_element(entries, {}, &LedgerEntry::revision)->spared;
  const std::vector<const LedgerEntry*> matches = TwinMatcher(entries, images).Match(spared);
  for (std::size_t i = 0; i < images.size(); ++i) {
    if (matches[i] != nullptr) {
      matched[i] = *matches[i];
    } else if (spared == 0) {
      matched[i] = InheritedDrop(entries, images[i].class_name);
    }
  }
  return matched;
}

}  // namespace hack

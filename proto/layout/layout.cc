#include "proto/layout/layout.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "proto/layout/class_names.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

std::set<std::string> FolderNames(const Census& folder) {
  const auto keys = std::views::keys(folder.folders);
  return {keys.begin(), keys.end()};
}

}  // namespace

Layout::Layout(const Census& census, LayoutOptions options) : census_(census), options_(std::move(options)) {
  options_.is_plain ? DescendPlainly() : Descend();
  const Census& start = *census_.Find(trail_.back());
  if (!options_.is_plain) {
    for (const auto& [name, folder] : start.folders) FindSplitsUnder(trail_.back() + name + "/", folder);
    FindMasksUnder(trail_.back(), start);
  }
  if (split_ || options_.split.empty()) return;
  // Name the splits that there are, or else the folders.
  const Layout usual(census, {.is_plain = options_.is_plain, .is_archive = options_.is_archive});
  if (!usual.split_) throw NoSuchSplit(options_.split, FolderNames(start));
  std::set<std::string> names(usual.split_->left_out.begin(), usual.split_->left_out.end());
  names.insert(usual.split_->chosen);
  throw NoSuchSplit(options_.split, names);
}

// Where no file has a picture's extension, as often with DICOM, any file may be one.
bool Layout::HasPictures(const Census& folder) const {
  return (census_.all.pictures > 0 ? folder.all.pictures : folder.all.unknowns) > 0;
}

std::set<std::string> Layout::PictureFolders(const Census& folder) const {
  std::set<std::string> names;
  for (const auto& [name, inner] : folder.folders) {
    // Files of unknown kinds may be pictures too, unless their folder says otherwise.
    const bool may_have = inner.all.unknowns > 0 && !IsAnnotationsName(name) && !name.starts_with('.');
    if (HasPictures(inner) || may_have) names.insert(name);
  }
  return names;
}

std::optional<SplitChoice> Layout::SplitsIn(const Census& folder) const {
  std::optional<SplitChoice> choice = ChooseSplit(FolderNames(folder), options_.split, true);
  if (options_.is_plain || (choice && HasPictures(folder.folders.at(choice->chosen)))) return choice;
  const std::optional<SplitChoice> by_words = ChooseSplit(PictureFolders(folder), options_.split);
  return by_words || !HasPictures(folder) ? by_words : choice;
}

void Layout::Keep(const std::string& folder, const SplitChoice& choice) {
  kept_in_[folder] = choice.chosen + "/";
  if (!split_) split_ = choice;
}

bool Layout::IsKnown(const std::string& name) const {
  return options_.known_classes.contains(ClassKey(name));
}

// Whether it is a data set in itself, with splits or classes, perhaps below wrapping folders.
bool Layout::HoldsClasses(const Census& folder) const {
  const std::set<std::string> names = PictureFolders(folder);
  if (folder.own.pictures > 1) return false;
  return names.size() == 1 ? HoldsClasses(folder.folders.at(*names.begin())) : names.size() > 1;
}

// The folders of pictures, but for those that only accompany the data. It leaves those out.
std::set<std::string> Layout::WithoutAsides(const std::string& path, const Census& folder) {
  std::set<std::string> names = PictureFolders(folder);
  const auto leave_out = [&](const auto& is_aside) {
    std::set<std::string> kept;
    for (const std::string& name : names)
      is_aside(name) ? static_cast<void>(asides_.insert(path + name + "/"))
                     : static_cast<void>(kept.insert(name));
    return kept;
  };
  for (const auto& [name, inner] : folder.folders) {
    if (!names.contains(name)) continue;
    const std::set<std::string> within = PictureFolders(inner);
    // Uploads to Kaggle often hold the whole data set once more, in a folder beside the classes.
    const auto is_repeated = [&](const std::string& other) {
      return other == name || within.contains(other);
    };
    if (within.size() > 1 && within.size() + 1 == names.size() && !within.contains(name) &&
        std::ranges::all_of(names, is_repeated))
      return leave_out([&](const std::string& other) { return other == name; });

    const bool holds_classes = path == trail_.back() && HoldsClasses(inner);
    const auto accompanies = [&](const std::string& other) {
      if (other == name || IsKnown(other)) return false;
      if (IsMasksName(other)) return IsGenericName(name) || (holds_classes && other.ends_with('s'));
      const bool is_small = 10 * folder.folders.at(other).all.pictures <= inner.all.pictures;
      return holds_classes && is_small &&
             (IsIllustrationsName(other) || absl::EqualsIgnoreCase(other, "test"));
    };
    if (std::ranges::count_if(names, accompanies) + 1 == std::ssize(names)) return leave_out(accompanies);
  }
  return names;
}

std::optional<std::string> Layout::WrapperIn(const std::string& path, const Census& folder) {
  const std::set<std::string> names = WithoutAsides(path, folder);
  if (names.size() != 1) return std::nullopt;
  const std::string& name = *names.begin();
  const Census& inner = folder.folders.at(name);
  const std::set<std::string> within = PictureFolders(inner);
  if (IsKnown(name) &&
      std::ranges::none_of(within, [&](const std::string& other) { return IsKnown(other); }) &&
      !SplitsIn(inner))
    return std::nullopt;
  // A download may have a preview beside its classes' folder. More pictures there are a class of their own.
  const std::int64_t beside = census_.all.pictures > 0 ? folder.own.pictures : folder.own.unknowns;
  if (beside > 0 && (within.empty() || (beside > 1 && 10 * beside > inner.all.files))) return std::nullopt;
  return name;
}

void Layout::DescendPlainly() {
  const Census* folder = &census_;
  if (options_.is_archive && census_.folders.size() == 1) {
    const auto& [name, inner] = *census_.folders.begin();
    if (!inner.folders.empty() || census_.own.files == 0) {
      trail_.push_back(name + "/");
      folder = &inner;
    }
  }
  if (const std::optional<SplitChoice> choice = SplitsIn(*folder)) {
    Keep(trail_.back(), *choice);
    trail_.push_back(trail_.back() + choice->chosen + "/");
  }
}

void Layout::Descend() {
  for (const Census* folder = &census_;;) {
    const std::string path = trail_.back();
    std::optional<std::string> next;
    if (const std::optional<SplitChoice> choice = split_ ? std::nullopt : SplitsIn(*folder)) {
      Keep(path, *choice);
      next = choice->chosen;
    } else if (next = WrapperIn(path, *folder); !next) {
      return;
    } else if (!split_ ||
               (!IsGenericName(*next) && ParseSplitName(*next).role != ParseSplitName(split_->chosen).role)) {
      loose_class_ = *next;
    }
    trail_.push_back(path + *next + "/");
    folder = &folder->folders.at(*next);
  }
}

// Within a class, whose own pictures show that its folders are no splits.
void Layout::FindSplitsUnder(const std::string& path, const Census& folder) {
  if (!Holds(path) || !HasPictures(folder)) return;
  const bool may_have_splits = (!split_ || splits_are_in_classes_) && folder.own.pictures == 0;
  if (const std::optional<SplitChoice> choice = may_have_splits ? SplitsIn(folder) : std::nullopt) {
    Keep(path, *choice);
    splits_are_in_classes_ = true;
  } else {
    WithoutAsides(path, folder);
  }
  for (const auto& [name, inner] : folder.folders) FindSplitsUnder(path + name + "/", inner);
}

void Layout::FindMasksUnder(const std::string& path, const Census& folder) {
  if (folder.HasMasks() && Holds(path)) masked_.insert(path);
  for (const auto& [name, inner] : folder.folders) FindMasksUnder(path + name + "/", inner);
}

std::vector<std::string> Layout::ClassFolders() const {
  std::vector<std::string> names;
  for (const std::string& name : PictureFolders(*census_.Find(trail_.back()))) {
    if (Holds(trail_.back() + name + "/")) names.push_back(name);
  }
  return names;
}

bool Layout::Holds(std::string_view path) const {
  for (std::size_t end = 0; end < path.size() + 1;) {
    const std::string_view folder = path.substr(0, end);
    const auto kept = kept_in_.find(folder);
    if (kept != kept_in_.end() && end < path.size() && !path.substr(end).starts_with(kept->second))
      return false;
    if (asides_.contains(folder)) return false;
    end = path.find('/', end) + 1;
    if (end == 0) break;
  }
  return !IsLitter(path) && (!masked_.contains(FolderOf(path)) || MaskedStem(path).empty());
}

std::string_view Layout::ClassOf(std::string_view path) const {
  const auto start = std::ranges::find_if(
      trail_ | std::views::reverse, [&](const std::string& folder) { return path.starts_with(folder); });
  const std::size_t slash = path.find('/', start->size());
  if (slash != std::string_view::npos) return path.substr(start->size(), slash - start->size());
  return start->size() == trail_.back().size() ? std::string_view(loose_class_) : "";
}

std::string Layout::SplitsInWords(std::string_view source) const {
  std::string words = SplitInWords(split_, source);
  if (splits_are_in_classes_) words = "in each class that has splits, " + words;
  if (!asides_.empty())
    words += fmt::format("; also left out, as masks, illustrations or a second copy: {}",
                         SomeOf({asides_.begin(), asides_.end()}));
  if (!masked_.empty()) words += "; masks that are named after the images beside them are left out";
  return words;
}

std::string Layout::ClassesInWords() const {
  const Census& start = *census_.Find(trail_.back());
  const std::vector<std::string> names = ClassFolders();
  const std::string place = trail_.size() > 1 ? fmt::format(" in '{}'", trail_.back()) : "";
  std::string words = fmt::format("the images{} are one class", place);
  if (!names.empty()) {
    words = fmt::format("the classes are the folders{}: {}{}", place, SomeOf(names),
                        start.own.pictures > 0 ? ", and the images beside them are one more" : "");
  }
  if (options_.is_plain) return words;
  const Layout plain(census_, {.is_plain = true, .is_archive = options_.is_archive});
  const bool differs = splits_are_in_classes_ || !asides_.empty() || !masked_.empty() ||
                       (options_.split.empty() && plain.trail_ != trail_ && !names.empty());
  return differs ? words + " (--layout plain takes the first level of folders)" : words;
}

std::vector<std::string> Layout::Warnings() const {
  std::vector<std::string> warnings;
  // An empty folder beside the only full one may have been meant as a class too.
  const std::size_t count = trail_.size() > 1 && PictureFolders(*census_.Find(trail_.back())).empty() ? 2 : 1;
  for (const std::string& path : trail_ | std::views::reverse | std::views::take(count)) {
    for (const auto& [name, folder] : census_.Find(path)->folders) {
      if (folder.all.files == 0 && Holds(path + name + "/"))
        warnings.push_back(fmt::format("the class folder '{}{}/' is empty", path, name));
    }
  }
  // One class that is all folders, beside others that are mostly pictures, may be the real data set.
  const std::vector<std::string> classes = ClassFolders();
  for (const std::string& name : classes) {
    const Census& folder = *census_.Find(trail_.back() + name + "/");
    const bool dwarfs_the_rest = 10 * folder.all.pictures >= 9 * census_.Find(trail_.back())->all.pictures;
    if (classes.size() > 1 && !splits_are_in_classes_ && dwarfs_the_rest && HoldsClasses(folder))
      warnings.push_back(
          fmt::format("'{}{}/' is taken as one class; if its folders are the classes, give it as the source",
                      trail_.back(), name));
  }
  return warnings;
}

}  // namespace hack

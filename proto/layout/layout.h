#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "proto/layout/census.h"
#include "proto/layout/splits.h"

namespace hack {

struct LayoutOptions {
  std::string split;  // empty for the one for training
  // The first level of folders gives the classes, but for splits of one word and an archive's one wrapping
  // folder.
  bool is_plain = false;
  bool is_archive = false;
  std::set<std::string> known_classes;  // their keys; a folder of such a name is no wrapping folder
};

// Which files of a tree are the data set, and which folders are its classes. Folders' paths end in a slash.
class Layout {
 public:
  // `census` must outlive it. Throws NoSuchSplit.
  Layout(const Census& census, LayoutOptions options);

  // Of a file or a folder: whether it is not litter, and not in a split that is left out.
  bool Holds(std::string_view path) const;
  // Empty if it has none.
  std::string_view ClassOf(std::string_view path) const;

  // The folders from the root, "", down to the one that holds the classes.
  const std::vector<std::string>& trail() const { return trail_; }
  const std::optional<SplitChoice>& split() const { return split_; }
  const Census& census() const { return census_; }
  // The class folders that hold pictures.
  std::vector<std::string> ClassFolders() const;
  bool is_plain() const { return options_.is_plain; }

  // The two halves of the line that says how the source was read, which is not wire text.
  std::string SplitsInWords(std::string_view source) const;
  std::string ClassesInWords() const;
  // Such as of an empty class folder.
  std::vector<std::string> Warnings() const;

 private:
  bool HasPictures(const Census& folder) const;
  std::set<std::string> PictureFolders(const Census& folder) const;
  std::optional<SplitChoice> SplitsIn(const Census& folder) const;
  void Keep(const std::string& folder, const SplitChoice& choice);
  std::set<std::string> WithoutAsides(const std::string& path, const Census& folder);
  bool HoldsClasses(const Census& folder) const;
  std::optional<std::string> WrapperIn(const std::string& path, const Census& folder);
  bool IsKnown(const std::string& name) const;
  void DescendPlainly();
  void Descend();
  void FindSplitsUnder(const std::string& path, const Census& folder);
  void FindMasksUnder(const std::string& path, const Census& folder);

  const Census& census_;
  LayoutOptions options_;
  std::vector<std::string> trail_{""};
  std::string loose_class_;  // of the files directly in the trail's last folder
  std::optional<SplitChoice> split_;
  bool splits_are_in_classes_ = false;
  std::map<std::string, std::string, std::less<>>
      kept_in_;                                // by the folder that holds splits, the one to use
  std::set<std::string, std::less<>> asides_;  // folders that are left out and are no splits, such as masks
  std::set<std::string, std::less<>> masked_;  // folders whose pictures have masks beside them
};

}  // namespace hack

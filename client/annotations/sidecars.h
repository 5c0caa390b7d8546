#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/annotations/annotations.h"

namespace hack {

// Annotations with a small file for each picture, which is read when the picture's turn comes.
class Sidecars : public Annotations {
 public:
  // `extension` is such as ".txt".
  Sidecars(const AnnotatedTree& tree, std::string extension);

  // Whether the tree's pictures have files of this format. It must be called first, once.
  bool Detect();

  bool Covers(const std::string& path) final;
  bool Annotate(const std::string& path, v1::Input& input) final;
  void ForEachMissing(const std::function<void(const std::string&, const std::string&)>& visit) final;

 protected:
  const AnnotatedTree& tree() const { return tree_; }
  // Such as "'labels/train/'".
  std::string FoldersInWords() const;
  std::vector<std::string> Folders() const;
  // Null if there is no such file.
  std::optional<std::string> TextOf(const std::string& path) const;

  // Adds the boxes to `input`. Returns what is wrong with the file, or nothing.
  virtual std::string Parse(const std::string& text, v1::Input& input) const = 0;

 private:
  std::int64_t CountIn(const std::string& folder) const;
  std::optional<std::string> FolderFor(const std::string& pictures) const;
  void Pair(const std::string& path, const Census& folder);
  std::string FileFor(const std::string& picture) const;

  AnnotatedTree tree_;
  std::string extension_;
  std::map<std::string, std::string, std::less<>> folder_for_;  // by the folder of the pictures
  std::vector<std::uint64_t> read_;                             // the hashes of the paths that were asked for
};

}  // namespace hack

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// What the name of a file or a folder says about it.

namespace hack {

// What systems and notebooks leave behind. These get no row, and nor does a path that leads through one.
bool IsLitter(std::string_view path);

// "c.JPG" for "a/b/c.JPG"; "a/b/"; "a/b/c"; and "jpg".
std::string_view BaseName(std::string_view path);
std::string_view FolderOf(std::string_view path);
std::string_view WithoutExtension(std::string_view path);
std::string ExtensionOf(std::string_view path);

// Whether a file is read as an image is decided by its content. These only help to make sense of a layout.
bool IsPictureName(std::string_view path);
// Tables, annotations, documents and the like.
bool IsCompanionName(std::string_view path);
// .tar, compressed or not.
bool IsShardName(std::string_view path);

enum class SplitRole : std::uint8_t { kNone, kTrain, kValidation, kTest };

struct SplitName {
  SplitRole role = SplitRole::kNone;
  // Its other words, without numbers and those that any split may have: "seg" for seg_train and seg_test_set,
  // but "bullet" for bullet_train.
  std::string rest;
  bool is_bare = false;  // it has no word but its role's
};

SplitName ParseSplitName(std::string_view name);
// Of the first part of the path that has one.
SplitRole RoleIn(std::string_view path);

// Such as "images" or "JPEGImages", which tells nothing of what they show.
bool IsGenericName(std::string_view name);
// It has a word such as "masks" or "labels".
bool IsAnnotationsName(std::string_view name);
// It says no more than that, as "ground_truth" does and "no_mask" does not.
bool IsMasksName(std::string_view name);
// "a/1" for "a/1_mask.png" and for "a/1-mask_2.png". Empty if it is not named as another picture's mask.
std::string_view MaskedStem(std::string_view path);
// Such as "assets" or "docs", which a download has beside its data.
bool IsIllustrationsName(std::string_view name);

}  // namespace hack

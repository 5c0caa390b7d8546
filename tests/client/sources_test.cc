
#include <sys/stat.h>
#include <zlib.h>

#include "tests/client/sources.h"

namespace hack {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

void WriteGzip(const fs::path& path, const std::string& bytes) {
  gzFile file = gzopen(path.c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
}

std::string IdxImages(char count, const std::string& pixels) {
  return "\0\0\x08\x03\0\0\0"s + count + "\0\0\0\x01\0\0\0\x02"s + pixels;
}
std::string IdxLabels(const std::string& labels) {
  return "\0\0\x08\x01\0\0\0"s + static_cast<char>(labels.size()) + labels;
}

TEST(Folder, TheFirstLevelGivesTheClassAndLitterGetsNoRow) {
  const Scratch root;
  for (const char* path : {"cats/a", "cats/2024/may/b", "dogs/.hidden", "loose", ".DS_Store", "cats/._a",
                           "__MACOSX/cats/a", "dogs/.ipynb_checkpoints/c", "dogs/Thumbs.db"}) {
    WriteFile(root / path, "x");
  }
  fs::create_directory(root / "empty");
  EXPECT_THAT(ReadAll(root.path()),
              ElementsAre("cats/2024/may/b|cats|x", "cats/a|cats|x", "dogs/.hidden|dogs|x", "loose||x"));
}

TEST(Folder, LinksAreFollowedWithoutLooping) {
  const Scratch root;
  WriteFile(root / "elsewhere/a", "x");
  WriteFile(root / "source/cats/b", "y");
  fs::create_symlink("../elsewhere", root / "source/dogs");
  fs::create_symlink("../source/dogs", root / "elsewhere/back");
  fs::create_symlink("../..", root / "source/cats/up");
  fs::create_symlink("nowhere", root / "source/cats/gone");
  EXPECT_THAT(ReadAll(root / "source"),
              ElementsAre("cats/b|cats|y", HasSubstr("cats/gone|cats|a dangling link"),
                          HasSubstr("cats/up|cats|a link to a folder"), "dogs/a|dogs|x",
                          HasSubstr("dogs/back|dogs|a link to a folder")));
}

TEST(Folder, WhatCannotBeReadGetsAReason) {
  const Scratch root;
  WriteFile(root / "big", "12345");
  mkfifo((root / "pipe").c_str(), 0600);
  EXPECT_THAT(ReadAll(root.path(), {.max_file_bytes = 4}),
              ElementsAre(HasSubstr("past the limit of 4"), "pipe||not a regular file"));
}

TEST(Folder, TrainIsUsedUnlessAnotherSplitIsPicked) {
  const Scratch root;
  WriteFile(root / "train/cats/a", "x");
  WriteFile(root / "cars/b", "y");
  EXPECT_THAT(ReadAll(root.path()), ElementsAre("cars/b|cars|y", "train/cats/a|train|x"));
  fs::remove_all(root / "cars");
  WriteFile(root / "val/cats/b", "y");
  EXPECT_THAT(ReadAll(root.path()), ElementsAre("train/cats/a|cats|x"));
  EXPECT_THAT(ReadAll(root.path(), {.split = "val"}), ElementsAre("val/cats/b|cats|y"));
  EXPECT_THAT([&] { ReadAll(root.path(), {.split = "test"}); }, Fails("it holds: train, val"));
}

TEST(Idx, ReadsAFileOrAFolderGzippedOrNot) {
  const Scratch root;
  WriteGzip(root / "train-images-idx3-ubyte.gz", IdxImages(2, "abcd"));
  WriteFile(root / "train-labels-idx1-ubyte", IdxLabels("\x07\xC8"));
  WriteFile(root / "t10k-images.idx3-ubyte", IdxImages(1, "ef"));
  WriteGzip(root / "t10k-labels.idx1-ubyte.gz", IdxLabels("\x01"));
  EXPECT_THAT(ReadAll(root.path()), ElementsAre("0|7|ab", "1|200|cd"));
  EXPECT_THAT(ReadAll(root.path(), {.split = "test"}), ElementsAre("0|1|ef"));
  EXPECT_THAT(ReadAll(root / "t10k-images.idx3-ubyte"), ElementsAre("0|1|ef"));
}

TEST(Idx, FaultsNameTheFile) {
  const Scratch root;
  const fs::path images = root / "images-idx3-ubyte";
  WriteFile(images, IdxImages(2, "abc"));
  EXPECT_THAT([&] { ReadAll(images); }, Fails("images-idx3-ubyte' is truncated"));
  WriteFile(root / "labels-idx1-ubyte", IdxLabels("\x01"));
  EXPECT_THAT([&] { ReadAll(images); }, Fails("has 1 labels for 2 images"));
  EXPECT_THAT([&] { ReadAll(root / "labels-idx1-ubyte"); }, Fails("name the images file"));
}

TEST(Source, IsNamedAfterItsLastPart) {
  const Scratch root;
  fs::create_directory(root / "shop@2x.v1");
  EXPECT_EQ(NameFor(root / "shop@2x.v1/."), "shop_2x.v1");
  EXPECT_EQ(NameFor(root / "t10k-images-idx3-ubyte.gz"), "t10k-images-idx3-ubyte");
}

}  // namespace
}  // namespace hack

// What lies beside a data set must not change its classes. tests/python/ has the layouts of public data sets.

#include <map>

#include "tests/client/sources.h"

namespace hack {
namespace {

using Tally = std::map<std::string, int>;

class Tree : public testing::Test {
 protected:
  void Fill(const std::string& folder, int count) const {
    for (int i = 0; i < count; ++i) WriteFile(root / (folder + "/" + std::to_string(i) + ".jpg"), "x");
  }

  // The pictures or boxes of each class.
  Tally Classes(const std::string& source = "", const SourceOptions& options = {}) const {
    Tally tally;
    OpenSource(root / source, options)->Read([&](const v1::Input& input, double /*fraction*/) {
      for (const v1::Box& box : input.boxes()) ++tally[box.class_name()];
      if (input.boxes().empty() && !input.has_unreadable() && input.id().ends_with(".jpg"))
        ++tally[input.class_name()];
    });
    return tally;
  }

  Scratch root;
};

TEST_F(Tree, IllustrationsMasksAndLitterAreNoClasses) {
  Fill("data/hat", 10);
  Fill("data/shoe", 10);
  for (const char* folder :
       {"assets", "test/test", "segmentations/hat", "data/.thumbnails", "data/hat/@eaDir"}) {
    Fill(folder, 1);
    EXPECT_EQ(Classes(), (Tally{{"hat", 10}, {"shoe", 10}})) << folder;
  }
}

TEST_F(Tree, ASmallClassBesideANestedOneStaysAClass) {
  Fill("good/monday", 10);
  Fill("good/tuesday", 10);
  Fill("cracked", 1);
  EXPECT_EQ(Classes(), (Tally{{"cracked", 1}, {"good", 20}}));
}

TEST_F(Tree, MasksWithinEachClassAreLeftOut) {
  for (const char* folder : {"ill/images", "ill/masks", "well/images", "well/masks"}) Fill(folder, 2);
  EXPECT_EQ(Classes(), (Tally{{"ill", 2}, {"well", 2}}));
  EXPECT_EQ(Classes("", {.layout = "plain"}), (Tally{{"ill", 4}, {"well", 4}}));
}

TEST_F(Tree, MasksNamedAfterTheirPicturesAreLeftOut) {
  Fill("ill", 200);
  Fill("well", 2);
  for (int i = 10; i < 200; ++i) WriteFile(root / ("ill/" + std::to_string(i) + "_mask.jpg"), "x");
  for (const char* name : {"ill/10_mask_1.jpg", "well/0-GT.jpg", "well/1_segmentation.jpg"})
    WriteFile(root / name, "x");
  EXPECT_EQ(Classes(), (Tally{{"ill", 200}, {"well", 2}}));
  EXPECT_EQ(Classes("", {.layout = "plain"}), (Tally{{"ill", 391}, {"well", 4}}));
}

TEST_F(Tree, PicturesOfMasksStay) {
  Fill("bare", 2);
  Fill("mixed", 2);
  for (const char* name : {"worn/0_mask.jpg", "worn/1_mask.jpg", "mixed/7_mask.jpg", "mixed/0_with_mask.jpg",
                           "mixed/mask.jpg", "mixed/_1.jpg"})
    WriteFile(root / name, "x");
  EXPECT_EQ(Classes(), (Tally{{"bare", 2}, {"mixed", 6}, {"worn", 2}}));
}

TEST_F(Tree, ClassesMayBeAboutMasks) {
  for (const char* folder : {"images", "mask", "no_mask"}) Fill(folder, 2);
  EXPECT_EQ(Classes(), (Tally{{"images", 2}, {"mask", 2}, {"no_mask", 2}}));
}

TEST_F(Tree, ASecondCopyOfTheClassesIsLeftOut) {
  for (const char* folder : {"a", "b", "cells/a", "cells/b"}) Fill(folder, 2);
  EXPECT_EQ(Classes(), (Tally{{"a", 2}, {"b", 2}}));
}

TEST_F(Tree, AClassWithPicturesOfItsOwnHasNoSplits) {
  for (const char* folder : {"a", "a/train", "a/test", "b"}) Fill(folder, 2);
  EXPECT_EQ(Classes(), (Tally{{"a", 6}, {"b", 2}}));
}

TEST_F(Tree, AFewAnnotationsDoNotTakeClassFoldersOver) {
  Fill("hat", 3);
  Fill("shoe", 3);
  const Tally folders{{"hat", 3}, {"shoe", 3}};
  WriteFile(root / "metadata.csv", "file_name,label\nhat/0.jpg,cap\n");
  WriteFile(root / "instances.json", R"({"images": [{"id": 1, "file_name": "other.jpg"}],
                                         "annotations": [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1]}]})");
  for (const char* name : {"hat/0.txt", "hat/1.txt"}) WriteFile(root / name, "7 0.5 0.5 0.2 0.2\n");
  EXPECT_EQ(Classes(), folders);
  WriteFile(root / "shoe/0.txt", "7 0.5 0.5 0.2 0.2\n");
  EXPECT_EQ(Classes(), (Tally{{"7", 3}}));
}

TEST_F(Tree, OneSplitOfYoloHasTheNamesFromAbove) {
  Fill("valid/images", 1);
  WriteFile(root / "valid/labels/0.txt", "1 0.5 0.5 0.2 0.2\n");
  WriteFile(root / "data.yaml", "names: [hat, shoe]\n");
  EXPECT_EQ(Classes("valid"), (Tally{{"shoe", 1}}));
}

TEST_F(Tree, ATablesColumnOfSplitsIsUsedOnRequest) {
  Fill("a", 2);
  WriteFile(root / "list.csv", "id,Image Path,label,split\n7,a/0.jpg,hat,train\n8,a/1.jpg,shoe,validation\n");
  EXPECT_EQ(Classes("list.csv"), (Tally{{"hat", 1}, {"shoe", 1}}));
  EXPECT_EQ(Classes("list.csv", {.split = "val"}), (Tally{{"shoe", 1}}));
  EXPECT_THAT([&] { Classes("list.csv", {.split = "test"}); }, Fails("it holds: train, validation"));
}

}  // namespace
}  // namespace hack

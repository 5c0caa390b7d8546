#include <cmath>

#include "server/inputs/embedding.h"
#include "server/inputs/import_roots.h"
#include "server/inputs/preprocessing.h"
#include "tests/core/throws.h"
#include "tests/scratch.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

TEST(ImportRoots, NothingOutsideIsReadOrToldOf) {
  const Scratch top;
  WriteFile(top / "root/a/inside", "yes");
  WriteFile(top / "root-two/secret", "no");
  fs::create_symlink("a/inside", top / "root/near");
  fs::create_symlink("../root-two", top / "root/out");
  fs::create_symlink("../root-two/none", top / "root/gone");
  const ImportRoots roots({top / "root"});
  EXPECT_EQ(roots.Read(top / "root/a/../near", {}), "yes");
  EXPECT_THAT([&] { roots.Read(top / "root/a/none", {}); }, ThrowsError("no such file"));
  EXPECT_THAT([&] { roots.Read(top / "root/near", {.file_bytes = 2}); }, ThrowsError("past the limit of 2"));
  for (const char* path : {"root-two/secret", "root-two/none", "root/../root-two/secret", "root/out/secret",
                           "root/out/none", "root/gone", "root/gone/x"}) {
    EXPECT_THAT([&] { roots.Read(top / path, {}); }, ThrowsError("nothing under the daemon's import roots"))
        << path;
  }
  EXPECT_THAT([&] { roots.List(top / "root/out"); }, ThrowsError("import roots"));
  for (const FolderListing::Entry& entry : roots.List(top / "root").entries)
    EXPECT_EQ(entry.is_folder, entry.name == "a");
  EXPECT_THAT([&] { ImportRoots({}).Read(top / "root/near", {}); }, ThrowsError("import roots"));
}

TEST(ImportRoots, FoldersNarrowThemAndNeverWidenThem) {
  const Scratch top;
  for (const char* path : {"root/a/file", "root/ab/file", "root/packs/file", "other/file"})
    WriteFile(top / path, "yes");
  const ImportRoots roots({top / "root"}, top / "root/packs");
  const ImportRoots narrowed = roots.Within({top / "root/a", top / "other"});
  EXPECT_EQ(narrowed.Read(top / "root/a/file", {}), "yes");
  for (const char* path : {"root/ab/file", "other/file"})
    EXPECT_THAT([&] { narrowed.Read(top / path, {}); }, ThrowsError("this token's folders"));
  EXPECT_EQ(roots.Within({"/"}).Read(top / "root/ab/file", {}), "yes");
  for (const char* path : {"root/packs/file", "other/file"})
    EXPECT_THAT([&] { roots.Within({"/"}).Read(top / path, {}); }, ThrowsError("this token's folders"));
}

TEST(ImportRoots, NoPathShowsWhetherSomethingOutsideExists) {
  const Scratch top;
  for (const char* path : {"root/a/x", "root/b/secret/y"}) WriteFile(top / path, "yes");
  const ImportRoots roots = ImportRoots({top / "root"}).Within({top / "root/a"});
  for (const std::string name : {"secret", "absent"}) {
    const std::string detour = "../b/" + name + "/../../a";
    fs::create_symlink(detour, top / ("root/a/via-" + name));
    for (const std::string& way : {detour, "via-" + name}) {
      for (const char* file : {"/x", "/none"})
        EXPECT_THAT([&] { roots.Read(top / ("root/a/" + way + file), {}); },
                    ThrowsError("this token's folders"))
            << way;
      EXPECT_THAT([&] { roots.List(top / ("root/a/" + way)); }, ThrowsError("this token's folders")) << way;
    }
  }
  for (const FolderListing::Entry& entry : roots.List(top / "root/a").entries) EXPECT_FALSE(entry.is_folder);
  fs::create_symlink("../../a", top / "root/b/secret/relative");
  EXPECT_EQ(roots.Read(top / "root/b/secret/relative/x", {}), "yes");
  fs::create_symlink(top / "root", top / "mount");
  for (const char* path : {"mount/a/x", "root/a/../a/./x", "root//a/x"})
    EXPECT_EQ(roots.Read(top / path, {}), "yes");
  fs::create_symlink("loop", top / "root/a/loop");
  EXPECT_THAT([&] { roots.Read(top / "root/a/loop", {}); }, ThrowsError("Too many levels"));
}

TEST(Embeddings, BadOnesAreRefusedWithTheCause) {
  const Limits limits{.embedding_width = 3};
  const std::string pair = EmbeddingAsFile(std::vector{1.0F, 2.0F});
  EXPECT_EQ(limits.CheckFile(pair).embedding_width, 2);
  EXPECT_THAT([&] { limits.CheckFile(EmbeddingAsFile(std::vector{1.0F, NAN})); },
              ThrowsError("value 1 of the embedding is NaN"));
  EXPECT_THAT([&] { limits.CheckFile(EmbeddingAsFile(std::vector<float>(4))); },
              ThrowsError("past the limit of 3"));
  EXPECT_THAT([&] { Prepare(pair, {.architecture = Architecture::kMlp, .size = 3}); },
              ThrowsError("takes embeddings of 3 values, and this is an embedding of 2"));
  EXPECT_THAT([&] { Prepare(pair, {.size = 28}); }, ThrowsError("takes images"));
}

}  // namespace
}  // namespace hack

#include <archive.h>
#include <archive_entry.h>

#include <clocale>

#include "tests/client/sources.h"

namespace hack {
namespace {

namespace fs = std::filesystem;
using Entries = std::vector<std::pair<std::string, std::string>>;

// The extension picks the format. Content of "->NAME" or "=>NAME" makes a symbolic or a hard link.
fs::path WriteArchive(const fs::path& path, const Entries& entries) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  archive* const writer = archive_write_new();
  archive_write_set_format_filter_by_ext(writer, path.c_str());
  archive_write_open_filename(writer, path.c_str());
  for (const auto& [name, content] : entries) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, content.starts_with("->") ? AE_IFLNK : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    if (content.starts_with("->")) archive_entry_set_symlink(entry, &content[2]);
    if (content.starts_with("=>")) archive_entry_set_hardlink(entry, &content[2]);
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  std::setlocale(LC_CTYPE, "C");
  return path;
}

TEST(Archive, EveryKindIsReadAndAWrappingFolderIsNoClass) {
  const Scratch root;
  for (const char* name : {"a.zip", "a.tar", "a.tar.gz", "a.tar.xz"}) {
    WriteArchive(
        root / name,
        {{"./set/猫/a", "x"}, {"__MACOSX/set/._a", "z"}, {"set/dogs/deep/b", "y"}, {"set/.DS_Store", "z"}});
    fs::rename(root / name, root / "download");
    EXPECT_THAT(ReadAll(root / "download"), ElementsAre("set/猫/a|猫|x", "set/dogs/deep/b|dogs|y")) << name;
  }
}

TEST(Archive, ClassesAndSplitsAreAsInAFolder) {
  const Scratch root;
  EXPECT_THAT(ReadAll(WriteArchive(root / "a.zip", {{"cats/a", "x"}, {"b", "y"}})),
              ElementsAre("cats/a|cats|x", "b||y"));
  EXPECT_THAT(ReadAll(WriteArchive(root / "c.zip", {{"README", "x"}, {"set/cats/a", "y"}})),
              ElementsAre("README||x", "set/cats/a|cats|y"));
  EXPECT_THAT([&] { ReadAll(WriteArchive(root / "d.tar", {{"cifar/data_batch_1.bin", "x"}})); },
              Fails("unpack it first"));
  const fs::path split = WriteArchive(root / "b.tar", {{"set/test/cats/a", "x"}, {"set/train/cats/b", "y"}});
  EXPECT_THAT(ReadAll(split), ElementsAre("set/train/cats/b|cats|y"));
  EXPECT_THAT(ReadAll(split, {.split = "test"}), ElementsAre("set/test/cats/a|cats|x"));
}

TEST(Archive, AFolderOfPlainTarFilesKeepsItsClasses) {
  const Scratch root;
  for (const char* folder : {"one", "each", "shards"}) fs::create_directory(root / folder);
  WriteArchive(root / "one/photos.tar", {{"hat/1.jpg", "x"}, {"shoe/2.jpg", "y"}});
  EXPECT_THAT(ReadAll(root / "one"), ElementsAre("hat/1.jpg|hat|x", "shoe/2.jpg|shoe|y"));
  for (const char* name :
       {"each/n01440764.tar", "each/n01443537.tar", "shards/part-0007.tar", "shards/part-0018.tar"})
    WriteArchive(root / name, {{"1.jpg", "x"}});
  EXPECT_THAT(ReadAll(root / "each"),
              ElementsAre("n01440764.tar/1.jpg|n01440764|x", "n01443537.tar/1.jpg|n01443537|x"));
  EXPECT_THAT(ReadAll(root / "shards"), ElementsAre("part-0007.tar/1.jpg||x", "part-0018.tar/1.jpg||x"));
}

TEST(Archive, LinksLeadToItsOwnFilesOnlyAndALaterEntryWins) {
  const Scratch root;
  WriteFile(root / "secret", "no");
  const Entries entries{{"a/1", "old"},
                        {"a/1", "x"},
                        {"b/2", "=>a/1"},
                        {"b/3", "->../a/1"},
                        {"b/4", "->" + (root / "secret").string()}};
  EXPECT_THAT(ReadAll(WriteArchive(root / "a.tar", entries)),
              ElementsAre("a/1|a|x", "b/2|b|x", "b/3|b|x", HasSubstr("b/4|b|a link to")));
}

TEST(Archive, LimitsAndDamageAreNamed) {
  const Scratch root;
  const fs::path path = WriteArchive(root / "a.tar", {{"big", std::string(5000, 'x')}, {"small", "y"}});
  EXPECT_THAT(ReadAll(path, {.max_file_bytes = 10}),
              ElementsAre(HasSubstr("has 5000 bytes, past the limit of 10"), "small||y"));
  fs::resize_file(path, 2000);
  EXPECT_THAT([&] { ReadAll(path); }, Fails("is damaged"));

  // A tar header that promises 4 GiB, with its checksum mended.
  std::string tar = ReadFile(path);
  ASSERT_EQ(tar.substr(124, 2), "00");
  tar[124] = '4';
  const int checksum = std::stoi(tar.substr(148, 6), nullptr, 8) + 4;
  tar.replace(148, 6,
              (std::ostringstream() << std::oct << std::setw(6) << std::setfill('0') << checksum).str());
  WriteFile(path, tar);
  EXPECT_THAT([&] { ReadAll(path); }, Fails("past the limit of 1000 times its size"));
}

}  // namespace
}  // namespace hack

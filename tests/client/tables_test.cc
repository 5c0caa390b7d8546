#include "tests/client/sources.h"

namespace hack {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

class Manifest : public testing::Test {
 protected:
  std::vector<std::string> Read(const std::string& text, const SourceOptions& options = {}) const {
    WriteFile(root / "images/a.png", "x");
    WriteFile(root / "images/b, \"é\".png", "y");
    WriteFile(root / "list.CSV", text);
    return ReadAll(root / "list.CSV", options);
  }

  Scratch root;
};

TEST_F(Manifest, ASpreadsheetsFormsEqualTheCleanOne) {
  for (const char* text : {
           "path,label\nimages/a.png,cat\n\"images/b, \"\"é\"\".png\",dog\n",
           "\xEF\xBB\xBF\"File\";\"Class\"\r\nimages\\a.png;cat\r\n;\r\n\r\n\"images\\b, \"\"é\"\".png\";dog",
           "My photos, 2026\t\t\n\nid\tLABEL\t Filename \n1\t cat \t./images/a.png\n2\tdog\timages/b, "
           "\"é\".png\t\n",
           "sep=;\rimage;note;label\rimages/a.png;\"two\rlines\";cat\rimage;note;label\rimages/b, "
           "\"é\".png;;dog\r",
       }) {
    EXPECT_THAT(Read(text), ElementsAre("images/a.png|cat|x", "images/b, \"é\".png|dog|y")) << text;
  }
}

TEST_F(Manifest, ColumnsCanBeNamedAndBadRowsGetReasons) {
  EXPECT_THAT(Read("photo,kind\nimages/a.png,cat\ngone.png,cat\n,cat\nimages/a.png\n",
                   {.path_column = "photo", .label_column = "kind"}),
              ElementsAre("images/a.png|cat|x", "gone.png|cat|there is no such file",
                          HasSubstr("line 4 of the manifest has no path"),
                          HasSubstr("line 5 of the manifest has no label")));
  EXPECT_THAT(Read("path,label\nimages/a.png,\n", {.needs_labels = false}), ElementsAre("images/a.png||x"));
}

TEST_F(Manifest, FaultsNameTheCause) {
  EXPECT_THAT([&] { Read("photo,kind\n"); }, Fails("--path-column"));
  EXPECT_THAT([&] { Read("path,kind\n", {.label_column = "sort"}); }, Fails("its columns are: path, kind"));
  EXPECT_THAT([&] { Read("path,label\nimages/a.png,caf\xE9\n"); }, Fails("not UTF-8 at line 2"));
  EXPECT_THAT([&] { Read("path,label\nimages/caf\xE9.png,a\n"); }, Fails("not UTF-8 at line 2"));
  EXPECT_THAT([&] { Read("\xFF\xFEp\0a\0t\0h\0"s); }, Fails("not UTF-8 at line 1"));
  EXPECT_THAT([&] { Read("path,label\n\"images/a.png,cat\n"); }, Fails("never closed"));
}

std::string CifarRecord(const std::string& labels) {
  return labels + std::string(1024, 'r') + std::string(1024, 'g') + std::string(1024, 'b');
}

TEST(Cifar, BatchesAreNumberedInOrderWithTheirFineLabels) {
  using testing::StartsWith;
  const Scratch root;
  WriteFile(root / "ten/data_batch_1.bin", CifarRecord("\x06") + CifarRecord("\x09"));
  WriteFile(root / "ten/data_batch_2.bin", CifarRecord("\x01"));
  WriteFile(root / "ten/test_batch.bin", CifarRecord("\x03"));
  WriteFile(root / "train.bin", CifarRecord("\x02\x63"));
  EXPECT_THAT(ReadAll(root / "ten"),
              ElementsAre(StartsWith("0|6|rgbrgb"), StartsWith("1|9|"), StartsWith("2|1|")));
  EXPECT_THAT(ReadAll(root / "ten", {.split = "test"}), ElementsAre(StartsWith("0|3|")));
  EXPECT_THAT(ReadAll(root / "train.bin"), ElementsAre(StartsWith("0|99|rgb")));
  fs::resize_file(root / "ten/data_batch_2.bin", 100);
  EXPECT_THAT([&] { ReadAll(root / "ten"); }, Fails("data_batch_2.bin' is truncated"));
}

TEST(Source, PicklesAndBrokenFilesAreNamed) {
  const Scratch root;
  WriteFile(root / "cifar/data_batch_1", "\x80\x02}q");
  WriteFile(root / "set.parquet", "PAR1");
  EXPECT_THAT([&] { ReadAll(root / "cifar"); }, Fails("use its binary version"));
  EXPECT_THAT([&] { ReadAll(root / "set.parquet"); }, Fails("cannot be read as Parquet"));
  WriteFile(root / "data_batch_3.bin", "cut");
  EXPECT_THAT([&] { ReadAll(root / "data_batch_3.bin"); }, Fails("is truncated"));
}

template <typename Value>
std::string Raw(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

class Array : public testing::Test {
 protected:
  fs::path Write(const std::string& type, const std::string& shape, const std::string& data,
                 const std::string& order = "False") {
    const std::string header =
        "{'descr': '" + type + "', 'fortran_order': " + order + ", 'shape': (" + shape + "), }\n";
    const fs::path path = root / (std::to_string(++count) + ".npy");
    WriteFile(path, "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + data);
    return path;
  }

  Scratch root;
  int count = 0;
};

TEST_F(Array, EveryTypeAndOrderGivesTheSameEmbeddings) {
  for (const fs::path& path : {Write("<f4", "2, 2", Raw<float>({1, -2, 3, 0})),
                               Write("<f8", "2, 2", Raw<double>({1, 3, -2, 0}), "True"),
                               Write("<f2", "2, 2", Raw<std::uint16_t>({0x3C00, 0xC000, 0x4200, 0})),
                               Write(">i2", "2, 2", "\0\x01\xFF\xFE\0\x03\0\0"s)}) {
    EXPECT_THAT(ReadAll(path), ElementsAre("0||1 -2 ", "1||3 0 ")) << path;
  }
}

TEST_F(Array, EveryLayoutAndRangeGivesTheSamePixels) {
  const std::string pixels = "\0\x33\x66\x99\xCC\xFF"s;
  for (const fs::path& path :
       {Write("|u1", "1, 1, 2, 3", pixels), Write("|u1", "1, 3, 1, 2", "\0\x99\x33\xCC\x66\xFF"s),
        Write("|u1", "1, 3, 2", "\0\x66\xCC\x33\x99\xFF"s, "True"),
        Write("<f8", "1, 3, 2", Raw<double>({0, 0.2, 0.4, 0.6, 0.8, 1.2})),
        Write("<f4", "1, 3, 2", Raw<float>({0, 51, 102, 153, 204, 255})),
        Write("<u2", "1, 3, 2", Raw<std::uint16_t>({0, 0x3333, 0x6666, 0x9999, 0xCCCC, 0xFFFF}))}) {
    EXPECT_THAT(ReadAll(path), ElementsAre("0||" + pixels)) << path;
  }
  EXPECT_THAT(ReadAll(Write("|u1", "1, 1, 1, 4", "abc\0"s)), ElementsAre("0||\xFF\xFF\xFF"));
}

TEST_F(Array, LabelsComeAsNumbersStringsOrLines) {
  const fs::path rows = Write("<f4", "2, 1", Raw<float>({5, 6}));
  WriteFile(root / "labels.txt", "label\r\nca,t\r\né\r\n\r\n");
  EXPECT_THAT(ReadAll(rows, {.labels = Write("<i8", "2,", Raw<std::int64_t>({7, -1}))}),
              ElementsAre("0|7|5 ", "1|-1|6 "));
  EXPECT_THAT(ReadAll(rows, {.labels = Write("<U2", "2,", Raw<char32_t>({U'a', U'猫', U'é', 0}))}),
              ElementsAre("0|a猫|5 ", "1|é|6 "));
  EXPECT_THAT(ReadAll(rows, {.labels = root / "labels.txt"}), ElementsAre("0|ca,t|5 ", "1|é|6 "));
  EXPECT_THAT([&] { ReadAll(rows, {.labels = Write("|u1", "3,", "abc")}); },
              Fails("has 3 labels for 2 rows"));
  WriteFile(root / "labels.txt", "0.000000000000000000e+00\n1.200000000000000000e+01\n");
  EXPECT_THAT(ReadAll(rows, {.labels = root / "labels.txt"}), ElementsAre("0|0|5 ", "1|12|6 "));
  WriteFile(root / "labels.txt", "0,a\n1,a\n2,b\n");
  EXPECT_THAT([&] { ReadAll(Write("|u1", "3, 1", "abc"), {.labels = root / "labels.txt"}); },
              Fails("several columns"));
}

TEST_F(Array, FaultsNameTheCause) {
  EXPECT_THAT([&] { ReadAll(Write("<f4", "9, 9", "abcd")); }, Fails("is truncated"));
  EXPECT_THAT([&] { ReadAll(Write("<f4", "4294967296, 4294967296", "")); }, Fails("is truncated"));
  EXPECT_THAT([&] { ReadAll(Write("|O", "1, 1", "abcdefgh")); }, Fails("holds objects"));
  EXPECT_THAT([&] { ReadAll(Write("|u1", "4,", "abcd")); }, Fails("has shape (4)"));
  EXPECT_THAT([&] { ReadAll(Write("<f4", "1, 1, 2", Raw<float>({-1, 1}))); }, Fails("pixels from -1 to 1"));
  EXPECT_THAT([&] { ReadAll(Write("<f4", "1, 1, 2", Raw<float>({0, 2}))); }, Fails("pixels from 0 to 2"));
  EXPECT_THAT([&] { ReadAll(Write("|u1", "1, 1, 3", "rgb")); }, Fails("one colour image"));
}

}  // namespace
}  // namespace hack

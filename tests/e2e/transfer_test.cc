#include "server/transfer/records.h"
#include "tests/e2e/service.h"

namespace hack {
namespace {

class Transfer : public Service {
 protected:
  std::string Exported() const {
    Run({"model", "export", "shapes", file});
    return ReadFile(file);
  }

  Outcome Import(const std::string& bytes) const {
    WriteFile(file, bytes);
    return Try({"model", "import", file, "--name", "copy"});
  }

  std::filesystem::path file = scratch / "shapes.hack";
};

// The file with its records changed, and its checksums made good.
std::string Rewritten(const std::string& bytes, const std::function<void(std::vector<Json>&)>& change) {
  RecordReader reader([rest = std::optional(bytes)]() mutable { return std::exchange(rest, std::nullopt); });
  std::vector<Json> records{reader.Read()};
  while (records.back()["kind"] != "end") records.push_back(reader.Read());
  change(records);
  std::string rewritten;
  RecordWriter writer([&](std::string_view part) { rewritten += part; });
  for (const Json& record : records) writer.Write(record);
  return rewritten;
}

TEST_F(Transfer, AnotherDaemonGivesTheSameAnswers) {
  WriteFile(shapes / "level/notes.png", "hello");
  WriteFile(shapes / "level/caf\xe9.png", ReadFile(shapes / "level/0.png"));
  WriteBars(shapes / "level", 1.57, 1, 900);
  WriteBars(shapes / "untrained", 0.8, 20, 200);
  WriteBars(scratch / "new", 0.4, 10, 700);
  TrainShapes({"--class", "level", "--class", "upright"});
  const auto answers = [&] {
    Run({"report", "shapes", "--class", "level", "--out", scratch / "disk.png"});
    return Words{Run({"ranking", "shapes", "--format", "csv"}),
                 Run({"score", "shapes", scratch / "new", "--format", "csv"}),
                 Run({"select", "shapes", "--fraction", "0.2"}),
                 Document({"model", "show", "shapes"})["skipped_files"].dump(),
                 ReadFile(scratch / "disk.png")};
  };
  const Words before = answers();
  const std::string exported = Exported();

  daemon.reset();
  std::filesystem::remove_all(scratch / "data");
  StartDaemon();
  Run({"model", "import", file});
  StartDaemon();
  EXPECT_EQ(answers(), before);
  EXPECT_THAT(before[3], HasSubstr("notes.png"));
  EXPECT_TRUE(Exported() == exported);
}

TEST_F(Transfer, AnImportAddsAVersionAndOutlivesTheOriginal) {
  TrainShapes();
  const std::vector<Json> ranked = Rows({"ranking", "shapes"});
  Exported();
  EXPECT_THAT(Run({"model", "import", file}), HasSubstr("shapes@2"));
  Run({"model", "delete", "shapes@1"});
  Run({"dataset", "delete", "shapes"});
  EXPECT_EQ(Rows({"ranking", "shapes"}), ranked);
  Run({"report", "shapes", "--out", scratch / "report.html"});
  EXPECT_THAT(ReadFile(scratch / "report.html"), HasSubstr("iVBORw0KGgo"));  // a PNG, in base64
  Run({"model", "delete", "shapes"});
  EXPECT_THAT(Try({"ranking", "shapes"}), FailsWith(1, "no model 'shapes'"));
}

TEST_F(Transfer, ADamagedFileAddsNothing) {
  TrainShapes();
  const std::string whole = Exported();
  const auto flipped = [&](std::size_t at) { return std::string(whole).replace(at, 1, 1, whole[at] ^ 2); };
  EXPECT_THAT(Import(""), FailsWith(1, "this is not a model file"));
  EXPECT_THAT(Import(ReadFile(shapes / "level/0.png")), FailsWith(1, "this is not a model file"));
  EXPECT_THAT(Import(std::string(whole).replace(12, 1, "\3")),
              FailsWith(1, "has format 3, and this hackd reads up to 2; upgrade hackd"));
  EXPECT_THAT(Import(flipped(whole.size() / 3)), FailsWith(1, "a checksum does not match"));
  EXPECT_THAT(Import(whole.substr(0, whole.size() - 1)), FailsWith(1, "is cut short"));
  EXPECT_THAT(Import(whole + "\n"), FailsWith(1, "goes on after its end"));
  EXPECT_THAT(Try({"model", "import", scratch / "gone"}), FailsWith(1, "No such file"));
  EXPECT_THAT(Try({"model", "show", "copy"}), FailsWith(1, "no model 'copy'"));
  EXPECT_EQ(Import(whole).status, 0);
}

TEST_F(Transfer, AFileThatCouldNotScoreIsRefusedDespiteItsChecksums) {
  TrainShapes();
  const std::string whole = Exported();
  const auto with = [&](int record, const std::string& field, const Json& value) {
    return Import(
        Rewritten(whole, [&](auto& records) { records.at(record)[Json::json_pointer(field)] = value; }));
  };
  EXPECT_THAT(with(0, "/settings/preprocessing", "grey-v9"), FailsWith(1, "which this hackd lacks"));
  EXPECT_THAT(with(1, "/mean", {1, 2}), FailsWith(1, "mean has the wrong size"));
  EXPECT_THAT(with(1, "/rivals", Json::array({7})), FailsWith(1, "a rival class is missing"));
  EXPECT_THAT(with(1, "/weights", "AAAA"), FailsWith(1, "is not valid"));
  EXPECT_THAT(with(1, "/bank", ""), FailsWith(1, "is not valid"));
  EXPECT_THAT(with(2, "/rows/0/results/x", 1.5), FailsWith(1, "lies off the disk"));
  EXPECT_THAT(with(2, "/rows/0/results/norm", "far"), FailsWith(1, "results are malformed"));
  EXPECT_THAT(with(2, "/rows/0/results/glare", 1), FailsWith(1, "'glare', which this hackd lacks; upgrade"));
  EXPECT_THAT(with(2, "/rows/0/features", "AAAA"), FailsWith(1, "features do not fit"));
  EXPECT_THAT(with(2, "/rows/0", "text"), FailsWith(1, "a record is malformed"));
  EXPECT_THAT(Try({"model", "show", "copy"}), FailsWith(1, "no model 'copy'"));
}

TEST_F(Transfer, AFailedExportKeepsTheOlderFile) {
  WriteFile(file, "older");
  EXPECT_THAT(Try({"model", "export", "shapes", file}), FailsWith(1, "no model 'shapes'"));
  EXPECT_EQ(ReadFile(file), "older");
}

}  // namespace
}  // namespace hack

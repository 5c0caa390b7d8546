#include <SQLiteCpp/Database.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/scoring/bank.h"
#include "server/inputs/embedding.h"
#include "server/inputs/preprocessing.h"
#include "server/store/compact_row.h"
#include "server/store/verify.h"
#include "server/transfer/model_file.h"
#include "tests/core/throws.h"
#include "tests/scratch.h"

namespace hack {
namespace {

std::vector<float> ValuesIn(FeatureShape shape, std::string_view compact) {
  const std::vector<std::uint8_t> row = ExpandRow(shape, compact);
  return {FloatsOf(row).begin(), FloatsOf(row).end()};
}

TEST(CompactRow, KeepsElevenBitsOfAVectorInAnyUnitInHalfTheRoom) {
  constexpr FeatureShape kShape{.width = 200};
  Generator generator(0, "values");
  for (const float unit : {0.0F, 1e-30F, 1.0F, 1e9F}) {
    std::vector<float> values(kShape.width);
    std::ranges::generate(values, [&] { return unit * (generator.Normal() + 5); });
    values[3] = -1e6F * unit;
    const std::string compact = CompactRow(kShape, BytesOf(values));
    EXPECT_EQ(compact.size(), 402);
    const std::vector<float> kept = ValuesIn(kShape, compact);
    for (std::size_t i = 0; i < values.size(); ++i)
      EXPECT_NEAR(kept[i], values[i], std::abs(values[i]) / 2048);
    EXPECT_THAT([&] { ExpandRow({.width = 201}, compact); }, ThrowsError("do not fit"));
  }
  EXPECT_THAT([] { ExpandRow({.width = 1}, "\x7f\x7f\x01\x3c"); },
              ThrowsError("do not fit"));  // past float32
}

TEST(CompactRow, KeepsPixelsExactly) {
  constexpr FeatureShape kShape{.channels = 1, .side = 28};
  std::vector<std::uint8_t> pixels(kShape.RowBytes());
  for (std::size_t i = 300; i < 400; ++i) pixels[i] = i * 7;
  const std::string compact = CompactRow(kShape, pixels);
  EXPECT_LT(compact.size(), 200);
  EXPECT_EQ(ExpandRow(kShape, compact), pixels);
  for (const int side : {27, 29})
    EXPECT_THAT([&] { ExpandRow({.channels = 1, .side = side}, compact); }, ThrowsError("do not fit"));
}

// A model of more embeddings than a bank or one batch holds. The one at path N is {N, 1}.
class KeptFeatures : public testing::Test {
 protected:
  static inline const EncoderSpec kEncoder{.architecture = Architecture::kMlp, .size = 2, .edition = 1};
  static constexpr int kCount = 2049;

  static std::string FileAt(int number) {
    return EmbeddingAsFile(std::vector{static_cast<float>(number), 1.0F});
  }

  DatasetRecord Submit() {
    std::vector<std::string> paths(kCount);
    std::vector<NewItem> items;
    for (int i = 0; i < kCount; ++i) {
      paths[i] = std::to_string(i);
      items.push_back({.path = paths[i],
                       .class_name = "c",
                       .hash = Sha256(FileAt(i)),
                       .content = FileAt(i),
                       .size = std::ssize(FileAt(i)),
                       .embedding_width = 2});
    }
    const std::int64_t upload = store->datasets().CreateUpload({"p", "d"}, "");
    store->datasets().Append("p", upload, items, {.images = kCount, .classes = 1});
    return store->datasets().FinishUpload("p", upload);
  }

  void CacheFeatures(const Draft& draft) {
    std::vector<FileFeatures> made;
    for (const StoredFile& file : store->features().Missing(draft.dataset_id, "", {}, kCount)) {
      const auto [hash, row, picture] = Prepare(store->features().Read(file).value_or(""), kEncoder);
      made.push_back({file.id, {hash.begin(), hash.end()}, {row.begin(), row.end()}});
    }
    store->features().Save(draft.settings.preprocessing, made);
  }

  void SetUp() override {
    const JobRecord job = store->jobs().Create(Submit(), "m", {}, "");
    store->jobs().Start(job.id);
    DraftStore& drafts = store->drafts();
    const TrainingOptions options{kEncoder, ScheduleFor(kEncoder.recipe, {.epochs = 1})};
    const Draft draft =
        drafts.Create(job, {.training = options, .preprocessing = PreprocessingName(kEncoder)});
    CacheFeatures(draft);
    const DraftClass only{0, "c", drafts.CollectInputs(draft, 0, "c")};
    const Features members = drafts.ReadInputs(draft, 0, std::nullopt, kCount);
    drafts.AddClass(draft, only, true, members.Mean(), SaveBank(members.Head(kBankSize)));
    drafts.SaveClass(
        draft, only,
        FitClass({.options = options, .members = members, .particles = Pack(kCount)}, {}, [](double) {}));
    for (bool more = true; more;) more = drafts.KeepSomeFeatures(draft);
    drafts.Publish(draft, job);
    store->datasets().Delete({"p", "d"}, false);
  }

  void ExpectAllKept(const ModelRecord& model) {
    const std::vector<ImageRecord> images = store->models().WholeClass(model, "c");
    const std::vector<KeptInput> inputs = store->models().Inputs(model, images);
    ASSERT_EQ(inputs.size(), kCount);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const int number = std::stoi(images[i].path);
      ASSERT_EQ(inputs[i].file_hash, Sha256(FileAt(number)));
      ASSERT_EQ(inputs[i].input_hash, Prepare(FileAt(number), kEncoder).hash);
      ASSERT_THAT(ValuesIn(kEncoder.RowShape(), inputs[i].features), testing::ElementsAre(number, 1));
    }
  }

  // Exports the model, and imports it as "copy" with `change` made to each row of its ranking.
  ModelRecord Copied(const std::function<void(nlohmann::json&)>& change) {
    std::optional<std::string> exported = "";
    ExportModel(*store, store->models().Get({"p", "m"}), [&](std::string_view part) { *exported += part; });
    RecordReader reader([&] { return std::exchange(exported, std::nullopt); });
    std::optional<std::string> changed = "";
    RecordWriter writer([&](std::string_view part) { *changed += part; });
    for (nlohmann::json record; record["kind"] != "end"; writer.Write(record)) {
      record = reader.Read();
      if (record["kind"] == "images") std::ranges::for_each(record["rows"], change);
    }
    return ImportModel(*store, {}, {"p", "copy"}, [&] { return std::exchange(changed, std::nullopt); });
  }

  Scratch folder;
  std::unique_ptr<Store> store = std::make_unique<Store>(folder.path());
};

TEST_F(KeptFeatures, OutliveTheDataSetAndTravelInAModelFile) {
  ExpectAllKept(store->models().Get({"p", "m"}));
  ExpectAllKept(Copied([](nlohmann::json& /*row*/) {}));
}

TEST_F(KeptFeatures, AModelWithoutThemSaysToTrainAgain) {
  const ModelRecord older = Copied([](nlohmann::json& row) { row.erase("features"); });
  const std::vector<ImageRecord> images = store->models().WholeClass(older, "c");
  EXPECT_THAT([&] { store->models().Inputs(older, images); }, ThrowsError("train it again"));
  const auto strip_one = [](nlohmann::json& row) {
    if (row["path"] == "5") row.erase("features");
  };
  EXPECT_THAT([&] { Copied(strip_one); }, ThrowsError("only some images have features"));
}

TEST_F(KeptFeatures, DamageIsFoundAndNeverExported) {
  store.reset();
  EXPECT_THAT(Verify(folder.path()).faults, testing::IsEmpty());
  SQLite::Database((folder / "hack.db").string(), SQLite::OPEN_READWRITE)
      .exec("UPDATE kept_features SET data = zeroblob(6) WHERE ordinal = 9");
  EXPECT_THAT(Verify(folder.path()).faults,
              testing::ElementsAre(testing::EndsWith("in the tables kept_features"),
                                   "model m@1 of project p has sound features for 2048 of its 2049 images"));
  store = std::make_unique<Store>(folder.path());
  EXPECT_THAT([&] { Copied([](nlohmann::json& /*row*/) {}); }, ThrowsError("are damaged; train or import"));
}

}  // namespace
}  // namespace hack

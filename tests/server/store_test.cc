#include "server/store/store.h"

#include <SQLiteCpp/Database.h>

#include <future>
#include <map>
#include <thread>

#include "server/store/database.h"
#include "server/store/verify.h"
#include "tests/core/throws.h"
#include "tests/scratch.h"

namespace hack {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr UploadLimits kRoomy{.images = 100, .classes = 100};

NewItem Item(std::string_view path, const std::string& content, std::string_view class_name = "c") {
  return {.path = std::string(path),
          .class_name = std::string(class_name),
          .hash = Sha256(content),
          .content = content,
          .size = std::ssize(content)};
}

NewItem HashOnly(std::string_view path, const std::string& content) {
  return {.path = std::string(path), .class_name = "c", .hash = Sha256(content)};
}

std::map<std::string, std::string> Contents(const std::filesystem::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path()] = ReadFile(entry);
  }
  return files;
}

class StoreTest : public testing::Test {
 protected:
  DatasetStore& datasets() { return store->datasets(); }

  DatasetRecord Submit(const std::vector<NewItem>& items, const std::string& project = "p") {
    const std::int64_t upload = datasets().CreateUpload({project, "d"}, "");
    datasets().Append(project, upload, items, kRoomy);
    return datasets().FinishUpload(project, upload);
  }

  std::vector<std::string> Files(const DatasetRecord& dataset) {
    std::vector<std::string> contents;
    for (const StoredFile& file : store->features().Missing(dataset.id, "none", {}, 100))
      contents.push_back(store->features().Read(file).value_or("lost"));
    return contents;
  }

  void Reopen() {
    store.reset();
    store = std::make_unique<Store>(folder.path());
  }

  Scratch folder;
  std::unique_ptr<Store> store = std::make_unique<Store>(folder.path());
};

TEST_F(StoreTest, ADataSetShowsOnlyOnceItIsWhole) {
  const std::int64_t upload = datasets().CreateUpload({"p", "d"}, "request");
  datasets().Append("p", upload, std::vector{Item("a", "one")}, kRoomy);
  EXPECT_THAT(datasets().List("p", {}), IsEmpty());
  EXPECT_THAT([&] { datasets().Get({"p", "d"}); }, ThrowsError("no data set 'd'"));

  Reopen();
  EXPECT_EQ(datasets().CreateUpload({"p", "d"}, "request"), upload);
  EXPECT_THAT([&] { datasets().CreateUpload({"p", "e"}, "request"); }, ThrowsError("was used for 'd'"));
  datasets().Append("p", upload, std::vector{Item("a", "one"), Item("b", "two")}, kRoomy);
  EXPECT_EQ(datasets().FinishUpload("p", upload).image_count, 2);
  EXPECT_EQ(datasets().FinishUpload("p", upload).name.version, 1);
  EXPECT_THAT(Files(datasets().Get({"p", "d"})), ElementsAre("one", "two"));
  EXPECT_THAT([&] { datasets().Append("p", upload, {}, kRoomy); }, ThrowsError("already finished"));
}

TEST_F(StoreTest, ARefusedAppendStoresNothing) {
  const std::int64_t upload = datasets().CreateUpload({"p", "d"}, "");
  const auto append = [&](const std::vector<NewItem>& items) {
    datasets().Append("p", upload, items, {.images = 2, .classes = 1});
  };
  append({Item("a", "one")});
  EXPECT_THAT([&] { append({Item("b", "two"), Item("a", "other")}); }, ThrowsError("sent twice"));
  EXPECT_THAT([&] { append({Item("b", "two"), Item("c", "three")}); }, ThrowsError("limit of 2 images"));
  EXPECT_THAT([&] { append({Item("b", "two", "another")}); }, ThrowsError("limit of 1 classes"));
  append({Item("e", "five")});
  EXPECT_THAT(Files(datasets().FinishUpload("p", upload)), ElementsAre("one", "five"));
}

TEST_F(StoreTest, AHashStandsForAFileWithinItsProjectOnly) {
  Submit({Item("a", "one")});
  const std::vector items{HashOnly("x", "one"), HashOnly("y", "two")};
  EXPECT_THAT(datasets().Append("p", datasets().CreateUpload({"p", "e"}, ""), items, kRoomy), ElementsAre(1));
  const std::int64_t foreign = datasets().CreateUpload({"q", "e"}, "");
  EXPECT_THAT(datasets().Append("q", foreign, items, kRoomy), ElementsAre(0, 1));
  EXPECT_THAT([&] { datasets().FinishUpload("p", foreign); }, ThrowsError("no upload"));
}

TEST_F(StoreTest, APackGoesWhenNothingNeedsIt) {
  Submit({Item("a", "one")});
  const DatasetRecord second = Submit({Item("b", "one")});
  EXPECT_THAT([&] { datasets().Delete({"p", "d"}, false); }, ThrowsError("2 versions"));
  datasets().Delete({"p", "d", 1}, false);
  const JobRecord job = store->jobs().Create(second, "m", {}, "");
  datasets().Delete({"p", "d"}, false);
  EXPECT_THAT(datasets().List("p", {}), IsEmpty());
  EXPECT_THAT(Files(second), ElementsAre("one"));

  store->jobs().Abort(job.id, JobState::kCancelled, "");
  store->upkeep().Sweep();
  EXPECT_THAT(Contents(folder / "packs"), IsEmpty());
  EXPECT_EQ(Submit({Item("a", "one")}).name.version, 3);
}

TEST_F(StoreTest, APackShrinksToWhatIsStillNeeded) {
  Submit({Item("a", "one"), Item("b", "two"), Item("c", "three")});
  const DatasetRecord second = Submit({Item("b", "two")});
  datasets().Delete({"p", "d", 1}, false);
  EXPECT_THAT(Contents(folder / "packs"), ElementsAre(testing::Pair(testing::_, "two")));
  EXPECT_THAT(Files(second), ElementsAre("two"));
}

TEST_F(StoreTest, ADamagedPackIsCaughtAndSubmittingAgainMendsIt) {
  const std::vector items{Item("a", "one"), Item("b", "two"), Item("c", "six")};
  const DatasetRecord dataset = Submit(items);
  WriteFile(folder / "packs/1", "onEtwos");
  store.reset();
  EXPECT_THAT(Verify(folder.path()).faults,
              ElementsAre("packs/1 is damaged: 2 of its 3 files cannot be read; it serves d@1 of project p"));
  Reopen();
  EXPECT_THAT([&] { Files(dataset); }, ThrowsError("packs/1 is damaged"));
  store.reset();
  EXPECT_THAT(Verify(folder.path()).faults,
              ElementsAre("data set d@1 of project p is damaged, and has 1 of its 3 images"));
  Reopen();
  Submit(items);
  EXPECT_THAT(Files(dataset), ElementsAre("one", "two", "six"));
  store.reset();
  EXPECT_THAT(Verify(folder.path()).faults, IsEmpty());
}

TEST_F(StoreTest, FeaturesCachedWithoutAShotGainOneIfTheyWereReadRightlyAndGoIfNot) {
  const DatasetRecord dataset = Submit({Item("a", "one"), Item("b", "two"), Item("c", "six")});
  const FileFeatures misread{.file_id = 3, .input_hash = std::string(32, 'm'), .row = "m"};
  FeatureStore& cache = store->features();
  cache.Save("grey", std::vector<FileFeatures>{
                         {.file_id = 1, .input_hash = std::string(32, 'h'), .row = "r", .thumbnail = "small"},
                         {.file_id = 2, .failure = "cut short"},
                         misread});
  cache.Save("grey-spoiled", {&misread, 1});
  Features rows({.channels = 1, .side = 1});
  std::string thumbnail;
  Shot shot;
  EXPECT_FALSE(cache.AppendCached("p", Sha256("one"), "grey", rows, &thumbnail, &shot));
  EXPECT_FALSE(cache.AppendCached("p", Sha256("six"), "grey", rows));
  const auto file = [](int id) { return testing::Field(&StoredFile::id, id); };
  EXPECT_THAT(cache.WithoutShots(dataset.id, "grey", 0, 10), ElementsAre(file(1), file(3)));

  const Shot measured{.size = 1, .brightness = 114};
  cache.Save("grey", std::vector<FileFeatures>{
                         {.file_id = 1, .input_hash = std::string(32, 'h'), .shot = PackShot(measured)},
                         {.file_id = 3, .input_hash = std::string(32, 'h'), .shot = PackShot(measured)}});
  EXPECT_THAT(cache.Missing(dataset.id, "grey", {}, 10), ElementsAre(file(3)));
  EXPECT_THAT(cache.Missing(dataset.id, "grey-spoiled", {2}, 10), ElementsAre(file(3)));
  EXPECT_THAT(cache.WithoutShots(dataset.id, "grey", 0, 10), IsEmpty());
  EXPECT_TRUE(cache.AppendCached("p", Sha256("one"), "grey", rows, &thumbnail, &shot));
  EXPECT_EQ(shot, measured);
  EXPECT_EQ(thumbnail, "small");
  EXPECT_THAT(rows.bytes(), ElementsAre('r'));
}

TEST_F(StoreTest, ABackupIsOfOneMomentWhateverHappensMeanwhile) {
  const DatasetRecord dataset = Submit({Item("a", "one")});
  const std::string large(12 << 20, 'x');  // past the size at which the log would move into the file
  store->features().Save("before", std::vector<FileFeatures>{{.file_id = 1, .row = large}});
  const Scratch copy;
  std::map<std::string, std::string> files;
  store->upkeep().Backup([&](const std::string& path, std::string_view part) {
    if (files.empty()) {
      datasets().Delete({"p", "d"}, false);
      Submit({Item("b", "two")});
      store->features().Save("after", std::vector<FileFeatures>{{.file_id = 2, .row = large}});
      store->features().ForgetUnusable(dataset.id, "", "");
      EXPECT_THAT([&] { store->upkeep().Backup({}); }, ThrowsError("another backup"));
    }
    files[path] += part;
  });
  EXPECT_FALSE(exists(folder / "packs/1"));
  for (const auto& [path, bytes] : files) WriteFile(copy / path, bytes);
  EXPECT_THAT(Verify(copy.path()), testing::FieldsAre(IsEmpty(), 1, 0, 1, false));
  store = std::make_unique<Store>(copy.path());
  EXPECT_THAT(Files(datasets().Get({"p", "d"})), ElementsAre("one"));
  store.reset();
}

TEST_F(StoreTest, SubmittingAgainMendsAPackThatNoJobHasMet) {
  const DatasetRecord first = Submit({Item("a", "one"), Item("b", "two"), Item("c", "six")});
  WriteFile(folder / "packs/1", "0netw0six");
  const std::int64_t upload = datasets().CreateUpload({"p", "d"}, "");
  EXPECT_THAT(
      datasets().Append("p", upload,
                        std::vector{Item("a", "one"), HashOnly("b", "two"), HashOnly("c", "six")}, kRoomy),
      ElementsAre(1));
  datasets().Append("p", upload, std::vector{Item("b", "two")}, kRoomy);
  EXPECT_EQ(datasets().FinishUpload("p", upload).image_count, 3);
  EXPECT_THAT(Files(first), ElementsAre("one", "two", "six"));
  store.reset();
  EXPECT_THAT(Verify(folder.path()).faults, IsEmpty());
}

TEST(Database, AReaderNeitherWaitsForTheWriterNorSeesItsUnfinishedWork) {
  const Scratch folder;
  Database database(folder / "hack.db");
  const auto projects = [&] {
    return std::async(std::launch::async, [&] { return Snapshot(database).All(&Row::Text, "list_projects"); })
        .get();
  };
  Session writer(database);
  writer.One(&Row::Integer, "create_upload", "p", "d", "", 0);
  EXPECT_THAT(projects(), IsEmpty());
  writer.Commit();
  EXPECT_THAT(projects(), ElementsAre("p"));
}

TEST_F(StoreTest, ReadersThatNeverPauseDoNotLetTheLogGrow) {
  std::vector<std::jthread> readers(4);
  for (std::jthread& reader : readers) {
    reader = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) store->jobs().Logs(1, {.size = 1});
    });
  }
  const std::int64_t job = store->jobs().Create(Submit({Item("a", "one")}), "m", {}, "").id;
  for (int i = 0; i < 100; ++i) store->jobs().Log(job, Severity::kDetail, std::string(1 << 20, 'x'));
  EXPECT_LT(file_size(folder / "hack.db-wal"), 40 << 20);
}

TEST_F(StoreTest, OneStatementCanChangeMegabytes) {
  std::vector<std::string> paths(10'000);
  std::vector<NewItem> items;
  items.reserve(paths.size());
  for (std::string& path : paths) {
    path = std::to_string(items.size()) + std::string(200, 'x');
    items.push_back(Item(path, path));
  }
  const std::int64_t upload = datasets().CreateUpload({"p", "d"}, "");
  datasets().Append("p", upload, items, {.images = 10'000, .classes = 1});
  EXPECT_EQ(datasets().FinishUpload("p", upload).image_count, 10'000);
  datasets().Delete({"p", "d"}, false);
  EXPECT_THAT(Contents(folder / "packs"), IsEmpty());
}

TEST_F(StoreTest, ARetriedRequestMakesNoSecondJob) {
  const DatasetRecord dataset = Submit({Item("a", "one")});
  const std::int64_t first = store->jobs().Create(dataset, "m", {.seed = UINT64_MAX}, "request").id;
  EXPECT_EQ(store->jobs().Create(dataset, "m", {}, "request").id, first);
  EXPECT_NE(store->jobs().Create(dataset, "m", {}, "").id, store->jobs().Create(dataset, "m", {}, "").id);
  EXPECT_EQ(store->jobs().Get("p", first).options.seed, UINT64_MAX);
  EXPECT_THAT([&] { store->jobs().Get("q", first); }, ThrowsError("no job"));
}

TEST_F(StoreTest, ASecondDaemonIsToldWhoHasTheFolder) {
  store->DescribeOwner("process 12");
  EXPECT_THAT([&] { Store(folder.path()); }, ThrowsError("in use by another hackd (process 12)"));
}

TEST_F(StoreTest, ANewerFolderIsRefusedUntouched) {
  Submit({Item("a", "one")});
  store.reset();
  SQLite::Database((folder / "hack.db").string(), SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 999");
  const auto before = Contents(folder.path());
  EXPECT_THAT([&] { Reopen(); }, ThrowsError("newer hackd"));
  EXPECT_TRUE(Contents(folder.path()) == before);
}

}  // namespace
}  // namespace hack

// The parsers of layouts, tables, annotations and containers. They read a tree that lies in memory, so that
// no path in the bytes can lead to a real file.

#include <absl/strings/str_split.h>

#include <map>

#include "client/sources/formats.h"
#include "tests/fuzz/parsers.h"

namespace hack {
namespace {

constexpr std::string_view kFileMark = "<FILE>";

// Each file is the mark, its path, a line end and its content.
class MemoryVolume : public Volume {
 public:
  explicit MemoryVolume(std::string_view bytes) : Volume("tree") {
    for (const std::string_view file : absl::StrSplit(bytes, kFileMark, absl::SkipEmpty())) {
      const std::pair<std::string, std::string> parts = absl::StrSplit(file, absl::MaxSplits('\n', 1));
      if (!parts.first.empty()) files_.insert(parts);
    }
  }

  void List(const Filter& wanted, const Found& found) override {
    for (const auto& [path, content] : files_) {
      if (wanted(path)) found(path, "");
    }
  }

  void Attach(const std::string& path, v1::Input& input) override {
    files_.contains(path) ? input.set_file(files_.at(path)) : input.set_unreadable("there is no such file");
  }

  SharedFile Open(const std::string& path) override {
    return files_.contains(path) ? InMemory(path, files_.at(path)) : nullptr;
  }

 private:
  std::map<std::string, std::string> files_;
};

// Whether all of it could be used, and gave the classes that the examples have.
bool ReadsWhole(const std::function<std::unique_ptr<Source>()>& open) {
  bool has_classes = true;
  return ReadAll(open,
                 [&](const v1::Input& input) {
                   has_classes &=
                       !input.has_unreadable() && (!input.class_name().empty() || input.boxes_size() > 0);
                   for (const v1::Box& box : input.boxes()) {
                     Promise(box.id().starts_with(input.id() + "#") &&
                                 box.class_name().empty() != box.unreadable().empty(),
                             "a box has a name, and a class or a reason");
                     has_classes &= box.unreadable().empty();
                   }
                 }) &&
         has_classes;
}

std::unique_ptr<Volume> VolumeOf(const std::string& name, const std::string& bytes) {
  return std::make_unique<MemoryVolume>(std::string(kFileMark) + name + "\n" + bytes);
}

constexpr std::int64_t kSmallFile = 1 << 20;

}  // namespace

std::vector<std::string> LayoutExamples() {
  return {
      "<FILE>set/seg_train/seg_train/a/1.jpg<FILE>set/seg_test/a/2.jpg<FILE>set/seg_train/seg_train/b/1.jpg",
      "<FILE>a/train/good/1.png<FILE>a/test/bad/1.png<FILE>b/train/good/1.png<FILE>b/test/good/1.png"};
}

bool ParseLayout(const std::string& bytes) {
  return ReadsWhole([&] { return OpenTree(std::make_unique<MemoryVolume>(bytes), {.split = "train"}); }) &&
         ParseTree(bytes);
}

std::vector<std::string> TableExamples() {
  return {"<FILE>metadata.csv\nfile_name,label\na.png,cat\n\" b.png\",1.0\n<FILE>a.png<FILE> b.png",
          "<FILE>metadata.jsonl\n{\"file_name\":\"a.png\",\"label\":3,\"o\":{\"x\":[1]}}\n<FILE>a.png",
          "<FILE>_classes.csv\nfilename, cat, dog\na.png, 1, 0\nb.png, 0, 1\n<FILE>a.png<FILE>b.png",
          "<FILE>val_annotations.txt\na.png\tn01\t0\t0\t9\t9\n<FILE>images/a.png"};
}

std::vector<std::string> ManifestExamples() {
  return {"id,label\n1,cat\n2,dog\n", "image;cat;dog\ntrain/1.png;1;0\n"};
}

bool ParseManifest(const std::string& bytes) {
  if (bytes.find("s3:") != std::string::npos) return false;  // it would be fetched
  return ReadsWhole([&] {
    return OpenManifest(InMemory("train.csv", bytes),
                        std::make_unique<MemoryVolume>("<FILE>train/1.png<FILE>train/2.png<FILE>test/1.png"),
                        {});
  });
}

std::vector<std::string> CocoExamples() {
  return {R"(<FILE>_annotations.coco.json
{"images":[{"id":1,"file_name":"a.png","width":9,"height":8}],"categories":[{"id":2,"name":"cat"}],
"annotations":[{"image_id":1,"category_id":2,"bbox":[1,2,3.5,4],"segmentation":[[1,2]],"iscrowd":0}]}<FILE>a.png)"};
}

std::vector<std::string> YoloExamples() {
  return {
      "<FILE>labels/a.txt\n0 0.5 0.5 0.2 0.2\n1 0.1 0.1 0.4 0.1 0.4 0.5\n<FILE>data.yaml\nnames: [cat, "
      "dog]\n<FILE>images/a.png",
      "<FILE>a.txt\n1 0.5 0.5 0.2 0.2\n<FILE>data.yaml\nnames:\n  1: dog\n<FILE>a.png"};
}

std::vector<std::string> VocExamples() {
  return {
      "<FILE>a.xml\n<annotation><size><width>9</width><height>8</height></size><object><name>cat</"
      "name><bndbox><xmin>1</xmin>"
      "<ymin>2</ymin><xmax>5</xmax><ymax>6</ymax></bndbox></object></annotation><FILE>a.png"};
}

bool ParseTree(const std::string& bytes) {
  return ReadsWhole([&] { return OpenTree(std::make_unique<MemoryVolume>(bytes), {}); });
}

bool ParseParquet(const std::string& bytes) {
  return ReadsWhole(
      [&] { return OpenParquet(OneShard(VolumeOf("a", bytes), "a"), {.max_file_bytes = kSmallFile}); });
}

bool ParseWebDataset(const std::string& bytes) {
  return ReadsWhole(
      [&] { return OpenWebDataset(OneShard(VolumeOf("a", bytes), "a"), {.max_file_bytes = kSmallFile}); });
}

bool ParseArchive(const std::string& bytes) {
  return ReadsWhole(
      [&] { return OpenTree(OpenArchive(InMemory("a.zip", bytes), {.max_file_bytes = kSmallFile}), {}); });
}

bool ParseNpz(const std::string& bytes) {
  return ReadsWhole([&] { return OpenArrays(InMemory("a.npz", bytes), {.max_file_bytes = kSmallFile}); });
}

}  // namespace hack

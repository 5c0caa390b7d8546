// Pictures in a tree of files, whose classes come from its folders or from annotations in it.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "client/annotations/annotations.h"
#include "client/output/console.h"
#include "client/sources/courier.h"
#include "client/sources/formats.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

// What annotations of any kind are written in. Beside annotations, such files get no row.
bool IsAnnotationFile(const std::string& path) {
  constexpr std::array kExtensions{"txt",  "xml", "json",  "jsonl", "csv",
                                   "yaml", "yml", "names", "cache", "parquet"};
  return std::ranges::count(kExtensions, ExtensionOf(path)) > 0;
}

class TreeSource : public Source {
 public:
  TreeSource(std::unique_ptr<Volume> volume, Census census, const SourceOptions& options,
             const SharedFile& coco)
      : volume_(std::move(volume)),
        census_(std::move(census)),
        columns_(ColumnOptionsOf(options)),
        layout_(coco ? LayoutAround(*coco, options) : LayoutOf(options, options.split)),
        annotations_(coco ? ReadCoco(coco) : FindAnnotations()),
        is_led_by_annotations_(coco != nullptr),
        takes_every_split_(coco && layout_.split() && !layout_.split()->is_asked_for) {
    const std::string name = (coco ? coco->name() : volume_->name()).string();
    Describe(
        coco ? std::nullopt : layout_.split(), coco ? SplitInWords({}, name) : layout_.SplitsInWords(name),
        annotations_
            ? annotations_->ClassesInWords() + (coco ? "" : " (--layout plain takes the folders instead)")
            : layout_.ClassesInWords() + TableHint());
  }

  void Read(const Visit& visit) override {
    if (!annotations_) {
      for (const std::string& warning : layout_.Warnings()) Warn(ToWire(warning));
    }
    const auto count = static_cast<double>(CountHeld("", census_));
    double done = 0;
    Courier courier(visit);
    volume_->List([&](const std::string& path) { return Holds(path); },
                  [&](const std::string& path, const std::string& fault) {
                    if (path.ends_with('/')) return;
                    const double fraction = std::min(++done / count, 1.0);
                    if (std::optional<v1::Input> input = InputOf(path, fault))
                      courier.Send(std::move(*input), *volume_, path, fraction);
                  });
    courier.Finish();
    if (!annotations_) return;
    annotations_->ForEachMissing([&](const std::string& path, const std::string& reason) {
      v1::Input input;
      input.set_id(ToWire(path));
      input.set_unreadable(ToWire(reason));
      visit(input, 1);
    });
  }

 private:
  Layout LayoutOf(const SourceOptions& options, const std::string& split) const {
    try {
      return {census_, {split, options.IsPlain(), volume_->IsArchive(), options.known_classes}};
    } catch (const NoSuchSplit& error) {
      throw BrokenSource(volume_->name(), error.what());
    }
  }

  // The file's name may say which split its pictures are in.
  Layout LayoutAround(const SourceFile& coco, const SourceOptions& options) const {
    constexpr std::array kSplitByRole{"", "train", "val", "test"};
    try {
      return LayoutOf(options,
                      kSplitByRole.at(static_cast<std::size_t>(RoleIn(coco.name().filename().native()))));
    } catch (const BrokenSource&) {
      return LayoutOf(options, "");
    }
  }

  std::unique_ptr<Annotations> FindAnnotations() {
    if (layout_.is_plain() || !volume_->CanOpen()) return nullptr;
    for (const auto find : {FindLabelTable, FindCoco, FindVoc, FindYolo}) {
      std::unique_ptr<Annotations> annotations = find({*volume_, layout_, columns_});
      if (annotations && CoverEnough(*annotations)) return annotations;
    }
    if (!columns_.label_column.empty())
      Warn(
          ToWire(fmt::format("--label-column is not used, since no table in '{}' gives its classes; give the "
                             "table as the source",
                             volume_->name().string())));
    return nullptr;
  }

  // Class folders give way only to annotations of half of their pictures. With no such folders, any will do.
  bool CoverEnough(Annotations& annotations) const {
    const bool has_classes = layout_.ClassFolders().size() > 1;
    std::int64_t covered = 0;
    std::int64_t count = 0;
    const auto is_open = [&](const std::string& path) {
      return (has_classes || covered == 0) && layout_.Holds(path);
    };
    volume_->List(is_open, [&](const std::string& path, const std::string& /*fault*/) {
      if (path.ends_with('/') || IsCompanionName(path) || (!has_classes && covered > 0)) return;
      ++count;
      covered += annotations.Covers(path) ? 1 : 0;
    });
    if (covered > 0 && (!has_classes || 2 * covered >= count)) return true;
    Warn(ToWire(fmt::format(
        "the folders give the classes, since annotations cover only {} of {} images; they say that {}",
        covered, count, annotations.ClassesInWords())));
    return false;
  }

  // Where the folders give one class, a table nearby is likely what the user means.
  std::string TableHint() const {
    const Census& start = *census_.Find(layout_.trail().back());
    if (layout_.is_plain() ||
        std::ranges::any_of(start.folders, [](const auto& folder) { return folder.second.all.pictures > 0; }))
      return "";
    for (const std::string& folder : layout_.trail() | std::views::reverse) {
      for (const std::string& name : census_.Find(folder)->tables) {
        if (!volume_->CanOpen())
          return fmt::format(", since tables such as '{}' are not read on the daemon's machine",
                             folder + name);
        const bool is_of_another_split = layout_.split() && RoleIn(name) != SplitRole::kNone &&
                                         RoleIn(name) != RoleIn(layout_.split()->chosen);
        if (ExtensionOf(name) == "csv" && !is_of_another_split && !name.starts_with("sample") &&
            !name.starts_with('_'))
          return fmt::format("; if '{}' has their labels, give that as the source", folder + name);
      }
    }
    return "";
  }

  bool Holds(const std::string& path) const { return takes_every_split_ || layout_.Holds(path); }

  std::int64_t CountHeld(const std::string& path, const Census& folder) const {
    std::int64_t count = Holds(path + "file") ? folder.own.files : 0;
    for (const auto& [name, inner] : folder.folders) count += CountHeld(path + name + "/", inner);
    return count;
  }

  std::optional<v1::Input> InputOf(const std::string& path, const std::string& fault) const {
    v1::Input input;
    input.set_id(ToWire(path));
    if (!annotations_) {
      input.set_class_name(ToWire(layout_.ClassOf(path)));
    } else if (IsAnnotationFile(path) || (!annotations_->Annotate(path, input) && is_led_by_annotations_)) {
      return std::nullopt;
    } else if (input.has_unreadable() && IsCompanionName(path)) {
      input.set_unreadable("not an image");
    }
    NameBoxes(input);
    if (!fault.empty()) input.set_unreadable(fault);
    return input;
  }

  std::unique_ptr<Volume> volume_;
  Census census_;
  ColumnOptions columns_;
  Layout layout_;
  std::unique_ptr<Annotations> annotations_;
  bool is_led_by_annotations_;  // the user named them, so other files in the tree are none of our business
  bool takes_every_split_;
};

void RefuseOtherContents(const Volume& archive, const std::string& path) {
  if (path.ends_with("data_batch_1") || path.ends_with("cifar-100-python/train"))
    throw BrokenSource(archive.name(), "holds pickled CIFAR; use its binary version");
  if (path.ends_with("data_batch_1.bin") || path.ends_with("cifar-100-binary/train.bin"))
    throw BrokenSource(archive.name(), "holds CIFAR batches; unpack it first");
}

void ListShards(const std::string& path, const Census& folder, std::vector<std::string>& shards) {
  for (const std::string& name : folder.shards) shards.push_back(path + name);
  for (const auto& [name, inner] : folder.folders) {
    if (!name.starts_with('.')) ListShards(path + name + "/", inner, shards);
  }
}

// A data set of shards may come with a few pictures for its README.
std::unique_ptr<Source> TryShards(std::unique_ptr<Volume>& volume, const Census& census,
                                  const SourceOptions& options) {
  constexpr std::int64_t kMostIllustrations = 10;
  if (options.IsPlain() || !volume->CanOpen() || census.all.pictures > kMostIllustrations) return nullptr;
  std::vector<std::string> shards;
  ListShards("", census, shards);
  std::ranges::sort(shards);
  std::vector<std::string> tars;
  std::ranges::copy_if(shards, std::back_inserter(tars), IsShardName);
  std::erase_if(shards, IsShardName);
  const bool has_no_pictures = census.all.pictures == 0;
  if (!has_no_pictures && Layout(census, {}).ClassFolders().size() > 1) return nullptr;
  const auto chosen = [&](const std::vector<std::string>& paths) {
    if (!has_no_pictures) {
      Warn(ToWire(fmt::format(
          "'{}' is read as shards, which leaves out {} in it (--layout plain reads those instead)",
          volume->name().string(), Counted(census.all.pictures, "image file", "image files"))));
    }
    return ShardsIn(std::move(volume), paths, options);
  };
  const SharedFile parquet = shards.empty() ? nullptr : volume->Open(shards.front());
  if (parquet && HoldsItsInputs(parquet, options, has_no_pictures))
    return OpenParquet(chosen(shards), options);
  const SharedFile tar = tars.empty() ? nullptr : volume->Open(tars.front());
  const bool has_other_files =
      !has_no_pictures || census.all.unknowns > kMostIllustrations * std::ssize(tars);
  if (!tar || !IsWebDataset(tar, options, has_other_files)) return nullptr;
  if (tars.size() == 1 && !IsWebDataset(tar, options, true))
    return OpenTree(OpenArchive(tar, VolumeOptionsOf(options)), options);
  return OpenWebDataset(chosen(tars), options);
}

}  // namespace

std::unique_ptr<Source> OpenTree(std::unique_ptr<Volume> volume, const SourceOptions& options,
                                 const SharedFile& coco) {
  Census census;
  volume->List([](const std::string& /*path*/) { return true; },
               [&](const std::string& path, const std::string& /*fault*/) {
                 if (volume->IsArchive()) RefuseOtherContents(*volume, path);
                 census.Add(path);
               });
  if (auto shards = coco ? nullptr : TryShards(volume, census, options)) return shards;
  return std::make_unique<TreeSource>(std::move(volume), std::move(census), options, coco);
}

}  // namespace hack

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "client/annotations/annotations.h"
#include "client/annotations/coco_file.h"
#include "client/errors/broken_source.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

std::string_view BaseNameOfImage(const CocoFile::Image& image) { return BaseName(image.file); }

bool EndsWithPath(std::string_view whole, std::string_view end) {
  return whole.ends_with(end) && (whole.size() == end.size() || whole[whole.size() - end.size() - 1] == '/');
}

class Coco : public Annotations {
 public:
  Coco(std::string name, CocoFile file) : name_(std::move(name)), file_(std::move(file)) {
    std::ranges::sort(file_.images, {}, BaseNameOfImage);
    std::ranges::sort(file_.objects, {}, [](const CocoFile::Object& object) {
      return std::tie(object.image, object.box, object.category);
    });
    has_boxes_ = std::ranges::any_of(file_.objects, &CocoFile::Object::has_box);
  }

  std::string ClassesInWords() const override {
    if (!has_boxes_) return fmt::format("the classes are the categories of '{}'", name_);
    return fmt::format("each box in the COCO file '{}' is an image of its class, among {}{}", name_,
                       SomeOf({file_.categories.begin(), file_.categories.end()}),
                       file_.crowd_count > 0 ? fmt::format(", but for {} of crowds", file_.crowd_count) : "");
  }

  bool Covers(const std::string& path) override { return Find(path) != nullptr; }

  bool Annotate(const std::string& path, v1::Input& input) override {
    CocoFile::Image* const image = Find(path);
    if (image == nullptr) {
      input.set_unreadable(ToWire(fmt::format("'{}' does not list it", name_)));
      return false;
    }
    image->was_seen = true;
    std::set<std::string> classes;
    for (const CocoFile::Object& object :
         std::ranges::equal_range(file_.objects, image->id, {}, &CocoFile::Object::image)) {
      classes.insert(file_.categories[object.category]);
      if (!object.has_box && has_boxes_)
        AddFaultyBox(fmt::format("'{}' gives it an annotation whose bbox is not four numbers", name_), input);
      if (!object.has_box) continue;
      v1::Box box;
      box.set_left(object.box[0]);
      box.set_top(object.box[1]);
      box.set_width(object.box[2]);
      box.set_height(object.box[3]);
      box.set_frame_width(image->width);
      box.set_frame_height(image->height);
      AddBox(std::move(box), file_.categories[object.category], input);
    }
    if (!has_boxes_ && classes.size() == 1) {
      input.set_class_name(ToWire(*classes.begin()));
    } else if (input.boxes().empty()) {
      const char* const lack = classes.empty() ? "no class" : "several classes";
      input.set_unreadable(ToWire(fmt::format("'{}' gives it {}", name_, has_boxes_ ? "no box" : lack)));
    }
    return true;
  }

  void ForEachMissing(const std::function<void(const std::string&, const std::string&)>& visit) override {
    for (const CocoFile::Image& image : file_.images) {
      if (!image.was_seen) visit(image.file, fmt::format("'{}' lists it, but there is no such file", name_));
    }
    std::vector<CocoFile::Id> ids(file_.images.size());
    std::ranges::transform(file_.images, ids.begin(), &CocoFile::Image::id);
    std::ranges::sort(ids);
    const auto orphans = std::ranges::count_if(file_.objects, [&](const CocoFile::Object& object) {
      return !std::ranges::binary_search(ids, object.image);
    });
    if (orphans > 0)
      visit(name_, fmt::format("the image_id of {} of its annotations is not among its images", orphans));
  }

 private:
  // A file's name may leave folders out, or have those of the machine that it was annotated on.
  CocoFile::Image* Find(const std::string& path) {
    const auto namesakes = std::ranges::equal_range(file_.images, BaseName(path), {}, BaseNameOfImage);
    CocoFile::Image* best = nullptr;
    for (CocoFile::Image& image : namesakes) {
      const bool fits = EndsWithPath(path, image.file) || EndsWithPath(image.file, path);
      if (fits && (best == nullptr || image.file.size() > best->file.size())) best = &image;
    }
    if (best != nullptr || namesakes.size() != 1) return best;
    const std::string_view folder = FolderOf(namesakes.front().file);
    return folder.starts_with('/') || folder.starts_with('.') || absl::StrContains(folder, ":") ||
                   IsGenericName(folder)
               ? &namesakes.front()
               : nullptr;
  }

  std::string name_;
  CocoFile file_;
  bool has_boxes_ = false;
};

BrokenSource NoCocoFile(const SourceFile& file) {
  return {file.name(), "is not a COCO file, which has 'images', 'annotations' and 'categories'"};
}

// How surely its name makes it a COCO file of boxes.
int Likelihood(const std::string& path) {
  const std::string name = absl::AsciiStrToLower(BaseName(path));
  if (absl::StrContains(name, "instances") || absl::StrContains(name, ".coco.")) return 2;
  return absl::StrContains(name, "coco") || absl::StrContains(name, "annotations") ? 1 : 0;
}

// The JSON files on the way to the pictures, or in a folder of annotations there, that are not of another
// split.
std::vector<std::string> CocoCandidates(const Layout& layout) {
  std::vector<std::string> paths;
  const auto add = [&](const std::string& folder) {
    for (const std::string& name : layout.census().Find(folder)->tables) {
      if (ExtensionOf(name) == "json") paths.push_back(folder + name);
    }
  };
  for (const std::string& folder : layout.trail() | std::views::reverse) {
    add(folder);
    for (const auto& [name, inner] : layout.census().Find(folder)->folders) {
      if (IsAnnotationsName(name)) add(folder + name + "/");
    }
  }
  SplitRole role = SplitRole::kNone;
  for (const std::string& folder : layout.trail()) {
    if (const SplitRole last = RoleIn(BaseName(folder.substr(0, folder.size() - 1)));
        last != SplitRole::kNone)
      role = last;
  }
  const auto role_of = [](const std::string& path) { return RoleIn(BaseName(path)); };
  std::erase_if(paths, [&](const std::string& path) {
    return role != SplitRole::kNone && role_of(path) != SplitRole::kNone && role_of(path) != role;
  });
  const std::string split = layout.split() ? layout.split()->chosen : "";
  std::ranges::stable_sort(paths, std::greater(), [&](const std::string& path) {
    return std::tuple(Likelihood(path), absl::StrContains(path, split), role_of(path) == SplitRole::kTrain);
  });
  return paths;
}

}  // namespace

std::unique_ptr<Annotations> FindCoco(const AnnotatedTree& tree) {
  for (const std::string& path : CocoCandidates(tree.layout)) {
    try {
      const SharedFile file = tree.volume.Open(path);
      std::optional<CocoFile> parsed = file ? ParseCoco(file) : std::nullopt;
      if (parsed && !parsed->objects.empty()) return std::make_unique<Coco>(path, std::move(*parsed));
      if (file && !parsed && Likelihood(path) == 2) throw NoCocoFile(*file);
    } catch (const BrokenSource&) {
      if (Likelihood(path) > 0) throw;
    }
  }
  return nullptr;
}

std::unique_ptr<Annotations> ReadCoco(const SharedFile& file) {
  std::optional<CocoFile> parsed = ParseCoco(file);
  if (!parsed) throw NoCocoFile(*file);
  return std::make_unique<Coco>(file->name().filename(), std::move(*parsed));
}

}  // namespace hack

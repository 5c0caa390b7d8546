#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "client/annotations/sidecars.h"
#include "client/errors/broken_source.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

bool IsNamesFile(const std::string& name) {
  const std::string extension = ExtensionOf(name);
  return extension == "yaml" || extension == "yml" || extension == "names" ||
         absl::AsciiStrToLower(name) == "classes.txt";
}

// A line is a class's number, and then a box's centre and size, or a polygon's points, as shares of the
// picture. A box may be followed by a confidence or by key points.
v1::Box YoloBox(std::span<const double> numbers, bool has_key_points) {
  v1::Box box;
  box.set_relative(true);
  if (numbers.size() < 6 || numbers.size() % 2 == 1 || has_key_points) {
    box.set_left(numbers[0] - numbers[2] / 2);
    box.set_top(numbers[1] - numbers[3] / 2);
    box.set_width(numbers[2]);
    box.set_height(numbers[3]);
    return box;
  }
  std::array<double, 2> least{numbers[0], numbers[1]};
  std::array<double, 2> most = least;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    least[i % 2] = std::min(least[i % 2], numbers[i]);
    most[i % 2] = std::max(most[i % 2], numbers[i]);
  }
  box.set_left(least[0]);
  box.set_top(least[1]);
  box.set_width(most[0] - least[0]);
  box.set_height(most[1] - least[1]);
  return box;
}

class Yolo : public Sidecars {
 public:
  explicit Yolo(const AnnotatedTree& tree) : Sidecars(tree, ".txt") {}

  // The nearest file that has any decides.
  void FindNames() {
    std::vector<std::string> folders = tree().layout.trail();
    for (const std::string& own : Folders()) {
      for (std::string_view folder = own; !folder.empty();
           folder = FolderOf(folder.substr(0, folder.size() - 1)))
        folders.emplace_back(folder);
    }
    std::ranges::stable_sort(folders, std::greater(), &std::string::size);
    for (const std::string& folder : folders) {
      for (const std::string& name :
           tree().layout.census().Find(folder)->tables | std::views::filter(IsNamesFile)) {
        ReadNames(folder + name);
        if (!names_.empty()) return static_cast<void>(names_file_ = folder + name);
      }
    }
    // The source may be one split of a data set.
    if (RoleIn(std::filesystem::absolute(tree().volume.name() / "")
                   .lexically_normal()
                   .parent_path()
                   .filename()
                   .native()) == SplitRole::kNone)
      return;
    ReadNames(names_file_ = "../data.yaml");
  }

  std::string ClassesInWords() const override {
    return fmt::format("each box in the YOLO files of {} is an image of its class, {}", FoldersInWords(),
                       names_.empty() ? "by its number" : fmt::format("as '{}' names it", names_file_));
  }

 protected:
  std::string Parse(const std::string& text, v1::Input& input) const override {
    int line_number = 0;
    for (const std::string_view line : absl::StrSplit(text, '\n')) {
      ++line_number;
      std::vector<double> numbers;
      bool is_valid = true;
      for (const std::string_view word : absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty()))
        is_valid &= absl::SimpleAtod(word, &numbers.emplace_back()) && std::isfinite(numbers.back());
      if (numbers.empty()) continue;
      is_valid &=
          numbers.size() >= 5 && numbers[0] >= 0 && numbers[0] < 1e9 && numbers[0] == std::floor(numbers[0]);
      if (!is_valid || numbers[1] > 2 || numbers[2] > 2) {
        const char* const fault =
            is_valid ? "is in pixels, and not in shares from 0 to 1" : "is not a class's number and a box";
        AddFaultyBox(fmt::format("line {} of its YOLO file {}", line_number, fault), input);
        continue;
      }
      const auto number = static_cast<int>(numbers[0]);
      AddBox(YoloBox(std::span(numbers).subspan(1), has_key_points_),
             names_.contains(number) ? names_.at(number) : std::to_string(number), input);
    }
    return "";
  }

 private:
  void ReadNames(const std::string& path) {
    const std::string text = TextOf(path).value_or("");
    if (!ExtensionOf(path).starts_with('y')) {
      int number = 0;
      for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace()))
        names_[number++] = absl::StripAsciiWhitespace(line);
      return;
    }
    try {
      const YAML::Node root = YAML::Load(text);
      if (!root.IsMap() || !root["names"]) return;
      has_key_points_ = root["kpt_shape"].IsDefined();
      int number = 0;
      for (const auto& entry : root["names"]) {
        const bool is_list = root["names"].IsSequence();
        names_[is_list ? number++ : entry.first.as<int>()] =
            is_list ? entry.as<std::string>() : entry.second.as<std::string>();
      }
    } catch (const YAML::Exception& error) {
      throw BrokenSource(tree().volume.name() / path,
                         std::string("cannot be read for the classes' names: ") + error.what());
    }
    std::erase_if(names_, [](const auto& name) { return name.second.empty(); });
  }

  std::map<int, std::string> names_;
  std::string names_file_;
  bool has_key_points_ = false;
};

}  // namespace

std::unique_ptr<Annotations> FindYolo(const AnnotatedTree& tree) {
  auto yolo = std::make_unique<Yolo>(tree);
  if (!yolo->Detect()) return nullptr;
  yolo->FindNames();
  return yolo;
}

}  // namespace hack

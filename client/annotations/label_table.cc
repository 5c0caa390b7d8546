// A table that lies among the pictures that it labels.

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "client/annotations/annotations.h"
#include "proto/layout/words.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

bool IsLabelTable(const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  return lower == "metadata.csv" || lower == "metadata.jsonl" || lower == "metadata.parquet" ||
         lower == "_classes.csv" || lower == "val_annotations.txt";
}

class LabelTable : public Annotations {
 public:
  LabelTable(const AnnotatedTree& tree, std::string path, const LabelledRows& rows)
      : tree_(tree), path_(std::move(path)), classes_(rows.ClassesInWords()) {
    // Tiny ImageNet's names leave their folder out.
    const std::filesystem::path folder =
        std::string(FolderOf(path_)) + (path_.ends_with(".txt") ? "images" : "");
    rows.Read([&](LabelledRows::Row& row) {
      std::ranges::replace(row.file, '\\', '/');
      const std::string file = (folder / row.file).lexically_normal();
      if (row.file.empty() || !tree_.layout.Holds(file)) return true;
      const auto [entry, is_first] = labels_.try_emplace(file, Label{row.label, row.fault});
      if (!is_first && entry->second.name != row.label && tree_.columns.needs_labels)
        entry->second.fault = fmt::format("'{}' gives it several classes", path_);
      return true;
    });
  }

  std::string ClassesInWords() const override { return fmt::format("{} of '{}'", classes_, path_); }

  bool Covers(const std::string& path) override { return labels_.contains(path); }

  bool Annotate(const std::string& path, v1::Input& input) override {
    const auto found = labels_.find(path);
    if (found == labels_.end()) {
      if (tree_.columns.needs_labels)
        input.set_unreadable(ToWire(fmt::format("'{}' has no row for it", path_)));
      return false;
    }
    Label& label = found->second;
    label.was_seen = true;
    input.set_class_name(ToWire(label.name));
    if (!label.fault.empty()) input.set_unreadable(ToWire(label.fault));
    return true;
  }

  void ForEachMissing(const std::function<void(const std::string&, const std::string&)>& visit) override {
    for (const auto& [path, label] : labels_) {
      if (!label.was_seen) visit(path, fmt::format("'{}' lists it, but there is no such file", path_));
    }
  }

 private:
  struct Label {
    std::string name;
    std::string fault;
    bool was_seen = false;
  };

  AnnotatedTree tree_;
  std::string path_;
  std::string classes_;
  std::map<std::string, Label> labels_;
};

}  // namespace

std::unique_ptr<Annotations> FindLabelTable(const AnnotatedTree& tree) {
  for (const std::string& folder : tree.layout.trail() | std::views::reverse) {
    for (const std::string& name :
         tree.layout.census().Find(folder)->tables | std::views::filter(IsLabelTable)) {
      const SharedFile file = tree.volume.Open(folder + name);
      std::unique_ptr<Table> table =
          file ? OpenTable(file, PathColumnNames(tree.columns.path_column)) : nullptr;
      if (!table) continue;
      const LabelledRows rows(std::move(table), tree.columns);
      if (!rows.has_labels()) continue;  // it may hold captions
      auto labels = std::make_unique<LabelTable>(tree, folder + name, rows);
      // One whose paths lead nowhere describes the pictures in some other way.
      bool leads_somewhere = false;
      labels->ForEachMissing([&](const std::string& path, const std::string& /*reason*/) {
        const Census* const holder = tree.layout.census().Find(FolderOf(path));
        leads_somewhere |=
            holder != nullptr && (IsPictureName(path) ? holder->own.pictures : holder->own.unknowns) > 0;
      });
      if (leads_somewhere) return labels;
    }
  }
  return nullptr;
}

}  // namespace hack

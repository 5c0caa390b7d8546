// Parquet files that hold their images or embeddings themselves.

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "client/sources/formats.h"
#include "client/tables/parquet_file.h"
#include "client/volumes/image_file.h"
#include "proto/layout/class_names.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

using ColumnKind = ParquetColumn::Kind;

// "image" for "image.bytes".
std::string FieldOf(const ParquetColumn& column) {
  return column.name.ends_with(".bytes") ? std::string(WithoutExtension(column.name)) : column.name;
}

// Of the columns of that kind, the one that the user named, else one with a usual name, else the first.
std::optional<std::size_t> PickColumn(const ParquetReader& file, ColumnKind kind, const std::string& given,
                                      const Cells& usual) {
  Cells names;
  for (const ParquetColumn& column : file.columns())
    names.push_back(column.kind == kind ? FieldOf(column) : "");
  if (const auto found = FindColumn(names, given.empty() ? usual : Cells{given}); found || !given.empty())
    return found;
  const auto first = std::ranges::find(file.columns(), kind, &ParquetColumn::kind);
  return first == file.columns().end() ? std::nullopt
                                       : std::optional<std::size_t>(first - file.columns().begin());
}

struct ParquetPlan {
  ParquetPlan(const ParquetReader& file, const SourceOptions& options)
      : content(PickColumn(file, ColumnKind::kBytes, options.path_column, {"image", "img", "jpg", "png"})),
        is_embedding(!content) {
    if (is_embedding)
      content = PickColumn(file, ColumnKind::kNumberList, options.path_column,
                           {"embedding", "embeddings", "features", "vector"});
    Cells scalars;
    for (const ParquetColumn& column : file.columns())
      scalars.push_back(column.kind == ColumnKind::kText || column.kind == ColumnKind::kNumber ? column.name
                                                                                               : "");
    label = FindColumn(scalars, LabelColumnNames(options.label_column));
    if (!label && options.label_column.empty() && file.class_names().size() == 1)
      label = FindColumn(scalars, {file.class_names().begin()->first});
    if (content && !is_embedding) name = FindColumn(scalars, {FieldOf(file.columns()[*content]) + ".path"});
  }

  std::optional<std::size_t> content;
  bool is_embedding;
  std::optional<std::size_t> label;
  std::optional<std::size_t> name;  // of the image's file
};

std::string ColumnsInWords(const ParquetReader& file) {
  Cells names;
  for (const ParquetColumn& column : file.columns()) {
    if (!column.name.ends_with(".path") && std::ranges::count(names, FieldOf(column)) == 0)
      names.push_back(FieldOf(column));
  }
  return fmt::format("its columns are: {}", fmt::join(names, ", "));
}

class ParquetSource : public Source {
 public:
  ParquetSource(Shards shards, SourceOptions options)
      : shards_(std::move(shards)), options_(std::move(options)) {
    const ParquetReader first(shards_.Open(shards_.paths.front()));
    const ParquetPlan plan = PlanFor(first);
    // Every shard must then have the same.
    options_.path_column = FieldOf(first.columns()[plan.content.value_or(0)]);
    if (plan.label) options_.label_column = first.columns()[*plan.label].name;
    const std::string classes =
        plan.label ? fmt::format("the classes are in '{}'", options_.label_column)
                   : "they are one class (--label-column names their labels; " + ColumnsInWords(first) + ")";
    Describe(shards_.split, shards_.InWords(),
             fmt::format("the {} are in the Parquet column '{}', and {}",
                         plan.is_embedding ? "embeddings" : "images", options_.path_column, classes));
  }

  void Read(const Visit& visit) override {
    double done = 0;
    bool has_rows = false;
    for (const std::string& path : shards_.paths) {
      ReadShard(path, [&](v1::Input& input, double fraction) {
        has_rows = true;
        visit(input, (done + fraction) / static_cast<double>(shards_.paths.size()));
      });
      ++done;
    }
    if (!has_rows) throw BrokenSource(shards_.name, "has no rows");
  }

 private:
  ParquetPlan PlanFor(const ParquetReader& file) const {
    const ParquetPlan plan(file, options_);
    if (!plan.content) {
      throw BrokenSource(file.name(),
                         fmt::format("has no column {}of images or embeddings; {}",
                                     options_.path_column.empty() ? "" : "'" + options_.path_column + "' ",
                                     ColumnsInWords(file)));
    }
    if (!plan.label && !options_.label_column.empty())
      throw BrokenSource(file.name(), fmt::format("has no column '{}' of labels; {}", options_.label_column,
                                                  ColumnsInWords(file)));
    return plan;
  }

  void ReadShard(const std::string& path, const Visit& visit) const {
    const ParquetReader file(shards_.Open(path));
    const ParquetPlan plan = PlanFor(file);
    const auto values_of = [&](std::optional<std::size_t> column) {
      return column ? std::optional(file.Read(*column)) : std::nullopt;
    };
    ParquetValues contents = file.Read(plan.content.value_or(0));
    std::optional<ParquetValues> labels = values_of(plan.label);
    std::optional<ParquetValues> names = values_of(plan.name);
    const bool has_class_names = file.class_names().contains(options_.label_column);
    for (std::int64_t row = 0; row < file.row_count(); ++row) {
      const std::string name(names ? names->Next() : "");
      v1::Input input;
      input.set_id(ToWire(fmt::format("{}#{}{}{}", path, row, name.empty() ? "" : "/", BaseName(name))));
      if (plan.is_embedding) {
        const std::span<const float> values = contents.NextList();
        input.mutable_embedding()->mutable_values()->Assign(values.begin(), values.end());
        if (values.empty()) input.set_unreadable("the row has no embedding");
      } else {
        SetImage(contents.Next(), name.empty() ? "" : std::string(FolderOf(path)) + name, name, input);
      }
      const std::string_view label = labels ? absl::StripAsciiWhitespace(labels->Next()) : "";
      if (has_class_names || !(IsMissingLabel(label) || label == "-1")) input.set_class_name(ToWire(label));
      if (labels && options_.needs_labels && input.class_name().empty())
        input.set_unreadable("the row has no label");
      visit(input, static_cast<double>(row + 1) / static_cast<double>(file.row_count()));
    }
  }

  // A row may have only its file's path, from the shard's folder or from the root.
  void SetImage(std::string_view bytes, const std::string& beside, const std::string& name,
                v1::Input& input) const {
    if (std::ssize(bytes) > options_.max_file_bytes)
      return input.set_unreadable(TooLarge(std::ssize(bytes), options_.max_file_bytes));
    if (!bytes.empty()) return input.set_file(bytes);
    if (name.empty()) return input.set_unreadable("the row has no image");
    shards_.volume->Attach(name.starts_with('/') ? name : beside, input);
  }

  Shards shards_;
  SourceOptions options_;
};

}  // namespace

bool HoldsItsInputs(const SharedFile& parquet, const SourceOptions& options, bool may_be_embeddings) {
  const ParquetReader file(parquet);
  const ParquetPlan plan(file, options);
  return plan.content && (may_be_embeddings || !plan.is_embedding);
}

std::unique_ptr<Source> OpenParquet(Shards shards, const SourceOptions& options) {
  return std::make_unique<ParquetSource>(std::move(shards), options);
}

}  // namespace hack

#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "client/output/console.h"
#include "client/sources/csv_reader.h"

#include "client/sources/formats.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;
using Cells = std::vector<std::string>;

constexpr int kMostTitleRows = 20;

// The first of `names` that the row has, in any letter case.
std::optional<std::size_t> FindColumn(const Cells& row, const Cells& names) {
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(
        row, [&](const std::string& cell) { return absl::EqualsIgnoreCase(cell, name); });
    if (found != row.end()) return found - row.begin();
  }
  return std::nullopt;
}

class ManifestSource : public Source {
 public:
  ManifestSource(fs::path path, SourceOptions options)
      : path_(std::move(path)), options_(std::move(options)), reader_(FindHeader()) {
    const bool named = !options_.label_column.empty();
    label_column_ = FindColumn(header_, named ? Cells{options_.label_column} : Cells{"label", "class"});
    if (label_column_) return;
    const std::string columns = fmt::format("its columns are: {}", fmt::join(header_, ", "));
    if (named)
      throw BrokenSource(path_, fmt::format("has no column '{}'; {}", options_.label_column, columns));
    Warn(
        ToWire(fmt::format("'{}' has no column 'label' or 'class', so its images have no classes; "
                           "--label-column names one, and {}",
                           path_.string(), columns)));
  }

  void Read(const Visit& visit) override {
    for (Cells row; reader_.Next(row);) {
      if (row == header_ || std::ranges::all_of(row, &std::string::empty)) continue;
      v1::Input input = InputOf(std::move(row));
      visit(input, std::min(reader_.fraction(), 1.0));
    }
  }

 private:
  // The header is the first row that names a path column, under any of the usual delimiters.
  CsvReader FindHeader() {
    const Cells names = options_.path_column.empty() ? Cells{"path", "file", "filename", "image"}
                                                     : Cells{options_.path_column};
    for (const char delimiter : {',', ';', '\t'}) {
      CsvReader reader(path_, delimiter);
      for (int row = 0; row <= kMostTitleRows && reader.Next(header_); ++row) {
        const std::optional<std::size_t> column = FindColumn(header_, names);
        path_column_ = column.value_or(0);
        if (column) return reader;
      }
    }
    throw BrokenSource(path_, fmt::format("has no header with a column '{}'; --path-column names another",
                                          fmt::join(names, "' or '")));
  }

  v1::Input InputOf(Cells row) const {
    row.resize(std::max(row.size(), header_.size()));
    std::string file = row[path_column_];
    if (std::error_code error; !fs::exists(path_.parent_path() / file, error))
      std::ranges::replace(file, '\\', '/');
    while (file.starts_with("./")) file.erase(0, 2);
    v1::Input input;
    input.set_id(file.empty() ? fmt::format("line {}", reader_.line()) : ToWire(file));
    if (label_column_) input.set_class_name(ToWire(row[*label_column_]));
    if (file.empty() || (label_column_ && options_.needs_labels && input.class_name().empty())) {
      input.set_unreadable(
          fmt::format("line {} of the manifest has no {}", reader_.line(), file.empty() ? "path" : "label"));
    } else {
      files_->Attach(path_.parent_path() / file, input);
    }
    return input;
  }

  fs::path path_;
  SourceOptions options_;
  std::unique_ptr<FileTree> files_ = LocalTree(options_);
  Cells header_;
  std::size_t path_column_ = 0;
  std::optional<std::size_t> label_column_;
  CsvReader reader_;  // last: finding the header sets those above
};

}  // namespace

std::unique_ptr<Source> OpenManifest(const fs::path& manifest, const SourceOptions& options) {
  return std::make_unique<ManifestSource>(manifest, options);
}

}  // namespace hack

#include "client/tables/table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>

#include "client/errors/broken_source.h"
#include "client/tables/csv_reader.h"
#include "client/tables/parquet_file.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

constexpr int kMostTitleRows = 20;
constexpr std::size_t kMostRawColumns = 32;

Cells Stripped(Cells cells) {
  for (std::string& cell : cells) absl::StripAsciiWhitespace(&cell);
  return cells;
}

class FileTable : public Table {
 public:
  FileTable(SharedFile file, Cells header) : file_(std::move(file)), header_(std::move(header)) {}

  const std::filesystem::path& name() const override { return file_->name(); }
  const Cells& header() const override { return header_; }

 protected:
  const SharedFile& file() const { return file_; }

 private:
  SharedFile file_;
  Cells header_;
};

class DelimitedTable : public FileTable {
 public:
  DelimitedTable(SharedFile file, Cells header, char delimiter, int rows_before,
                 std::vector<std::size_t> raw_columns = {})
      : FileTable(std::move(file), std::move(header)),
        delimiter_(delimiter),
        rows_before_(rows_before),
        raw_columns_(std::move(raw_columns)) {}

  void Read(const Visit& visit) const override {
    CsvReader reader(file(), delimiter_);
    Cells row;
    for (int i = 0; i < rows_before_; ++i) reader.Next(row);
    for (const std::size_t column : raw_columns_) reader.AllowAnyBytesIn(column);
    while (reader.Next(row)) {
      const Cells stripped = Stripped(row);
      if (stripped == header() || std::ranges::all_of(stripped, &std::string::empty)) continue;
      row.resize(header().size());
      if (!visit(row, reader.line(), reader.fraction())) return;
    }
  }

 private:
  char delimiter_;
  int rows_before_;
  std::vector<std::size_t> raw_columns_;
};

using JsonRow = nlohmann::ordered_json;

void ReadJsonLines(const SharedFile& file,
                   const std::function<bool(const JsonRow&, std::size_t, double)>& visit) {
  SourceBuffer buffer(file, TextStart(*file));
  std::istream stream(&buffer);
  stream.exceptions(std::ios::badbit);
  std::size_t line = 0;
  for (std::string text; std::getline(stream, text);) {
    ++line;
    if (absl::StripAsciiWhitespace(text).empty()) continue;
    // Python writes a missing number as NaN, which JSON lacks. Only the first level has labels.
    for (std::size_t at = 0; (at = text.find("\": NaN", at)) != std::string::npos;)
      text.replace(at + 3, 3, "null");
    const JsonRow row =
        JsonRow::parse(text, [](int depth, auto /*event*/, auto& /*value*/) { return depth <= 1; }, false);
    if (!row.is_object())
      throw BrokenSource(file->name(), fmt::format("has no JSON object at line {}", line));
    if (!visit(row, line, buffer.fraction())) return;
  }
}

class JsonLinesTable : public FileTable {
 public:
  explicit JsonLinesTable(const SharedFile& file) : FileTable(file, KeysOf(file)) {}

  void Read(const Visit& visit) const override {
    ReadJsonLines(file(), [&](const JsonRow& object, std::size_t line, double fraction) {
      Cells row;
      for (const std::string& key : header()) {
        const auto value = object.find(key);
        const bool is_blank = value == object.end() || value->is_null() || value->is_structured();
        if (is_blank) row.emplace_back();
        if (!is_blank) row.push_back(value->is_string() ? value->get<std::string>() : value->dump());
      }
      return visit(row, line, fraction);
    });
  }

 private:
  static Cells KeysOf(const SharedFile& file) {
    Cells keys;
    ReadJsonLines(file, [&](const JsonRow& row, std::size_t line, double /*fraction*/) {
      for (const auto& [key, value] : row.items()) {
        if (!value.is_structured() && std::ranges::count(keys, key) == 0) keys.push_back(key);
      }
      return line < 100;
    });
    return keys;
  }
};

class ParquetTable : public Table {
 public:
  explicit ParquetTable(const SharedFile& file) : file_(file) {
    for (std::size_t i = 0; i < file_.columns().size(); ++i) {
      const ParquetColumn& column = file_.columns()[i];
      if (column.kind != ParquetColumn::Kind::kText && column.kind != ParquetColumn::Kind::kNumber) continue;
      header_.push_back(column.name.ends_with(".path") ? std::string(WithoutExtension(column.name))
                                                       : column.name);
      columns_.push_back(i);
    }
  }

  const std::filesystem::path& name() const override { return file_.name(); }
  const Cells& header() const override { return header_; }

  void Read(const Visit& visit) const override {
    std::vector<ParquetValues> values;
    values.reserve(columns_.size());
    for (const std::size_t column : columns_) values.push_back(file_.Read(column));
    for (std::int64_t number = 1; number <= file_.row_count(); ++number) {
      Cells row;
      for (ParquetValues& column : values) row.emplace_back(column.Next());
      if (!visit(row, number, static_cast<double>(number) / static_cast<double>(file_.row_count()))) return;
    }
  }

 private:
  ParquetReader file_;
  Cells header_;
  std::vector<std::size_t> columns_;
};

}  // namespace

std::optional<std::size_t> FindColumn(const Cells& header, const Cells& names) {
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(header, [&](const std::string& cell) {
      return absl::EqualsIgnoreCase(absl::StrReplaceAll(cell, {{" ", "_"}}),
                                    absl::StrReplaceAll(name, {{" ", "_"}}));
    });
    if (found != header.end()) return found - header.begin();
  }
  return std::nullopt;
}

Cells PathColumnNames(const std::string& given) {
  if (!given.empty()) return {given};
  return {"path",      "file",       "filename",   "image", "file_name", "file_path", "filepath",
          "filepaths", "image_path", "image_name", "img",   "image_id",  "id_code",   "id"};
}

Cells LabelColumnNames(const std::string& given) {
  if (!given.empty()) return {given};
  return {"label", "class", "labels", "fine_label", "class_name", "category"};
}

std::unique_ptr<Table> OpenDelimited(const SharedFile& file, const Cells& path_names, RawColumns raw) {
  for (const char delimiter : {',', ';', '\t'}) {
    CsvReader reader(file, delimiter);
    // With the wrong delimiter, a path may be in any of the first cells.
    for (std::size_t column = 0; raw == RawColumns::kAll && column < kMostRawColumns; ++column)
      reader.AllowAnyBytesIn(column);
    Cells row;
    for (int count = 1; count <= kMostTitleRows + 1 && reader.Next(row); ++count) {
      const std::optional<std::size_t> paths = FindColumn(Stripped(row), path_names);
      if (!paths) continue;
      std::vector<std::size_t> raw_columns;
      for (std::size_t column = 0; column < row.size(); ++column) {
        if (raw == RawColumns::kAll || (raw == RawColumns::kPaths && column == *paths))
          raw_columns.push_back(column);
      }
      return std::make_unique<DelimitedTable>(file, Stripped(row), delimiter, count, std::move(raw_columns));
    }
  }
  return nullptr;
}

std::unique_ptr<Table> OpenTable(const SharedFile& file, const Cells& path_names, RawColumns raw) {
  const std::string extension = ExtensionOf(file->name().native());
  if (extension == "txt") return std::make_unique<DelimitedTable>(file, Cells{"file", "label"}, '\t', 0);
  std::unique_ptr<Table> table;
  if (extension == "jsonl") {
    table = std::make_unique<JsonLinesTable>(file);
  } else if (file->Part(0, 4) == "PAR1") {
    table = std::make_unique<ParquetTable>(file);
  } else {
    // A title row may hold one of the looser names, such as "id".
    const Cells usual(path_names.begin(),
                      path_names.begin() + std::min<std::ptrdiff_t>(4, std::ssize(path_names)));
    table = OpenDelimited(file, usual, raw);
    if (!table) table = OpenDelimited(file, path_names, raw);
  }
  return table && FindColumn(table->header(), path_names) ? std::move(table) : nullptr;
}

}  // namespace hack

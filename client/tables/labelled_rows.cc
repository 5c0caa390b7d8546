#include "client/tables/labelled_rows.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "client/errors/broken_source.h"
#include "client/tables/csv_reader.h"
#include "proto/layout/class_names.h"
#include "proto/layout/splits.h"

namespace hack {
namespace {

// Nothing for a cell that is neither 0 nor 1.
std::optional<bool> IsTicked(const std::string& cell) {
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(cell));
  if (word == "1" || word == "1.0" || word == "true") return true;
  if (word.empty() || word == "0" || word == "0.0" || word == "false") return false;
  return std::nullopt;
}

}  // namespace

LabelledRows::LabelledRows(std::unique_ptr<Table> table, ColumnOptions options)
    : table_(std::move(table)),
      options_(std::move(options)),
      path_column_(FindColumn(table_->header(), PathColumnNames(options_.path_column)).value_or(0)) {
  Cells names = LabelColumnNames(options_.label_column);
  if (options_.is_plain && names.size() > 2) names.resize(2);
  label_column_ = FindColumn(table_->header(), names);
  split_column_ = FindColumn(table_->header(), {"split"});
  if (!label_column_ && !options_.label_column.empty()) {
    throw BrokenSource(table_->name(), fmt::format("has no column '{}'; its columns are: {}",
                                                   options_.label_column, fmt::join(table_->header(), ", ")));
  }
  if (!label_column_ && !options_.is_plain) FindClassColumns();
}

// Columns of 0 and 1 are classes if half of the rows have exactly one 1, or in Roboflow's file. Otherwise
// they are attributes.
void LabelledRows::FindClassColumns() {
  for (std::size_t column = 0; column < table_->header().size(); ++column) {
    if (column != path_column_) class_columns_.push_back(column);
  }
  table_->Read([&](Cells& row, std::size_t /*line*/, double /*fraction*/) {
    std::erase_if(class_columns_, [&](std::size_t column) { return !IsTicked(row[column]); });
    return class_columns_.size() >= 2;
  });
  std::int64_t balance = 0;
  table_->Read([&](Cells& row, std::size_t /*line*/, double /*fraction*/) {
    const auto ticks = std::ranges::count_if(
        class_columns_, [&](std::size_t column) { return IsTicked(row[column]) == true; });
    balance += ticks == 1 ? 1 : -1;
    return class_columns_.size() >= 2;
  });
  if (class_columns_.size() < 2 || (balance < 0 && table_->name().filename() != "_classes.csv"))
    class_columns_.clear();
}

std::string LabelledRows::ClassesInWords() const {
  if (label_column_)
    return fmt::format("the classes are in the column '{}'", table_->header()[*label_column_]);
  if (class_columns_.empty()) return "the images are one class";
  Cells names;
  for (const std::size_t column : class_columns_) names.push_back(table_->header()[column]);
  return fmt::format("the classes are the columns {}", SomeOf(names));
}

void LabelledRows::Label(const Cells& cells, Row& row) const {
  if (label_column_) {
    row.label = absl::StripAsciiWhitespace(cells[*label_column_]);
    if (!options_.is_plain && IsMissingLabel(row.label)) row.label.clear();
    if (!options_.is_plain) row.label = WithoutFormulaGuard(row.label);
  }
  Cells ticked;
  for (const std::size_t column : class_columns_) {
    // Roboflow ticks this one for an image with no class.
    if (IsTicked(cells[column]) == true && table_->header()[column] != "Unlabeled")
      ticked.push_back(table_->header()[column]);
  }
  if (ticked.size() == 1) row.label = ticked.front();
  if (!options_.needs_labels || !has_labels() || !row.label.empty()) return;
  row.fault = fmt::format("line {} of the manifest has {}", row.line,
                          ticked.empty() ? "no label" : "several classes: " + SomeOf(ticked));
}

void LabelledRows::Read(const std::function<bool(Row& row)>& visit) const {
  table_->Read([&](Cells& cells, std::size_t line, double fraction) {
    Row row{.file = cells[path_column_], .line = line, .fraction = fraction};
    if (split_column_) row.split = cells[*split_column_];
    Label(cells, row);
    if (absl::StripAsciiWhitespace(row.file).empty()) {
      row.file.clear();
      row.fault = fmt::format("line {} of the manifest has no path", line);
    }
    return visit(row);
  });
}

}  // namespace hack

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/tables/table.h"

namespace hack {

struct ColumnOptions {
  std::string path_column;  // empty for the usual names
  std::string label_column;
  bool is_plain = false;     // labels are taken as they are written, from a column 'label' or 'class'
  bool needs_labels = true;  // otherwise a row with a blank label has no class, and is not refused
};

// A table as files and their labels. Its functions throw BrokenSource.
class LabelledRows {
 public:
  struct Row {
    std::string file;   // as it is written; it may be empty
    std::string label;  // empty for none
    std::string fault;  // why the row cannot be used
    std::string split;  // from a column of that name
    std::size_t line = 0;
    double fraction = 0;
  };

  // The table must have a column of paths.
  LabelledRows(std::unique_ptr<Table> table, ColumnOptions options);

  const Table& table() const { return *table_; }
  const std::string& path_name() const { return table_->header()[path_column_]; }
  bool has_splits() const { return split_column_.has_value(); }
  bool has_labels() const { return label_column_ || !class_columns_.empty(); }
  // Such as "the classes are in the column 'label'".
  std::string ClassesInWords() const;

  // For as long as `visit` returns true.
  void Read(const std::function<bool(Row& row)>& visit) const;

 private:
  void FindClassColumns();
  void Label(const Cells& cells, Row& row) const;

  std::unique_ptr<Table> table_;
  ColumnOptions options_;
  std::size_t path_column_;
  std::optional<std::size_t> label_column_;
  std::optional<std::size_t> split_column_;
  std::vector<std::size_t> class_columns_;  // in place of that: one of 0 or 1 for each class
};

}  // namespace hack

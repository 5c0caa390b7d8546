#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/volumes/source_file.h"

namespace hack {

using Cells = std::vector<std::string>;

// Rows of text under a header, which can be read any number of times. Its functions throw BrokenSource.
class Table {
 public:
  // `row` has a cell for each column. `line` counts from 1, and `fraction` is the share that has been read.
  using Visit = std::function<bool(Cells& row, std::size_t line, double fraction)>;

  virtual ~Table() = default;
  virtual const std::filesystem::path& name() const = 0;
  virtual const Cells& header() const = 0;
  // For as long as `visit` returns true. Blank rows are passed over.
  virtual void Read(const Visit& visit) const = 0;
};

// The first of `names` that the header has, in any letter case, and with spaces or underscores.
std::optional<std::size_t> FindColumn(const Cells& header, const Cells& names);

// The names that a column usually has, or only the one that the user gave.
Cells PathColumnNames(const std::string& given);
Cells LabelColumnNames(const std::string& given);

// Which columns of delimited text may hold bytes that are not UTF-8.
enum class RawColumns : std::uint8_t { kNone, kPaths, kAll };

// Delimited text, whatever the file is called. Null if none of its first rows has one of `path_names`.
std::unique_ptr<Table> OpenDelimited(const SharedFile& file, const Cells& path_names, RawColumns raw);

// By the file's extension: JSON Lines, Parquet, Tiny ImageNet's annotations, or else delimited text. The
// header of that is the first row with one of `path_names`. Null if no column has such a name.
std::unique_ptr<Table> OpenTable(const SharedFile& file, const Cells& path_names,
                                 RawColumns raw = RawColumns::kNone);

}  // namespace hack

#pragma once

#include <set>
#include <string>
#include <vector>

#include "client/errors/broken_source.h"
#include "client/volumes/source_file.h"

namespace hack {

// The rows of a UTF-8 file of delimited text, as spreadsheets write it.
class CsvReader {
 public:
  CsvReader(const SharedFile& file, char delimiter);

  // Cells come without the spaces around them, but for those inside quotes. Returns false at the end. Throws
  // BrokenSource for text that is not UTF-8, or a quote that is never closed.
  bool Next(std::vector<std::string>& cells);

  // From now on this column may hold any bytes but NUL, as a file's name may.
  void AllowAnyBytesIn(std::size_t column) { raw_columns_.insert(column); }

  std::size_t line() const { return line_; }  // where the last row began, from 1
  double fraction() const { return file_.fraction(); }

 private:
  std::string Cell(int& end, bool is_raw);
  int Get();

  std::filesystem::path path_;
  SourceBuffer file_;
  int delimiter_;  // as Get() gives it
  std::set<std::size_t> raw_columns_;
  std::size_t line_ = 0;
  std::size_t lines_read_ = 0;
};

// Takes off the apostrophe that keeps a spreadsheet from running text such as "=x" as a formula.
std::string WithoutFormulaGuard(const std::string& cell);

BrokenSource NotUtf8(const std::filesystem::path& file, std::size_t line);

// Past a byte order mark.
inline std::int64_t TextStart(const SourceFile& file) { return file.Part(0, 3) == "\xEF\xBB\xBF" ? 3 : 0; }

}  // namespace hack

#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace hack {

// The rows of a UTF-8 file of delimited text, as spreadsheets write it.
class CsvReader {
 public:
  CsvReader(const std::filesystem::path& path, char delimiter);

  // Cells come without the spaces around them. Returns false at the end. Throws BrokenSource for text that
  // is not UTF-8, or a quote that is never closed.
  bool Next(std::vector<std::string>& cells);

  std::size_t line() const { return line_; }  // where the last row began, from 1
  double fraction() const { return static_cast<double>(position_) / size_; }

 private:
  std::string Cell(int& end);
  int Get();

  std::filesystem::path path_;
  std::filebuf file_;
  int delimiter_;  // as Get() gives it
  double size_;
  std::size_t position_ = 0;
  std::size_t line_ = 0;
  std::size_t lines_read_ = 0;
};

}  // namespace hack

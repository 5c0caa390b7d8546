#include "client/tables/csv_reader.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <utf8_validity.h>

#include <algorithm>
#include <optional>

namespace hack {

std::string WithoutFormulaGuard(const std::string& cell) {
  return cell.starts_with('\'') && cell.find_first_of("=+-@\t\r") == 1 ? cell.substr(1) : cell;
}

BrokenSource NotUtf8(const std::filesystem::path& file, std::size_t line) {
  return {file, fmt::format("is not UTF-8 at line {}; save it as CSV in UTF-8", line)};
}

CsvReader::CsvReader(const SharedFile& file, char delimiter)
    : path_(file->name()), file_(file, TextStart(*file)), delimiter_(static_cast<unsigned char>(delimiter)) {}

// Every line end comes as '\n'.
int CsvReader::Get() {
  const int letter = file_.sbumpc();
  if (letter != '\r' && letter != '\n') return letter;
  if (letter == '\r' && file_.sgetc() == '\n') file_.sbumpc();
  ++lines_read_;
  return '\n';
}

std::string CsvReader::Cell(int& end, bool is_raw) {
  std::string cell;
  bool quoted = false;
  std::optional<std::size_t> kept;  // the length of what lay in quotes
  for (end = Get(); end != EOF && (quoted || (end != delimiter_ && end != '\n')); end = Get()) {
    if (end == '"' && quoted && file_.sgetc() == '"') {
      cell += static_cast<char>(Get());
    } else if (end == '"' && (quoted || absl::StripAsciiWhitespace(cell).empty())) {
      if (!quoted) cell.clear();
      quoted = !quoted;
      kept = cell.size();
    } else {
      cell += static_cast<char>(end);
    }
  }
  if ((!is_raw && !utf8_range::IsStructurallyValid(cell)) || cell.find('\0') != std::string::npos)
    throw NotUtf8(path_, line_);
  if (quoted) throw BrokenSource(path_, fmt::format("has a quote at line {} that is never closed", line_));
  if (!kept) return std::string(absl::StripAsciiWhitespace(cell));
  cell.resize(std::max(*kept, absl::StripTrailingAsciiWhitespace(cell).size()));
  return cell;
}

bool CsvReader::Next(std::vector<std::string>& cells) {
  cells.clear();
  if (file_.sgetc() == EOF) return false;
  line_ = lines_read_ + 1;
  for (int end = delimiter_; end == delimiter_;)
    cells.push_back(Cell(end, raw_columns_.contains(cells.size())));
  return true;
}

}  // namespace hack

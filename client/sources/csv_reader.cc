#include "client/sources/csv_reader.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <utf8_validity.h>

#include "client/sources/source.h"

namespace hack {

CsvReader::CsvReader(const std::filesystem::path& path, char delimiter)
    : path_(path), delimiter_(static_cast<unsigned char>(delimiter)) {
  if (file_.open(path, std::ios::in | std::ios::binary) == nullptr)
    throw BrokenSource(path, "cannot be read");
  size_ = static_cast<double>(std::filesystem::file_size(path));
  std::string mark(3, '\0');
  file_.sgetn(mark.data(), std::ssize(mark));
  if (mark != "\xEF\xBB\xBF") file_.pubseekpos(0);
}

// Every line end comes as '\n'.
int CsvReader::Get() {
  ++position_;
  const int letter = file_.sbumpc();
  if (letter != '\r' && letter != '\n') return letter;
  if (letter == '\r' && file_.sgetc() == '\n') file_.sbumpc();
  ++lines_read_;
  return '\n';
}

std::string CsvReader::Cell(int& end) {
  std::string cell;
  bool quoted = false;
  for (end = Get(); end != EOF && (quoted || (end != delimiter_ && end != '\n')); end = Get()) {
    if (end == '"' && quoted && file_.sgetc() == '"') {
      cell += static_cast<char>(Get());
    } else if (end == '"' && (quoted || absl::StripAsciiWhitespace(cell).empty())) {
      quoted = !quoted;
    } else {
      cell += static_cast<char>(end);
    }
  }
  if (!utf8_range::IsStructurallyValid(cell) || cell.find('\0') != std::string::npos) {
    throw BrokenSource(path_, fmt::format("is not UTF-8 at line {}; save it as CSV in UTF-8", line_));
  }
  if (quoted) throw BrokenSource(path_, fmt::format("has a quote at line {} that is never closed", line_));
  return std::string(absl::StripAsciiWhitespace(cell));
}

bool CsvReader::Next(std::vector<std::string>& cells) {
  cells.clear();
  if (file_.sgetc() == EOF) return false;
  line_ = lines_read_ + 1;
  for (int end = delimiter_; end == delimiter_;) cells.push_back(Cell(end));
  return true;
}

}  // namespace hack

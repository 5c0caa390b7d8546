#include "client/tables/decisions_file.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include "client/errors/broken_source.h"
#include "client/tables/csv_reader.h"
#include "client/tables/table.h"

namespace hack {
namespace {

std::optional<v1::Verdict> VerdictNamed(const std::string& cell) {
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(cell));
  if (word.empty()) return v1::VERDICT_UNSPECIFIED;
  if (word == "keep") return v1::VERDICT_KEEP;
  if (word == "drop") return v1::VERDICT_DROP;
  if (word == "relabel") return v1::VERDICT_RELABEL;
  return std::nullopt;
}

std::string WithoutPathGuard(const std::string& cell) {
  return cell.starts_with("./") && cell.find_first_of("=+-@\t\r") == 2 ? cell.substr(2) : cell;
}

}  // namespace

std::vector<DecisionRow> ReadDecisions(const SharedFile& file) {
  const std::unique_ptr<Table> table = OpenDelimited(file, {"path"}, RawColumns::kAll);
  if (!table) throw BrokenSource(file->name(), "has no header; its first line should be path,decision,class");
  const Cells& header = table->header();
  const std::size_t paths = FindColumn(header, {"path"}).value_or(0);
  const std::optional<std::size_t> verdicts = FindColumn(header, {"decision"});
  const std::optional<std::size_t> classes = FindColumn(header, {"class"});
  const std::optional<std::size_t> old_classes = FindColumn(header, {"old_class"});
  if (!verdicts) {
    throw BrokenSource(file->name(),
                       fmt::format("has no column 'decision'; its columns are: {}", fmt::join(header, ", ")));
  }
  std::vector<DecisionRow> rows;
  table->Read([&](Cells& cells, std::size_t line, double /*fraction*/) {
    const auto fault = [&](std::string_view what) {
      return BrokenSource(file->name(), fmt::format("has {} at line {}", what, line));
    };
    const std::optional<v1::Verdict> verdict = VerdictNamed(cells[*verdicts]);
    if (!verdict) throw fault(fmt::format("'{}', and not keep, drop or relabel,", cells[*verdicts]));
    DecisionRow row{.path = WithoutPathGuard(cells[paths]), .verdict = *verdict, .line = line};
    // A ranking with a column of decisions added has a class in every row.
    if (row.verdict == v1::VERDICT_RELABEL && classes) row.new_class = WithoutFormulaGuard(cells[*classes]);
    if (old_classes) row.old_class = WithoutFormulaGuard(cells[*old_classes]);
    if (row.path.empty()) throw fault("no path");
    if (row.verdict == v1::VERDICT_RELABEL && row.new_class.empty()) throw fault("'relabel' with no class");
    rows.push_back(std::move(row));
    return true;
  });
  return rows;
}

}  // namespace hack

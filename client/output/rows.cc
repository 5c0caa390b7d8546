#include "client/output/rows.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <charconv>
#include <iostream>

#include "client/output/console.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

class JsonLinesWriter : public RowWriter {
 public:
  JsonLinesWriter(std::vector<std::string> columns, std::ostream& out)
      : columns_(std::move(columns)), out_(out) {}

  void Write(const Json& row) override {
    Json chosen;
    for (const std::string& column : columns_) chosen[column] = row.value(column, Json());
    out_ << WithSurrogateEscapes(chosen.dump()) << '\n';
  }

  void Flush() override { out_.flush(); }

 private:
  std::vector<std::string> columns_;
  std::ostream& out_;
};

class CsvWriter : public RowWriter {
 public:
  CsvWriter(std::vector<std::string> columns, std::ostream& out)
      : columns_(std::move(columns)),
        out_(out),
        on_terminal_(&out == &std::cout && isatty(STDOUT_FILENO) != 0) {
    out_ << fmt::format("{}\n", fmt::join(columns_, ","));
  }

  void Write(const Json& row) override {
    std::vector<std::string> cells;
    cells.reserve(columns_.size());
    for (const std::string& column : columns_) cells.push_back(Cell(column, row.value(column, Json())));
    out_ << fmt::format("{}\n", fmt::join(cells, ","));
  }

  void Flush() override { out_.flush(); }

 private:
  static bool IsNumber(std::string_view text) {
    double number = 0;
    if (text.starts_with('+')) text.remove_prefix(1);
    return !text.empty() && std::from_chars(text.begin(), text.end(), number).ptr == text.end();
  }

  // A spreadsheet would run text that starts like a formula. A path is made safe so that it still opens.
  static std::string Inert(const std::string& column, const std::string& text) {
    if (text.find_first_of("=+-@\t\r") != 0) return text;
    if (column.ends_with("path") || column == "duplicate_of") return "./" + text;
    return IsNumber(text) ? text : "'" + text;
  }

  std::string Cell(const std::string& column, const Json& value) const {
    if (value.is_null()) return "";
    if (value.is_number_float()) return fmt::format("{:.6f}", value.get<double>());
    if (!value.is_string()) return value.dump();
    const auto& wire = value.get_ref<const std::string&>();
    std::string text = Inert(column, on_terminal_ ? Printable(wire) : FromWire(wire));
    // Readers take the spaces off the edges of a cell, unless they are in quotes.
    if (text.find_first_of(",;\"\r\n") == std::string::npos && absl::StripAsciiWhitespace(text) == text)
      return text;
    for (std::size_t at = 0; (at = text.find('"', at)) != std::string::npos; at += 2) text.insert(at, 1, '"');
    return '"' + text + '"';
  }

  std::vector<std::string> columns_;
  std::ostream& out_;
  bool on_terminal_;
};

class TableWriter : public RowWriter {
 public:
  TableWriter(const std::vector<std::string>& columns, std::ostream& out, Narrowing narrowing)
      : out_(out), narrowing_(std::move(narrowing)) {
    for (const std::string& name : columns) columns_.push_back({name});
  }

  void Write(const Json& row) override {
    constexpr std::size_t kMostHeld = 10'000;
    std::vector<std::string>& cells = held_.emplace_back();
    for (Column& column : columns_) {
      const Json value = row.value(column.name, Json());
      const std::string& cell = cells.emplace_back(Readable(column.name, value));
      if (cell.empty() || column.is_left_out) continue;
      needs_header_ |= column.width == 0;
      column.width = std::max({column.width, column.name.size(), Letters(cell)});
      column.numeric = value.is_number();
    }
    if (held_.size() == kMostHeld) Flush();
  }

  void Flush() override {
    if (std::exchange(needs_header_, false)) {
      Narrow();
      std::vector<std::string> names(columns_.size());
      std::ranges::transform(columns_, names.begin(), &Column::name);
      WriteLine(names);
    }
    for (const std::vector<std::string>& cells : std::exchange(held_, {})) WriteLine(cells);
    out_.flush();
  }

 private:
  struct Column {
    std::string name;
    std::size_t width = 0;  // zero while it is empty
    bool numeric = false;
    bool is_left_out = false;
  };

  static std::size_t Letters(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  }

  std::size_t Width() const {
    std::size_t width = 0;
    for (const Column& column : columns_) width += column.width > 0 ? column.width + (width > 0 ? 2 : 0) : 0;
    return width;
  }

  void Narrow() {
    std::vector<std::string> left_out;
    for (const std::vector<std::string>& names : narrowing_.spare) {
      if (Width() <= narrowing_.width) break;
      for (Column& column : columns_) {
        if (std::ranges::count(names, column.name) == 0) continue;
        if (std::exchange(column.width, 0) > 0) left_out.push_back(column.name);
        column.is_left_out = true;
      }
    }
    if (!left_out.empty())
      Note(fmt::format("no room for {}; --format csv has them", fmt::join(left_out, ", ")));
  }

  void WriteLine(const std::vector<std::string>& cells) {
    std::string line;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const std::size_t width = columns_[i].width;
      if (width > 0)
        line += columns_[i].numeric ? fmt::format("{:>{}}  ", cells[i], width)
                                    : fmt::format("{:<{}}  ", cells[i], width);
    }
    out_ << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }

  std::vector<Column> columns_;
  std::ostream& out_;
  Narrowing narrowing_;
  std::vector<std::vector<std::string>> held_;
  bool needs_header_ = false;
};

std::string ReadableBytes(double bytes) {
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (bytes < 1024)
      return fmt::format("{:.{}f} {}", bytes, bytes < 100 && bytes != std::floor(bytes) ? 1 : 0, unit);
    bytes /= 1024;
  }
  return fmt::format("{:.1f} TiB", bytes);
}

}  // namespace

std::unique_ptr<RowWriter> MakeRowWriter(Format format, std::vector<std::string> columns, std::ostream& out,
                                         Narrowing narrowing) {
  if (format == Format::kCsv) return std::make_unique<CsvWriter>(std::move(columns), out);
  if (format == Format::kJsonLines) return std::make_unique<JsonLinesWriter>(std::move(columns), out);
  return std::make_unique<TableWriter>(columns, out, std::move(narrowing));
}

std::string Readable(const std::string& key, const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return Printable(value.get_ref<const std::string&>());
  if (value.is_number() && key.ends_with("bytes")) return ReadableBytes(value.get<double>());
  if (value.is_number_float()) {
    const bool is_rate = key.ends_with("rate") || key == "false_alarm";
    return fmt::format(fmt::runtime(is_rate ? "{:g}" : "{:.3f}"), value.get<double>());
  }
  if (!value.is_structured()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& [name, member] : value.items()) {
    const std::string text = Readable(name, member);
    if (!text.empty()) parts.push_back(value.is_object() ? name + "=" + text : text);
  }
  return fmt::format("{}", fmt::join(parts, value.is_object() ? " " : ","));
}

}  // namespace hack

#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json.hpp>
#include <ostream>
#include <string>
#include <vector>

namespace hack {

// Strings in it are wire text.
using Json = nlohmann::ordered_json;

enum class Format : std::uint8_t { kTable, kCsv, kJsonLines };

// Writes the named columns of JSON objects, as they come.
class RowWriter {
 public:
  virtual ~RowWriter() = default;
  virtual void Write(const Json& row) = 0;
  // Puts out what it has held back. A table holds rows until then, to align them.
  virtual void Flush() = 0;
};

// How a table makes do with a narrow terminal.
struct Narrowing {
  std::size_t width = SIZE_MAX;
  std::vector<std::vector<std::string>> spare;  // sets of columns to leave out, in order, until it fits
};

// A table leaves out the columns that are empty throughout.
std::unique_ptr<RowWriter> MakeRowWriter(Format format, std::vector<std::string> columns, std::ostream& out,
                                         Narrowing narrowing = {});

// A value as a person reads it, safe for a terminal.
std::string Readable(const std::string& key, const Json& value);

}  // namespace hack

#include "client/output/printer.h"

#include <fmt/format.h>

#include <iostream>

#include "client/output/console.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

void PrintJson(const Json& document) { std::cout << WithSurrogateEscapes(document.dump(2)) << '\n'; }

void PrintTable(const Json& objects, std::vector<std::string> columns) {
  const auto table = MakeRowWriter(Format::kTable, std::move(columns), std::cout);
  for (const Json& object : objects) table->Write(object);
  table->Flush();
}

bool IsTable(const Json& value) { return value.is_array() && !value.empty() && value.front().is_object(); }

}  // namespace

void Printer::Object(const Json& object) const {
  if (json_) return PrintJson(object);
  for (const auto& [key, value] : object.items()) {
    const std::string text = IsTable(value) ? "" : Readable(key, value);
    if (!text.empty()) std::cout << fmt::format("{:<19} {}\n", key + ":", text);
  }
  for (const Json& value : object) {
    if (!IsTable(value)) continue;
    std::vector<std::string> columns;
    for (const auto& member : value.front().items()) columns.push_back(member.key());
    std::cout << '\n';
    PrintTable(value, std::move(columns));
  }
}

void Printer::List(const Json& objects, std::vector<std::string> columns,
                   const std::string& when_empty) const {
  if (json_) return PrintJson(objects);
  if (objects.empty()) Note(when_empty);
  PrintTable(objects, std::move(columns));
}

void Printer::Outcome(const Json& object, const std::string& sentence) const {
  if (json_) return PrintJson(object);
  std::cout << Printable(sentence) << '\n';
}

}  // namespace hack

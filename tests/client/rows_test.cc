#include "client/output/rows.h"

#include <gtest/gtest.h>

#include <sstream>

#include "proto/wire/text.h"

namespace hack {
namespace {

std::string Written(Format format, const std::vector<Json>& rows) {
  std::ostringstream out;
  const auto writer = MakeRowWriter(format, {"path", "class", "norm"}, out);
  for (const Json& row : rows) writer->Write(row);
  writer->Flush();
  return out.str();
}

TEST(Rows, CsvQuotesAndKeepsBytes) {
  EXPECT_EQ(Written(Format::kCsv, {{{"path", ToWire("a,\"b\"\n\xE9")}, {"norm", -0.5}}}),
            "path,class,norm\n\"a,\"\"b\"\"\n\xE9\",,-0.500000\n");
}

TEST(Rows, CsvHoldsNoFormula) {
  EXPECT_EQ(Written(Format::kCsv,
                    {{{"path", "=1+1/a.png"}, {"class", "=1+1"}}, {{"path", "-1/b.png"}, {"class", "-1"}}}),
            "path,class,norm\n./=1+1/a.png,'=1+1,\n./-1/b.png,-1,\n");
}

TEST(Rows, JsonLinesEscapeStrayBytesAsPythonDoes) {
  EXPECT_EQ(Written(Format::kJsonLines, {{{"path", ToWire("=caf\xE9 é")}, {"norm", 2.5}}}),
            "{\"path\":\"=caf\\udce9 é\",\"class\":null,\"norm\":2.5}\n");
}

TEST(Rows, ATableAlignsAndLeavesOutEmptyColumns) {
  EXPECT_EQ(Written(Format::kTable, {{{"path", "é\x1B"}, {"norm", 12.0}}, {{"path", "b"}, {"norm", 1.0}}}),
            "path     norm\né\\x1b  12.000\nb       1.000\n");
}

}  // namespace
}  // namespace hack

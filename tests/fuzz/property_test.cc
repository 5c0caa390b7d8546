#include <gtest/gtest.h>

#include "core/random/generator.h"
#include "tests/fuzz/parsers.h"

namespace hack {
namespace {

// Near the start more often than not, since headers are there.
std::string Mutated(std::string bytes, Generator& generator) {
  using namespace std::string_literals;
  const std::vector<std::string> tokens{
      "\0\0\0\0"s, "\xFF\xFF\xFF\xFF", "\x7F\xFF", "0", "-1", "99999999999", "\"", ",", "\n"};
  for (std::size_t left = 1 + generator.Below(3); left > 0 && !bytes.empty(); --left) {
    const std::size_t at =
        generator.Below(generator.Below(2) == 0 ? bytes.size() : std::min<std::size_t>(bytes.size(), 100));
    const std::string& token = tokens[generator.Below(tokens.size())];
    switch (generator.Below(5)) {
      case 0:
        bytes.resize(at);
        break;
      case 1:
        bytes.insert(at, token);
        break;
      case 2:
        bytes.replace(at, token.size(), token);
        break;
      case 3:
        bytes.erase(at, 1 + generator.Below(4));
        break;
      default:
        bytes[at] ^= static_cast<char>(1 << generator.Below(8));
    }
  }
  return bytes;
}

using EachParser = testing::TestWithParam<std::size_t>;

TEST_P(EachParser, TakesSoundFilesAndRefusesDamagedOnesClearly) {
  const Parser& parser = Parsers().at(GetParam());
  Generator generator(0, parser.name);
  int refusals = 0;
  for (const std::string& example : parser.examples()) {
    EXPECT_TRUE(parser.parse(example));
    for (int trial = 0; trial < 500; ++trial) {
      const std::string bytes = Mutated(example, generator);
      ASSERT_NO_THROW(refusals += parser.parse(bytes) ? 0 : 1)
          << testing::PrintToString(bytes.substr(0, 1000));
    }
  }
  EXPECT_GT(refusals, 50);
}

INSTANTIATE_TEST_SUITE_P(Seeded, EachParser, testing::Range<std::size_t>(0, Parsers().size()),
                         [](const auto& each) { return std::string(Parsers()[each.param].name); });

}  // namespace
}  // namespace hack

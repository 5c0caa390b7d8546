#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "proto/wire/address.h"
#include "proto/wire/digest.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

TEST(WireText, AnyBytesBecomeUtf8AndComeBack) {
  const std::vector<std::string> pieces{"a",    "e9", "\xE9", "\xEF\xBF\xBD", "\xEF",
                                        "\xBF", "é",  "猫",   "\xED\xB3\xA9"};
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes;
    for (int i = 0; i < 6; ++i) bytes += pieces[random() % pieces.size()];
    EXPECT_NO_THROW(static_cast<void>(nlohmann::json(ToWire(bytes)).dump()));
    EXPECT_EQ(FromWire(ToWire(bytes)), bytes);
  }
  EXPECT_EQ(ToWire("café/猫.png"), "café/猫.png");
}

TEST(WireText, NothingActsOnATerminal) {
  EXPECT_EQ(Printable(ToWire("a\x1B[2J\n\xC2\x9B\xE9é")), R"(a\x1b[2J\x0a\x9b\xe9é)");
}

TEST(ResourceName, ParsesWhatItWritesAndNothingElse) {
  EXPECT_EQ(
      ParseResourceName("projects/models/models/my photos@12", kModels).value_or(ResourceName{}).In(kModels),
      "projects/models/models/my photos@12");
  for (const char* name :
       {"", "m", "projects/p", "projects/p/models/", "projects//models/m", "projects/p/jobs/m",
        "projects/p/models/m@", "projects/p/models/m@0", "projects/p/models/m@1x", "projects/p/models/a/b"}) {
    EXPECT_FALSE(ParseResourceName(name, kModels)) << name;
  }
}

TEST(ResourceName, OnlyAModelHasAnAlias) {
  const ResourceName name = ParseResourceName("projects/p/models/m@v1.2", kModels).value_or(ResourceName{});
  EXPECT_EQ(name.alias, "v1.2");
  EXPECT_EQ(name.version, std::nullopt);
  EXPECT_EQ(name.Short(), "m@v1.2");
  EXPECT_FALSE(ParseResourceName("projects/p/datasets/d@prod", kDatasets));
  for (const char* suffix : {"a@b", "a b", "-a", "1a", "pr\u00f6d"})
    EXPECT_FALSE(ParseResourceName(std::string("projects/p/models/m@") + suffix, kModels)) << suffix;
}

TEST(Digest, MatchesTheStandardsExample) {
  const Digest digest = Sha256("abc");
  EXPECT_EQ(digest.front(), 0xBA);
  EXPECT_EQ(digest.back(), 0xAD);
}

TEST(Address, OnlyLoopbackAndSocketsAreLocal) {
  for (const char* address : {"127.0.0.1:1", "127.8.9.10:0", "localhost:50051", "[::1]:1", "unix:/run/hackd"})
    EXPECT_TRUE(IsLocal(address)) << address;
  for (const char* address :
       {"0.0.0.0:1", "[::]:1", ":1", "128.0.0.1:1", "127.0.0.1.example:1", "localhost.example:1", "node:1"})
    EXPECT_FALSE(IsLocal(address)) << address;
}

}  // namespace
}  // namespace hack

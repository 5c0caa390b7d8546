#include "core/encoders/safetensors.h"

#include "tests/core/throws.h"

namespace hack {
namespace {

using testing::ElementsAre;

std::string File(const std::string& header, const std::string& data) {
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size());
  return length + header + data;
}

TEST(Safetensors, WritesThePublishedLayout) {
  const std::vector<std::uint8_t> bytes{'a', 'b'};
  EXPECT_EQ(WriteSafetensors({{"w", {"U8", {1, 2}, bytes}}}),
            File(R"({"w":{"dtype":"U8","shape":[1,2],"data_offsets":[0,2]}} )", "ab"));
}

TEST(Safetensors, ReadsOtherWritersSpacingMetadataAndScalars) {
  const std::string file =
      File(R"({"__metadata__": {"a": "\"}"}, "n": {"shape": [], "data_offsets": [2, 6], "dtype": "F32"},
      "w": {"dtype": "U8", "shape": [1, 2], "data_offsets": [0, 2]}})",
           "abcdef");
  const TensorViews tensors = ReadSafetensors(file);
  ASSERT_EQ(tensors.size(), 2);
  EXPECT_THAT(tensors.at("w").shape, ElementsAre(1, 2));
  EXPECT_THAT(tensors.at("n").bytes, ElementsAre('c', 'd', 'e', 'f'));
}

TEST(Safetensors, RefusesEveryTruncation) {
  const std::string file = File(R"({"w":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}})", "ab");
  for (std::size_t length = 0; length < file.size(); ++length) {
    EXPECT_THAT([&] { ReadSafetensors(file.substr(0, length)); }, ThrowsError("damaged")) << length;
  }
}

TEST(Safetensors, RefusesShapesThatDoNotFit) {
  EXPECT_THAT(
      [] { ReadSafetensors(File(R"({"w":{"dtype":"F32","shape":[2],"data_offsets":[0,2]}})", "ab")); },
      ThrowsError("not as long"));
  EXPECT_THAT(
      [] {
        ReadSafetensors(
            File(R"({"w":{"dtype":"U8","shape":[4294967296,4294967296],"data_offsets":[0,0]}})", ""));
      },
      ThrowsError("too large"));
}

}  // namespace
}  // namespace hack

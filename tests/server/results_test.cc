#include <cmath>
#include <set>

#include "server/operations/responses.h"
#include "server/results/json.h"
#include "tests/core/throws.h"

namespace hack {
namespace {

// Every result has a value, whichever results there are.
Results Filled(double number) {
  Results results;
  ForEachResult(results, [&]<typename Result>(const char* /*name*/, Result& result) {
    if constexpr (std::is_same_v<Result, std::string>) {
      result = "near";
    } else if constexpr (std::is_same_v<Result, std::optional<std::int64_t>>) {
      result = 7;
    } else {
      result = number;
    }
  });
  return results;
}

TEST(Results, ComeBackExactlyFromText) {
  for (const double number : {0.0, 0.1 + 0.2, std::nextafter(1.0, 0.0), -4.9e-324, 1e22})
    EXPECT_EQ(DecodeResults(EncodeResults(Filled(number))), Filled(number));
  EXPECT_EQ(EncodeResults({.norm = 1.5}), R"({"norm":1.5,"typicality":0.0,"x":0.0,"y":0.0})");
}

TEST(Results, MalformedAndUnknownOnesAreRefused) {
  for (const char* text : {"", "[]", R"({"rank":1.5})", R"({"norm":"1"})", R"({"duplicate_of":null})"})
    EXPECT_THAT([&] { DecodeResults(text); }, ThrowsError("malformed")) << text;
  EXPECT_THAT([] { DecodeResults(R"({"glare":1})"); }, ThrowsError("'glare', which this hackd lacks"));
}

TEST(Results, AreTheFieldsOfTheApisRow) {
  const v1::ScoredImage message = ToMessage(ImageRecord{.results = Filled(0.5)}, std::nullopt);
  std::set<std::string_view> unset;
  for (int i = 0; i < v1::ScoredImage::descriptor()->field_count(); ++i) {
    const auto* const field = v1::ScoredImage::descriptor()->field(i);
    if (!v1::ScoredImage::GetReflection()->HasField(message, field)) unset.insert(field->name());
  }
  EXPECT_THAT(unset, testing::ElementsAre("class_name", "error", "id", "outlier"));
  EXPECT_EQ(message.duplicate_kind(), v1::DUPLICATE_KIND_NEAR);
  EXPECT_EQ(message.kind(), 7);
  EXPECT_EQ(message.suggestion_margin(), 0.5);
}

}  // namespace
}  // namespace hack

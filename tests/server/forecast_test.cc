#include "server/stages/forecast.h"

#include <gmock/gmock.h>

namespace hack {
namespace {

// The workers take a minute to start, and then go at an even pace.
std::vector<std::string> WordsOver(double seconds) {
  Forecast forecast(
      {Completed({.architecture = ParseArchitecture("dinov2-small"), .precision = Precision::kInt8})});
  std::vector<std::string> said;
  for (int second = 1; second <= seconds; ++second) {
    const auto now = std::chrono::steady_clock::time_point(std::chrono::seconds(60 + second));
    if (const auto words = forecast.Note(second / seconds, now)) said.push_back(*words);
  }
  return said;
}

TEST(Forecast, SpeaksOnceAndOnlyOfAJobThatTakesAWhile) {
  EXPECT_THAT(WordsOver(8), testing::IsEmpty());
  EXPECT_THAT(WordsOver(63), testing::ElementsAre("the whole job needs about 60 s more"));
}

TEST(Forecast, NamesFasterSettingsForALongJob) {
  EXPECT_THAT(WordsOver(960),
              testing::ElementsAre("the whole job needs about 16 min more. Faster, at some cost in "
                                   "quality: --size 168 (9 min)"));
}

}  // namespace
}  // namespace hack

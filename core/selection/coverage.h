#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

// Which new images are most worth labelling. docs/method.md describes the method.

namespace hack {

// A sample of a model's sound training images. It may be empty.
struct KnownImages {
  std::vector<float> rows;           // end to end
  std::vector<std::int64_t> labels;  // for each row, its class or its kind
};

// What the model says of a new image.
struct Newcomer {
  double norm = 0;
  bool is_outlier = false;
  bool is_off_topic = false;
};

struct CoverageOptions {
  std::size_t count = 0;
  bool finds_copies = false;            // by their rows, for images that have no pictures to compare
  std::function<void()> check = [] {};  // is called now and then, and may throw to end the work
};

struct Coverage {
  std::vector<std::size_t> chosen;  // places among the newcomers, the most wanted first
  std::size_t off_topic_count = 0;  // these two were ruled out
  std::size_t copy_count = 0;
};

// `rows` has one for each newcomer, as wide as the known ones. Ties go to the earlier. The time grows with
// the square of their number.
Coverage ChooseByCoverage(const std::vector<float>& rows, const std::vector<Newcomer>& newcomers,
                          const KnownImages& known, const CoverageOptions& options);

}  // namespace hack

#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hack {

// One parser of ours, for the fuzzer and for the property tests.
struct Parser {
  std::string_view name;
  std::vector<std::string> (*examples)();  // sound files
  // Returns whether the bytes were accepted. It throws if they were refused with no clear error, or if what
  // was made of them breaks a promise.
  bool (*parse)(const std::string& bytes);
};

const std::vector<Parser>& Parsers();

std::vector<std::string> ModelFileExamples();
bool ParseModelFile(const std::string& bytes);

inline void Promise(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

}  // namespace hack

#pragma once

#include <string>

namespace hack {

// While this lives, Ctrl-C prints the words before it ends the program. For the main thread; the newest
// counts.
class PartingWords {
 public:
  explicit PartingWords(const std::string& words);
  PartingWords(const PartingWords&) = delete;
  PartingWords& operator=(const PartingWords&) = delete;
  ~PartingWords();

 private:
  std::string line_;
  const std::string* outer_;
};

}  // namespace hack

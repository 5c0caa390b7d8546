#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hack {

class Source;
namespace v1 {
class Input;
}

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

std::vector<std::string> LayoutExamples();
std::vector<std::string> TableExamples();
std::vector<std::string> ManifestExamples();
std::vector<std::string> CocoExamples();
std::vector<std::string> YoloExamples();
std::vector<std::string> VocExamples();
bool ParseLayout(const std::string& bytes);
bool ParseTree(const std::string& bytes);
bool ParseManifest(const std::string& bytes);
bool ParseParquet(const std::string& bytes);
bool ParseWebDataset(const std::string& bytes);
bool ParseArchive(const std::string& bytes);
bool ParseNpz(const std::string& bytes);

// Checks what every source promises, and shows each input to `also`. Returns false if it is refused as a
// whole.
bool ReadAll(const std::function<std::unique_ptr<Source>()>& open,
             const std::function<void(const v1::Input&)>& also = nullptr);

inline void Promise(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

}  // namespace hack

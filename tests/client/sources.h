#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "client/sources/source.h"
#include "tests/scratch.h"

namespace hack {

using testing::ElementsAre;
using testing::HasSubstr;

// Each input as "id|class|content".
inline std::vector<std::string> ReadAll(const std::filesystem::path& path,
                                        const SourceOptions& options = {}) {
  std::vector<std::string> inputs;
  OpenSource(path, options)->Read([&](const v1::Input& input, double /*fraction*/) {
    std::ostringstream text;
    text << input.id() << '|' << input.class_name() << '|' << input.file() << input.pixels().data()
         << input.unreadable();
    for (const float value : input.embedding().values()) text << value << ' ';
    inputs.push_back(text.str());
  });
  return inputs;
}

inline auto Fails(const std::string& words) { return testing::ThrowsMessage<BrokenSource>(HasSubstr(words)); }

}  // namespace hack

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// A user's embedding is stored and carried as a file in a format of its own: a mark, then float32 values.

namespace hack {

std::string EmbeddingAsFile(std::span<const float> values);

bool IsEmbedding(std::string_view file);

// The values' bytes. Throws Error if there are none, or one is not a usable number.
std::string_view ValuesOfEmbedding(std::string_view file);

}  // namespace hack

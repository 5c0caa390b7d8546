#include "client/sources/path_stream.h"

#include <unistd.h>

#include <array>
#include <cstring>

#include "client/errors/failure.h"

namespace hack {

void ReadPaths(int descriptor, const std::function<void(const std::filesystem::path&)>& visit,
               const std::function<void()>& caught_up) {
  std::string line;
  const auto end_line = [&] {
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty()) visit(line);
    line.clear();
  };
  std::array<char, 1 << 16> buffer{};
  while (true) {
    caught_up();
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count < 0) throw Failure(std::string("cannot read standard input: ") + std::strerror(errno));
    if (count == 0) return end_line();
    for (const char letter : std::string_view(buffer.data(), count)) {
      if (letter == '\0') throw Failure("standard input is not text; '-' takes paths, one a line");
      letter == '\n' ? end_line() : line.push_back(letter);
    }
  }
}

}  // namespace hack

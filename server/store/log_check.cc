#include "server/store/log_check.h"

#include <arpa/inet.h>

#include <array>
#include <fstream>
#include <span>

#include "server/store/page_sums.h"

namespace hack {
namespace {

// The layout is in SQLite's "Database File Format", under "The Write-Ahead Log". Fields are big-endian.
using WordPair = std::array<std::uint32_t, 2>;

struct LogHeader {
  std::array<std::uint32_t, 4> fields;
  WordPair salts;
  WordPair sums;
};

struct LogFrame {
  WordPair page_and_size;  // the database's size is 0 unless the frame commits
  WordPair salts;
  WordPair sums;
  std::array<std::uint32_t, kPageBytes / 4> content;
};

WordPair Swapped(const WordPair& words) { return {ntohl(words[0]), ntohl(words[1])}; }

WordPair Summed(WordPair sums, std::span<const std::uint32_t> words) {
  for (std::size_t i = 0; i < words.size(); i += 2) {
    sums[0] += words[i] + sums[1];
    sums[1] += words[i + 1] + sums[0];
  }
  return sums;
}

}  // namespace

// Each commit is synced before the next begins, so a crash can tear only the last one.
LogCheck CheckLog(const std::filesystem::path& folder) {
  std::ifstream file(folder / "hack.db-wal", std::ios::binary);
  const auto read = [&](auto& record) {
    return static_cast<bool>(file.read(reinterpret_cast<char*>(&record), sizeof(record)));
  };
  LogCheck found;
  LogHeader header{};
  if (!read(header)) return found;
  const bool has_header = Summed(Summed({}, header.fields), header.salts) == Swapped(header.sums);
  bool is_broken = !has_header;
  bool has_lost_a_commit = false;
  WordPair before = header.sums;
  LogFrame frame{};
  for (bool is_first = true; read(frame); is_first = false) {
    if (is_first && !has_header) header.salts = frame.salts;
    const bool is_sound = frame.salts == header.salts && Summed(Summed(Swapped(before), frame.page_and_size),
                                                                frame.content) == Swapped(frame.sums);
    before = frame.sums;
    is_broken |= !is_sound;
    if (!is_broken) found.pages.insert(std::int64_t{ntohl(frame.page_and_size[0])} - 1);
    const bool is_of_this_log = frame.salts[0] == header.salts[0] || frame.salts[1] == header.salts[1];
    if (!is_broken || !is_of_this_log || frame.page_and_size[1] == 0) continue;
    found.is_damaged |= is_sound && has_lost_a_commit;
    has_lost_a_commit = true;
  }
  return found;
}

}  // namespace hack

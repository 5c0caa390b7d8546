#include "core/codecs/tiff_tags.h"

#include "core/codecs/byte_reader.h"

namespace hack {

std::optional<std::uint64_t> ReadTiffTag(std::string_view tiff, TiffTag tag) {
  constexpr std::uint64_t kBigTiffVersion = 43;
  constexpr std::uint64_t kShort = 3;
  constexpr std::uint64_t kLong = 4;
  const ByteReader reader(tiff, tiff.starts_with("II") ? std::endian::little : std::endian::big);
  const std::uint64_t word = reader.Number(2, 2) == kBigTiffVersion ? 8 : 4;
  const std::uint64_t count_bytes = word == 8 ? 8 : 2;
  const std::uint64_t directory = reader.Number(word, word);
  std::uint64_t entry = directory + count_bytes;
  for (std::uint64_t left = reader.Number(directory, count_bytes); left > 0; --left, entry += 4 + 2 * word) {
    if (reader.Number(entry, 2) != static_cast<std::uint64_t>(tag)) continue;
    const std::uint64_t type = reader.Number(entry + 2, 2);
    const std::uint64_t long_bytes = type == kLong ? 4 : word;
    return reader.Number(entry + 4 + word, type == kShort ? 2 : long_bytes);
  }
  return std::nullopt;
}

int OrientationIn(std::string_view exif) {
  if (exif.starts_with("Exif") && exif.size() > 6) exif.remove_prefix(6);
  if (exif.empty()) return 1;
  try {
    const std::uint64_t orientation = ReadTiffTag(exif, TiffTag::kOrientation).value_or(1);
    return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
  } catch (const Error&) {
    return 1;
  }
}

}  // namespace hack

#include "server/serving/decoding_room.h"

#include <algorithm>

#include "core/imaging/decode.h"
#include "server/inputs/limits.h"

namespace hack {
namespace {

constexpr std::uint64_t kMostSmallPixels = 1'000'000;
constexpr std::uint64_t kMostMiddlingPixels = 25'000'000;  // most cameras' photographs

}  // namespace

DecodingRoom::DecodingRoom(DecodingOptions options)
    : options_(std::move(options)),
      small_(options_.own_bytes / 8),
      middling_(options_.own_bytes / 2),
      large_(options_.own_bytes / 8 * 3) {}

DecodingRoom::Claim::Claim(DecodingRoom& room, const ImageHeader& header) {
  const std::uint64_t bytes = DecodingBytes(header);
  if (header.pixels() <= kMostSmallPixels && bytes <= room.small_.total()) {
    own_.emplace(room.small_, bytes);
  } else if (header.pixels() <= kMostMiddlingPixels && bytes <= room.middling_.total()) {
    own_.emplace(room.middling_, bytes);
  } else {
    RequireDecodable(header, room.options_.most_bytes, "--memory");
    const std::uint64_t total = room.large_.total();
    own_.emplace(room.large_, std::max(bytes, total / std::max(1, room.options_.cores / 2)));
    if (bytes > total) borrowed_ = room.options_.borrow(bytes - total);
  }
}

}  // namespace hack

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

// Whether two thumbnails show the same picture. docs/copies.md describes the method.

namespace hack {

class Picture;

// A thumbnail, ready to be compared by any thread. Null if the bytes are not a thumbnail.
std::shared_ptr<const Picture> ReadPicture(std::string_view thumbnail);

// From the farthest to the closest.
enum class Relation : std::uint8_t {
  kUnrelated,
  kSameGround,  // they agree but for some places, where each shows something of its own
  kOverlaid,    // they agree but for something that one has added, such as a caption
  kEdited,      // they agree once one is turned, mirrored, cropped, padded or recoloured
  kSame,        // they agree as they are, whatever their size and compression
};

struct Likeness {
  Relation relation = Relation::kUnrelated;
  // The largest local difference, as a multiple of what resizing and compression left elsewhere.
  double blemish = 0;
  // Positive if the second seems to have been made from the first, negative for the reverse, or else 0.
  int seniority = 0;
  double area = 0;  // the share of the picture in which they clearly differ
  // They pass for copies, but differ as two shots of one part, or of two parts that are alike, would.
  bool may_be_retake = false;
  double level = 0;  // how much they differ all over, as a multiple of what compression may leave
};

// Looking for edits takes several times as long.
enum class Edits : std::uint8_t { kIgnore, kSeek };

Likeness Compare(const Picture& first, const Picture& second, Edits edits);

}  // namespace hack

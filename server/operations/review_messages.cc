#include "server/operations/review_messages.h"

#include "server/operations/responses.h"

namespace hack {

std::vector<v1::ReviewImage> ReviewMessages(Store&, const ModelRecord&, std::span<const ImageRecord> images) {
  std::vector<v1::ReviewImage> messages;
  for (const ImageRecord& image : images) {
    messages.emplace_back().set_key(image.id);
    *messages.back().mutable_image() = ToMessage(image, std::nullopt);
  }
  return messages;
}

}  // namespace hack

#include "server/operations/operations.h"

namespace hack::operations {

Reply SelectNewImages(const Backend&, const Origin&, const RequestStream<v1::SelectNewImagesRequest>&,
                      v1::SelectNewImagesResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

}  // namespace hack::operations

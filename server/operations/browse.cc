#include "server/operations/operations.h"

namespace hack::operations {

Reply BrowseImages(const Backend&, const Origin&, const v1::BrowseImagesRequest&, v1::BrowseImagesResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

}  // namespace hack::operations

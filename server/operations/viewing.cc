#include "server/operations/operations.h"

namespace hack::operations {

Reply SampleDisk(const Backend&, const Origin&, const v1::SampleDiskRequest&, v1::SampleDiskResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

Reply InspectImage(const Backend&, const Origin&, const v1::InspectImageRequest&, v1::InspectImageResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

Reply GetPictures(const Backend&, const Origin&, const v1::GetPicturesRequest&, v1::GetPicturesResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

}  // namespace hack::operations

#include "server/operations/operations.h"

namespace hack::operations {

Reply ListProjects(const Backend&, const Origin&, const v1::ListProjectsRequest&, v1::ListProjectsResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

Reply OpenApp(const Backend&, const Origin&, const v1::OpenAppRequest&, v1::OpenAppResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

}  // namespace hack::operations

#include "server/operations/operations.h"

namespace hack::operations {

Reply Decide(const Backend&, const Origin&, const v1::DecideRequest&, v1::DecideResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

Reply ListDecisions(const Backend&, const Origin&, const v1::ListDecisionsRequest&,
                    v1::ListDecisionsResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

Reply GetReviewProgress(const Backend&, const Origin&, const v1::GetReviewProgressRequest&,
                        v1::GetReviewProgressResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

Reply ApplyDecisions(const Backend&, const Origin&, const v1::ApplyDecisionsRequest&,
                     const ResponseStream<v1::ApplyDecisionsResponse>&) {
  return {absl::StatusCode::kUnimplemented};
}

}  // namespace hack::operations

#include "server/operations/operations.h"

namespace hack::operations {

Reply DiffModels(const Backend&, const Origin&, const v1::DiffModelsRequest&,
                 const ResponseStream<v1::DiffModelsResponse>&) {
  return {absl::StatusCode::kUnimplemented};
}

}  // namespace hack::operations

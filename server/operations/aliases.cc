#include "server/operations/operations.h"

namespace hack::operations {

Reply SetAlias(const Backend&, const Origin&, const v1::SetAliasRequest&, v1::SetAliasResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

Reply RollBackAlias(const Backend&, const Origin&, const v1::RollBackAliasRequest&,
                    v1::RollBackAliasResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

Reply DeleteAlias(const Backend&, const Origin&, const v1::DeleteAliasRequest&, v1::DeleteAliasResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

Reply ListAliasChanges(const Backend&, const Origin&, const v1::ListAliasChangesRequest&,
                       v1::ListAliasChangesResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

}  // namespace hack::operations

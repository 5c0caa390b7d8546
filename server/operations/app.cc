#include "server/operations/operations.h"

namespace hack::operations {

Reply ListProjects(const Backend& backend, const Origin& origin, const v1::ListProjectsRequest& request,
                   v1::ListProjectsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kScore, [&](Call& call) {
    for (const std::string& project : backend.store.projects().List()) {
      if (call.caller().Has(project)) response.add_projects(ProjectName(project));
    }
  });
}

Reply OpenApp(const Backend& backend, const Origin& origin, const v1::OpenAppRequest& request,
              v1::OpenAppResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    if (!backend.invite) {
      throw Error(ErrorCode::kConflict,
                  "this daemon does not serve the review app; start it with --http-listen HOST:PORT");
    }
    const Invitation invitation = backend.invite(origin, call.caller());
    response.set_url(invitation.url);
    response.set_ticket(invitation.ticket);
  });
}

}  // namespace hack::operations

#include <spdlog/spdlog.h>

#include "proto/wire/text.h"
#include "server/operations/operations.h"
#include "server/operations/paging.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"

namespace hack::operations {
namespace {

v1::DatasetClass DatasetClassMessage(const DatasetClassRecord& listed) {
  v1::DatasetClass message;
  message.set_class_name(listed.name);
  message.set_image_count(listed.image_count);
  return message;
}

}  // namespace

Reply ListServerFolder(const Backend& backend, const Origin& origin,
                       const v1::ListServerFolderRequest& request,
                       const ResponseStream<v1::ListServerFolderResponse>& responses) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    constexpr int kEntriesAtOnce = 1000;
    const FolderListing listing = call.roots().List(FromWire(request.path()));
    v1::ListServerFolderResponse part;
    part.set_real_path(ToWire(listing.real_path));
    for (const FolderListing::Entry& listed : listing.entries) {
      v1::ServerEntry& entry = *part.add_entries();
      entry.set_name(ToWire(listed.name));
      entry.set_is_folder(listed.is_folder);
      if (part.entries_size() < kEntriesAtOnce) continue;
      if (!responses(part)) return;
      part.clear_entries();
    }
    responses(part);
  });
}

Reply GetDataset(const Backend& backend, const Origin& origin, const v1::GetDatasetRequest& request,
                 v1::GetDatasetResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    *response.mutable_dataset() =
        DatasetMessage(backend.store.datasets().Get(NameIn(kDatasets, request.name())));
  });
}

Reply ListDatasets(const Backend& backend, const Origin& origin, const v1::ListDatasetsRequest& request,
                   v1::ListDatasetsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const std::string project = ProjectOf(request.parent(), backend.limits);
    const auto fetch = [&](Page page) { return backend.store.datasets().List(project, page); };
    response.set_next_page_token(FillPage(request, 0, response.mutable_datasets(), fetch, DatasetMessage));
  });
}

Reply ListDatasetClasses(const Backend& backend, const Origin& origin,
                         const v1::ListDatasetClassesRequest& request,
                         v1::ListDatasetClassesResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const std::int64_t id = backend.store.datasets().Get(NameIn(kDatasets, request.parent())).id;
    const auto fetch = [&](Page page) { return backend.store.datasets().Classes(id, page); };
    response.set_next_page_token(
        FillPage(request, id, response.mutable_classes(), fetch, DatasetClassMessage));
  });
}

Reply ListDatasetSkips(const Backend& backend, const Origin& origin,
                       const v1::ListDatasetSkipsRequest& request, v1::ListDatasetSkipsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const std::int64_t id = backend.store.datasets().Get(NameIn(kDatasets, request.parent())).id;
    const auto fetch = [&](Page page) { return backend.store.datasets().Skips(id, page); };
    response.set_next_page_token(FillPage(request, id, response.mutable_skipped_files(), fetch, SkipMessage));
  });
}

Reply DeleteDataset(const Backend& backend, const Origin& origin, const v1::DeleteDatasetRequest& request,
                    v1::DeleteDatasetResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    if (request.unfinished())
      return response.set_upload_count(
          backend.store.datasets().DeleteUploads(NameIn(kDatasets, request.name())));
    for (const std::int64_t version :
         backend.store.datasets().Delete(NameIn(kDatasets, request.name()), request.all_versions())) {
      response.add_versions(version);
    }
    spdlog::info("deleted {}", Printable(request.name()));
  });
}

}  // namespace hack::operations

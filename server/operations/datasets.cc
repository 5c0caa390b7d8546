#include <spdlog/spdlog.h>

#include "proto/wire/text.h"
#include "server/operations/operations.h"
#include "server/operations/paging.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"

namespace hack::operations {
namespace {

v1::Dataset DatasetMessage(const DatasetRecord& dataset) {
  v1::Dataset message;
  message.set_name(dataset.name.In(kDatasets));
  message.set_version(dataset.name.version.value_or(0));
  *message.mutable_create_time() = TimestampOf(dataset.time);
  message.set_image_count(dataset.image_count);
  message.set_class_count(dataset.class_count);
  message.set_skipped_count(dataset.skipped_count);
  message.set_size_bytes(dataset.size);
  message.set_embedding_width(dataset.embedding_width);
  return message;
}

v1::DatasetClass DatasetClassMessage(const DatasetClassRecord& listed) {
  v1::DatasetClass message;
  message.set_class_name(listed.name);
  message.set_image_count(listed.image_count);
  return message;
}

// A bad file becomes a refusal. Only an input that the caller built wrongly throws.
NewItem ItemOf(const v1::Input& input, const ImportRoots& roots, const Limits& limits) {
  NewItem item{.path = input.id(), .class_name = input.class_name()};
  if (item.path.empty()) throw Error(ErrorCode::kInvalid, "an input has no id");
  if (input.has_file_hash() && input.file_hash().size() != item.hash.size()) {
    throw Error(ErrorCode::kInvalid, fmt::format("the file hash of '{}' is not 32 bytes", item.path));
  }
  if (item.class_name.empty() && !input.has_unreadable()) {
    throw Error(ErrorCode::kInvalid, fmt::format("'{}' has no class", item.path));
  }
  try {
    limits.CheckPath(item.path);
    limits.CheckName(item.class_name);
    if (input.has_file_hash()) {
      std::ranges::copy(input.file_hash(), item.hash.begin());
      return item;
    }
    std::string file = FileOf(input, roots, limits);
    const InputHeader header = limits.CheckFile(file);
    item.size = std::ssize(file);
    item.longest_side = static_cast<std::int64_t>(std::max(header.image.width, header.image.height));
    item.embedding_width = header.embedding_width;
    item.hash = Sha256(file);
    item.location = FromWire(input.server_path());
    if (item.location.empty()) item.content = std::move(file);
  } catch (const Error& error) {
    item.refusal = error.what();
  }
  return item;
}

}  // namespace

Reply CreateUpload(const Backend& backend, const Origin& origin, const v1::CreateUploadRequest& request,
                   v1::CreateUploadResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const ResourceName dataset{ProjectOf(request.parent(), backend.limits),
                               NewName(request.dataset_id(), backend.limits)};
    const std::int64_t id = backend.store.datasets().CreateUpload(dataset, RequestId(request.request_id()));
    response.set_upload(ResourceName{dataset.project, std::to_string(id)}.In(kUploads));
  });
}

Reply AppendInputs(const Backend& backend, const Origin& origin, const v1::AppendInputsRequest& request,
                   v1::AppendInputsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    const Numbered upload = NumberedIn(kUploads, request.upload());
    CheckInputCount(request.inputs_size());
    std::vector<NewItem> items;
    for (const v1::Input& input : request.inputs()) {
      if (input.has_server_path()) call.Check();
      items.push_back(ItemOf(input, call.roots(), backend.limits));
    }
    call.Check();
    for (const int position : backend.store.datasets().Append(
             upload.project, upload.id, items,
             {backend.limits.images, backend.limits.classes, backend.quotas.project_bytes})) {
      response.add_missing(position);
    }
  });
}

Reply FinishUpload(const Backend& backend, const Origin& origin, const v1::FinishUploadRequest& request,
                   v1::FinishUploadResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const Numbered upload = NumberedIn(kUploads, request.upload());
    const DatasetRecord dataset = backend.store.datasets().FinishUpload(upload.project, upload.id);
    spdlog::info("stored {}: {} images", Printable(dataset.name.In(kDatasets)), dataset.image_count);
    *response.mutable_dataset() = DatasetMessage(dataset);
  });
}

Reply DeleteUpload(const Backend& backend, const Origin& origin, const v1::DeleteUploadRequest& request,
                   v1::DeleteUploadResponse& /*response*/) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const Numbered upload = NumberedIn(kUploads, request.upload());
    backend.store.datasets().DeleteUpload(upload.project, upload.id);
  });
}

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

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <map>
#include <ranges>

#include "core/imaging/decode.h"
#include "proto/layout/class_names.h"
#include "proto/wire/text.h"
#include "server/operations/boxes.h"
#include "server/operations/operations.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"

namespace hack::operations {
namespace {

constexpr std::size_t kCropBytesStoredAtOnce = 64 << 20;
constexpr std::int64_t kMostReasonBytes = 1024;

// Only an input that the caller built wrongly throws.
void CheckInput(const v1::Input& input) {
  const auto check = [&](const std::string& id, const std::string& class_name, bool is_refused) {
    if (id.empty()) throw Error(ErrorCode::kInvalid, "an input has no id");
    if (class_name.empty() && !is_refused && !input.has_unreadable())
      throw Error(ErrorCode::kInvalid, fmt::format("'{}' has no class", id));
  };
  if (input.boxes_size() == 0) check(input.id(), input.class_name(), false);
  for (const v1::Box& box : input.boxes()) check(box.id(), box.class_name(), !box.unreadable().empty());
  if (input.has_file_hash() && input.file_hash().size() != Digest().size())
    throw Error(ErrorCode::kInvalid, fmt::format("the file hash of '{}' is not 32 bytes", input.id()));
  if (input.has_file_hash() && input.boxes_size() > 0)
    throw Error(ErrorCode::kInvalid,
                fmt::format("'{}' has boxes, so it needs its file and not only a hash", input.id()));
}

// A text that is too long keeps its start, and a hash of the whole, which tells it from others.
std::string Abridged(std::string_view text, std::int64_t limit) {
  constexpr std::int64_t kMostKept = 200;
  const std::string bytes = FromWire(text);
  if (std::ssize(bytes) <= limit) return std::string(text);
  const std::string short_form = fmt::format("{}... ({:02x})", ToWire(bytes.substr(0, kMostKept)),
                                             fmt::join(Sha256(bytes) | std::views::take(8), ""));
  return short_form.size() < text.size() ? short_form : std::string(text);
}

// A bad file becomes a refusal. `fill` gives the item its content, or throws Error.
NewItem ItemOf(std::string_view id, std::string_view class_name, const Limits& limits, const auto& fill) {
  NewItem item{.path = Abridged(id, limits.path_bytes),
               .class_name = Abridged(class_name, limits.name_bytes)};
  try {
    limits.CheckPath(id);
    limits.CheckName(class_name);
    fill(item);
  } catch (const Error& error) {
    item.refusal = Abridged(error.what(), kMostReasonBytes);
  }
  return item;
}

void SetFile(NewItem& item, std::string file, const Backend& backend) {
  const InputHeader header = backend.limits.CheckFile(file);
  RequireDecodable(header.image, backend.training_memory.first, backend.training_memory.second);
  item.decoding_bytes = DecodingBytes(header.image);
  item.size = std::ssize(file);
  item.longest_side = static_cast<std::int64_t>(std::max(header.image.width, header.image.height));
  item.embedding_width = header.embedding_width;
  item.needs_choices = header.image.NeedsChoices();
  item.hash = Sha256(file);
  if (item.location.empty()) item.content = std::move(file);
}

NewItem WholeItem(const v1::Input& input, const ImportRoots& roots, const Backend& backend) {
  return ItemOf(input.id(), input.class_name(), backend.limits, [&](NewItem& item) {
    if (input.has_file_hash())
      return static_cast<void>(std::ranges::copy(input.file_hash(), item.hash.begin()));
    std::string file = FileOf(input, roots, backend.limits);
    item.location = FromWire(input.server_path());
    SetFile(item, std::move(file), backend);
  });
}

NewItem BoxItem(const v1::Box& box, OrError<std::string> file, const Backend& backend) {
  return ItemOf(box.id(), box.class_name(), backend.limits, [&](NewItem& item) {
    if (const auto* const error = std::get_if<Error>(&file)) throw Error(*error);
    SetFile(item, std::get<std::string>(std::move(file)), backend);
  });
}

std::vector<std::string> ClassNames(DatasetStore& datasets, const Numbered& upload) {
  std::vector<std::string> names;
  for (DatasetClassRecord& listed : datasets.UploadClasses(upload.project, upload.id))
    names.push_back(std::move(listed.name));
  return names;
}

// The shortest spelling stays: the composed one, and 1 and not 1.0.
void MergeSpellings(DatasetStore& datasets, const Numbered& upload) {
  std::vector<std::string> names = ClassNames(datasets, upload);
  std::ranges::stable_sort(names, {}, &std::string::size);
  std::map<std::string, std::string> by_key;
  for (const std::string& name : names) {
    const auto [kept, is_first] = by_key.try_emplace(ClassKey(name), name);
    if (!is_first) datasets.MergeClass(upload.project, upload.id, name, kept->second);
  }
}

}  // namespace

Reply CreateUpload(const Backend& backend, const Origin& origin, const v1::CreateUploadRequest& request,
                   v1::CreateUploadResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const ResourceName dataset{ProjectOf(request.parent(), backend.limits),
                               NewName(request.dataset_id(), backend.limits)};
    backend.store.datasets().RequireRoom(dataset.project, 0, backend.quotas.project_bytes);
    const std::int64_t id = backend.store.datasets().CreateUpload(dataset, RequestId(request.request_id()));
    response.set_upload(ResourceName{dataset.project, std::to_string(id)}.In(kUploads));
  });
}

Reply AppendInputs(const Backend& backend, const Origin& origin, const v1::AppendInputsRequest& request,
                   v1::AppendInputsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    const Numbered upload = NumberedIn(kUploads, request.upload());
    CheckInputCount(request.inputs());
    std::ranges::for_each(request.inputs(), CheckInput);
    std::vector<NewItem> items;
    std::vector<int> positions;  // of each item's input
    std::size_t crop_bytes = 0;
    const auto store = [&] {
      call.Check();
      for (const int index : backend.store.datasets().Append(
               upload.project, upload.id, items,
               {backend.limits.images, backend.limits.classes, backend.quotas.project_bytes}))
        response.add_missing(positions[index]);
      items.clear();
      positions.clear();
      crop_bytes = 0;
    };
    for (int position = 0; position < request.inputs_size(); ++position) {
      const v1::Input& input = request.inputs(position);
      if (input.has_server_path() || input.boxes_size() > 0) call.Check();
      if (input.boxes_size() == 0) {
        items.push_back(WholeItem(input, call.roots(), backend));
        positions.push_back(position);
      }
      CutBoxes(backend, call, input, [&](const v1::Box& box, OrError<std::string> file) {
        crop_bytes += items.emplace_back(BoxItem(box, std::move(file), backend)).content.size();
        positions.push_back(position);
        if (crop_bytes >= kCropBytesStoredAtOnce) store();
      });
    }
    store();
  });
}

Reply FinishUpload(const Backend& backend, const Origin& origin, const v1::FinishUploadRequest& request,
                   v1::FinishUploadResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const Numbered upload = NumberedIn(kUploads, request.upload());
    DatasetStore& datasets = backend.store.datasets();
    if (request.merge_classes()) MergeSpellings(datasets, upload);
    const DatasetRecord dataset = datasets.FinishUpload(upload.project, upload.id);
    spdlog::info("stored {}: {} images", Printable(dataset.name.In(kDatasets)), dataset.image_count);
    backend.queue.housekeeper().NoteNewVersion();
    *response.mutable_dataset() = DatasetMessage(dataset);
    for (const std::string& warning : WarnOfLookalikes(ClassNames(datasets, upload)))
      response.add_warnings(warning);
  });
}

Reply DeleteUpload(const Backend& backend, const Origin& origin, const v1::DeleteUploadRequest& request,
                   v1::DeleteUploadResponse& /*response*/) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const Numbered upload = NumberedIn(kUploads, request.upload());
    backend.store.datasets().DeleteUpload(upload.project, upload.id);
  });
}

}  // namespace hack::operations

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <future>

#include "client/commands/batcher.h"
#include "client/commands/ranked_source.h"
#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "client/output/parting_words.h"
#include "client/output/progress.h"
#include "hack/v1/dataset_service.grpc.pb.h"
#include "proto/wire/digest.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

using DatasetStub = v1::DatasetService::Stub;

constexpr int kUploadedAtOnce = 4096;
constexpr std::size_t kWorthAsking = 16 << 10;  // a smaller file is quicker sent than asked about

// Returns the positions of the bare hashes that the project lacks.
std::vector<int> Offer(const Connection& daemon, const std::string& upload, Inputs inputs) {
  std::vector<int> missing;
  int sent = 0;
  daemon.SendInPieces(std::move(inputs), [&](Inputs& piece) {
    v1::AppendInputsRequest request;
    request.set_upload(upload);
    request.mutable_inputs()->Swap(&piece);
    const absl::Cleanup give_back = [&] { request.mutable_inputs()->Swap(&piece); };
    const v1::AppendInputsResponse response = daemon.Call(&DatasetStub::AppendInputs, request);
    for (const int position : response.missing()) missing.push_back(sent + position);
    sent += request.inputs_size();
  });
  return missing;
}

// Larger files go as hashes first, so that those that the project has are not sent again.
void Append(const Connection& daemon, const std::string& upload, Inputs inputs) {
  std::vector<v1::Input> withheld(inputs.size());
  for (int i = 0; i < inputs.size(); ++i) {
    if (inputs[i].file().size() < kWorthAsking || inputs[i].boxes_size() > 0) continue;
    std::string file = std::move(*inputs[i].mutable_file());
    const Digest hash = Sha256(file);
    inputs[i].set_file_hash(hash.data(), hash.size());
    (withheld[i] = inputs[i]).set_file(std::move(file));
  }
  Inputs wanted;
  for (const int position : Offer(daemon, upload, std::move(inputs)))
    wanted.Add(std::move(withheld.at(position)));
  if (!wanted.empty()) Offer(daemon, upload, std::move(wanted));
}

// One batch is read while the last is being stored.
void SendAll(const Connection& daemon, const std::string& upload, Source& source,
             const std::string& loose_class) {
  ProgressMeter meter;
  std::future<void> sending = std::async(std::launch::deferred, [] {});
  Batcher batcher(kUploadedAtOnce, [&](Inputs inputs) {
    sending.get();
    sending = std::async(std::launch::async, Append, std::cref(daemon), upload, std::move(inputs));
  });
  source.Read([&](v1::Input& input, double fraction) {
    if (input.class_name().empty()) input.set_class_name(loose_class);
    batcher.Add(std::move(input));
    meter.Show("submitting", fraction);
  });
  batcher.Flush();
  sending.get();
  meter.Finish();
}

v1::Dataset Finish(const Connection& daemon, const std::string& upload, const SubmitFlags& flags) {
  const std::filesystem::path& source = flags.source;
  v1::FinishUploadRequest request;
  request.set_upload(upload);
  request.set_merge_classes(!flags.source_flags.IsPlain());
  try {
    const v1::FinishUploadResponse response = daemon.Call(&DatasetStub::FinishUpload, request);
    for (const std::string& warning : response.warnings()) Warn(warning);
    return response.dataset();
  } catch (const Failure& failure) {
    throw Failure(fmt::format("cannot submit '{}': {}", ToWire(source.string()), failure.what()));
  }
}

// If the daemon is gone, it keeps the upload for a day, and what it has of it spares the next try some
// sending.
void Abandon(const Connection& daemon, const std::string& upload) {
  v1::DeleteUploadRequest request;
  request.set_upload(upload);
  v1::DeleteUploadResponse response;
  static_cast<void>(
      DatasetStub(daemon.channel()).DeleteUpload(daemon.NewContext().get(), request, &response));
}

}  // namespace

Uploaded Upload(const Connection& daemon, const SubmitFlags& flags) {
  RequireExists(flags.source);
  const auto source = OpenFor(daemon, flags.source, flags.source_flags);
  if (!source->summary().empty()) Note(source->summary());
  v1::CreateUploadRequest request;
  request.set_parent(daemon.Project());
  request.set_dataset_id(flags.name.empty() ? NameFor(flags.source) : ToWire(flags.name));
  request.set_request_id(RandomToken());
  const std::string upload = daemon.Call(&DatasetStub::CreateUpload, request).upload();
  const PartingWords parting(
      fmt::format("the upload is not finished, and no job has started. Within a day the same command goes on "
                  "with it; `{} dataset delete {} --unfinished` gives it up",
                  daemon.Command(), request.dataset_id()));
  try {
    SendAll(daemon, upload, *source, NameFor(flags.source));
    v1::Dataset dataset = Finish(daemon, upload, flags);
    RememberSource(daemon, dataset.name(), flags);
    return {std::move(dataset), source->other_splits()};
  } catch (const std::exception&) {
    Abandon(daemon, upload);
    throw;
  }
}

}  // namespace hack

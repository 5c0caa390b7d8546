#include <fmt/format.h>

#include "core/codecs/header.h"
#include "hack/worker/v1/worker_service.grpc.pb.h"
#include "proto/wire/text.h"
#include "server/operations/streams.h"
#include "server/rpc/calls.h"
#include "server/rpc/services.h"
#include "server/worker/messages.h"

namespace hack {
namespace {

namespace api = worker::v1;

constexpr std::size_t kChunkBytes = 1 << 20;
constexpr std::size_t kLargeFileBytes = 256 << 10;
constexpr std::uint64_t kPackingCacheBytes = 64 << 20;

Claim ClaimOf(const grpc::ServerContext* context) {
  return {std::string(Metadata(*context, "worker-token")), std::string(Metadata(*context, "worker-task"))};
}

const Draft& DraftOf(const Lease& lease) {
  if (lease.workload->draft) return *lease.workload->draft;
  throw Error(ErrorCode::kConflict, "this worker's job has no draft yet");
}

const DraftClass& ClassOf(const Lease& lease) {
  if (lease.task.own_class) return *lease.task.own_class;
  throw Error(ErrorCode::kConflict, "this worker's task is not about a class");
}

api::ReadFeaturesResponse RowsMessage(const Features& rows) {
  api::ReadFeaturesResponse message;
  message.set_hashes(rows.hashes().data(), rows.hashes().size_bytes());
  message.set_rows(rows.bytes().data(), rows.bytes().size());
  return message;
}

api::ReadClassesResponse StoredClassMessage(const StoredClass& stored) {
  api::ReadClassesResponse message;
  message.set_name(stored.name);
  message.set_weights(stored.saved.weights);
  message.set_bank(stored.saved.bank);
  message.mutable_mean()->Assign(stored.saved.mean.begin(), stored.saved.mean.end());
  message.mutable_rivals()->Assign(stored.saved.rivals.begin(), stored.saved.rivals.end());
  return message;
}

api::ReadPicturesResponse PicturesMessage(std::span<const StoredPicture> pictures, const Features& rows) {
  api::ReadPicturesResponse message;
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    api::ReadPicturesResponse::Picture& sent = *message.add_pictures();
    sent.set_id(pictures[i].id);
    sent.set_hash(pictures[i].hash.data(), pictures[i].hash.size());
    sent.set_longest_side(pictures[i].longest_side);
    sent.set_sketch(PackSketch(pictures[i].sketch));
    sent.set_row(rows.row(i).data(), rows.row(i).size());
  }
  return message;
}

// Writes one message for each run of a few hundred items, until the worker stops listening.
template <typename Item, typename Response>
void WriteInRuns(std::span<const Item> items, grpc::ServerWriter<Response>* writer, const auto& message_of) {
  constexpr std::size_t kRun = 256;
  for (std::size_t done = 0; done < items.size(); done += kRun) {
    if (!writer->Write(message_of(items.subspan(done, std::min(kRun, items.size() - done))))) return;
  }
}

class WorkerService final : public api::WorkerService::Service {
 public:
  explicit WorkerService(const Backend& backend)
      : store_(backend.store),
        queue_(backend.queue),
        cards_(backend.cards),
        roots_(backend.roots),
        limits_(backend.limits) {}

  grpc::Status TakeTask(grpc::ServerContext* context, const api::TakeTaskRequest*,
                        api::TakeTaskResponse* response) override {
    return Handle([&] {
      const std::shared_ptr<TaskBoard> board = BoardOf(context);
      if (const std::optional<Lease> lease = board->Take(ClaimOf(context).token))
        *response = TaskMessage(*lease);
      else
        response->set_stage(board->StageName());
      response->set_stay(board->KeepsIdleWorkers());
    });
  }

  grpc::Status Beat(grpc::ServerContext* context, const api::BeatRequest*, api::BeatResponse*) override {
    return Handle([&] { BoardOf(context)->Hear(ClaimOf(context).token); });
  }

  grpc::Status ReportProgress(grpc::ServerContext* context, const api::ReportProgressRequest* request,
                              api::ReportProgressResponse* response) override {
    return Handle(
        [&] { response->set_give_way(BoardOf(context)->Report(ClaimOf(context), request->fraction())); });
  }

  grpc::Status FailTask(grpc::ServerContext* context, const api::FailTaskRequest* request,
                        api::FailTaskResponse*) override {
    return Handle([&] { BoardOf(context)->Fail(ClaimOf(context), request->error()); });
  }

  grpc::Status ReviewCard(grpc::ServerContext* context, const api::ReviewCardRequest* request,
                          api::ReviewCardResponse* response) override {
    return Handle([&] {
      const std::int64_t job_id = LeaseOf(context).workload->job_id;
      const JobLog log(store_.jobs(), job_id);
      if (!request->warning().empty()) log.Write(Severity::kWarning, ToWire(request->warning()));
      if (!request->detail().empty()) log.Write(Severity::kDetail, ToWire(request->detail()));
      if (request->has_use_that_passed())
        cards_.NoteCheck(request->card(), GpuUseIn(request->use_that_passed()));
      if (request->has_use_that_faulted())
        cards_.NoteFault(job_id, request->card(), GpuUseIn(request->use_that_faulted()));
      const CardStanding standing = cards_.StandingOf(job_id, request->card());
      response->set_use(static_cast<std::uint32_t>(standing.use));
      response->set_needs_check(standing.needs_check);
    });
  }

  grpc::Status ReadFiles(grpc::ServerContext* context, const api::ReadFilesRequest*,
                         grpc::ServerWriter<api::ReadFilesResponse>* writer) override {
    return Handle([&] {
      const Lease lease = LeaseOf(context);
      if (!lease.task.files) return;
      api::ReadFilesResponse chunk;
      std::size_t bytes = 0;
      for (const StoredFile& stored : lease.task.files()) {
        api::ReadFilesResponse::File& file = *chunk.add_files();
        file.set_id(stored.id);
        file.set_is_kept(stored.is_kept);
        std::optional<std::string> packed = store_.features().Read(stored);
        packed ? file.set_content(std::move(*packed)) : ReadInPlace(stored, file);
        if (file.content().size() > kLargeFileBytes)
          file.set_content(Trimmed(std::move(*file.mutable_content())));
        bytes += stored.size;
        if (bytes < kChunkBytes) continue;
        if (!writer->Write(std::exchange(chunk, {}))) return;
        bytes = 0;
      }
      writer->Write(chunk);
    });
  }

  grpc::Status ReadBackbone(grpc::ServerContext* context, const api::ReadBackboneRequest*,
                            grpc::ServerWriter<api::ReadBackboneResponse>* writer) override {
    return Handle([&] {
      const auto weights = LeaseOf(context).workload->backbone;
      if (weights) InParts(ResponsesOf<api::ReadBackboneResponse>(writer))(*weights);
    });
  }

  grpc::Status ReadFeatures(grpc::ServerContext* context, const api::ReadFeaturesRequest* request,
                            grpc::ServerWriter<api::ReadFeaturesResponse>* writer) override {
    return Handle([&] {
      const Lease lease = LeaseOf(context);
      const Draft& draft = DraftOf(lease);
      if (request->spoiled())
        return static_cast<void>(writer->Write(RowsMessage(store_.drafts().ReadSpoiled(draft))));
      const std::size_t chunk_rows = 1 + kChunkBytes / draft.settings.training.encoder.RowShape().RowBytes();
      const auto beyond_norm =
          request->has_beyond_norm() ? std::optional(request->beyond_norm()) : std::nullopt;
      std::optional<InputHash> after;
      for (std::size_t left = request->limit(); left > 0;) {
        const Features rows = store_.drafts().ReadInputs(draft, request->class_number(), after,
                                                         std::min(left, chunk_rows), beyond_norm);
        if (rows.empty() || !writer->Write(RowsMessage(rows))) return;
        after = rows.hashes().back();
        left -= rows.size();
      }
    });
  }

  grpc::Status ReadPictures(grpc::ServerContext* context, const api::ReadPicturesRequest*,
                            grpc::ServerWriter<api::ReadPicturesResponse>* writer) override {
    return Handle([&] {
      const Lease lease = LeaseOf(context);
      WriteInRuns<StoredPicture>(store_.copies().Pictures(DraftOf(lease)), writer, [&](auto pictures) {
        return PicturesMessage(pictures, store_.copies().Rows(DraftOf(lease), pictures));
      });
    });
  }

  grpc::Status ReadThumbnails(grpc::ServerContext* context, const api::ReadThumbnailsRequest* request,
                              grpc::ServerWriter<api::ReadThumbnailsResponse>* writer) override {
    return Handle([&] {
      const Lease lease = LeaseOf(context);
      WriteInRuns<std::int64_t>(request->picture_ids(), writer, [&](auto ids) {
        api::ReadThumbnailsResponse chunk;
        for (std::string& thumbnail : store_.copies().Thumbnails(DraftOf(lease), ids))
          chunk.add_thumbnails(std::move(thumbnail));
        return chunk;
      });
    });
  }

  grpc::Status ReadLeaders(grpc::ServerContext* context, const api::ReadLeadersRequest*,
                           grpc::ServerWriter<api::ReadLeadersResponse>* writer) override {
    return Handle([&] {
      const std::int64_t draft_id = DraftOf(LeaseOf(context)).id;
      WriteInRuns<CopyLink>(store_.models().Copies(draft_id), writer, [](auto links) {
        api::ReadLeadersResponse chunk;
        for (const CopyLink& link : links) *chunk.add_links() = LinkMessage(link);
        return chunk;
      });
    });
  }

  grpc::Status ReadClasses(grpc::ServerContext* context, const api::ReadClassesRequest*,
                           grpc::ServerWriter<api::ReadClassesResponse>* writer) override {
    return Handle([&] {
      const std::int64_t draft_id = DraftOf(LeaseOf(context)).id;
      store_.models().ForEachClass(
          draft_id, [&](const StoredClass& stored) { writer->Write(StoredClassMessage(stored)); });
    });
  }

  grpc::Status ListClasses(grpc::ServerContext* context, const api::ListClassesRequest*,
                           grpc::ServerWriter<api::ListClassesResponse>* writer) override {
    return Handle([&] {
      for (const ClassInPlay& listed : store_.screening().Classes(DraftOf(LeaseOf(context)))) {
        api::ListClassesResponse message;
        message.set_number(listed.number);
        message.set_name(listed.name);
        message.set_distinct_count(listed.distinct_count);
        message.set_is_wanted(listed.is_wanted);
        if (!writer->Write(message)) return;
      }
    });
  }

  grpc::Status ReadOpinion(grpc::ServerContext* context, const api::ReadOpinionRequest*,
                           grpc::ServerWriter<api::ReadOpinionResponse>* writer) override {
    return Handle([&] {
      const std::int64_t draft_id = DraftOf(LeaseOf(context)).id;
      InParts(ResponsesOf<api::ReadOpinionResponse>(writer))(store_.screening().OpinionOf(draft_id));
    });
  }

  grpc::Status ReadBank(grpc::ServerContext* context, const api::ReadBankRequest* request,
                        grpc::ServerWriter<api::ReadBankResponse>* writer) override {
    return Handle([&] {
      const Lease lease = LeaseOf(context);
      InParts(ResponsesOf<api::ReadBankResponse>(writer))(
          store_.screening().BankOf(DraftOf(lease), request->class_number()));
    });
  }

  grpc::Status ReadPatchBank(grpc::ServerContext* context, const api::ReadPatchBankRequest*,
                             grpc::ServerWriter<api::ReadPatchBankResponse>* writer) override {
    return Handle([&] {
      const Lease lease = LeaseOf(context);
      InParts(ResponsesOf<api::ReadPatchBankResponse>(writer))(
          store_.details().BankOf(DraftOf(lease), ClassOf(lease).number));
    });
  }

  grpc::Status ReadRegions(grpc::ServerContext* context, const api::ReadRegionsRequest*,
                           grpc::ServerWriter<api::ReadRegionsResponse>* writer) override {
    return Handle([&] {
      const Lease lease = LeaseOf(context);
      WriteInRuns<Regions>(store_.details().RegionsOf(DraftOf(lease), ClassOf(lease).number), writer,
                           [](auto some) {
                             api::ReadRegionsResponse chunk;
                             for (const Regions& regions : some) {
                               chunk.add_oddest(regions.oddest);
                               chunk.add_usual(regions.usual);
                             }
                             return chunk;
                           });
    });
  }

  grpc::Status ReadParticles(grpc::ServerContext* context, const api::ReadParticlesRequest* request,
                             grpc::ServerWriter<api::ReadParticlesResponse>* writer) override {
    return Handle([&] {
      const Lease lease = LeaseOf(context);
      const std::size_t count = std::min<std::size_t>(request->count(), ClassOf(lease).distinct_count);
      const auto packing = packings_.Get(static_cast<std::int64_t>(count), {count * sizeof(Point)},
                                         [count] { return std::make_shared<const Packing>(Pack(count)); });
      api::ReadParticlesResponse chunk;
      for (const Point particle : *packing) {
        chunk.add_coordinates(particle.x);
        chunk.add_coordinates(particle.y);
        if (chunk.coordinates_size() * sizeof(double) >= kChunkBytes &&
            !writer->Write(std::exchange(chunk, {})))
          return;
      }
      writer->Write(chunk);
    });
  }

  grpc::Status ReadCheckpoint(grpc::ServerContext* context, const api::ReadCheckpointRequest*,
                              grpc::ServerWriter<api::ReadCheckpointResponse>* writer) override {
    return Handle([&] {
      const Lease lease = LeaseOf(context);
      const std::string checkpoint = store_.drafts().ReadCheckpoint(DraftOf(lease), ClassOf(lease));
      if (checkpoint.empty()) return;
      JobLog(store_.jobs(), lease.workload->job_id)
          .Write(Severity::kDetail,
                 fmt::format("class '{}' goes on from its checkpoint", ClassOf(lease).name));
      InParts(ResponsesOf<api::ReadCheckpointResponse>(writer))(checkpoint);
    });
  }

  grpc::Status SaveCheckpoint(grpc::ServerContext* context,
                              grpc::ServerReader<api::SaveCheckpointRequest>* reader,
                              api::SaveCheckpointResponse*) override {
    return Handle([&] {
      LeaseOf(context);
      std::string checkpoint;
      for (api::SaveCheckpointRequest chunk; !chunk.is_last(); checkpoint += chunk.part()) {
        if (!reader->Read(&chunk)) throw Error(ErrorCode::kInvalid, "the checkpoint is cut short");
      }
      const Lease lease = LeaseOf(context);
      store_.drafts().SaveCheckpoint(DraftOf(lease), ClassOf(lease), checkpoint);
      BoardOf(context)->NoteCheckpoint(ClaimOf(context));
    });
  }

  grpc::Status FinishTask(grpc::ServerContext* context, grpc::ServerReader<api::FinishTaskRequest>* reader,
                          api::FinishTaskResponse*) override {
    return Handle([&] {
      LeaseOf(context);
      TaskOutcome outcome = ReceiveOutcome(RequestsOf<api::FinishTaskRequest>(reader));
      // Files that failed are tried again after a restart.
      const bool is_headway =
          outcome.files.empty() ||
          std::ranges::any_of(outcome.files, [](const FileFeatures& file) { return file.failure.empty(); });
      const std::shared_ptr<TaskBoard> board = BoardOf(context);  // keeps the job alive for its task
      LeaseOf(context).task.save(std::move(outcome));             // it may have ended during the stream
      board->Finish(ClaimOf(context), is_headway);
    });
  }

 private:
  std::shared_ptr<TaskBoard> BoardOf(const grpc::ServerContext* context) const {
    return queue_.BoardFor(ClaimOf(context).token);
  }
  Lease LeaseOf(const grpc::ServerContext* context) const { return BoardOf(context)->Held(ClaimOf(context)); }

  // Any place where the file was seen will do, if the bytes there are still the same.
  void ReadInPlace(const StoredFile& stored, api::ReadFilesResponse::File& file) {
    const std::vector<Sighting> sightings = store_.features().Sightings(stored);
    if (sightings.empty())
      throw Error(ErrorCode::kCorrupt,
                  "a file was lost with a damaged pack; submit the data set again, which mends it");
    for (const Sighting& sighting : sightings) {
      try {
        std::string content = roots_.Read(sighting.path, limits_);
        if (Sha256(content) == sighting.hash) return file.set_content(std::move(content));
        file.set_failure("the file has changed since it was submitted");
      } catch (const Error& error) {
        file.set_failure(
            ToWire(fmt::format("{} could be read when it was submitted, but not now ({}); submit it again",
                               sighting.path, error.what())));
      }
    }
  }

  Store& store_;
  const JobQueue& queue_;
  CardRecords& cards_;
  const ImportRoots& roots_;
  const Limits& limits_;
  SharedCache<Packing> packings_{kPackingCacheBytes};  // by count
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(const Backend& backend) {
  return std::make_unique<WorkerService>(backend);
}

}  // namespace hack

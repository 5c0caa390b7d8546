#include <fmt/format.h>

#include <set>

#include "hack/worker/v1/worker_service.grpc.pb.h"
#include "proto/wire/text.h"
#include "server/rpc/parts.h"
#include "server/rpc/services.h"
#include "server/rpc/status.h"
#include "server/rpc/task_messages.h"

namespace hack {
namespace {

namespace api = worker::v1;

constexpr std::size_t kChunkBytes = 1 << 20;
constexpr std::uint64_t kPackingCacheBytes = 64 << 20;

Claim ClaimOf(const grpc::ServerContext* context) {
  return {std::string(Metadata(*context, "worker-token")), std::string(Metadata(*context, "worker-task"))};
}

template <typename Work>
const Work& WorkOf(const Lease& lease) {
  const auto* const work = std::get_if<Work>(&lease.task.work);
  if (work == nullptr) throw Error(ErrorCode::kConflict, "this worker holds another kind of task");
  return *work;
}

class WorkerService final : public api::WorkerService::Service {
 public:
  explicit WorkerService(const Backend& backend)
      : store_(backend.store), board_(backend.board), roots_(backend.roots), limits_(backend.limits) {}

  grpc::Status TakeTask(grpc::ServerContext* context, const api::TakeTaskRequest*,
                        api::TakeTaskResponse* response) override {
    return Handle([&] {
      const std::optional<Lease> lease = board_.Take(ClaimOf(context).token);
      if (!lease) return;
      *response = TaskMessage(lease->task);
      response->set_threads(lease->threads);
      response->set_job_id(lease->job_id);
      response->set_key(lease->task.key);
      response->set_version(HACK_VERSION);
    });
  }

  grpc::Status ReportProgress(grpc::ServerContext* context, const api::ReportProgressRequest* request,
                              api::ReportProgressResponse*) override {
    return Handle([&] { board_.Report(ClaimOf(context), request->fraction()); });
  }

  grpc::Status FailTask(grpc::ServerContext* context, const api::FailTaskRequest* request,
                        api::FailTaskResponse*) override {
    return Handle([&] { board_.Fail(ClaimOf(context), request->error()); });
  }

  grpc::Status ReadFiles(grpc::ServerContext* context, const api::ReadFilesRequest*,
                         grpc::ServerWriter<api::ReadFilesResponse>* writer) override {
    return Handle([&] {
      api::ReadFilesResponse chunk;
      std::size_t bytes = 0;
      for (const StoredFile& stored : FilesOf(board_.Held(ClaimOf(context)))) {
        api::ReadFilesResponse::File& file = *chunk.add_files();
        file.set_id(stored.id);
        std::optional<std::string> packed = store_.features().Read(stored);
        packed ? file.set_content(std::move(*packed)) : ReadInPlace(stored, file);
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
      const auto weights = WorkOf<FeaturesTask>(board_.Held(ClaimOf(context))).backbone;
      if (weights) InParts (*writer)(*weights);
    });
  }

  grpc::Status ReadFeatures(grpc::ServerContext* context, const api::ReadFeaturesRequest* request,
                            grpc::ServerWriter<api::ReadFeaturesResponse>* writer) override {
    return Handle([&] {
      const Lease lease = board_.Held(ClaimOf(context));
      const auto* const review = std::get_if<ReviewTask>(&lease.task.work);
      const Draft& draft = review != nullptr ? *review->draft : *WorkOf<FitTask>(lease).draft;
      if (request->spoiled())
        return static_cast<void>(writer->Write(RowsMessage(store_.drafts().ReadSpoiled(draft))));
      const std::size_t chunk_rows = 1 + kChunkBytes / draft.settings.training.encoder.RowShape().RowBytes();
      const auto read = review != nullptr ? &DraftStore::ReadSuspects : &DraftStore::ReadInputs;
      std::optional<InputHash> after;
      for (std::size_t left = request->limit() > 0 ? request->limit() : SIZE_MAX; left > 0;) {
        const Features rows =
            (store_.drafts().*read)(draft, request->class_number(), after, std::min(left, chunk_rows));
        if (rows.empty() || !writer->Write(RowsMessage(rows))) return;
        after = rows.hashes().back();
        left -= rows.size();
      }
    });
  }

  grpc::Status ReadClasses(grpc::ServerContext* context, const api::ReadClassesRequest*,
                           grpc::ServerWriter<api::ReadClassesResponse>* writer) override {
    return Handle([&] {
      const std::int64_t draft_id = WorkOf<ReviewTask>(board_.Held(ClaimOf(context))).draft->id;
      store_.models().ForEachClass(
          draft_id, [&](const StoredClass& stored) { writer->Write(SavedClassMessage(stored.saved)); });
    });
  }

  grpc::Status ReadParticles(grpc::ServerContext* context, const api::ReadParticlesRequest*,
                             grpc::ServerWriter<api::ReadParticlesResponse>* writer) override {
    return Handle([&] {
      const Lease lease = board_.Held(ClaimOf(context));
      const std::size_t count = WorkOf<FitTask>(lease).trained.distinct_count;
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
      const Lease lease = board_.Held(ClaimOf(context));
      const auto& task = WorkOf<FitTask>(lease);
      const std::string checkpoint = store_.drafts().ReadCheckpoint(*task.draft, task.trained);
      if (checkpoint.empty()) return;
      JobLog(store_.jobs(), lease.job_id)
          .Write(Severity::kDetail, fmt::format("class '{}' goes on from its checkpoint", task.trained.name));
      InParts (*writer)(checkpoint);
    });
  }

  grpc::Status SaveCheckpoint(grpc::ServerContext* context,
                              grpc::ServerReader<api::SaveCheckpointRequest>* reader,
                              api::SaveCheckpointResponse*) override {
    return Handle([&] {
      board_.Held(ClaimOf(context));
      std::string checkpoint;
      for (api::SaveCheckpointRequest chunk; !chunk.is_last(); checkpoint += chunk.part()) {
        if (!reader->Read(&chunk)) throw Error(ErrorCode::kInvalid, "the checkpoint is cut short");
      }
      const Lease lease = board_.Held(ClaimOf(context));
      const auto& task = WorkOf<FitTask>(lease);
      store_.drafts().SaveCheckpoint(*task.draft, task.trained, checkpoint);
      board_.NoteCheckpoint(ClaimOf(context));
    });
  }

  grpc::Status FinishSurvey(grpc::ServerContext* context, const api::FinishSurveyRequest* request,
                            api::FinishSurveyResponse*) override {
    return Handle([&] {
      const auto decoded = static_cast<double>(request->decoded());
      board_.FinishSurvey(ClaimOf(context), decoded > 0 ? static_cast<double>(request->grey()) / decoded : 1);
    });
  }

  grpc::Status FinishFeatures(grpc::ServerContext* context, const api::FinishFeaturesRequest* request,
                              api::FinishFeaturesResponse*) override {
    return Handle([&] {
      const Lease lease = board_.Held(ClaimOf(context));
      const std::set<std::int64_t> own = FileIdsOf(WorkOf<FeaturesTask>(lease));
      std::vector<FileFeatures> features;
      for (const auto& result : request->results()) {
        if (!own.contains(result.file_id())) throw Forbidden("that file is not one of this worker's task");
        features.push_back({result.file_id(), result.input_hash(), result.row(), result.failure(),
                            result.signature(), result.code(), result.thumbnail()});
      }
      const auto& task = WorkOf<FeaturesTask>(lease);
      store_.features().Save(
          task.to_spoil.empty() ? task.draft->settings.preprocessing : task.draft->SpoiledPreprocessing(),
          features);
      board_.Finish(ClaimOf(context));
    });
  }

  grpc::Status FinishFit(grpc::ServerContext* context, grpc::ServerReader<api::FinishFitRequest>* reader,
                         api::FinishFitResponse*) override {
    return Handle([&] {
      const Lease lease = board_.Held(ClaimOf(context));
      const auto& task = WorkOf<FitTask>(lease);
      FittedClass fitted;
      for (api::FinishFitRequest chunk; reader->Read(&chunk);) {
        fitted.weights += chunk.weights();
        if (chunk.has_threshold()) fitted.outlier_threshold = chunk.threshold();
        for (int i = 0; i + 3 < chunk.placements_size(); i += 4) {
          fitted.placements.push_back({{chunk.placements(i), chunk.placements(i + 1)},
                                       chunk.placements(i + 2),
                                       static_cast<int>(chunk.placements(i + 3))});
        }
      }
      board_.Held(ClaimOf(context));  // it may have ended during the stream
      store_.drafts().SaveClass(*task.draft, task.trained, fitted);
      JobLog(store_.jobs(), lease.job_id)
          .Write(Severity::kDetail, fmt::format("trained class '{}' on {} images", task.trained.name,
                                                task.trained.distinct_count));
      board_.Finish(ClaimOf(context));
    });
  }

  grpc::Status FinishReview(grpc::ServerContext* context,
                            grpc::ServerReader<api::FinishReviewRequest>* reader,
                            api::FinishReviewResponse*) override {
    return Handle([&] {
      const Lease lease = board_.Held(ClaimOf(context));
      const auto& task = WorkOf<ReviewTask>(lease);
      api::FinishReviewRequest whole;
      for (api::FinishReviewRequest chunk; reader->Read(&chunk);) whole.MergeFrom(chunk);
      if (!whole.is_last()) throw Error(ErrorCode::kInvalid, "the review is cut short");
      std::vector<NewSuggestion> suggestions;
      for (const auto& sent : whole.suggestions())
        suggestions.push_back({sent.input_hash(), sent.class_number(), sent.margin()});
      board_.Held(ClaimOf(context));
      store_.reviews().SaveSuggestions(*task.draft, task.reviewed, suggestions);
      board_.Finish(ClaimOf(context));
    });
  }

 private:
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

  // With those that have features by now, which a worker that has just died may have saved.
  std::set<std::int64_t> FileIdsOf(const FeaturesTask& task) {
    std::set<std::int64_t> ids;
    for (const StoredFile& file :
         task.to_spoil.empty() ? store_.features().Missing(task.draft->dataset_id, "", task.range, INT64_MAX)
                               : task.to_spoil)
      ids.insert(file.id);
    return ids;
  }

  std::vector<StoredFile> FilesOf(const Lease& lease) {
    if (const auto* const survey = std::get_if<SurveyTask>(&lease.task.work)) return survey->files;
    const auto& task = WorkOf<FeaturesTask>(lease);
    if (!task.to_spoil.empty()) return task.to_spoil;
    return store_.features().Missing(task.draft->dataset_id, task.draft->settings.preprocessing, task.range,
                                     task.file_count);
  }

  Store& store_;
  TaskBoard& board_;
  const ImportRoots& roots_;
  const Limits& limits_;
  SharedCache<Packing> packings_{kPackingCacheBytes};  // by count
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(const Backend& backend) {
  return std::make_unique<WorkerService>(backend);
}

}  // namespace hack

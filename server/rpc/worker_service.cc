#include <fmt/format.h>

#include "hack/worker/v1/worker_service.grpc.pb.h"
#include "server/rpc/services.h"
#include "server/rpc/status.h"

namespace hack {
namespace {

namespace api = worker::v1;

constexpr std::size_t kChunkBytes = 1 << 20;
constexpr std::uint64_t kPackingCacheBytes = 64 << 20;

std::string TokenOf(const grpc::ServerContext* context) {
  const auto found = context->client_metadata().find("worker-token");
  return found == context->client_metadata().end() ? ""
                                                   : std::string(found->second.data(), found->second.size());
}

api::EncoderSpec SpecMessage(const EncoderSpec& encoder) {
  api::EncoderSpec message;
  message.set_recipe(NameOf(encoder.recipe));
  message.set_architecture(NameOf(encoder.architecture));
  message.set_size(encoder.shape.side);
  return message;
}

void Describe(const SurveyTask& /*task*/, api::TakeTaskResponse& response) { response.mutable_survey(); }

void Describe(const FeaturesTask& task, api::TakeTaskResponse& response) {
  *response.mutable_features()->mutable_encoder() = SpecMessage(task.draft->settings.training.encoder);
  response.mutable_features()->set_file_count(task.file_count);
}

void Describe(const FitTask& task, api::TakeTaskResponse& response) {
  const TrainingOptions& training = task.draft->settings.training;
  api::FitTask& fit = *response.mutable_fit();
  *fit.mutable_encoder() = SpecMessage(training.encoder);
  fit.set_epochs(training.schedule.epochs);
  fit.set_least_steps(training.schedule.least_steps);
  fit.set_batch_size(training.schedule.batch_size);
  fit.set_learning_rate(training.schedule.learning_rate);
  fit.set_seed(training.seed);
  fit.set_class_name(task.trained.name);
  fit.set_class_number(static_cast<std::int64_t>(task.trained.number));
  fit.mutable_rivals()->Assign(task.trained.rivals.begin(), task.trained.rivals.end());
}

template <typename Work>
const Work& WorkOf(const Lease& lease) {
  const auto* const work = std::get_if<Work>(&lease.task.work);
  if (work == nullptr) throw Error(ErrorKind::kConflict, "this worker holds another kind of task");
  return *work;
}

class WorkerService final : public api::WorkerService::Service {
 public:
  explicit WorkerService(const Backend& backend)
      : store_(backend.store), board_(backend.board), device_(backend.capacity.device) {}

  grpc::Status TakeTask(grpc::ServerContext* context, const api::TakeTaskRequest*,
                        api::TakeTaskResponse* response) override {
    return Handle([&] {
      const std::optional<Lease> lease = board_.Take(TokenOf(context));
      if (!lease) return;
      response->set_device(device_.Name());
      response->set_threads(lease->threads);
      std::visit([&](const auto& work) { Describe(work, *response); }, lease->task.work);
    });
  }

  grpc::Status ReportProgress(grpc::ServerContext* context, const api::ReportProgressRequest* request,
                              api::ReportProgressResponse*) override {
    return Handle([&] { board_.Report(TokenOf(context), request->fraction()); });
  }

  grpc::Status FailTask(grpc::ServerContext* context, const api::FailTaskRequest* request,
                        api::FailTaskResponse*) override {
    return Handle([&] { board_.Fail(TokenOf(context), request->error()); });
  }

  grpc::Status ReadFiles(grpc::ServerContext* context, const api::ReadFilesRequest*,
                         grpc::ServerWriter<api::ReadFilesResponse>* writer) override {
    return Handle([&] {
      api::ReadFilesResponse chunk;
      std::size_t bytes = 0;
      for (const StoredFile& stored : FilesOf(board_.Held(TokenOf(context)))) {
        api::ReadFilesResponse::File& file = *chunk.add_files();
        file.set_id(stored.id);
        file.set_content(store_.features().Read(stored));
        if ((bytes += stored.size) < kChunkBytes) continue;
        if (!writer->Write(std::exchange(chunk, {}))) return;
        bytes = 0;
      }
      writer->Write(chunk);
    });
  }

  grpc::Status ReadFeatures(grpc::ServerContext* context, const api::ReadFeaturesRequest* request,
                            grpc::ServerWriter<api::ReadFeaturesResponse>* writer) override {
    return Handle([&] {
      const Lease lease = board_.Held(TokenOf(context));
      const Draft& draft = *WorkOf<FitTask>(lease).draft;
      const std::size_t chunk_rows = 1 + kChunkBytes / draft.settings.training.encoder.shape.RowBytes();
      std::optional<InputHash> after;
      for (std::size_t left = request->limit() > 0 ? request->limit() : SIZE_MAX; left > 0;) {
        const Features rows =
            store_.drafts().ReadInputs(draft, request->class_number(), after, std::min(left, chunk_rows));
        api::ReadFeaturesResponse chunk;
        chunk.set_hashes(rows.hashes().data(), rows.hashes().size_bytes());
        chunk.set_rows(rows.bytes().data(), rows.bytes().size());
        if (rows.empty() || !writer->Write(chunk)) return;
        after = rows.hashes().back();
        left -= rows.size();
      }
    });
  }

  grpc::Status ReadParticles(grpc::ServerContext* context, const api::ReadParticlesRequest*,
                             grpc::ServerWriter<api::ReadParticlesResponse>* writer) override {
    return Handle([&] {
      const Lease lease = board_.Held(TokenOf(context));
      const std::size_t count = WorkOf<FitTask>(lease).trained.distinct_count;
      const auto packing = packings_.Get(static_cast<std::int64_t>(count), count * sizeof(Point),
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

  grpc::Status FinishSurvey(grpc::ServerContext* context, const api::FinishSurveyRequest* request,
                            api::FinishSurveyResponse*) override {
    return Handle([&] {
      const auto decoded = static_cast<double>(request->decoded());
      board_.FinishSurvey(TokenOf(context), decoded > 0 ? static_cast<double>(request->grey()) / decoded : 1);
    });
  }

  grpc::Status FinishFeatures(grpc::ServerContext* context, const api::FinishFeaturesRequest* request,
                              api::FinishFeaturesResponse*) override {
    return Handle([&] {
      const Lease lease = board_.Held(TokenOf(context));
      std::vector<FileFeatures> features;
      for (const auto& result : request->results()) {
        features.push_back({result.file_id(), result.input_hash(), result.row(), result.failure()});
      }
      store_.features().Save(WorkOf<FeaturesTask>(lease).draft->settings.preprocessing, features);
      board_.Finish(TokenOf(context));
    });
  }

  grpc::Status FinishFit(grpc::ServerContext* context, grpc::ServerReader<api::FinishFitRequest>* reader,
                         api::FinishFitResponse*) override {
    return Handle([&] {
      const Lease lease = board_.Held(TokenOf(context));
      const auto& task = WorkOf<FitTask>(lease);
      FittedClass fitted;
      for (api::FinishFitRequest chunk; reader->Read(&chunk);) {
        fitted.weights += chunk.weights();
        if (chunk.has_threshold()) fitted.outlier_threshold = chunk.threshold();
        for (int i = 0; i + 2 < chunk.placements_size(); i += 3) {
          fitted.placements.push_back(
              {{chunk.placements(i), chunk.placements(i + 1)}, chunk.placements(i + 2)});
        }
      }
      store_.drafts().SaveClass(*task.draft, task.trained, fitted);
      JobLog(store_.jobs(), lease.job_id)
          .Write(Severity::kDetail, fmt::format("trained class '{}' on {} images", task.trained.name,
                                                task.trained.distinct_count));
      board_.Finish(TokenOf(context));
    });
  }

 private:
  std::vector<StoredFile> FilesOf(const Lease& lease) {
    if (const auto* const survey = std::get_if<SurveyTask>(&lease.task.work)) return survey->files;
    const auto& task = WorkOf<FeaturesTask>(lease);
    return store_.features().Missing(task.draft->dataset_id, task.draft->settings.preprocessing, task.range,
                                     task.file_count);
  }

  Store& store_;
  TaskBoard& board_;
  Device device_;
  SharedCache<Packing> packings_{kPackingCacheBytes};  // by count
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(const Backend& backend) {
  return std::make_unique<WorkerService>(backend);
}

}  // namespace hack

#include <spdlog/spdlog.h>

#include "core/analysis/subsets.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "proto/wire/text.h"
#include "server/report/report.h"
#include "server/rpc/paging.h"
#include "server/rpc/parts.h"
#include "server/rpc/requests.h"
#include "server/rpc/responses.h"
#include "server/rpc/services.h"
#include "server/transfer/model_file.h"

namespace hack {
namespace {

v1::Model ModelMessage(const ModelRecord& model) {
  const ModelSettings& settings = model.settings;
  const EncoderSpec& encoder = settings.training.encoder;
  v1::Model message;
  message.set_name(model.name.In(kModels));
  message.set_version(model.name.version.value_or(0));
  *message.mutable_create_time() = TimestampOf(model.time);
  message.set_dataset(model.dataset.In(kDatasets));
  if (model.job_id != 0)
    message.set_job(ResourceName{model.name.project, std::to_string(model.job_id)}.In(kJobs));
  *message.mutable_options() = ToMessage(JobOptions{.recipe = encoder.recipe,
                                                    .encoder = encoder.architecture,
                                                    .schedule = settings.training.schedule,
                                                    .seed = settings.training.seed,
                                                    .size = encoder.InputShape().side,
                                                    .precision = encoder.precision,
                                                    .classes = settings.classes,
                                                    .strict = settings.strict,
                                                    .merge_near_copies = settings.merge_near_copies,
                                                    .unlabelled = encoder.unlabelled});
  message.set_preprocessing(settings.preprocessing);
  message.set_device(settings.device);
  message.set_threads_per_class(settings.threads);
  message.set_class_count(model.class_count);
  message.set_image_count(model.image_count);
  message.set_outlier_count(model.outlier_count);
  message.set_duplicate_count(model.duplicate_count);
  message.set_suggestion_count(model.suggestion_count);
  message.set_kind_count(model.kind_count);
  message.set_skipped_count(model.skipped_count);
  message.set_size_bytes(model.size);
  return message;
}

v1::ModelClass ClassMessage(const ModelClassRecord& listed) {
  v1::ModelClass message;
  message.set_class_name(listed.name);
  message.set_image_count(listed.image_count);
  message.set_outlier_count(listed.outlier_count);
  message.set_duplicate_count(listed.duplicate_count);
  message.set_suggestion_count(listed.suggestion_count);
  if (listed.threshold) message.set_threshold(*listed.threshold);
  return message;
}

void Require(bool holds, const char* rule) {
  if (!holds) throw Error(ErrorCode::kInvalid, rule);
}

Candidate CandidateOf(const ImageRecord& image) {
  return {image.placement, !image.suggested_class.empty(), !image.duplicate_of.empty()};
}

void SendSubset(std::span<const ImageRecord> images, std::span<const std::size_t> chosen,
                grpc::ServerWriter<v1::SelectImagesResponse>& writer) {
  constexpr int kRowsAtOnce = 256;
  v1::SelectImagesResponse part;
  for (const std::size_t place : chosen) {
    if (part.images_size() == kRowsAtOnce) Send(writer, std::exchange(part, {}));
    *part.add_images() = ToMessage(images[place], std::nullopt);
  }
  Send(writer, part);
}

class ModelService final : public v1::ModelService::Service {
 public:
  explicit ModelService(const Backend& backend)
      : backend_(backend), models_(backend.store.models()), gate_(backend.gate) {}

  grpc::Status GetModel(grpc::ServerContext* context, const v1::GetModelRequest* request,
                        v1::GetModelResponse* response) override {
    return gate_.Serve(context, request, Role::kScore,
                       [&](Call&) { *response->mutable_model() = ModelMessage(Named(request->name())); });
  }

  grpc::Status ListModels(grpc::ServerContext* context, const v1::ListModelsRequest* request,
                          v1::ListModelsResponse* response) override {
    return gate_.Serve(context, request, Role::kScore, [&](Call&) {
      const std::string project = ProjectOf(request->parent(), backend_.limits);
      const auto fetch = [&](Page page) { return models_.List(project, page); };
      response->set_next_page_token(FillPage(*request, 0, response->mutable_models(), fetch, ModelMessage));
    });
  }

  grpc::Status ListModelClasses(grpc::ServerContext* context, const v1::ListModelClassesRequest* request,
                                v1::ListModelClassesResponse* response) override {
    return gate_.Serve(context, request, Role::kScore, [&](Call&) {
      const std::int64_t id = Named(request->parent()).id;
      const auto fetch = [&](Page page) { return models_.Classes(id, page); };
      response->set_next_page_token(FillPage(*request, id, response->mutable_classes(), fetch, ClassMessage));
    });
  }

  grpc::Status ListRanking(grpc::ServerContext* context, const v1::ListRankingRequest* request,
                           v1::ListRankingResponse* response) override {
    return gate_.Serve(context, request, Role::kUser, [&](Call&) {
      const ModelRecord model = Named(request->parent());
      const RankingQuery query{request->class_name(), request->id(), request->worst_first()};
      const std::optional<double> threshold = ThresholdOf(*request);
      const auto fetch = [&](Page page) { return models_.Ranking(model, query, page); };
      const auto convert = [&](const ImageRecord& image) { return ToMessage(image, threshold); };
      response->set_next_page_token(FillPage(*request, model.id, response->mutable_images(), fetch, convert));
    });
  }

  grpc::Status ListModelSkips(grpc::ServerContext* context, const v1::ListModelSkipsRequest* request,
                              v1::ListModelSkipsResponse* response) override {
    return gate_.Serve(context, request, Role::kUser, [&](Call&) {
      const std::int64_t id = Named(request->parent()).id;
      const auto fetch = [&](Page page) { return models_.Skips(id, page); };
      response->set_next_page_token(
          FillPage(*request, id, response->mutable_skipped_files(), fetch, SkipMessage));
    });
  }

  grpc::Status DeleteModel(grpc::ServerContext* context, const v1::DeleteModelRequest* request,
                           v1::DeleteModelResponse* response) override {
    return gate_.Serve(context, request, Role::kUser, [&](Call&) {
      for (const ModelRecord& model :
           models_.Delete(NameIn(kModels, request->name()), request->all_versions())) {
        backend_.serving.Forget(model);
        spdlog::info("deleted {}", Printable(model.name.In(kModels)));
        response->add_versions(model.name.version.value_or(0));
      }
    });
  }

  grpc::Status SelectImages(grpc::ServerContext* context, const v1::SelectImagesRequest* request,
                            grpc::ServerWriter<v1::SelectImagesResponse>* writer) override {
    return gate_.Serve(context, request, Role::kUser, [&](Call& call) {
      Require(request->fraction() > 0 && request->fraction() <= 1, "the fraction is above 0, and at most 1");
      const Strategy strategy =
          request->strategy().empty() ? Strategy::kBalanced : ParseStrategy(request->strategy());
      const ModelRecord model = Named(request->model());
      for (const ModelClassRecord& listed : models_.ClassOrAll(model, request->class_name())) {
        call.Check();
        const std::vector<ImageRecord> images = models_.WholeClass(model, listed.name);
        std::vector<Candidate> candidates(images.size());
        std::ranges::transform(images, candidates.begin(), CandidateOf);
        Generator generator(request->seed(), listed.name);
        SendSubset(images, SelectSubset(candidates, request->fraction(), strategy, generator), *writer);
      }
    });
  }

  grpc::Status RenderReport(grpc::ServerContext* context, const v1::RenderReportRequest* request,
                            grpc::ServerWriter<v1::RenderReportResponse>* writer) override {
    return gate_.Serve(context, request, Role::kUser, [&](Call&) {
      const int side = request->side() == 0 ? 1600 : request->side();
      Require(v1::ReportFormat_IsValid(request->format()), "a report is HTML or PNG");
      Require(side >= 256 && side <= 8192, "a picture has 256 to 8,192 pixels a side");
      Require(request->max_bytes() >= 0 && request->max_bytes() <= 400'000'000,
              "a browser opens a report of up to 400 MB");
      const ModelRecord model = Named(request->model());
      if (request->format() == v1::REPORT_FORMAT_PNG)
        return InParts(*writer)(DrawDisk(models_, model, request->class_name(), side));
      HtmlOptions options{request->class_name()};
      if (request->max_bytes() > 0) options.max_bytes = request->max_bytes();
      WriteHtmlReport(models_, model, options, InParts(*writer));
    });
  }

  grpc::Status ExportModel(grpc::ServerContext* context, const v1::ExportModelRequest* request,
                           grpc::ServerWriter<v1::ExportModelResponse>* writer) override {
    return gate_.Serve(context, request, Role::kUser,
                       [&](Call&) { hack::ExportModel(models_, Named(request->name()), InParts(*writer)); });
  }

  grpc::Status ImportModel(grpc::ServerContext* context, grpc::ServerReader<v1::ImportModelRequest>* reader,
                           v1::ImportModelResponse* response) override {
    return gate_.ServeStream<v1::ImportModelRequest>(context, Role::kUser, [&](Call& call) {
      v1::ImportModelRequest request;
      call.Read(*reader, request);
      const ResourceName name{ProjectOf(request.parent(), backend_.limits),
                              request.model_id().empty() ? "" : NewName(request.model_id(), backend_.limits)};
      bool is_first = true;
      std::int64_t bytes = 0;
      const auto next = [&]() -> std::optional<std::string> {
        if (!std::exchange(is_first, false) && !call.Read(*reader, request)) return std::nullopt;
        bytes += std::ssize(request.part());
        backend_.store.datasets().RequireRoom(name.project, bytes, backend_.quotas.project_bytes);
        return request.part();
      };
      const ModelRecord model = hack::ImportModel(backend_.store, backend_.limits, name, next);
      spdlog::info("imported {}", Printable(model.name.In(kModels)));
      *response->mutable_model() = ModelMessage(model);
    });
  }

 private:
  ModelRecord Named(const std::string& name) { return models_.Get(NameIn(kModels, name)); }

  Backend backend_;
  ModelStore& models_;
  Gate& gate_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeModelService(const Backend& backend) {
  return std::make_unique<ModelService>(backend);
}

}  // namespace hack

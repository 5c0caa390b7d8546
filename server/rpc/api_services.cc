// Each handler only passes its call on to the operation of the same name.

#include "hack/v1/daemon_service.grpc.pb.h"
#include "hack/v1/dataset_service.grpc.pb.h"
#include "hack/v1/job_service.grpc.pb.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "hack/v1/review_service.grpc.pb.h"
#include "hack/v1/scoring_service.grpc.pb.h"
#include "server/operations/operations.h"
#include "server/rpc/calls.h"
#include "server/rpc/services.h"

namespace hack {
namespace {

using Context = grpc::ServerContext;

template <typename Api>
class Forwarding : public Api::Service {
 public:
  explicit Forwarding(const Backend& backend) : backend_(backend) {}

 protected:
  grpc::Status Serve(Context* context, auto operation, const auto& in, auto&& out) const {
    return Conclude(*context, operation(backend_, OriginOf(*context), in, out));
  }

 private:
  Backend backend_;
};

class DaemonService final : public Forwarding<v1::DaemonService> {
 public:
  using Forwarding::Forwarding;

  grpc::Status GetStatus(Context* context, const v1::GetStatusRequest* request,
                         v1::GetStatusResponse* response) override {
    return Serve(context, operations::GetStatus, *request, *response);
  }
  grpc::Status Backup(Context* context, const v1::BackupRequest* request,
                      grpc::ServerWriter<v1::BackupResponse>* writer) override {
    return Serve(context, operations::Backup, *request, ResponsesOf<v1::BackupResponse>(writer));
  }
  grpc::Status ListProjects(Context* context, const v1::ListProjectsRequest* request,
                            v1::ListProjectsResponse* response) override {
    return Serve(context, operations::ListProjects, *request, *response);
  }
  grpc::Status OpenApp(Context* context, const v1::OpenAppRequest* request,
                       v1::OpenAppResponse* response) override {
    return Serve(context, operations::OpenApp, *request, *response);
  }
};

class DatasetService final : public Forwarding<v1::DatasetService> {
 public:
  using Forwarding::Forwarding;

  grpc::Status CreateUpload(Context* context, const v1::CreateUploadRequest* request,
                            v1::CreateUploadResponse* response) override {
    return Serve(context, operations::CreateUpload, *request, *response);
  }
  grpc::Status AppendInputs(Context* context, const v1::AppendInputsRequest* request,
                            v1::AppendInputsResponse* response) override {
    return Serve(context, operations::AppendInputs, *request, *response);
  }
  grpc::Status FinishUpload(Context* context, const v1::FinishUploadRequest* request,
                            v1::FinishUploadResponse* response) override {
    return Serve(context, operations::FinishUpload, *request, *response);
  }
  grpc::Status DeleteUpload(Context* context, const v1::DeleteUploadRequest* request,
                            v1::DeleteUploadResponse* response) override {
    return Serve(context, operations::DeleteUpload, *request, *response);
  }
  grpc::Status ListServerFolder(Context* context, const v1::ListServerFolderRequest* request,
                                grpc::ServerWriter<v1::ListServerFolderResponse>* writer) override {
    return Serve(context, operations::ListServerFolder, *request,
                 ResponsesOf<v1::ListServerFolderResponse>(writer));
  }
  grpc::Status ClassifyPaths(Context* context, const v1::ClassifyPathsRequest* request,
                             v1::ClassifyPathsResponse* response) override {
    return Serve(context, operations::ClassifyPaths, *request, *response);
  }
  grpc::Status GetDataset(Context* context, const v1::GetDatasetRequest* request,
                          v1::GetDatasetResponse* response) override {
    return Serve(context, operations::GetDataset, *request, *response);
  }
  grpc::Status ListDatasets(Context* context, const v1::ListDatasetsRequest* request,
                            v1::ListDatasetsResponse* response) override {
    return Serve(context, operations::ListDatasets, *request, *response);
  }
  grpc::Status ListDatasetClasses(Context* context, const v1::ListDatasetClassesRequest* request,
                                  v1::ListDatasetClassesResponse* response) override {
    return Serve(context, operations::ListDatasetClasses, *request, *response);
  }
  grpc::Status ListDatasetSkips(Context* context, const v1::ListDatasetSkipsRequest* request,
                                v1::ListDatasetSkipsResponse* response) override {
    return Serve(context, operations::ListDatasetSkips, *request, *response);
  }
  grpc::Status DeleteDataset(Context* context, const v1::DeleteDatasetRequest* request,
                             v1::DeleteDatasetResponse* response) override {
    return Serve(context, operations::DeleteDataset, *request, *response);
  }
};

class JobService final : public Forwarding<v1::JobService> {
 public:
  using Forwarding::Forwarding;

  grpc::Status CreateJob(Context* context, const v1::CreateJobRequest* request,
                         v1::CreateJobResponse* response) override {
    return Serve(context, operations::CreateJob, *request, *response);
  }
  grpc::Status GetJob(Context* context, const v1::GetJobRequest* request,
                      v1::GetJobResponse* response) override {
    return Serve(context, operations::GetJob, *request, *response);
  }
  grpc::Status ListJobs(Context* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return Serve(context, operations::ListJobs, *request, *response);
  }
  grpc::Status WatchJob(Context* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::WatchJobResponse>* writer) override {
    return Serve(context, operations::WatchJob, *request, ResponsesOf<v1::WatchJobResponse>(writer));
  }
  grpc::Status ListJobLogs(Context* context, const v1::ListJobLogsRequest* request,
                           v1::ListJobLogsResponse* response) override {
    return Serve(context, operations::ListJobLogs, *request, *response);
  }
  grpc::Status CancelJob(Context* context, const v1::CancelJobRequest* request,
                         v1::CancelJobResponse* response) override {
    return Serve(context, operations::CancelJob, *request, *response);
  }
};

class ModelService final : public Forwarding<v1::ModelService> {
 public:
  using Forwarding::Forwarding;

  grpc::Status GetModel(Context* context, const v1::GetModelRequest* request,
                        v1::GetModelResponse* response) override {
    return Serve(context, operations::GetModel, *request, *response);
  }
  grpc::Status ListModels(Context* context, const v1::ListModelsRequest* request,
                          v1::ListModelsResponse* response) override {
    return Serve(context, operations::ListModels, *request, *response);
  }
  grpc::Status ListModelClasses(Context* context, const v1::ListModelClassesRequest* request,
                                v1::ListModelClassesResponse* response) override {
    return Serve(context, operations::ListModelClasses, *request, *response);
  }
  grpc::Status ListRanking(Context* context, const v1::ListRankingRequest* request,
                           v1::ListRankingResponse* response) override {
    return Serve(context, operations::ListRanking, *request, *response);
  }
  grpc::Status ListModelSkips(Context* context, const v1::ListModelSkipsRequest* request,
                              v1::ListModelSkipsResponse* response) override {
    return Serve(context, operations::ListModelSkips, *request, *response);
  }
  grpc::Status DeleteModel(Context* context, const v1::DeleteModelRequest* request,
                           v1::DeleteModelResponse* response) override {
    return Serve(context, operations::DeleteModel, *request, *response);
  }
  grpc::Status FindSimilar(Context* context, const v1::FindSimilarRequest* request,
                           v1::FindSimilarResponse* response) override {
    return Serve(context, operations::FindSimilar, *request, *response);
  }
  grpc::Status ExplainImage(Context* context, const v1::ExplainImageRequest* request,
                            v1::ExplainImageResponse* response) override {
    return Serve(context, operations::ExplainImage, *request, *response);
  }
  grpc::Status ExportEmbeddings(Context* context, const v1::ExportEmbeddingsRequest* request,
                                grpc::ServerWriter<v1::ExportEmbeddingsResponse>* writer) override {
    return Serve(context, operations::ExportEmbeddings, *request,
                 ResponsesOf<v1::ExportEmbeddingsResponse>(writer));
  }
  grpc::Status SelectImages(Context* context, const v1::SelectImagesRequest* request,
                            grpc::ServerWriter<v1::SelectImagesResponse>* writer) override {
    return Serve(context, operations::SelectImages, *request, ResponsesOf<v1::SelectImagesResponse>(writer));
  }
  grpc::Status RenderReport(Context* context, const v1::RenderReportRequest* request,
                            grpc::ServerWriter<v1::RenderReportResponse>* writer) override {
    return Serve(context, operations::RenderReport, *request, ResponsesOf<v1::RenderReportResponse>(writer));
  }
  grpc::Status ExportModel(Context* context, const v1::ExportModelRequest* request,
                           grpc::ServerWriter<v1::ExportModelResponse>* writer) override {
    return Serve(context, operations::ExportModel, *request, ResponsesOf<v1::ExportModelResponse>(writer));
  }
  grpc::Status ImportModel(Context* context, grpc::ServerReader<v1::ImportModelRequest>* reader,
                           v1::ImportModelResponse* response) override {
    return Serve(context, operations::ImportModel, RequestsOf<v1::ImportModelRequest>(reader), *response);
  }
  grpc::Status DiffModels(Context* context, const v1::DiffModelsRequest* request,
                          grpc::ServerWriter<v1::DiffModelsResponse>* writer) override {
    return Serve(context, operations::DiffModels, *request, ResponsesOf<v1::DiffModelsResponse>(writer));
  }
  grpc::Status SetAlias(Context* context, const v1::SetAliasRequest* request,
                        v1::SetAliasResponse* response) override {
    return Serve(context, operations::SetAlias, *request, *response);
  }
  grpc::Status RollBackAlias(Context* context, const v1::RollBackAliasRequest* request,
                             v1::RollBackAliasResponse* response) override {
    return Serve(context, operations::RollBackAlias, *request, *response);
  }
  grpc::Status DeleteAlias(Context* context, const v1::DeleteAliasRequest* request,
                           v1::DeleteAliasResponse* response) override {
    return Serve(context, operations::DeleteAlias, *request, *response);
  }
  grpc::Status ListAliasChanges(Context* context, const v1::ListAliasChangesRequest* request,
                                v1::ListAliasChangesResponse* response) override {
    return Serve(context, operations::ListAliasChanges, *request, *response);
  }
  grpc::Status SelectNewImages(Context* context, grpc::ServerReader<v1::SelectNewImagesRequest>* reader,
                               v1::SelectNewImagesResponse* response) override {
    return Serve(context, operations::SelectNewImages, RequestsOf<v1::SelectNewImagesRequest>(reader),
                 *response);
  }
};

class ReviewService final : public Forwarding<v1::ReviewService> {
 public:
  using Forwarding::Forwarding;

  grpc::Status Decide(Context* context, const v1::DecideRequest* request,
                      v1::DecideResponse* response) override {
    return Serve(context, operations::Decide, *request, *response);
  }
  grpc::Status ListDecisions(Context* context, const v1::ListDecisionsRequest* request,
                             v1::ListDecisionsResponse* response) override {
    return Serve(context, operations::ListDecisions, *request, *response);
  }
  grpc::Status GetReviewProgress(Context* context, const v1::GetReviewProgressRequest* request,
                                 v1::GetReviewProgressResponse* response) override {
    return Serve(context, operations::GetReviewProgress, *request, *response);
  }
  grpc::Status ApplyDecisions(Context* context, const v1::ApplyDecisionsRequest* request,
                              grpc::ServerWriter<v1::ApplyDecisionsResponse>* writer) override {
    return Serve(context, operations::ApplyDecisions, *request,
                 ResponsesOf<v1::ApplyDecisionsResponse>(writer));
  }
  grpc::Status BrowseImages(Context* context, const v1::BrowseImagesRequest* request,
                            v1::BrowseImagesResponse* response) override {
    return Serve(context, operations::BrowseImages, *request, *response);
  }
  grpc::Status SampleDisk(Context* context, const v1::SampleDiskRequest* request,
                          v1::SampleDiskResponse* response) override {
    return Serve(context, operations::SampleDisk, *request, *response);
  }
  grpc::Status InspectImage(Context* context, const v1::InspectImageRequest* request,
                            v1::InspectImageResponse* response) override {
    return Serve(context, operations::InspectImage, *request, *response);
  }
  grpc::Status GetPictures(Context* context, const v1::GetPicturesRequest* request,
                           v1::GetPicturesResponse* response) override {
    return Serve(context, operations::GetPictures, *request, *response);
  }
};

class ScoringService final : public Forwarding<v1::ScoringService> {
 public:
  using Forwarding::Forwarding;

  grpc::Status Score(Context* context, const v1::ScoreRequest* request,
                     v1::ScoreResponse* response) override {
    return Serve(context, operations::Score, *request, *response);
  }
  grpc::Status BatchScore(Context* context, const v1::BatchScoreRequest* request,
                          v1::BatchScoreResponse* response) override {
    return Serve(context, operations::BatchScore, *request, *response);
  }
  grpc::Status StreamScore(
      Context* context,
      grpc::ServerReaderWriter<v1::StreamScoreResponse, v1::StreamScoreRequest>* stream) override {
    return Serve(context, operations::StreamScore, RequestsOf<v1::StreamScoreRequest>(stream),
                 ResponsesOf<v1::StreamScoreResponse>(stream));
  }
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeApiServices(const Backend& backend) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(std::make_unique<DaemonService>(backend));
  services.push_back(std::make_unique<DatasetService>(backend));
  services.push_back(std::make_unique<JobService>(backend));
  services.push_back(std::make_unique<ModelService>(backend));
  services.push_back(std::make_unique<ReviewService>(backend));
  services.push_back(std::make_unique<ScoringService>(backend));
  return services;
}

}  // namespace hack

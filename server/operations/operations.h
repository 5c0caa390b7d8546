#pragma once

#include "hack/v1/daemon_service.pb.h"
#include "hack/v1/dataset_service.pb.h"
#include "hack/v1/job_service.pb.h"
#include "hack/v1/model_service.pb.h"
#include "hack/v1/review_service.pb.h"
#include "hack/v1/scoring_service.pb.h"
#include "server/operations/backend.h"

// What the API does, whatever protocol carries it; proto/hack/v1/ describes each call. Each operation passes
// the gate by itself, so a protocol cannot forget the token, the role, the project, the quotas or the
// metrics. None throws. A response counts only if the reply's code is OK. Thread-safe.

namespace hack::operations {

// DaemonService
Reply GetStatus(const Backend& backend, const Origin& origin, const v1::GetStatusRequest& request,
                v1::GetStatusResponse& response);
Reply Backup(const Backend& backend, const Origin& origin, const v1::BackupRequest& request,
             const ResponseStream<v1::BackupResponse>& responses);
Reply ListProjects(const Backend& backend, const Origin& origin, const v1::ListProjectsRequest& request,
                   v1::ListProjectsResponse& response);
Reply OpenApp(const Backend& backend, const Origin& origin, const v1::OpenAppRequest& request,
              v1::OpenAppResponse& response);

// DatasetService
Reply CreateUpload(const Backend& backend, const Origin& origin, const v1::CreateUploadRequest& request,
                   v1::CreateUploadResponse& response);
Reply AppendInputs(const Backend& backend, const Origin& origin, const v1::AppendInputsRequest& request,
                   v1::AppendInputsResponse& response);
Reply FinishUpload(const Backend& backend, const Origin& origin, const v1::FinishUploadRequest& request,
                   v1::FinishUploadResponse& response);
Reply DeleteUpload(const Backend& backend, const Origin& origin, const v1::DeleteUploadRequest& request,
                   v1::DeleteUploadResponse& response);
Reply ListServerFolder(const Backend& backend, const Origin& origin,
                       const v1::ListServerFolderRequest& request,
                       const ResponseStream<v1::ListServerFolderResponse>& responses);
Reply ClassifyPaths(const Backend& backend, const Origin& origin, const v1::ClassifyPathsRequest& request,
                    v1::ClassifyPathsResponse& response);
Reply GetDataset(const Backend& backend, const Origin& origin, const v1::GetDatasetRequest& request,
                 v1::GetDatasetResponse& response);
Reply ListDatasets(const Backend& backend, const Origin& origin, const v1::ListDatasetsRequest& request,
                   v1::ListDatasetsResponse& response);
Reply ListDatasetClasses(const Backend& backend, const Origin& origin,
                         const v1::ListDatasetClassesRequest& request,
                         v1::ListDatasetClassesResponse& response);
Reply ListDatasetSkips(const Backend& backend, const Origin& origin,
                       const v1::ListDatasetSkipsRequest& request, v1::ListDatasetSkipsResponse& response);
Reply DeleteDataset(const Backend& backend, const Origin& origin, const v1::DeleteDatasetRequest& request,
                    v1::DeleteDatasetResponse& response);

// JobService
Reply CreateJob(const Backend& backend, const Origin& origin, const v1::CreateJobRequest& request,
                v1::CreateJobResponse& response);
Reply GetJob(const Backend& backend, const Origin& origin, const v1::GetJobRequest& request,
             v1::GetJobResponse& response);
Reply ListJobs(const Backend& backend, const Origin& origin, const v1::ListJobsRequest& request,
               v1::ListJobsResponse& response);
Reply WatchJob(const Backend& backend, const Origin& origin, const v1::WatchJobRequest& request,
               const ResponseStream<v1::WatchJobResponse>& responses);
Reply ListJobLogs(const Backend& backend, const Origin& origin, const v1::ListJobLogsRequest& request,
                  v1::ListJobLogsResponse& response);
Reply CancelJob(const Backend& backend, const Origin& origin, const v1::CancelJobRequest& request,
                v1::CancelJobResponse& response);

// ModelService
Reply GetModel(const Backend& backend, const Origin& origin, const v1::GetModelRequest& request,
               v1::GetModelResponse& response);
Reply ListModels(const Backend& backend, const Origin& origin, const v1::ListModelsRequest& request,
                 v1::ListModelsResponse& response);
Reply ListModelClasses(const Backend& backend, const Origin& origin,
                       const v1::ListModelClassesRequest& request, v1::ListModelClassesResponse& response);
Reply ListRanking(const Backend& backend, const Origin& origin, const v1::ListRankingRequest& request,
                  v1::ListRankingResponse& response);
Reply ListModelSkips(const Backend& backend, const Origin& origin, const v1::ListModelSkipsRequest& request,
                     v1::ListModelSkipsResponse& response);
Reply DeleteModel(const Backend& backend, const Origin& origin, const v1::DeleteModelRequest& request,
                  v1::DeleteModelResponse& response);
Reply FindSimilar(const Backend& backend, const Origin& origin, const v1::FindSimilarRequest& request,
                  v1::FindSimilarResponse& response);
Reply ExplainImage(const Backend& backend, const Origin& origin, const v1::ExplainImageRequest& request,
                   v1::ExplainImageResponse& response);
Reply ExportEmbeddings(const Backend& backend, const Origin& origin,
                       const v1::ExportEmbeddingsRequest& request,
                       const ResponseStream<v1::ExportEmbeddingsResponse>& responses);
Reply SelectImages(const Backend& backend, const Origin& origin, const v1::SelectImagesRequest& request,
                   const ResponseStream<v1::SelectImagesResponse>& responses);
Reply RenderReport(const Backend& backend, const Origin& origin, const v1::RenderReportRequest& request,
                   const ResponseStream<v1::RenderReportResponse>& responses);
Reply ExportModel(const Backend& backend, const Origin& origin, const v1::ExportModelRequest& request,
                  const ResponseStream<v1::ExportModelResponse>& responses);
Reply ImportModel(const Backend& backend, const Origin& origin,
                  const RequestStream<v1::ImportModelRequest>& requests, v1::ImportModelResponse& response);
Reply DiffModels(const Backend& backend, const Origin& origin, const v1::DiffModelsRequest& request,
                 const ResponseStream<v1::DiffModelsResponse>& responses);
Reply SetAlias(const Backend& backend, const Origin& origin, const v1::SetAliasRequest& request,
               v1::SetAliasResponse& response);
Reply RollBackAlias(const Backend& backend, const Origin& origin, const v1::RollBackAliasRequest& request,
                    v1::RollBackAliasResponse& response);
Reply DeleteAlias(const Backend& backend, const Origin& origin, const v1::DeleteAliasRequest& request,
                  v1::DeleteAliasResponse& response);
Reply ListAliasChanges(const Backend& backend, const Origin& origin,
                       const v1::ListAliasChangesRequest& request, v1::ListAliasChangesResponse& response);
Reply SelectNewImages(const Backend& backend, const Origin& origin,
                      const RequestStream<v1::SelectNewImagesRequest>& requests,
                      v1::SelectNewImagesResponse& response);

// ReviewService
Reply Decide(const Backend& backend, const Origin& origin, const v1::DecideRequest& request,
             v1::DecideResponse& response);
Reply ListDecisions(const Backend& backend, const Origin& origin, const v1::ListDecisionsRequest& request,
                    v1::ListDecisionsResponse& response);
Reply GetReviewProgress(const Backend& backend, const Origin& origin,
                        const v1::GetReviewProgressRequest& request, v1::GetReviewProgressResponse& response);
Reply ApplyDecisions(const Backend& backend, const Origin& origin, const v1::ApplyDecisionsRequest& request,
                     const ResponseStream<v1::ApplyDecisionsResponse>& responses);
Reply BrowseImages(const Backend& backend, const Origin& origin, const v1::BrowseImagesRequest& request,
                   v1::BrowseImagesResponse& response);
Reply SampleDisk(const Backend& backend, const Origin& origin, const v1::SampleDiskRequest& request,
                 v1::SampleDiskResponse& response);
Reply InspectImage(const Backend& backend, const Origin& origin, const v1::InspectImageRequest& request,
                   v1::InspectImageResponse& response);
Reply GetPictures(const Backend& backend, const Origin& origin, const v1::GetPicturesRequest& request,
                  v1::GetPicturesResponse& response);

// ScoringService
Reply Score(const Backend& backend, const Origin& origin, const v1::ScoreRequest& request,
            v1::ScoreResponse& response);
Reply BatchScore(const Backend& backend, const Origin& origin, const v1::BatchScoreRequest& request,
                 v1::BatchScoreResponse& response);
Reply StreamScore(const Backend& backend, const Origin& origin,
                  const RequestStream<v1::StreamScoreRequest>& requests,
                  const ResponseStream<v1::StreamScoreResponse>& responses);

}  // namespace hack::operations

// Which operation each method and path leads to.

#include "server/http/routes.h"

#include "server/operations/operations.h"

namespace hack::http {
namespace {

template <typename In, typename Out>
Reply Call(Reply (*operation)(const Backend&, const Origin&, const In&, Out), const Backend& backend,
           const Origin& origin, const Requests& requests, std::type_identity_t<Out> out) {
  if constexpr (std::is_base_of_v<Message, In>) {
    In request;
    requests(request);
    return operation(backend, origin, request, out);
  } else {
    return operation(backend, origin, requests, out);
  }
}

template <typename In>
struct RequestOfCall {
  using Type = In;
};
template <typename In>
struct RequestOfCall<RequestStream<In>> {
  using Type = In;
};

template <typename In, std::derived_from<Message> Out>
Operation Of(Reply (*operation)(const Backend&, const Origin&, const In&, Out&)) {
  return {&RequestOfCall<In>::Type::default_instance(), &Out::default_instance(), false,
          [operation](const Backend& backend, const Origin& origin, const Requests& requests,
                      const Responses& responses) {
            Out response;
            Reply reply = Call(operation, backend, origin, requests, response);
            if (reply.code == absl::StatusCode::kOk) responses(response);
            return reply;
          }};
}

template <typename In, typename Out>
Operation Of(Reply (*operation)(const Backend&, const Origin&, const In&, const ResponseStream<Out>&)) {
  return {&In::default_instance(), &Out::default_instance(), true,
          [operation](const Backend& backend, const Origin& origin, const Requests& requests,
                      const Responses& responses) {
            return Call(operation, backend, origin, requests, responses);
          }};
}

constexpr std::string_view kGet = "GET";
constexpr std::string_view kPost = "POST";
constexpr std::string_view kDelete = "DELETE";

std::string Project(const char* rest) { return std::string("/v1/projects/{project}") + rest; }
std::string Upload(const char* rest) { return Project("/uploads/{upload}") + rest; }
std::string Dataset(const char* rest) { return Project("/datasets/{dataset}") + rest; }
std::string Job(const char* rest) { return Project("/jobs/{job}") + rest; }
std::string Model(const char* rest) { return Project("/models/{model}") + rest; }

}  // namespace

// Three calls have no route. StreamScore is BatchScore on a connection that is kept, Backup is a folder of
// files, and OpenApp would let a session give itself another.
// NOLINTNEXTLINE(readability-function-size): it is one table
std::span<const Route> Routes() {
  namespace op = operations;
  static const std::vector<Route> routes{
      {kGet, "/healthz", "Say whether the daemon takes calls", {}, {}, Builtin::kHealth},
      {kGet, "/openapi.json", "Get this description", {}, {}, Builtin::kOpenApi},
      {kPost, "/v1/sessions", "Trade a ticket of `hackctl ui` for a token", {}, {}, Builtin::kCreateSession},
      {kGet, "/v1/status", "Describe the daemon and the caller", Of(op::GetStatus)},
      {kGet, "/v1/projects", "List the caller's projects", Of(op::ListProjects)},

      {kPost, Model(":score"), "Judge one new image", Of(op::Score), Body::kImages},
      {kPost, Model(":batchScore"), "Judge several new images", Of(op::BatchScore), Body::kImages},

      {kGet, Project("/models"), "List every version of every model", Of(op::ListModels)},
      {kPost, Project("/models:import"), "Add an exported model", Of(op::ImportModel), Body::kFile},
      {kGet, Model(""), "Describe a model", Of(op::GetModel)},
      {kDelete, Model(""), "Delete a model", Of(op::DeleteModel)},
      {kGet, Model("/classes"), "List a model's classes", Of(op::ListModelClasses)},
      {kGet, Model("/ranking"), "List the ranking of its training images", Of(op::ListRanking)},
      {kGet, Model("/skips"), "List the files that training could not use", Of(op::ListModelSkips)},
      {kGet, Model("/diff"), "Compare a model with a later one", Of(op::DiffModels)},
      {kGet, Model("/selection"), "Select a share of the training images", Of(op::SelectImages)},
      {kGet, Model("/embeddings"), "Get the images' features as a .npy file", Of(op::ExportEmbeddings)},
      {kGet, Model("/report"), "Get the report as an HTML or PNG file", Of(op::RenderReport)},
      {kGet, Model("/file"), "Export a model as one file", Of(op::ExportModel)},
      {kPost, Model(":findSimilar"), "Find the nearest training images", Of(op::FindSimilar), Body::kImages},
      {kPost, Model(":explain"), "Explain an image's findings", Of(op::ExplainImage), Body::kImages},
      {kPost, Model(":selectNew"), "Select the images most worth labelling", Of(op::SelectNewImages),
       Body::kImages},
      {kPost, Model(":setAlias"), "Make an alias, or move it to this version", Of(op::SetAlias)},
      {kPost, Model(":rollBackAlias"), "Take back the last move of NAME@ALIAS", Of(op::RollBackAlias)},
      {kPost, Model(":deleteAlias"), "Delete the alias of NAME@ALIAS", Of(op::DeleteAlias)},
      {kGet, Model("/aliasChanges"), "List the changes to a model's aliases", Of(op::ListAliasChanges)},

      {kPost, Model(":decide"), "Record decisions about images", Of(op::Decide)},
      {kGet, Model("/decisions"), "List the decisions", Of(op::ListDecisions)},
      {kGet, Model("/progress"), "Count what has been decided", Of(op::GetReviewProgress)},
      {kGet, Model("/cleaned"), "List what the decisions make of each image", Of(op::ApplyDecisions)},
      {kGet, Model("/images"), "List images with their decisions, worst first", Of(op::BrowseImages)},
      {kGet, Model("/disk"), "Get enough of a class to draw its disk", Of(op::SampleDisk)},
      {kGet, Model("/pictures"), "Get pictures of training images", Of(op::GetPictures)},
      {kPost, Model(":inspect"), "Get an image with the evidence about it", Of(op::InspectImage),
       Body::kImages},

      {kPost, Project("/uploads"), "Begin a data set", Of(op::CreateUpload)},
      {kPost, Upload(":append"), "Add images to an upload", Of(op::AppendInputs), Body::kImages},
      {kPost, Upload(":finish"), "Make an upload the next version of its data set", Of(op::FinishUpload)},
      {kDelete, Upload(""), "Give an upload up", Of(op::DeleteUpload)},
      {kGet, Project("/datasets"), "List every version of every data set", Of(op::ListDatasets)},
      {kGet, Dataset(""), "Describe a data set", Of(op::GetDataset)},
      {kDelete, Dataset(""), "Delete a data set", Of(op::DeleteDataset)},
      {kGet, Dataset("/classes"), "List a data set's classes", Of(op::ListDatasetClasses)},
      {kGet, Dataset("/skips"), "List the files that were refused at upload", Of(op::ListDatasetSkips)},
      {kGet, "/v1/serverFolder", "List a folder under an import root", Of(op::ListServerFolder)},
      {kPost, "/v1/paths:classify", "Tell files' classes from their paths", Of(op::ClassifyPaths)},

      {kPost, Project("/jobs"), "Train a model", Of(op::CreateJob)},
      {kGet, Project("/jobs"), "List the jobs", Of(op::ListJobs)},
      {kGet, Job(""), "Describe a job", Of(op::GetJob)},
      {kGet, Job("/logs"), "List a job's log", Of(op::ListJobLogs)},
      {kGet, Job(":watch"), "Follow a job until it ends", Of(op::WatchJob)},
      {kPost, Job(":cancel"), "Cancel a job", Of(op::CancelJob)},
  };
  return routes;
}

}  // namespace hack::http

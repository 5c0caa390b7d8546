#include <spdlog/spdlog.h>

#include "proto/wire/text.h"
#include "server/operations/listed_model.h"
#include "server/operations/operations.h"
#include "server/operations/paging.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"
#include "server/report/report.h"
#include "server/transfer/model_file.h"

namespace hack::operations {
namespace {

void AddFindingCounts(const FindingCounts& counts, auto& message) {
  for (const Finding finding : kFindings) {
    const auto counted = counts.find(std::string(NameOf(finding)));
    if (counted == counts.end()) continue;
    v1::FindingCount& added = *message.add_findings();
    added.set_finding(counted->first);
    added.set_image_count(counted->second);
  }
}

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
  message.mutable_aliases()->Assign(model.aliases.begin(), model.aliases.end());
  message.set_damage(model.damage);
  if (!model.damage.empty()) return message;
  *message.mutable_options() = ToMessage(
      JobOptions{.recipe = encoder.recipe,
                 .encoder = encoder.architecture,
                 .schedule = settings.training.schedule,
                 .seed = settings.training.seed,
                 .size = encoder.InputShape().side,
                 .precision = encoder.precision,
                 .classes = settings.classes,
                 .strict = settings.strict,
                 .merge_near_copies = settings.merge_near_copies,
                 .unlabelled = encoder.unlabelled,
                 .false_alarm = settings.training.false_alarm,
                 .range = encoder.rendering.numbers ? encoder.rendering.numbers : encoder.rendering.words,
                 .bands = encoder.rendering.bands,
                 .use_decisions = settings.used_decisions,
                 .details = encoder.details.has_value(),
                 .tiles = encoder.details ? encoder.details->most_tiles : 0});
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
  AddFindingCounts(model.findings, message);
  return message;
}

v1::ModelClass ModelClassMessage(const ModelClassRecord& listed) {
  v1::ModelClass message;
  message.set_class_name(listed.name);
  message.set_image_count(listed.image_count);
  message.set_outlier_count(listed.outlier_count);
  message.set_duplicate_count(listed.duplicate_count);
  message.set_suggestion_count(listed.suggestion_count);
  if (listed.threshold) message.set_threshold(*listed.threshold);
  AddFindingCounts(listed.findings, message);
  return message;
}

RankingQuery RankingQueryOf(const v1::ListRankingRequest& request, const ModelRecord& model) {
  RankingQuery query{request.class_name(), request.id(), request.worst_first()};
  std::set<Finding> findings;
  for (const std::string& word : request.findings()) {
    if (word == "any") {
      findings.insert(kFindings.begin(), kFindings.end());
    } else {
      findings.insert(ParseFinding(word));
    }
  }
  query.findings.assign(findings.begin(), findings.end());
  if (request.has_group()) {
    RequireOfRequest(request.group() >= 1, "groups are numbered from 1");
    query.group = request.group();
  }
  if (request.has_kind()) {
    RequireOfRequest(model.settings.training.encoder.unlabelled,
                     "only a model that was trained with --unlabelled has kinds; this one has classes");
    RequireOfRequest(request.kind() >= 1, "kinds are numbered from 1");
    query.kind = request.kind();
  }
  return query;
}

HeldModel ModelNamed(const Backend& backend, const std::string& name) {
  return backend.store.models().Hold(NameIn(kModels, name));
}

}  // namespace

Reply GetModel(const Backend& backend, const Origin& origin, const v1::GetModelRequest& request,
               v1::GetModelResponse& response) {
  return backend.gate.Serve(origin, request, Role::kScore, [&](Call&) {
    *response.mutable_model() = ModelMessage(ModelNamed(backend, request.name()).record);
  });
}

Reply ListModels(const Backend& backend, const Origin& origin, const v1::ListModelsRequest& request,
                 v1::ListModelsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kScore, [&](Call&) {
    const std::string project = ProjectOf(request.parent(), backend.limits);
    const auto fetch = [&](Page page) { return backend.store.models().List(project, page); };
    response.set_next_page_token(FillPage(request, 0, response.mutable_models(), fetch, ModelMessage));
  });
}

Reply ListModelClasses(const Backend& backend, const Origin& origin,
                       const v1::ListModelClassesRequest& request, v1::ListModelClassesResponse& response) {
  return backend.gate.Serve(origin, request, Role::kScore, [&](Call&) {
    const std::int64_t id = ListedModel(backend, request).id;
    const auto fetch = [&](Page page) { return backend.store.models().Classes(id, page); };
    response.set_next_page_token(FillPage(request, id, response.mutable_classes(), fetch, ModelClassMessage));
  });
}

Reply ListRanking(const Backend& backend, const Origin& origin, const v1::ListRankingRequest& request,
                  v1::ListRankingResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const ModelRecord model = ListedModel(backend, request);
    const RankingQuery query = RankingQueryOf(request, model);
    const std::optional<double> threshold = ThresholdOf(request);
    const auto fetch = [&](Page page) { return backend.store.models().Ranking(model, query, page); };
    const auto convert = [&](const ImageRecord& image) { return ToMessage(image, threshold); };
    response.set_next_page_token(FillPage(request, model.id, response.mutable_images(), fetch, convert));
  });
}

Reply ListModelSkips(const Backend& backend, const Origin& origin, const v1::ListModelSkipsRequest& request,
                     v1::ListModelSkipsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const std::int64_t id = ListedModel(backend, request).id;
    const auto fetch = [&](Page page) { return backend.store.models().Skips(id, page); };
    response.set_next_page_token(FillPage(request, id, response.mutable_skipped_files(), fetch, SkipMessage));
  });
}

Reply DeleteModel(const Backend& backend, const Origin& origin, const v1::DeleteModelRequest& request,
                  v1::DeleteModelResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    for (const ModelRecord& model :
         backend.store.models().Delete(NameIn(kModels, request.name()), request.all_versions())) {
      backend.serving.Forget(model);
      spdlog::info("deleted {}", Printable(model.name.In(kModels)));
      response.add_versions(model.name.version.value_or(0));
    }
  });
}

Reply RenderReport(const Backend& backend, const Origin& origin, const v1::RenderReportRequest& request,
                   const ResponseStream<v1::RenderReportResponse>& responses) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    const int side = request.side() == 0 ? 1600 : request.side();
    RequireOfRequest(v1::ReportFormat_IsValid(request.format()), "a report is HTML or PNG");
    RequireOfRequest(side >= 256 && side <= 8192, "a picture has 256 to 8,192 pixels a side");
    RequireOfRequest(request.max_bytes() >= 0 && request.max_bytes() <= 400'000'000,
                     "a browser opens a report of up to 400 MB");
    const auto [model, hold] = ModelNamed(backend, request.model());
    if (request.format() == v1::REPORT_FORMAT_PNG)
      return InParts(responses)(DrawDisk(backend.store.models(), model, request.class_name(), side));
    HtmlOptions options{.class_name = request.class_name(), .check = [&] { call.Check(); }};
    if (request.max_bytes() > 0) options.max_bytes = request.max_bytes();
    WriteHtmlReport(backend.store.models(), model, options, InParts(responses));
  });
}

Reply ExportModel(const Backend& backend, const Origin& origin, const v1::ExportModelRequest& request,
                  const ResponseStream<v1::ExportModelResponse>& responses) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    backend.RequireTrueWeights();
    const auto [model, hold] = ModelNamed(backend, request.name());
    hack::ExportModel(backend.store, model, InParts(responses));
  });
}

Reply ImportModel(const Backend& backend, const Origin& origin,
                  const RequestStream<v1::ImportModelRequest>& requests, v1::ImportModelResponse& response) {
  return backend.gate.ServeStream<v1::ImportModelRequest>(origin, Role::kUser, [&](Call& call) {
    backend.RequireTrueWeights();
    v1::ImportModelRequest request;
    call.Read(requests, request);
    const ResourceName name{ProjectOf(request.parent(), backend.limits),
                            request.model_id().empty() ? "" : NewName(request.model_id(), backend.limits)};
    bool is_first = true;
    std::int64_t bytes = 0;
    const auto next = [&]() -> std::optional<std::string> {
      if (!std::exchange(is_first, false) && !call.Read(requests, request)) return std::nullopt;
      bytes += std::ssize(request.part());
      backend.store.datasets().RequireRoom(name.project, bytes, backend.quotas.project_bytes);
      return request.part();
    };
    const ModelRecord model = hack::ImportModel(backend.store, backend.limits, name, next,
                                                std::bind_front(&WeightsLibrary::Vouch, &backend.weights));
    backend.queue.housekeeper().NoteNewVersion();
    spdlog::info("imported {}", Printable(model.name.In(kModels)));
    *response.mutable_model() = ModelMessage(model);
  });
}

}  // namespace hack::operations

#pragma once

#include <string>
#include <vector>

#include "client/output/rows.h"
#include "hack/v1/daemon_service.pb.h"
#include "hack/v1/dataset_service.pb.h"
#include "hack/v1/job_service.pb.h"
#include "hack/v1/model_service.pb.h"
#include "hack/v1/review_service.pb.h"

// The API's messages as hackctl shows them. The keys are a contract: add to them, and rename none.

namespace hack {

// "photos" for projects/PROJECT/models/photos@2.
std::string_view BareName(const std::string& name);
// Whether it is like projects/PROJECT/models/photos@prod.
bool IsAlias(const std::string& model);

Json ToJson(const v1::AliasChange& change);
Json ToJson(const v1::Dataset& dataset);
Json ToJson(const v1::DatasetClass& listed);
Json ToJson(const v1::Decision& decision);
Json ToJson(const v1::ExplainImageResponse& explanation);
Json ToJson(const v1::GetStatusResponse& status);
Json ToJson(const v1::ImageChange& change);
Json ToJson(const v1::Job& job);
Json ToJson(const v1::LogEntry& entry);
Json ToJson(const v1::Model& model);
Json ToJson(const v1::ModelClass& listed);
Json ToJson(const v1::ScoredImage& image);
Json ToJson(const v1::SimilarImage& similar);
Json ToJson(const v1::SkippedFile& skipped);

// The cells that give the box of the oddest region. They are null for an empty map.
Json RegionOf(const v1::HeatMap& map);

std::vector<std::string> RankingColumns();
std::vector<std::string> ScoreColumns(Format format);
std::vector<std::string> SimilarColumns();

// For those columns on standard output. On a terminal, a table keeps those that say the most.
std::unique_ptr<RowWriter> MakeImageWriter(Format format, std::vector<std::string> columns);

// For Connection::ForEachPage: adds each of `messages` to the list.
bool AppendAll(Json& list, const auto& messages) {
  for (const auto& message : messages) list.push_back(ToJson(message));
  return true;
}

}  // namespace hack

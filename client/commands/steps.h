#pragma once

#include <string>

#include "client/commands/commands.h"
#include "client/connection/connection.h"
#include "client/output/documents.h"
#include "client/output/printer.h"
#include "client/sources/source.h"

// The steps that several commands share. Resources go by their full names here.

namespace hack {

struct Uploaded {
  v1::Dataset dataset;
  std::vector<std::string> other_splits;  // of the source, which were left out
};

// Reads the source and stores it as the next version of a data set.
Uploaded Upload(const Connection& daemon, const SubmitFlags& flags);

v1::Job StartJob(const Connection& daemon, const std::string& dataset, const std::string& model_id,
                 const TrainingFlags& flags);

// Shows the job's progress and notices until it ends. Throws Failure unless it succeeds.
v1::Job WaitFor(const Connection& daemon, const std::string& job);

v1::Model GetModel(const Connection& daemon, const std::string& name);
Json ClassesOf(const Connection& daemon, const std::string& model);
// "photos@2: 1,200 images in 3 classes; 14 outliers, ..."
std::string Summary(const v1::Model& model);

// The command that lists the model's images with that finding.
std::string CommandToList(const Connection& daemon, const v1::Model& model, const std::string& finding);

// A training image's path as the user typed it, perhaps with the "./" that CSV puts in front of some.
std::string RankedPath(const std::string& typed);

// Writes the rows that `request` selects, or the first `most` of them. Returns how many.
std::int64_t WriteRanking(const Connection& daemon, const std::string& model, v1::ListRankingRequest request,
                          std::int64_t most, RowWriter& writer);

void SaveReport(const Connection& daemon, const v1::RenderReportRequest& request,
                const std::filesystem::path& file);

// The training flags, each with a space in front, that ask for these options again.
std::string TrainingWords(const v1::TrainingOptions& options);

// Whether it is server:PATH, a folder on the daemon's machine.
bool IsOnServer(const std::filesystem::path& source);
// Throws Failure for a path on this machine that leads nowhere.
void RequireExists(const std::filesystem::path& source);
std::unique_ptr<Source> OpenFor(const Connection& daemon, const std::filesystem::path& source,
                                SourceOptions flags);

// Who is running the command, as wire text. A daemon that asks for tokens records the token's name instead.
std::string LoginName();

Format FormatOf(const Context& context, const RowFlags& flags);

// Prints the outcome of deleting these versions.
void ReportDeleted(const Printer& printer, const std::string& typed,
                   const google::protobuf::RepeatedField<std::int64_t>& versions);

}  // namespace hack

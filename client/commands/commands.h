#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "client/connection/route.h"
#include "client/sources/source_options.h"

// One function for each command. They take text as the user typed it, and throw Failure.

namespace hack {

class Connection;
class Printer;

struct GlobalFlags {
  Route route;
  std::string project = "default";
  bool json = false;
};

// Zero or empty stands for the daemon's default.
struct TrainingFlags {
  std::string recipe;
  std::string encoder;
  int epochs = 0;
  int batch_size = 0;
  double learning_rate = 0;
  std::uint64_t seed = 0;
  int size = 0;
  std::string precision;
  std::string duplicates;
  std::vector<std::string> classes;
  bool unlabelled = false;
  bool strict = false;
  bool use_decisions = false;
  bool details = false;
  int tiles = 0;
  std::optional<double> false_alarm;
  std::vector<double> range;  // two numbers, or none
  std::vector<int> bands;
};

struct RowFlags {
  std::string class_name;
  std::optional<double> threshold;
  std::string format;  // empty for a table, or for JSON Lines with --json
};

struct SubmitFlags {
  std::filesystem::path source;
  std::string name;  // empty to take the source's
  SourceOptions source_flags;
};

struct ReadFlags {
  std::filesystem::path source;
  SourceOptions source_flags;
  bool optional_labels = false;
  std::filesystem::path known_classes;
};

struct RankFlags {
  SubmitFlags submit;
  std::filesystem::path out;
  TrainingFlags training;
};

struct TrainFlags {
  std::string dataset;
  std::string name;  // empty to take the data set's
  bool detach = false;
  TrainingFlags training;
};

struct RankingFlags {
  std::string model;
  std::string path;
  std::int64_t worst = 0;
  std::vector<std::string> findings;
  std::optional<std::int64_t> group;
  std::optional<int> kind;
  RowFlags rows;
};

struct SimilarFlags {
  std::string model;
  std::string image;  // a file, or else a path of the ranking
  int count = 0;
  RowFlags rows;
};

struct ExplainFlags {
  std::string model;
  std::string image;       // as in SimilarFlags
  std::string class_name;  // to judge a file against
  std::filesystem::path out;
};

struct EmbeddingsFlags {
  std::string model;
  std::filesystem::path out;
};

struct ScoreFlags {
  std::string model;
  std::vector<std::filesystem::path> sources;
  bool best_class = false;
  bool regions = false;
  SourceOptions source_flags;
  RowFlags rows;
};

struct SelectFlags {
  std::string model;
  double fraction = 0;
  std::int64_t count = 0;
  std::vector<std::filesystem::path> new_sources;  // none to choose among the training images
  SourceOptions source_flags;
  std::string strategy;
  std::uint64_t seed = 0;
  std::filesystem::path link_into;
  std::filesystem::path source;
  RowFlags rows;
};

struct ReportFlags {
  std::string model;
  std::filesystem::path out;
  std::string class_name;
  double max_megabytes = 0;
  int side = 0;
};

struct ModelFileFlags {
  std::string model;  // in an import, empty to take the file's
  std::filesystem::path file;
};

struct AliasFlags {
  std::string model;
  std::string alias;  // in a deletion, empty if `model` has it
  bool is_deletion = false;
};

struct UiFlags {
  std::string model;  // empty for none
  bool no_browser = false;
};

struct DecideFlags {
  std::string model;
  std::filesystem::path file;
};

struct DecisionsFlags {
  std::string model;
  RowFlags rows;
};

struct ApplyFlags {
  std::string model;
  std::filesystem::path out;
  std::filesystem::path link_into;
  std::vector<std::string> accepted;
  std::filesystem::path source;  // empty to find it
  bool keeps_paths = false;
  bool overwrites = false;
};

struct DiffFlags {
  std::string model;
  std::string other_model;
  bool all = false;
  RowFlags rows;
};

struct DeleteFlags {
  std::string name;
  bool all_versions = false;
  bool unfinished = false;
};

struct JobListFlags {
  bool all_projects = false;
  bool unfinished = false;
};

// What each command works with.
struct Context {
  const Connection& daemon;
  const Printer& printer;
};

void Rank(const Context& context, const RankFlags& flags);
void Train(const Context& context, const TrainFlags& flags);
void Ranking(const Context& context, const RankingFlags& flags);
void Score(const Context& context, const ScoreFlags& flags);
void Similar(const Context& context, const SimilarFlags& flags);
void Explain(const Context& context, const ExplainFlags& flags);
void Embeddings(const Context& context, const EmbeddingsFlags& flags);
void Select(const Context& context, const SelectFlags& flags);
void Report(const Context& context, const ReportFlags& flags);
void ReadSource(const Context& context, const ReadFlags& flags);
void Status(const Context& context);
void Backup(const Context& context, const std::string& folder);

void OpenUi(const Context& context, const UiFlags& flags);
void Decide(const Context& context, const DecideFlags& flags);
void ListDecisions(const Context& context, const DecisionsFlags& flags);
void Apply(const Context& context, const ApplyFlags& flags);
void Diff(const Context& context, const DiffFlags& flags);

void SubmitDataset(const Context& context, const SubmitFlags& flags);
void ListDatasets(const Context& context);
void ShowDataset(const Context& context, const std::string& name);
void DeleteDataset(const Context& context, const DeleteFlags& flags);

void ListJobs(const Context& context, const JobListFlags& flags);
void ShowJob(const Context& context, const std::string& id);
void WatchJob(const Context& context, const std::string& id);
void ShowJobLogs(const Context& context, const std::string& id);
void CancelJob(const Context& context, const std::string& id);

void ListModels(const Context& context);
void ShowModel(const Context& context, const std::string& name);
void DeleteModel(const Context& context, const DeleteFlags& flags);
void ExportModel(const Context& context, const ModelFileFlags& flags);
void ImportModel(const Context& context, const ModelFileFlags& flags);
void AliasModel(const Context& context, const AliasFlags& flags);
void RollBackAlias(const Context& context, const std::string& name);
void ShowAliasHistory(const Context& context, const std::string& name);

}  // namespace hack

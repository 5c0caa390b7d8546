#include <fmt/format.h>

#include <iostream>

#include "client/commands/steps.h"
#include "client/output/console.h"
#include "client/output/parting_words.h"
#include "client/output/whole_file.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

constexpr int kWorstShown = 5;

void WriteCsv(const fs::path& path, const std::vector<std::string>& columns,
              const std::function<void(RowWriter&)>& fill) {
  WriteWholeFile(path, [&](std::ostream& file) { fill(*MakeRowWriter(Format::kCsv, columns, file)); });
}

void WriteResults(const Connection& daemon, const std::string& model, const fs::path& folder) {
  WriteCsv(folder / "ranking.csv", RankingColumns(),
           [&](RowWriter& writer) { WriteRanking(daemon, model, {}, INT64_MAX, writer); });
  WriteCsv(folder / "skipped.csv", {"path", "reason"}, [&](RowWriter& writer) {
    daemon.ForEachPage(&v1::ModelService::Stub::ListModelSkips, model,
                       [&](const v1::ListModelSkipsResponse& page) {
                         for (const v1::SkippedFile& skipped : page.skipped_files())
                           writer.Write(ToJson(skipped));
                         return true;
                       });
  });
  v1::RenderReportRequest report;
  report.set_model(model);
  SaveReport(daemon, report, folder / "report.html");
}

void PrintFindings(const Connection& daemon, const v1::Model& model) {
  if (model.findings().empty()) return;
  std::cout << "\nFindings:\n";
  const auto table = MakeRowWriter(Format::kTable, {"finding", "images", "list them with"}, std::cout);
  for (const v1::FindingCount& counted : model.findings()) {
    table->Write({{"finding", counted.finding()},
                  {"images", counted.image_count()},
                  {"list them with", CommandToList(daemon, model, counted.finding())}});
  }
  table->Flush();
}

// For each split that was left out, the command that finds the training images that it repeats.
std::vector<std::string> LeakChecks(const Connection& daemon, const v1::Model& model, const fs::path& source,
                                    const std::vector<std::string>& splits) {
  std::vector<std::string> commands(splits.size());
  std::ranges::transform(splits, commands.begin(), [&](const std::string& split) {
    return fmt::format("{} score {} {} --split {} --format csv", daemon.Command(),
                       ShellWord(std::string(ShortName(model.name()))), ShellWord(ToWire(source.string())),
                       split);
  });
  return commands;
}

void PrintSummary(const Context& context, const v1::Model& model, const fs::path& folder,
                  const std::vector<std::string>& leak_checks) {
  Json outcome = ToJson(model);
  outcome["out"] = ToWire(folder.string());
  outcome["leak_checks"] = leak_checks;
  context.printer.Outcome(outcome, Summary(model));
  if (context.printer.json()) return;
  PrintFindings(context.daemon, model);
  std::cout << "\nLeast typical:\n";
  v1::ListRankingRequest worst;
  worst.set_worst_first(true);
  const auto table = MakeRowWriter(Format::kTable,
                                   {"path", model.options().unlabelled() ? "kind" : "class", "norm",
                                    "outlier", "suggested_class", "findings"},
                                   std::cout);
  WriteRanking(context.daemon, model.name(), worst, kWorstShown, *table);
  if (!leak_checks.empty()) {
    std::cout
        << "\nTo check the other splits for leaks, score them. Where an image copies a training image,\n"
           "duplicate_of names that one.\n";
    for (const std::string& command : leak_checks) std::cout << "  " << Printable(command) << '\n';
  }
  std::cout << "\nWrote report.html, ranking.csv and skipped.csv to " << Printable(ToWire(folder.string()))
            << "\nTo look at the images, and decide what to keep:\n  "
            << Printable(fmt::format("{} ui {}", context.daemon.Command(),
                                     ShellWord(std::string(ShortName(model.name())))))
            << '\n';
}

}  // namespace

void Rank(const Context& context, const RankFlags& flags) {
  const Connection& daemon = context.daemon;
  PrepareFolder(flags.out);  // before any training, so that none is wasted
  SubmitFlags submit = flags.submit;
  submit.source_flags.needs_labels = !flags.training.unlabelled;
  const auto [dataset, other_splits] = Upload(daemon, submit);
  const v1::Job job = StartJob(daemon, dataset.name(), "", flags.training);
  Note(fmt::format("job {} trains on {} of {}, on device {}", ShortName(job.name()),
                   Counted(dataset.image_count(), "image", "images"), ShortName(dataset.name()),
                   daemon.status().device()));
  const v1::Model model = GetModel(daemon, WaitFor(daemon, job.name()).model());
  const PartingWords parting(
      fmt::format("job {0} has succeeded, but its results are not all written; `{1} ranking {2}` and `{1} "
                  "report {2}` give them",
                  ShortName(job.name()), daemon.Command(), ShortName(model.name())));
  WriteResults(daemon, model.name(), flags.out);
  if (model.skipped_count() > 0) {
    Warn(fmt::format("skipped {}; {} gives the reasons", Counted(model.skipped_count(), "file", "files"),
                     ToWire((flags.out / "skipped.csv").string())));
  }
  PrintSummary(context, model, flags.out, LeakChecks(daemon, model, submit.source, other_splits));
}

}  // namespace hack

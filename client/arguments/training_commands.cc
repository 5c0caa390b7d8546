// The commands that take images in and train on them.

#include "client/arguments/command_list.h"
#include "client/arguments/shared_flags.h"

namespace hack {
namespace {

void AddRankCommand(const CommandList& commands) {
  const auto [command, flags] = commands.Add("rank", "Submit images, train, wait, and write their ranking",
                                             "hackctl rank photos --out results\n"
                                             "hackctl rank mnist --out results --class 3 --recipe paper",
                                             Rank);
  command.add_option("SOURCE", flags.submit.source, kSourceHelp)->type_name("")->required();
  command.add_option("--out", flags.out, "The folder for report.html, ranking.csv and skipped.csv")
      ->type_name("DIR")
      ->required();
  command.add_option("--name", flags.submit.name, "Of the data set and the model [the source's]")
      ->type_name("NAME")
      ->check(ValidName());
  AddSourceFlags(command, flags.submit.source_flags);
  AddTrainingFlags(command, flags.training);
}

void AddDatasetCommandGroup(const CommandList& commands) {
  const CommandList group = commands.AddGroup("dataset", "Submit, list, show or delete data sets");
  const auto [submit, flags] =
      group.Add("submit", "Store images as the next version of a data set",
                "hackctl dataset submit ~/shop/photos --name products", SubmitDataset);
  submit.add_option("SOURCE", flags.source, kSourceHelp)->type_name("")->required();
  submit.add_option("--name", flags.name, "Of the data set [the source's]")
      ->type_name("DATASET")
      ->check(ValidName());
  AddSourceFlags(submit, flags.source_flags);
  group.Add("list", "List every version of every data set", "hackctl --project shop dataset list",
            ListDatasets);
  group.AddWithName("show", "Show a data set's classes and skipped files", "hackctl dataset show products@2",
                    "DATASET", ShowDataset);
  group.AddDelete("Delete a data set; its models stay", "DATASET", DeleteDataset);
}

void AddTrainCommand(const CommandList& commands) {
  const auto [command, flags] = commands.Add("train", "Train a model from a data set",
                                             "hackctl train products --name catalogue\n"
                                             "hackctl train products@2 --epochs 60 --detach",
                                             Train);
  command.add_option("DATASET", flags.dataset, "NAME for its newest version, or NAME@VERSION")
      ->type_name("")
      ->required();
  command.add_option("--name", flags.name, "Of the model [the data set's]")
      ->type_name("MODEL")
      ->check(ValidName());
  command.add_flag("--detach", flags.detach, "Print the job's id, and do not wait");
  AddTrainingFlags(command, flags.training);
}

void AddJobCommandGroup(const CommandList& commands) {
  const CommandList group =
      commands.AddGroup("job", "List, show, watch or cancel training jobs, or read their logs");
  const auto [list, flags] = group.Add("list", "List the jobs, and why any waits",
                                       "hackctl job list\n"
                                       "hackctl job list --all-projects --unfinished",
                                       ListJobs);
  list.add_flag("--all-projects", flags.all_projects, "Of every project that the token may use");
  list.add_flag("--unfinished", flags.unfinished, "Only those that are queued or running");
  group.AddWithName("show", "Show a job's state, progress and options", "hackctl --json job show 7", "ID",
                    ShowJob);
  group.AddWithName("watch", "Follow a job to its end; fails unless it succeeds", "hackctl job watch 7", "ID",
                    WatchJob);
  group.AddWithName("logs", "Print a job's log", "hackctl job logs 7", "ID", ShowJobLogs);
  group.AddWithName("cancel", "Stop a queued or running job", "hackctl job cancel 7", "ID", CancelJob);
}

}  // namespace

void AddTrainingCommands(const CommandList& commands) {
  AddRankCommand(commands);
  AddDatasetCommandGroup(commands);
  AddTrainCommand(commands);
  AddJobCommandGroup(commands);
}

}  // namespace hack

// The commands that lead from findings to a clean data set.

#include "client/arguments/command_list.h"
#include "client/arguments/shared_flags.h"

namespace hack {
namespace {

void AddUiCommand(const CommandList& commands) {
  const auto [command, flags] = commands.Add("ui", "Open the review app in a browser",
                                             "hackctl ui photos\n"
                                             "hackctl --server gpu-node:50051 ui --no-browser",
                                             OpenUi);
  AddModelArgument(command, flags.model)->required(false);
  command.add_flag("--no-browser", flags.no_browser, "Only print the address");
}

void AddDecisionCommands(const CommandList& commands) {
  const auto [decide, decided] = commands.Add("decide", "Record what to keep, drop or relabel, from a file",
                                              "hackctl decide photos decisions.csv", Decide);
  AddModelArgument(decide, decided.model);
  decide
      .add_option(
          "FILE", decided.file,
          "CSV with the columns path, decision and class, or - for standard input. A decision is keep, "
          "drop or relabel, and an empty one takes a decision back")
      ->type_name("")
      ->required();
  const auto [list, listed] = commands.Add("decisions", "List what has been decided, by whom and when",
                                           "hackctl decisions photos\n"
                                           "hackctl decisions photos > decisions.csv",
                                           ListDecisions);
  AddModelArgument(list, listed.model);
  AddFormatFlag(list, listed.rows)
      ->description("[table on a terminal, and otherwise csv; jsonl with --json]");
}

void AddApplyCommand(const CommandList& commands) {
  const auto [command, flags] =
      commands.Add("apply", "Write the cleaned data set, as a manifest or as folders of links",
                   "hackctl apply photos --out clean.csv\n"
                   "hackctl apply photos --accept mislabelled,copy --link-into clean",
                   Apply);
  AddModelArgument(command, flags.model);
  CLI::Option* const out =
      command.add_option("--out", flags.out, "A .csv file, for a manifest of path,label")->type_name("FILE");
  command.add_flag("--overwrite", flags.overwrites, "Replace that file if it is there")->needs(out);
  command.add_option("--link-into", flags.link_into, "Make class folders of links, in this new folder")
      ->type_name("DIR")
      ->excludes(out);
  AddFindingsFlag(
      command, "--accept", flags.accepted,
      "Act on these findings too, where nobody has decided: mislabelled relabels, and the rest drop");
  CLI::Option* const source =
      command.add_option("--source", flags.source, "The folder that was ranked, if it cannot be found")
          ->type_name("DIR");
  command.add_flag("--keep-paths", flags.keeps_paths, "Write the ranking's own paths, and look for no files")
      ->needs(out)
      ->excludes(source);
}

void AddDiffCommand(const CommandList& commands) {
  const auto [command, flags] =
      commands.Add("diff", "List the images that came, went, moved class or changed their findings",
                   "hackctl diff photos@1 photos@2\n"
                   "hackctl diff photos@prod photos --format csv > changes.csv",
                   Diff);
  AddModelArgument(command, flags.model);
  command.add_option("OTHER", flags.other_model, "The later model")->type_name("")->required();
  command.add_flag("--all", flags.all, "Count a path as renamed even if it only starts from another folder");
  AddFormatFlag(command, flags.rows);
}

}  // namespace

void AddReviewCommands(const CommandList& commands) {
  AddUiCommand(commands);
  AddDecisionCommands(commands);
  AddApplyCommand(commands);
  AddDiffCommand(commands);
}

}  // namespace hack

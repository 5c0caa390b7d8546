// The commands that ask a model about images.

#include "client/arguments/command_list.h"
#include "client/arguments/shared_flags.h"

namespace hack {
namespace {

constexpr const char* kImageHelp = "A file, or else the path of a training image as the ranking gives it";

void AddRankingCommand(const CommandList& commands) {
  const auto [command, flags] = commands.Add("ranking", "Print a model's ranking of its training images",
                                             "hackctl ranking photos --worst 20\n"
                                             "hackctl ranking photos --finding blurry,dark\n"
                                             "hackctl ranking photos --class cats --format csv > cats.csv",
                                             Ranking);
  AddModelArgument(command, flags.model);
  command.add_option("--path", flags.path, "Only this image")->type_name("P");
  command.add_option("--worst", flags.worst, "Only the N least typical, worst first")
      ->type_name("N")
      ->check(Between<std::int64_t>(1, INT64_MAX, "a whole number from 1"));
  AddFindingsFlag(command, "--finding", flags.findings, "Only the images with this finding; repeatable");
  command.add_option("--group", flags.group, "Only this group of alike images")
      ->type_name("N")
      ->check(Between<std::int64_t>(1, INT64_MAX, "a group's number, from 1"));
  command.add_option("--kind", flags.kind, "Only this kind, of a model trained with --unlabelled")
      ->type_name("N")
      ->check(Between(1, INT32_MAX, "a kind's number, from 1"));
  AddThresholdFlag(command, flags.rows);
  AddRowFlags(command, flags.rows, "Only this class");
}

void AddScoreCommand(const CommandList& commands) {
  const auto [command, flags] = commands.Add("score", "Judge new images with a model",
                                             "hackctl score photos new.jpg\n"
                                             "hackctl score photos incoming --class cats --format csv\n"
                                             "find incoming -name '*.jpg' | hackctl --json score photos -",
                                             Score);
  AddModelArgument(command, flags.model);
  command
      .add_option("SOURCE", flags.sources,
                  "Image files, anything that rank takes, or - for paths on standard input, one a line")
      ->type_name("")
      ->required();
  AddThresholdFlag(command, flags.rows);
  CLI::Option* const named =
      AddRowFlags(command, flags.rows, "Judge against this class [the source's, or else the best]");
  command.add_flag("--best-class", flags.best_class, "Judge against the class that fits best")
      ->excludes(named);
  command.add_flag("--regions", flags.regions,
                   "Add the box of each image's oddest region, for a model with --details");
  AddSourceFlags(command, flags.source_flags);
}

void AddSimilarCommand(const CommandList& commands) {
  const auto [command, flags] =
      commands.Add("similar", "List the training images that are nearest to an image",
                   "hackctl similar photos new.jpg\n"
                   "hackctl similar photos cats/17.jpg --count 50 --format csv",
                   Similar);
  AddModelArgument(command, flags.model);
  command.add_option("IMAGE", flags.image, kImageHelp)->type_name("")->required();
  command.add_option("--count", flags.count, "How many [10]")
      ->type_name("N")
      ->check(Between(1, 1000, "1 to 1000"));
  AddFormatFlag(command, flags.rows);
}

void AddExplainCommand(const CommandList& commands) {
  const auto [command, flags] =
      commands.Add("explain", "Say what was found about an image, and on what evidence",
                   "hackctl explain photos cats/17.jpg\n"
                   "hackctl explain photos new.jpg --class cats --out why.png",
                   Explain);
  AddModelArgument(command, flags.model);
  command.add_option("IMAGE", flags.image, kImageHelp)->type_name("")->required();
  command.add_option("--out", flags.out, "A .png file, for the image beside its neighbours")
      ->type_name("FILE");
  command.add_option("--class", flags.class_name, "Judge a file against this class [the best]")
      ->type_name("C");
}

void AddEmbeddingsCommand(const CommandList& commands) {
  const auto [command, flags] =
      commands.Add("embeddings", "Write the training images' features, in the order of the ranking",
                   "hackctl embeddings photos --out features.npy", Embeddings);
  AddModelArgument(command, flags.model);
  command.add_option("--out", flags.out, "A .npy file, for a row of float32 for each image")
      ->type_name("FILE")
      ->required();
}

void AddSelectCommand(const CommandList& commands) {
  const auto [command, flags] =
      commands.Add("select", "Choose images of each class to train on, or new ones to label",
                   "hackctl select photos --fraction 0.1 --format csv > subset.csv\n"
                   "hackctl select photos --count 500 --source photos --link-into subset\n"
                   "hackctl select photos --count 100 --from incoming --link-into to-label",
                   Select);
  AddModelArgument(command, flags.model);
  CLI::Option* const fraction = command.add_option("--fraction", flags.fraction, "Of each class")
                                    ->type_name("F")
                                    ->check(Between(1e-12, 1.0, "a number above 0, up to 1"));
  CLI::Option* const count = command.add_option("--count", flags.count, "This many images in all")
                                 ->type_name("N")
                                 ->check(Between<std::int64_t>(1, INT64_MAX, "a whole number from 1"))
                                 ->excludes(fraction);
  CLI::Option* const strategy = command.add_option(
      "--strategy", flags.strategy,
      "balanced drops the most suspect, leans to the atypical and covers every angle [balanced]");
  OneOf(strategy, {"balanced", "typical", "atypical", "random"});
  command.add_option("--seed", flags.seed, "For balanced, random and --from [0]")
      ->type_name("N")
      ->check(Between<std::uint64_t>(0, UINT64_MAX, "a whole number from 0"));
  CLI::Option* const one_class = AddRowFlags(command, flags.rows, "Only this class");
  CLI::Option* const links = command
                                 .add_option("--link-into", flags.link_into,
                                             "Make class folders of links to the images, in this new folder")
                                 ->type_name("DIR");
  CLI::Option* const source =
      command.add_option("--source", flags.source, "The folder that was ranked, for --link-into")
          ->type_name("DIR")
          ->needs(links);
  command
      .add_option("--from", flags.new_sources,
                  "Choose the new images most worth labelling, from anything that score takes")
      ->type_name("SOURCE")
      ->needs(count)
      ->excludes(strategy, one_class, source);
  AddSourceFlags(command, flags.source_flags);
}

void AddReportCommand(const CommandList& commands) {
  const auto [command, flags] =
      commands.Add("report", "Write a page to explore a ranking in, or a picture of one class's disk",
                   "hackctl report photos --out report.html\n"
                   "hackctl report photos --class cats --out disk.png",
                   Report);
  AddModelArgument(command, flags.model);
  command.add_option("--out", flags.out, "A .html or .png file")->type_name("FILE")->required();
  command.add_option("--class", flags.class_name, "Only this class")->type_name("C");
  command
      .add_option("--max-size", flags.max_megabytes,
                  "Of a .html file; past it, the middle of each class is sampled [24]")
      ->type_name("MB")
      ->check(Between(0.1, 400.0, "0.1 to 400"));
  command.add_option("--size", flags.side, "The side of a .png file [1600]")
      ->type_name("PIXELS")
      ->check(Between(256, 8192, "256 to 8192"));
}

}  // namespace

void AddResultCommands(const CommandList& commands) {
  AddRankingCommand(commands);
  AddScoreCommand(commands);
  AddSimilarCommand(commands);
  AddExplainCommand(commands);
  AddEmbeddingsCommand(commands);
  AddSelectCommand(commands);
  AddReportCommand(commands);
}

}  // namespace hack

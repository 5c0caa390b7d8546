#include "client/command_line.h"

#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "client/errors/failure.h"
#include "client/shared_flags.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

constexpr const char* kSourceHelp =
    "A folder or archive of images, class folders, boxes or shards; a table; Parquet, IDX, CIFAR, .npy or "
    ".npz "
    "files; s3://BUCKET/PREFIX; or server:PATH";
constexpr const char* kModelHelp = "NAME for its newest version, or NAME@VERSION";
constexpr const char* kImageHelp = "A file, or else the path of a training image as the ranking gives it";

// Declares the commands. Parsing sets `chosen` to the one that was typed.
class Commands {
 public:
  Commands(CLI::App& app, std::function<void(const Context&)>& chosen) : app_(app), chosen_(chosen) {
    AddRank();
    AddDataset();
    AddTrain();
    AddJob();
    AddModel();
    AddRanking();
    AddScore();
    AddSimilar();
    AddExplain();
    AddEmbeddings();
    AddSelect();
    AddReport();
    AddRead();
    Add(app_, "status", "Show the daemon's device, cores, memory and queue",
        "hackctl --server gpu-node:50051 status", Status);
    Add(app_, "health", "Ask whether a daemon is serving, with no token; fails unless it is",
        "hackctl --server gpu-node:50051 health", nullptr);
    AddWithName(app_, "backup", "Copy the daemon's whole store into a new folder on this machine",
                "hackctl backup /backups/monday", "DIR", Backup);
  }

 private:
  CLI::App& Add(CLI::App& parent, const char* name, const char* help, const std::string& examples,
                const std::function<void(const Context&)>& run) {
    CLI::App& command = *parent.add_subcommand(name, help);
    command.footer("Examples:\n  " + absl::StrReplaceAll(examples, {{"\n", "\n  "}}));
    command.callback([&chosen = chosen_, run] { chosen = run; });
    return command;
  }

  // A command with flags of its own, which live as long as it does.
  template <typename Flags>
  std::pair<CLI::App&, Flags&> Add(CLI::App& parent, const char* name, const char* help,
                                   const std::string& examples, void (*run)(const Context&, const Flags&)) {
    const auto flags = std::make_shared<Flags>();
    return {Add(parent, name, help, examples, [run, flags](const Context& context) { run(context, *flags); }),
            *flags};
  }

  CLI::App& AddGroup(const char* name, const char* help) {
    return *app_.add_subcommand(name, help)
                ->require_subcommand(1)
                ->footer(std::string("`hackctl ") + name + " COMMAND --help` gives examples.");
  }

  void AddWithName(CLI::App& parent, const char* name, const char* help, const std::string& examples,
                   const char* argument, void (*run)(const Context&, const std::string&)) {
    const auto [command, typed] = Add(parent, name, help, examples, run);
    command.add_option(argument, typed)->type_name("")->required();
  }

  void AddDelete(CLI::App& parent, const char* help, const char* argument,
                 void (*run)(const Context&, const DeleteFlags&)) {
    const std::string start = "hackctl " + parent.get_name() + " delete photos";
    const auto [command, flags] = Add(parent, "delete", help, start + "@2\n" + start + " --all", run);
    command.add_option(argument, flags.name, "NAME@VERSION, or NAME if it has one version")
        ->type_name("")
        ->required();
    CLI::Option* const all = command.add_flag("--all", flags.all_versions, "Delete every version");
    if (run == DeleteDataset)
      command.add_flag("--unfinished", flags.unfinished, "Only give up the uploads that were cut short")
          ->excludes(all);
  }

  void AddRank() {
    const auto [command, flags] = Add(app_, "rank", "Submit images, train, wait, and write their ranking",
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

  void AddDataset() {
    CLI::App& group = AddGroup("dataset", "Submit, list, show or delete data sets");
    const auto [submit, flags] = Add(group, "submit", "Store images as the next version of a data set",
                                     "hackctl dataset submit ~/shop/photos --name products", SubmitDataset);
    submit.add_option("SOURCE", flags.source, kSourceHelp)->type_name("")->required();
    submit.add_option("--name", flags.name, "Of the data set [the source's]")
        ->type_name("DATASET")
        ->check(ValidName());
    AddSourceFlags(submit, flags.source_flags);
    Add(group, "list", "List every version of every data set", "hackctl --project shop dataset list",
        ListDatasets);
    AddWithName(group, "show", "Show a data set's classes and skipped files",
                "hackctl dataset show products@2", "DATASET", ShowDataset);
    AddDelete(group, "Delete a data set; its models stay", "DATASET", DeleteDataset);
  }

  void AddRead() {
    const auto [command, flags] =
        Add(app_, "read", "Write a source's inputs as messages, for programs such as the Python client",
            "hackctl read photos.zip > inputs.binpb", ReadSource);
    command.add_option("SOURCE", flags.source, kSourceHelp)->type_name("")->required();
    command.add_flag("--optional-labels", flags.optional_labels,
                     "Give an input with a blank label no class, and do not refuse it");
    command
        .add_option("--known-classes", flags.known_classes,
                    "A model's classes, each ended by a NUL; none is a wrapping folder")
        ->type_name("FILE");
    AddSourceFlags(command, flags.source_flags);
  }

  void AddTrain() {
    const auto [command, flags] = Add(app_, "train", "Train a model from a data set",
                                      "hackctl train products --name catalogue\n"
                                      "hackctl train products@2 --epochs 60 --detach",
                                      Train);
    command.add_option("DATASET", flags.dataset, kModelHelp)->type_name("")->required();
    command.add_option("--name", flags.name, "Of the model [the data set's]")
        ->type_name("MODEL")
        ->check(ValidName());
    command.add_flag("--detach", flags.detach, "Print the job's id, and do not wait");
    AddTrainingFlags(command, flags.training);
  }

  void AddJob() {
    CLI::App& group = AddGroup("job", "List, show, watch or cancel training jobs, or read their logs");
    Add(group, "list", "List the jobs", "hackctl job list", ListJobs);
    AddWithName(group, "show", "Show a job's state, progress and options", "hackctl --json job show 7", "ID",
                ShowJob);
    AddWithName(group, "watch", "Follow a job to its end; fails unless it succeeds", "hackctl job watch 7",
                "ID", WatchJob);
    AddWithName(group, "logs", "Print a job's log", "hackctl job logs 7", "ID", ShowJobLogs);
    AddWithName(group, "cancel", "Stop a queued or running job", "hackctl job cancel 7", "ID", CancelJob);
  }

  void AddModel() {
    CLI::App& group = AddGroup("model", "List, show, delete, export or import models");
    Add(group, "list", "List every version of every model", "hackctl model list", ListModels);
    AddWithName(group, "show", "Show a model's options, classes and skipped files",
                "hackctl model show photos", "MODEL", ShowModel);
    AddDelete(group, "Delete a model and its ranking", "MODEL", DeleteModel);
    const auto [saver, saved] =
        Add(group, "export", "Write a model to one file, with its ranking and thumbnails",
            "hackctl model export photos photos.hack", ExportModel);
    saver.add_option("MODEL", saved.model, kModelHelp)->type_name("")->required();
    saver.add_option("FILE", saved.file)->type_name("")->required();
    const auto [loader, loaded] =
        Add(group, "import", "Add an exported model, as the next version of its name",
            "hackctl --server gpu-node:50051 model import photos.hack", ImportModel);
    loader.add_option("FILE", loaded.file)->type_name("")->required();
    loader.add_option("--name", loaded.model, "Of the model [the one in the file]")
        ->type_name("MODEL")
        ->check(ValidName());
  }

  void AddRanking() {
    const auto [command, flags] = Add(app_, "ranking", "Print a model's ranking of its training images",
                                      "hackctl ranking photos --worst 20\n"
                                      "hackctl ranking photos --finding blurry,dark\n"
                                      "hackctl ranking photos --class cats --format csv > cats.csv",
                                      Ranking);
    command.add_option("MODEL", flags.model, kModelHelp)->type_name("")->required();
    command.add_option("--path", flags.path, "Only this image")->type_name("P");
    command.add_option("--worst", flags.worst, "Only the N least typical, worst first")
        ->type_name("N")
        ->check(Between<std::int64_t>(1, INT64_MAX, "a whole number from 1"));
    OneOf(command.add_option("--finding", flags.findings, "Only the images with this finding; repeatable")
              ->delimiter(',')
              ->allow_extra_args(false),
          {"any", "off-topic", "mislabelled", "copy", "blurry", "dark", "overexposed", "blank", "tiny",
           "rare-group"});
    command.add_option("--group", flags.group, "Only this group of alike images")
        ->type_name("N")
        ->check(Between<std::int64_t>(1, INT64_MAX, "a group's number, from 1"));
    command.add_option("--kind", flags.kind, "Only this kind, of a model trained with --unlabelled")
        ->type_name("N")
        ->check(Between(1, INT32_MAX, "a kind's number, from 1"));
    AddThresholdFlag(command, flags.rows);
    AddRowFlags(command, flags.rows, "Only this class");
  }

  void AddScore() {
    const auto [command, flags] = Add(app_, "score", "Judge new images with a model",
                                      "hackctl score photos new.jpg\n"
                                      "hackctl score photos incoming --class cats --format csv\n"
                                      "find incoming -name '*.jpg' | hackctl --json score photos -",
                                      Score);
    command.add_option("MODEL", flags.model, kModelHelp)->type_name("")->required();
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
    AddSourceFlags(command, flags.source_flags);
  }

  void AddSimilar() {
    const auto [command, flags] =
        Add(app_, "similar", "List the training images that are nearest to an image",
            "hackctl similar photos new.jpg\n"
            "hackctl similar photos cats/17.jpg --count 50 --format csv",
            Similar);
    command.add_option("MODEL", flags.model, kModelHelp)->type_name("")->required();
    command.add_option("IMAGE", flags.image, kImageHelp)->type_name("")->required();
    command.add_option("--count", flags.count, "How many [10]")
        ->type_name("N")
        ->check(Between(1, 1000, "1 to 1000"));
    AddFormatFlag(command, flags.rows);
  }

  void AddExplain() {
    const auto [command, flags] =
        Add(app_, "explain", "Say what was found about an image, and on what evidence",
            "hackctl explain photos cats/17.jpg\n"
            "hackctl explain photos new.jpg --class cats --out why.png",
            Explain);
    command.add_option("MODEL", flags.model, kModelHelp)->type_name("")->required();
    command.add_option("IMAGE", flags.image, kImageHelp)->type_name("")->required();
    command.add_option("--out", flags.out, "A .png file, for the image beside its neighbours")
        ->type_name("FILE");
    command.add_option("--class", flags.class_name, "Judge a file against this class [the best]")
        ->type_name("C");
  }

  void AddEmbeddings() {
    const auto [command, flags] =
        Add(app_, "embeddings", "Write the training images' features, in the order of the ranking",
            "hackctl embeddings photos --out features.npy", Embeddings);
    command.add_option("MODEL", flags.model, kModelHelp)->type_name("")->required();
    command.add_option("--out", flags.out, "A .npy file, for a row of float32 for each image")
        ->type_name("FILE")
        ->required();
  }

  void AddSelect() {
    const auto [command, flags] =
        Add(app_, "select", "Choose a share of each class, to train on",
            "hackctl select photos --fraction 0.1 --format csv > subset.csv\n"
            "hackctl select photos --fraction 0.3 --source photos --link-into subset",
            Select);
    command.add_option("MODEL", flags.model, kModelHelp)->type_name("")->required();
    command.add_option("--fraction", flags.fraction, "Of each class")
        ->type_name("F")
        ->required()
        ->check(Between(1e-12, 1.0, "a number above 0, up to 1"));
    OneOf(command.add_option(
              "--strategy", flags.strategy,
              "balanced drops the most suspect, leans to the atypical and covers every angle [balanced]"),
          {"balanced", "typical", "atypical", "random"});
    command.add_option("--seed", flags.seed, "For balanced and random [0]")
        ->type_name("N")
        ->check(Between<std::uint64_t>(0, UINT64_MAX, "a whole number from 0"));
    AddRowFlags(command, flags.rows, "Only this class");
    CLI::Option* const links =
        command
            .add_option("--link-into", flags.link_into,
                        "Make class folders of links to the images, in this new folder")
            ->type_name("DIR");
    links->needs(command.add_option("--source", flags.source, "The folder that was ranked, for --link-into")
                     ->type_name("DIR")
                     ->needs(links));
  }

  void AddReport() {
    const auto [command, flags] =
        Add(app_, "report", "Write a page to explore a ranking in, or a picture of one class's disk",
            "hackctl report photos --out report.html\n"
            "hackctl report photos --class cats --out disk.png",
            Report);
    command.add_option("MODEL", flags.model, kModelHelp)->type_name("")->required();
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

  CLI::App& app_;
  std::function<void(const Context&)>& chosen_;
};

// "hackctl job show", as far as it was typed.
std::string TypedCommand(const CLI::App& app) {
  const std::vector<CLI::App*> typed = app.get_subcommands();
  return app.get_name() + (typed.empty() ? "" : " " + TypedCommand(*typed.front()));
}

}  // namespace

std::optional<Invocation> ParseCommandLine(int argc, char** argv) {
  CLI::App app("Which of your images are typical, and which are odd?", "hackctl");
  app.footer(
      "Examples:\n  hackctl rank photos --out results\n  hackctl score photos new.jpg\n\n`hackctl COMMAND "
      "--help` says more.");
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", HACK_VERSION);
  app.fallthrough()->require_subcommand(1);
  Invocation invocation;
  AddRouteFlags(app, invocation.flags.route);
  app.add_option("--project", invocation.flags.project, "The project to work in [default]")
      ->type_name("NAME")
      ->envname("HACK_PROJECT");
  app.add_flag("--json", invocation.flags.json, "Print results as JSON");
  const Commands commands(app, invocation.command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) {
      app.exit(error);
      return std::nullopt;
    }
    const std::vector<std::string> unknown = app.remaining(/*recurse=*/true);
    const std::string fault = unknown.empty() ? error.what() : "unexpected '" + unknown.front() + "'";
    throw WrongUsage(ToWire(fault + "; see `" + TypedCommand(app) + " --help`"));
  }
  return invocation;
}

}  // namespace hack

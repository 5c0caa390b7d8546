#include "client/command_line.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>

#include "backbone_list.h"
#include "client/errors/failure.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

constexpr const char* kSourceHelp =
    "A folder or archive of images, class folders, boxes or shards; a table; Parquet, IDX, CIFAR, .npy or "
    ".npz "
    "files; s3://BUCKET/PREFIX; or server:PATH";
constexpr const char* kModelHelp = "NAME for its newest version, or NAME@VERSION";
constexpr const char* kImageHelp = "A file, or else the path of a training image as the ranking gives it";

template <typename Number>
CLI::Validator Between(Number least, Number most, const std::string& expected) {
  const auto check = [=](const std::string& text) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool valid =
        error == std::errc() && end == text.data() + text.size() && value >= least && value <= most;
    return valid ? std::string() : "expected " + expected + ", not '" + text + "'";
  };
  return {check, ""};
}

// Makes the option take one of these words, and lists them in its help.
void OneOf(CLI::Option* option, const std::vector<std::string>& words) {
  option->type_name(absl::StrJoin(words, "|"))->check(CLI::IsMember(words).description(""));
}

std::vector<std::string> EncoderNames() {
#define HACK_NAME(stem, name) name,
  return {"auto", "lenet", "resnet20", HACK_FOR_EACH_BACKBONE(HACK_NAME) "mlp"};
#undef HACK_NAME
}

CLI::Validator ValidName() {
  return {[](const std::string& name) { return std::string(IsValidName(name) ? "" : kNameRule); }, ""};
}

void AddSourceFlags(CLI::App& command, SourceOptions& flags) {
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return command.add_option(flag, value, help)->group("Source")->type_name(type);
  };
  add("--split", flags.split, "NAME", "Of a source with train and test parts, the one to use [train]");
  add("--labels", flags.labels, "FILE", "The classes of a .npy file's rows: .npy, or text with one a line");
  add("--path-column", flags.path_column, "NAME",
      "Of a table, or the images' column or array [path, file, image, ...]");
  add("--label-column", flags.label_column, "NAME",
      "Of a table, a .npz file or a WebDataset [label, class, ...]");
  add("--images", flags.images, "DIR", "The folder of a table's or a COCO file's images [found beside it]");
  OneOf(add("--layout", flags.layout, "",
            "plain takes the first level of folders, and labels as they are written [auto]"),
        {"auto", "plain"});
  add("--max-expansion", flags.max_expansion, "N",
      "How many times its size an archive may hold, once past 1 GiB [1000]")
      ->check(Between(1.0, 1e12, "a number from 1"));
}

// A training flag whose one argument is numbers with commas between.
template <typename Number>
void AddListFlag(CLI::App& command, const char* flag, std::vector<Number>& numbers, const char* type,
                 const char* help, const char* expected, const auto& is_valid) {
  const auto parse = [=, &numbers](const std::string& text) {
    bool are_numbers = true;
    for (const std::string_view word : absl::StrSplit(text, ',')) {
      const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
      are_numbers &= error == std::errc() && end == word.end();
    }
    if (!are_numbers || !is_valid(numbers))
      throw CLI::ValidationError(flag, std::string("expected ") + expected + ", not '" + text + "'");
  };
  command.add_option_function<std::string>(flag, parse, help)->group("Training")->type_name(type);
}

void AddTrainingFlags(CLI::App& command, TrainingFlags& flags) {
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return command.add_option(flag, value, help)->group("Training")->type_name(type);
  };
  OneOf(add("--recipe", flags.recipe, "",
            "paper is the published method, which cannot flag outliers [anchored]"),
        {"anchored", "paper"});
  OneOf(add("--encoder", flags.encoder, "",
            "auto is lenet for small grey images, dinov2-small for others, and mlp for embeddings [auto]"),
        EncoderNames());
  add("--epochs", flags.epochs, "N", "[30, and more for a small class; paper: 200]")
      ->check(Between(1, 1'000'000, "1 to 1000000"));
  add("--batch-size", flags.batch_size, "N", "[256; paper: 1024]")->check(Between(1, 8192, "1 to 8192"));
  add("--learning-rate", flags.learning_rate, "R", "[0.002; paper: 0.1]")
      ->check(Between(1e-12, 1000.0, "a number above 0, up to 1000"));
  add("--seed", flags.seed, "N", "One seed gives one result [0]")
      ->check(Between<std::uint64_t>(0, UINT64_MAX, "a whole number from 0"));
  add("--size", flags.size, "PIXELS",
      "The side that images are resized to [lenet: 28; resnet20: 32; pretrained: 224]")
      ->check(Between(16, 518, "16 to 518"));
  OneOf(add("--precision", flags.precision, "", "Of a pretrained encoder [float32, or float16 on a GPU]"),
        {"float32", "float16", "bfloat16"});
  add("--class", flags.classes, "C", "Train only this class; repeatable. The others still serve as rivals")
      ->allow_extra_args(false);
  OneOf(add("--duplicates", flags.duplicates, "",
            "Which copies train as one image; the others are only reported [exact]"),
        {"exact", "near"});
  add("--false-alarm", flags.false_alarm, "RATE",
      "The share of good new images that the model may call outliers, such as 0.02")
      ->check(Between(1e-12, 0.5, "a share above 0, up to 0.5, such as 0.02"));
  AddListFlag(command, "--range", flags.range, "LOW,HIGH",
              "The values that are black and white in images of more than 8 bits [from the data]",
              "a lower and a higher number, such as 0,4095", [](const std::vector<double>& ends) {
                return ends.size() == 2 && ends[0] < ends[1] && std::isfinite(ends[1] - ends[0]);
              });
  AddListFlag(command, "--bands", flags.bands, "N|R,G,B",
              "The bands to look at, counted from 1 [the first three]",
              "one band or three, counted from 1, such as 4,3,2", [](const std::vector<int>& bands) {
                return (bands.size() == 1 || bands.size() == 3) && std::ranges::min(bands) >= 1;
              });
  command
      .add_flag("--unlabelled", flags.unlabelled,
                "Ignore the classes: one disk, with a sector for each kind of image")
      ->group("Training")
      ->excludes("--class")
      ->check([recipe = command.get_option("--recipe")](const std::string& /*given*/) -> std::string {
        return std::ranges::count(recipe->results(), "paper") > 0 ? "it needs the anchored recipe" : "";
      });
  command.add_flag("--strict", flags.strict, "Fail if any file would be skipped")->group("Training");
}

void AddThresholdFlag(CLI::App& command, RowFlags& flags) {
  command
      .add_option("--threshold", flags.threshold,
                  "Flag outliers past this norm, not past each class's own threshold")
      ->type_name("NORM")
      ->check(Between(0.0, 1e300, "a number from 0"));
}

void AddFormatFlag(CLI::App& command, RowFlags& flags) {
  OneOf(command.add_option("--format", flags.format, "[table; jsonl with --json]"),
        {"table", "csv", "jsonl"});
}

// Returns --class.
CLI::Option* AddRowFlags(CLI::App& command, RowFlags& flags, const char* class_help) {
  AddFormatFlag(command, flags);
  return command.add_option("--class", flags.class_name, class_help)->type_name("C");
}

void AddRouteFlags(CLI::App& app, Route& route) {
  const auto add = [&](const char* flag, auto& value, const char* type, const char* variable,
                       const char* help) {
    return app.add_option(flag, value, help)->group("Daemon")->type_name(type)->envname(variable);
  };
  add("--server", route.address, "ADDRESS", "HACK_SERVER",
      "HOST:PORT or unix:PATH [a private daemon, started on demand]");
  add("--token-file", route.token_file, "FILE", "HACK_TOKEN_FILE",
      "Holds the token; or put the token itself in HACK_TOKEN");
  add("--tls-ca", route.authorities, "FILE", "HACK_TLS_CA",
      "Use TLS, and trust this certificate, such as the daemon's cert.pem");
  app.add_flag("--tls", route.tls, "Use TLS, and trust the public authorities")
      ->group("Daemon")
      ->envname("HACK_TLS");
  CLI::Option* const own =
      add("--tls-cert", route.certificate, "FILE", "HACK_TLS_CERT", "Yours, if the daemon asks for one");
  own->needs(add("--tls-key", route.key, "FILE", "HACK_TLS_KEY", "Its private key")->needs(own));
  app.add_flag("--insecure", route.insecure, "Send a token to another machine without TLS")
      ->group("Daemon")
      ->envname("HACK_INSECURE");
  add("--retry-seconds", route.retry_seconds, "SECONDS", "HACK_RETRY_SECONDS",
      "How long to wait for a daemon that was lost or is busy [120]")
      ->check(Between(0.0, 1e9, "a number from 0"));
}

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

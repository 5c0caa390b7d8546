#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

#include "core/pretrained/registry.h"
#include "proto/wire/data_folder.h"
#include "proto/wire/digest.h"
#include "proto/wire/text.h"
#include "server/access/token_file.h"
#include "server/flags.h"
#include "server/stages/stages.h"
#include "server/telemetry/log.h"
#include "server/tools.h"
#include "server/worker/self_check.h"
#include "server/worker/worker.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

constexpr const char* kExamples = R"(Examples:
  hackd                                           serve this machine, on 127.0.0.1:50051
  hackd --data-dir /data/hack --device cuda:1
  hackd init /etc/hack --host gpu-node            make a certificate and a first token
  hackd --config /etc/hack/hackd.toml --listen 0.0.0.0:50051
  hackd --http-listen 127.0.0.1:8080              serve HTTP too, and the review app
  hackd --executor slurm --slurm-partition gpu --worker-gpu
  hackd --serve photos.hack                       only score, with an exported model

Each flag is also a variable, such as HACKD_DATA_DIR. Flags overrule variables, and variables the file.)";

// Declares the commands. Each takes the daemon's flags too.
class Commands {
 public:
  Commands(CLI::App& app, DaemonOptions& options) : app_(app), options_(options) {
    AddInit();
    AddToken();
    AddVerify();
    AddFetch();
    Add(app_, "check", "Test the training kernels on --device against LibTorch, and print their speed",
        "hackd check --device cuda:0", [this] { status_ = Check(options_) ? 0 : kFailed; });
    AddWorker();
    AddProbe();
  }

  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;

  // Returns the exit status.
  int RunChosen() {
    chosen_();
    return status_;
  }

 private:
  CLI::App& Add(CLI::App& parent, const char* name, const char* help, const std::string& example,
                const std::function<void()>& run) {
    return *parent.add_subcommand(name, help)
                ->footer(example.empty() ? "" : "Example:\n  " + example)
                ->callback([this, run] { chosen_ = run; });
  }

  fs::path DataFolder() const {
    return options_.data_folder.empty() ? DefaultDataFolder() : options_.data_folder;
  }

  void Serve() {
    if (!options_.random_weights) {
      if (options_.served_files.empty()) options_.data_folder = DataFolder();
      return RunDaemon(options_);
    }
    options_.data_folder = fs::temp_directory_path() / ("hackd-" + RandomToken());
    const absl::Cleanup remove = [this] {
      std::error_code ignored;
      fs::remove_all(options_.data_folder, ignored);
    };
    RunDaemon(options_);
  }

  void AddInit() {
    CLI::App& init =
        Add(app_, "init", "Make a first certificate, token and hackd.toml in a folder",
            "hackd init /etc/hack --host gpu-node --host 10.0.0.7", [this] { Initialise(folder_, names_); });
    init.add_option("DIR", folder_)->type_name("")->required();
    init.add_option("--host", names_,
                    "A name or address that clients use, beside this machine's own name; repeatable")
        ->type_name("HOST")
        ->allow_extra_args(false);
  }

  void AddToken() {
    const fs::path& file = options_.access.tokens;
    CLI::App& group =
        *app_.add_subcommand("token", "Add, list or revoke the tokens of --tokens; a running daemon follows")
             ->require_subcommand(1);
    group.callback([&file] {
      if (file.empty()) throw CLI::RequiredError("--tokens FILE, or a --config that has it,");
    });
    CLI::App& add = Add(
        group, "add", "Add a token to the file of --tokens or --config, and print it, this once",
        "hackd --config /etc/hack/hackd.toml token add camera --role score --project shop", [this, &file] {
          caller_.role = ParseRole(role_);
          for (std::string& folder : caller_.folders) folder = fs::canonical(folder);
          fmt::print("{}\n", hack::AddToken(file, caller_));
        });
    add.add_option("NAME", caller_.name, "Whose it is; the log shows this")->type_name("")->required();
    add.add_option("--role", role_, "[user]")
        ->type_name("score|user|admin")
        ->check(CLI::IsMember({"score", "user", "admin"}).description(""));
    add.add_option("--project", caller_.projects, "One that it may use; repeatable")
        ->type_name("NAME")
        ->allow_extra_args(false);
    add.add_option("--folder", caller_.folders, "One in the import roots that it may read; repeatable")
        ->type_name("DIR")
        ->allow_extra_args(false)
        ->check(CLI::ExistingDirectory.description(""));
    Add(group, "list", "Print each token's name, role, projects and folders",
        "hackd --config /etc/hack/hackd.toml token list", [&file] { PrintTokens(file); });
    Add(group, "revoke", "End a token", "hackd --config /etc/hack/hackd.toml token revoke camera",
        [this, &file] { RevokeToken(file, caller_.name); })
        .add_option("NAME", caller_.name)
        ->type_name("")
        ->required();
  }

  void AddVerify() {
    CLI::App& verify = Add(
        app_, "verify",
        "Read all of a backup, or of a data folder that is not in use, and list what is damaged",
        "hackd verify /backups/monday",
        [this] { status_ = VerifyFolder(folder_.empty() ? DataFolder() : folder_, accepts_) ? 0 : kFailed; });
    verify.add_option("DIR", folder_, "[--data-dir]")->type_name("");
    verify.add_flag("--accept", accepts_,
                    "First take hack.db's changed pages as they are, and drop a damaged log's end");
  }

  void AddFetch() {
    std::vector<std::string> backbones;
    for (const BackboneEntry& backbone : RegisteredBackbones()) backbones.push_back(backbone.name);
    Add(app_, "fetch", "Download pretrained weights now, into --weights-dir or the usual cache",
        "hackd fetch --weights-dir /shared/hack-weights", [this] { Fetch(options_.weights_folder, names_); })
        .add_option("ENCODER", names_, "A built-in one, or hf:OWNER/NAME [all that are built in]")
        ->type_name("")
        ->check([members = CLI::IsMember(backbones)](const std::string& name) {
          return name.starts_with("hf:") ? "" : members(name);
        });
  }

  void AddWorker() {
    CLI::App& worker = Add(app_, "worker", "Do a share of one job; the daemon starts these itself", "",
                           [this] { status_ = RunWorker(work_, AllStages()); });
    worker.add_option("--daemon", work_.daemon_address, "The daemon's address for workers")->required();
    worker.add_option("--device", work_.device, "Where to work");
    worker.add_option("--gpu-memory", work_.gpu_memory, "In bytes");
    worker.add_option("--index", work_.index, "Its number in a cluster's batch");
    worker.add_option("--shares", work_.shares, "Of each worker in the batch");
    worker.add_option("--patience", work_.patience_seconds, "Seconds to wait for a daemon that is lost");
  }

  void AddProbe() {
    CLI::App& probe = Add(app_, "probe", "Check the kernels once; workers and `check` start this themselves",
                          "", [this] { status_ = RunProbe(ChooseDevice(work_.device), uses_graphs_); });
    probe.group("");
    probe.add_option("--device", work_.device, "Where");
    probe.add_flag("--graphs", uses_graphs_, "Replay steps from CUDA graphs");
  }

  CLI::App& app_;
  DaemonOptions& options_;
  std::function<void()> chosen_ = [this] { Serve(); };
  int status_ = 0;

  // The commands' arguments.
  fs::path folder_;
  std::vector<std::string> names_;
  Caller caller_;
  std::string role_ = "user";
  WorkerOptions work_;
  bool uses_graphs_ = false;
  bool accepts_ = false;
};

int Main(std::vector<std::string> arguments) {
  CLI::App app("The HACK daemon: it stores data sets, trains models and scores images.", "hackd");
  app.footer(kExamples);
  app.get_formatter()->enable_footer_formatting(false);
  app.fallthrough()->require_subcommand(0, 1);
  DaemonOptions options;
  AddDaemonFlags(app, options);
  Commands commands(app, options);
  // A worker has its daemon's variables, and is told what it needs.
  if (arguments.empty() || (arguments.front() != "worker" && arguments.front() != "probe"))
    arguments = WithEnvironment(app, arguments);
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ConfigError& error) {
    spdlog::error("{}: {}", app.get_config_ptr()->as<std::string>(),
                  absl::StrReplaceAll(error.what(),
                                      {{"INI was not able to parse",
                                        "its keys are hackd's flags, in no table, and there is none named"},
                                       {".++", ""}}));
    return kWrongUsage;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  ConfigureLog(options.log_format, options.log_level);
  return commands.RunChosen();
}

}  // namespace
}  // namespace hack

int main(int argc, char** argv) {
  int status = hack::kFailed;
  try {
    hack::ForbidTf32();
    hack::ConfigureLog("text", "info");
    status = hack::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    spdlog::error("{}", hack::Printable(error.what()));
  }
#ifdef __SANITIZE_ADDRESS__
  return status;  // leaks are looked for at an ordinary exit
#else
  // LibTorch's static destructors take a fifth of the time of a short run, and have nothing to save.
  std::fflush(nullptr);
  std::_Exit(status);
#endif
}

#include <absl/strings/str_split.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <regex>

#include "core/check/check.h"
#include "core/errors/error.h"
#include "proto/wire/data_folder.h"
#include "proto/wire/text.h"
#include "server/daemon.h"
#include "server/weights/published.h"
#include "server/weights/weights_library.h"
#include "server/worker/worker.h"

namespace hack {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

constexpr const char* kExamples = R"(Examples:
  hackd                                           serve this machine, on 127.0.0.1:50051
  hackd --data-dir /data/hack --device cuda:1
  hackd --listen 0.0.0.0:50051                    serve the network; anyone who can reach it may use it)";

CLI::Validator Matching(const std::string& pattern, const std::string& form) {
  return {[=](const std::string& value) {
            return std::regex_match(value, std::regex(pattern)) ? "" : "expected " + form;
          },
          ""};
}

void TakeMemorySize(CLI::Option* option) {
  // The transform added last runs first.
  option->type_name("SIZE")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->transform(
          Matching("[1-9][0-9]* ?[MGTmgt][iI]?[bB]?", "a whole number with a unit, such as 8GiB or 1500MiB"));
}

void AddLimitOptions(CLI::App& app, Limits& limits) {
  const auto add = [&](const char* flag, std::int64_t& limit, const char* help) {
    return app.add_option(flag, limit, help)
        ->group("Limits")
        ->capture_default_str()
        ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 30).description(""));
  };
  add("--max-file-size", limits.file_bytes, "Of one file, up to 1GiB")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->default_str("256MiB")
      ->type_name("SIZE");
  add("--max-images", limits.images, "In one data set");
  add("--max-classes", limits.classes, "In one data set");
  add("--max-path-bytes", limits.path_bytes, "Of an image's path");
  add("--max-name-bytes", limits.name_bytes, "Of the name of a project, data set, model or class");
  add("--max-embedding-width", limits.embedding_width, "The values in one embedding");
  const auto set_pixels = [&limits](double megapixels) { limits.pixels = std::llround(megapixels * 1e6); };
  app.add_option_function<double>("--max-megapixels", set_pixels, "Of one image, read from its header")
      ->group("Limits")
      ->default_str("256")
      ->check(CLI::Range(1e-6, 1000.0).description(""));
}

void AddOptions(CLI::App& app, DaemonOptions& options) {
  app.set_version_flag("--version", HACK_VERSION);
  app.set_config("--config", "", "A TOML file of these options, such as data-dir = \"/data/hack\"")
      ->type_name("FILE");
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.add_option("--data-dir", options.data_folder,
                 "Where everything is kept [HACK_HOME, or else ~/.local/share/hack]")
      ->type_name("DIR");
  app.add_option("--weights-dir", options.weights_folder,
                 "Take pretrained weights from here, and never download; `hackd fetch` fills it")
      ->type_name("DIR")
      ->envname("HACK_WEIGHTS_DIR");
  app.add_option("--import-root", options.import_roots,
                 "Let clients name files under this folder, as server:PATH; repeatable")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->check(CLI::ExistingDirectory.description(""));
  app.add_option("--listen", options.listen, "Where to serve; port 0 takes a free one")
      ->capture_default_str()
      ->type_name("HOST:PORT|unix:PATH")
      ->check(Matching("unix:.+|.+:[0-9]{1,5}", "HOST:PORT|unix:PATH"));
  app.add_option("--device", options.device, "Where to train and score; cuda trains on every visible GPU")
      ->capture_default_str()
      ->type_name("auto|cpu|cuda[:N]")
      ->check(Matching("auto|cpu|cuda(:[0-9]{1,3})?", "auto|cpu|cuda[:N]"));
  const CLI::Validator count = CLI::Range(1, 4096).description("");
  app.add_option("--cores", options.cores, "Plan for no more cores than this")->check(count);
  TakeMemorySize(
      app.add_option("--memory", options.memory, "Plan for no more memory than this, such as 8GiB"));
  app.add_option("--threads-per-class", options.threads_per_class,
                 "Fix it, so that a seed gives one result however many classes a job has")
      ->check(count);
  app.add_option("--tasks-per-worker", options.tasks_per_worker,
                 fmt::format("Classes that one process trains at once [1, or {} on a GPU]", kTasksOnAGpu))
      ->check(CLI::Range(1, 32).description(""));
  TakeMemorySize(app.add_option("--gpu-memory", options.gpu_memory,
                                "Hold no more tensors than this on each GPU, such as 8GiB"));
  app.add_option("--idle-exit", options.idle_exit_seconds, "Leave after this long with no call and no job")
      ->type_name("SECONDS");
  AddLimitOptions(app, options.limits);
}

void Fetch(const std::filesystem::path& folder, const std::vector<std::string>& names) {
  for (const PublishedWeights& published : kPublishedWeights) {
    const std::string_view name = NameOf(published.architecture);
    if (!names.empty() && std::ranges::find(names, name) == names.end()) continue;
    int shown = -1;
    const std::filesystem::path path =
        WeightsLibrary(folder).Fetch(published.architecture, [&](double fraction) {
          const int percent = static_cast<int>(fraction * 5) * 20;
          if (std::exchange(shown, percent) != percent) spdlog::info("downloading {}: {}%", name, percent);
          return true;
        });
    fmt::print("{}\n", path.string());
  }
}

bool Check(const DaemonOptions& options) {
  ConfigureCompute(1);
  bool agree = true;
  for (const Device& device : ChooseDevices(options.device))
    agree &= PrintCheck(device, TasksPerWorker(options, device), std::cout);
  return agree;
}

int Main(int argc, char** argv) {
  CLI::App app("The HACK daemon: it stores data sets, trains models and scores images, over gRPC.", "hackd");
  app.footer(kExamples);
  app.get_formatter()->enable_footer_formatting(false);
  DaemonOptions options;
  AddOptions(app, options);

  WorkerOptions work;
  CLI::App& worker = *app.add_subcommand("worker", "Do a share of one job; the daemon starts these itself");
  worker.add_option("--daemon", work.daemon_address, "The daemon's address for workers")->required();
  worker.add_option("--device", work.device, "Where to work");
  worker.add_option("--gpu-memory", work.gpu_memory, "In bytes");

  CLI::App& check =
      *app.add_subcommand("check",
                          "Test the training kernels on --device against LibTorch, and print their speed")
           ->fallthrough();
  check.footer("Example:\n  hackd check --device cuda:0");

  std::vector<std::string> backbones;
  CLI::App& fetch =
      *app.add_subcommand("fetch", "Download pretrained weights now, into --weights-dir or the usual cache")
           ->fallthrough();
  fetch.add_option("ENCODER", backbones, "[both]")
      ->type_name("")
      ->check(CLI::IsMember({"dinov2-small", "resnet18"}));
  fetch.footer("Example:\n  hackd fetch --weights-dir /shared/hack-weights");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  if (worker.parsed()) {
    const char* const tokens = std::getenv("HACK_WORKER_TOKEN");
    if (tokens == nullptr)
      throw Error(ErrorKind::kDenied, "a worker needs HACK_WORKER_TOKEN, which its daemon sets");
    work.tokens = absl::StrSplit(tokens, ' ');
    RunWorker(work);
  } else if (check.parsed()) {
    return Check(options) ? 0 : kFailed;
  } else if (fetch.parsed()) {
    Fetch(options.weights_folder, backbones);
  } else {
    if (options.data_folder.empty()) options.data_folder = DefaultDataFolder();
    RunDaemon(options);
  }
  return 0;
}

}  // namespace
}  // namespace hack

int main(int argc, char** argv) {
  try {
    spdlog::set_default_logger(spdlog::stderr_color_mt("hackd"));
    spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$: %v");
    return hack::Main(argc, argv);
  } catch (const std::exception& error) {
    spdlog::error("{}", hack::Printable(error.what()));
    return hack::kFailed;
  }
}

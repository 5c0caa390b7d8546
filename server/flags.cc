#include "server/flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <regex>

#include "proto/wire/resource_name.h"

namespace hack {
namespace {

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

CLI::Option* TakeDuration(CLI::Option* option) {
  const std::map<std::string, double> seconds{{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}};
  return option->type_name("TIME")
      ->transform(CLI::AsNumberWithUnit(seconds).description(""))
      ->transform(
          Matching("[1-9][0-9]{0,8} ?[smhd]", "a whole number with a unit, such as 90s, 10m, 12h or 30d"));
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

void AddQuotaOptions(CLI::App& app, DaemonOptions& options) {
  const auto add = [&](const char* flag, std::int64_t& limit, const char* help) {
    app.add_option(flag, limit, help)
        ->group("Sharing")
        ->capture_default_str()
        ->check(CLI::Range(1, 1'000'000).description(""));
  };
  add("--max-calls", options.quotas.calls, "Calls at once");
  add("--max-project-calls", options.quotas.project_calls, "Calls at once, of one project");
  add("--max-jobs", options.quotas.queued_jobs, "Queued jobs");
  add("--max-project-jobs", options.quotas.project_queued_jobs, "Queued jobs of one project");
  TakeMemorySize(app.add_option("--max-project-size", options.quotas.project_bytes,
                                "What one project may store [no limit]")
                     ->group("Sharing"));
  TakeDuration(app.add_option("--max-job-time", options.quotas.job_seconds,
                              "That one job may run for, without its waits [no limit]")
                   ->group("Sharing"));
  TakeDuration(app.add_option("--turn", options.executor.turn_seconds,
                              "How long a project keeps what cannot be divided [30s, or in a cluster 10m]")
                   ->group("Sharing"));
  app.add_option("--keep-versions", options.quotas.retention.versions,
                 "Delete all but this many newest versions of each data set and model [keep all]")
      ->group("Sharing")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
  TakeDuration(app.add_option("--keep-for", options.quotas.retention.seconds,
                              "Delete versions that are older, unless --keep-versions keeps them [keep all]")
                   ->group("Sharing"));
  TakeMemorySize(app.add_option("--model-memory", options.model_memory,
                                "For loaded models [an eighth of the memory, or at least 256MiB]")
                     ->group("Sharing"));
}

void AddAccessOptions(CLI::App& app, AccessOptions& access) {
  const auto add = [&](const char* flag, std::filesystem::path& file, const char* help) {
    return app.add_option(flag, file, help)
        ->group("Access")
        ->type_name("FILE")
        ->check(Matching(".+", "a path"));
  };
  CLI::Option* const certificate =
      add("--tls-cert", access.certificate, "Serve TLS, with this certificate and its chain in PEM");
  certificate->needs(add("--tls-key", access.key, "Its private key")->needs(certificate));
  add("--tls-client-ca", access.client_authorities, "Ask each client for a certificate from one of these")
      ->needs(certificate);
  add("--tokens", access.tokens, "Ask each call for a token from this file; `hackd token` changes it");
  app.add_flag("--insecure", access.insecure, "Listen beyond loopback without TLS and tokens")
      ->group("Access");
  app.add_flag("--public-metrics", access.public_metrics, "Serve metrics beyond loopback")->group("Access");
}

void AddHttpOptions(CLI::App& app, DaemonOptions& options) {
  app.add_option("--http-listen", options.http_listen,
                 "Serve the API over HTTP too, and the review app; port 0 takes a free one")
      ->group("HTTP")
      ->type_name("HOST:PORT")
      ->check(Matching("(?!unix:).+:[0-9]{1,5}", "HOST:PORT"));
  app.add_option("--http-host", options.http_hosts,
                 "Another name that HTTP callers use, such as a proxy's or a Service's; repeatable")
      ->group("HTTP")
      ->type_name("HOST")
      ->allow_extra_args(false)
      ->check(Matching(R"((\*\.)?[\w.-]+|([0-9a-fA-F.]*:){2,7}[0-9a-fA-F.]*)",
                       "a host name or an address, with no port"));
  app.add_option("--http-url", options.http_url,
                 "Where browsers reach it through a proxy; `hackctl ui` opens that")
      ->group("HTTP")
      ->type_name("URL")
      ->check(Matching(R"(https?://[\w.-]+(:[0-9]{1,5})?)", "https://HOST[:PORT], with no path"));
  app.add_flag("--app-on-demand", options.app_on_demand,
               "Serve the review app on loopback once `hackctl ui` asks, to its browser alone")
      ->group("HTTP");
}

void AddOperatingOptions(CLI::App& app, DaemonOptions& options) {
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return app.add_option(flag, value, help)->group("Operating")->type_name(type)->capture_default_str();
  };
  add("--metrics-listen", options.metrics_listen, "HOST:PORT", "Serve Prometheus metrics at /metrics")
      ->check(Matching(".+:[0-9]{1,5}", "HOST:PORT"));
  add("--health-listen", options.health_listen, "HOST:PORT",
      "Serve gRPC health alone, without TLS, for probes")
      ->check(Matching("unix:.+|.+:[0-9]{1,5}", "HOST:PORT"));
  add("--log-format", options.log_format, "text|json", "")->check(Matching("text|json", "text|json"));
  add("--log-level", options.log_level, "debug|info|warning|error", "debug has a line for every call")
      ->check(Matching("debug|info|warning|error", "debug|info|warning|error"));
  add("--checkpoint-seconds", options.checkpoint_seconds, "SECONDS",
      "How often a class that is training saves its state")
      ->check(CLI::Range(0.0, 1e6).description(""));
  add("--worker-silence", options.executor.silence_seconds, "SECONDS",
      "After how long with no sign of life a worker is replaced")
      ->transform(CLI::AsNumberWithUnit(std::map<std::string, double>{{"s", 1}, {"m", 60}}).description(""))
      ->check(CLI::Range(3.0, 1e6).description(""));
}

void AddClusterOptions(CLI::App& app, ExecutorOptions& options) {
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return app.add_option(flag, value, help)->group("Cluster")->type_name(type)->capture_default_str();
  };
  const CLI::Validator address = Matching(".+:[1-9][0-9]{0,4}", "HOST:PORT, with a fixed port");
  const CLI::Validator count = CLI::Range(1, 4096).description("");
  add("--executor", options.name, "local|slurm|kubernetes", "What runs the workers of a job")
      ->check(Matching("local|slurm|kubernetes", "local|slurm|kubernetes"));
  add("--worker-listen", options.listen, "HOST:PORT", "Where to serve a cluster's workers")->check(address);
  add("--worker-address", options.address, "HOST:PORT", "How they reach that [by this machine's name]")
      ->check(address);
  add("--max-workers", options.most_workers, "N", "At once, over all jobs")->check(count);
  add("--worker-cores", options.cores, "N", "For each; it trains as many classes at once")->check(count);
  TakeMemorySize(add("--worker-memory", options.memory, "", "For each")->default_str("4GiB"));
  app.add_flag("--worker-gpu", options.has_gpu, "Ask for a GPU for each that runs a network")
      ->group("Cluster");
  add("--worker-patience", options.patience_seconds, "SECONDS",
      "How long one waits for a daemon that it has lost")
      ->check(CLI::Range(0.0, 1e6).description(""));
  add("--slurm-partition", options.slurm.partition, "NAME", "[Slurm's default]");
  add("--slurm-cpu-partition", options.slurm.cpu_partition, "NAME", "For stages that need no GPU [the same]");
  add("--slurm-gres", options.slurm.gres, "TEXT", "How to ask for the GPU");
  add("--slurm-option", options.slurm.more, "OPTION",
      "For sbatch, as in --slurm-option=--time=2:00:00; repeatable")
      ->default_str("")
      ->allow_extra_args(false)
      ->check(Matching("-.+", "one of sbatch's options, such as --account=lab"));
  add("--slurm-command", options.slurm.command, "TEXT", "What runs hackd on a node [this program's path]");
  add("--kubernetes-api", options.kubernetes.api, "URL", "Such as https://kubernetes.default.svc")
      ->check(Matching("https://.*[^/]", "https://HOST[:PORT]"));
  add("--kubernetes-pod", options.kubernetes.pod, "FILE", "The workers' pod template, in JSON")
      ->default_str("");
  add("--kubernetes-account", options.kubernetes.account, "DIR",
      "Holds token, ca.crt and namespace [the pod's own]")
      ->default_str("");
  add("--kubernetes-gpu", options.kubernetes.gpu, "NAME", "The resource to ask for the GPU by");
}

void AddReplicaOptions(CLI::App& app, DaemonOptions& options) {
  CLI::Option* const files = app.add_option("--serve", options.served_files,
                                            "Only score, with these exported models and no data folder")
                                 ->type_name("FILE");
  app.add_option("--serve-project", options.served_project, "The project that they are in")
      ->type_name("NAME")
      ->capture_default_str()
      ->needs(files)
      ->check([](const std::string& name) { return std::string(IsValidName(name) ? "" : kNameRule); });
  app.add_option("--serve-alias", options.served_aliases,
                 "Answer to MODEL@NAME too, with whatever its file holds; repeatable")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->needs(files)
      ->check([](const std::string& name) { return std::string(IsValidAlias(name) ? "" : kAliasRule); });
}

void AddEncoderOptions(CLI::App& app, DaemonOptions& options) {
  app.add_option("--weights-dir", options.weights_folder,
                 "Take pretrained weights from here, and never download; `hackd fetch` fills it")
      ->type_name("DIR")
      ->envname("HACK_WEIGHTS_DIR");
  app.add_option("--allow-encoder", options.allowed_encoders,
                 "Let clients use this encoder, or these, as in 'hf:facebook/*'; repeatable [none with "
                 "--tokens, else all]")
      ->type_name("hf:OWNER/NAME")
      ->allow_extra_args(false)
      ->check(Matching("hf:[^@]+", "hf:OWNER/NAME, in which * stands for anything"));
}

}  // namespace

void AddDaemonFlags(CLI::App& app, DaemonOptions& options) {
  // In a group of their own, they stay out of each command's help.
  app.option_defaults()->group("Daemon");
  app.set_version_flag("--version", HACK_VERSION);
  app.set_config("--config", "", "A TOML file of these options, such as data-dir = \"/data/hack\"")
      ->type_name("FILE");
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.add_option("--data-dir", options.data_folder,
                 "Where everything is kept [HACK_HOME, or else ~/.local/share/hack]")
      ->type_name("DIR");
  AddEncoderOptions(app, options);
  app.add_option("--import-root", options.import_roots,
                 "Let clients name folders under this one, as server:PATH; repeatable")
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
  app.add_option(
         "--tasks-per-worker", options.tasks_per_worker,
         fmt::format("The most classes that one process trains at once [1, or {} on a GPU]", kTasksOnAGpu))
      ->check(CLI::Range(1, 32).description(""));
  TakeMemorySize(app.add_option("--gpu-memory", options.gpu_memory,
                                "Hold no more tensors than this on each GPU, such as 8GiB"));
  app.add_flag("--no-gpu-kernels", options.no_gpu_kernels,
               "On a GPU, train with LibTorch's operations alone");
  app.add_flag("--no-gpu-graphs", options.no_gpu_graphs,
               "On a GPU, never replay training steps from CUDA graphs");
  app.add_option("--idle-exit", options.idle_exit_seconds, "Leave after this long with no call and no job")
      ->type_name("SECONDS");
  AddReplicaOptions(app, options);
  app.add_flag("--random-weights", options.random_weights,
               "For timing only: make up the backbones' weights, and keep nothing")
      ->excludes("--data-dir", "--serve");
  AddAccessOptions(app, options.access);
  AddHttpOptions(app, options);
  AddClusterOptions(app, options.executor);
  AddOperatingOptions(app, options);
  AddQuotaOptions(app, options);
  AddLimitOptions(app, options.limits);
  app.option_defaults()->group("OPTIONS");
}

std::vector<std::string> WithEnvironment(const CLI::App& app, const std::vector<std::string>& arguments) {
  std::vector<std::string> all;
  for (const CLI::Option* const option : app.get_options()) {
    const std::string& name = option->get_single_name();
    const std::string variable = "HACKD_" + absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}}));
    const char* const value = std::getenv(variable.c_str());
    const bool is_typed = std::ranges::any_of(
        arguments, [&](const std::string& typed) { return typed.substr(0, typed.find('=')) == "--" + name; });
    if (value != nullptr && *value != '\0' && !is_typed && name != "version" && name != "help")
      all.push_back(fmt::format("--{}={}", name, value));
  }
  all.insert(all.end(), arguments.begin(), arguments.end());
  return all;
}

}  // namespace hack

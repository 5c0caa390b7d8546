#include "server/served_files.h"

#include <malloc.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <condition_variable>
#include <thread>

#include "proto/wire/text.h"
#include "server/transfer/model_file.h"

namespace hack {
namespace {

// The files are polled, since inotify misses both a network disk's changes and a link swapped higher up.
constexpr std::chrono::milliseconds kTimeBetweenLooks(250);
constexpr int kLooksBetweenTries = 40;

// A new model waits here until it is known to work. No caller can name a project with an '@'.
constexpr const char* kArrivingProject = "@arriving";

}  // namespace

// What changes when a file does. It is all zeros unless the path leads to a regular file.
struct FileStamp {
  dev_t device = 0;
  ino_t inode = 0;
  off_t size = 0;
  std::int64_t change_nanoseconds = 0;

  bool operator==(const FileStamp&) const = default;
};

struct ServedFile {
  std::filesystem::path path;
  FileStamp tried;  // when it was last read
  FileStamp seen;   // at the last look
  ModelRecord model;
  // Above zero if it was refused for a cause that may pass, such as weights that could not be downloaded.
  int looks_until_next_try = 0;
  // The last one that was logged, with the file's inode. A slow writer gives the same fault many times.
  std::pair<ino_t, std::string> fault;
};

namespace {

FileStamp FileStampOf(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return {status.st_dev, status.st_ino, status.st_size,
          status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

}  // namespace

class ServedFiles::Watch {
 public:
  Watch(const Backend& backend, const DaemonOptions& options)
      : store_(backend.store), serving_(backend.serving), limits_(backend.limits) {
    for (const std::filesystem::path& path : options.served_files) {
      const FileStamp stamp = FileStampOf(path);
      files_.push_back(
          {path, stamp, stamp, LoadModel(store_, limits_, ToWire(options.served_project), path)});
      serving_.Open(files_.back().model.name);
    }
    for (const ServedFile& file : files_) {
      const ResourceName newest = store_.models().Get({file.model.name.project, file.model.name.id}).name;
      for (const std::string& alias : options.served_aliases)
        store_.aliases().Set({newest.project, newest.id, {}, alias}, newest.version.value_or(0), "");
    }
    thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
  }

 private:
  void Run(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any waking;
    while (!waking.wait_for(lock, stop, kTimeBetweenLooks, [&] { return stop.stop_requested(); })) {
      try {
        FreeReplaced();
        for (ServedFile& file : files_) Look(file);
      } catch (const std::exception& error) {
        spdlog::error("cannot watch the model files: {}", Printable(ToWire(error.what())));
      }
    }
  }

  // A file is read once it has stood still from one look to the next.
  void Look(ServedFile& file) {
    const FileStamp stamp = FileStampOf(file.path);
    if (std::exchange(file.seen, stamp) != stamp) return;
    const bool is_due = file.looks_until_next_try == 1;
    if (file.looks_until_next_try > 0) --file.looks_until_next_try;
    if (std::exchange(file.tried, stamp) == stamp && !is_due) return;
    file.looks_until_next_try = 0;
    try {
      TakeUp(file);
      file.fault = {};
    } catch (const std::exception& error) {
      store_.models().PurgeFromMemory();
      const std::pair<ino_t, std::string> fault{stamp.inode, error.what()};
      if (FileStampOf(file.path) != stamp || std::exchange(file.fault, fault) == fault) return;
      spdlog::warn("{}; still serving {}", Printable(ToWire(fault.second)),
                   Printable(file.model.name.Short()));
    }
  }

  void TakeUp(ServedFile& file) {
    const auto refusal = [&](std::string_view cause) {
      return Error(ErrorCode::kConflict, fmt::format("{}: {}", file.path.string(), cause));
    };
    // Opening a pipe would wait for ever.
    if (file.tried == FileStamp()) throw refusal("there is no such file now");
    ModelRecord model = LoadModel(store_, limits_, kArrivingProject, file.path);
    model.name.project = file.model.name.project;
    try {
      RequireSuccessor(file, model);
      file.looks_until_next_try = kLooksBetweenTries;
      RequireOwnVersion(file, model);
      serving_.WarmUp(model, file.model);
      store_.models().Replace(file.model, model);
    } catch (const std::exception& error) {
      store_.imports().Abandon(model.id);
      throw refusal(error.what());
    }
    file.looks_until_next_try = 0;
    spdlog::info("{} has changed: serving {} in place of {}", Printable(ToWire(file.path.string())),
                 Printable(model.name.Short()), Printable(file.model.name.Short()));
    replaced_.push_back(std::exchange(file.model, std::move(model)));
  }

  static void RequireSuccessor(const ServedFile& file, const ModelRecord& model) {
    if (model.name.id == file.model.name.id) return;
    throw Error(
        ErrorCode::kConflict,
        fmt::format("it holds '{}', and callers of '{}' would fail; restart hackd to serve another name",
                    model.name.id, file.model.name.id));
  }

  void RequireOwnVersion(const ServedFile& file, const ModelRecord& model) const {
    for (const ServedFile& other : files_) {
      if (&other == &file || other.model.name.Short() != model.name.Short()) continue;
      throw Error(ErrorCode::kConflict,
                  fmt::format("it holds {}, and so does {}", model.name.Short(), other.path.string()));
    }
  }

  // A replaced model stays for one look, and then until its last call has ended.
  void FreeReplaced() {
    const std::size_t freed = std::erase_if(replaced_, [&](const ModelRecord& model) {
      if (serving_.IsInUse(model)) return false;
      store_.imports().Abandon(model.id);
      serving_.Forget(model);
      return true;
    });
    if (freed == 0) return;
    store_.models().PurgeFromMemory();
    malloc_trim(0);
  }

  Store& store_;
  Serving& serving_;
  const Limits& limits_;
  std::vector<ServedFile> files_;
  std::vector<ModelRecord> replaced_;
  std::jthread thread_;  // once it runs, nothing else uses the two above
};

ServedFiles::ServedFiles(const Backend& backend, const DaemonOptions& options)
    : watch_(options.served_files.empty() ? nullptr : std::make_unique<Watch>(backend, options)) {}

ServedFiles::~ServedFiles() = default;

}  // namespace hack

#include "server/stages/feature_tasks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <future>
#include <ranges>

#include "core/analysis/duplicates.h"
#include "core/backbones/backbone.h"
#include "core/features/spoil.h"
#include "server/access/caller.h"
#include "server/inputs/preprocessing.h"
#include "server/worker/daemon_link.h"

namespace hack {
namespace {

constexpr std::size_t kRowsAtOnce = 256;  // with no backbone

// By the image alone, and not by the job's seed, so that the result can be cached.
Features Spoiled(const Features& image) {
  Generator generator(0, {reinterpret_cast<const char*>(image.hash(0).data()), sizeof(InputHash)});
  return Spoil(image, 1, generator);
}

void Sign(std::span<const std::uint8_t> planes, FeatureShape shape, FileFeatures& file) {
  const Signature signature = SignatureOf(planes, shape);
  file.signature.assign(signature.begin(), signature.end());
  file.code = CodeOf(signature);
}

struct Decoded {
  Features inputs;
  std::vector<FileFeatures*> files;  // one for each input
};

void Complete(const Decoded& decoded, const Backbone* backbone) {
  const Features rows = backbone != nullptr ? backbone->EmbedRepeatably(decoded.inputs) : decoded.inputs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    decoded.files[i]->input_hash.assign(rows.hash(i).begin(), rows.hash(i).end());
    decoded.files[i]->row.assign(rows.row(i).begin(), rows.row(i).end());
  }
}

// This thread decodes the next batch while another takes the last one through the backbone.
TaskOutcome MakeFeatures(DaemonLink& daemon, const TaskBrief& task, const Backbone* backbone,
                         Spoiling spoiling) {
  const bool spoils = spoiling == Spoiling::kYes;
  const FeatureShape shape = task.training.encoder.InputShape();
  std::deque<FileFeatures> files;  // they stay in place as it grows
  Decoded next{Features(shape)};
  std::future<void> completing = std::async(std::launch::deferred, [] {});
  const auto hand_over = [&] {
    completing.get();
    daemon.Report(static_cast<double>(files.size() - next.inputs.size()) /
                  static_cast<double>(task.file_count));
    completing = std::async(std::launch::async, Complete, std::exchange(next, {Features(shape)}), backbone);
  };

  daemon.ForEachFile([&](const SentFile& sent) {
    FileFeatures& file =
        files.emplace_back(FileFeatures{.file_id = sent.id, .failure = std::string(sent.failure)});
    if (!file.failure.empty()) return;
    try {
      Shot shot;
      const PreparedInput prepared =
          spoils ? Prepare(sent.content, task.training.encoder)
                 : Prepare(sent.content, task.training.encoder, &file.thumbnail, &shot);
      file.shot = PackShot(shot);
      if (!shape.IsVector()) Sign(prepared.row, shape, file);
      Features input(shape);
      input.Append(prepared.hash, prepared.row);
      next.inputs.Append(spoils ? Spoiled(input) : input, 0);
      next.files.push_back(&file);
    } catch (const Error& error) {
      file.failure = error.what();
    }
    if (next.inputs.size() == (backbone != nullptr ? backbone->batch_size() : kRowsAtOnce)) hand_over();
  });
  hand_over();
  completing.get();
  return {.files = {std::move_iterator(files.begin()), std::move_iterator(files.end())}};
}

}  // namespace

Task FeatureTask(Store& store, std::span<const StoredFile> files, const std::string& preprocessing) {
  std::vector<std::int64_t> ids(files.size());
  std::ranges::transform(files, ids.begin(), &StoredFile::id);
  // After a restart the files may be divided differently, and a key then matches only the very same ones.
  const Digest digest = Sha256(fmt::to_string(fmt::join(ids, ",")));
  std::ranges::sort(ids);
  return {.weight = static_cast<double>(files.size()),
          .key = fmt::format("{:02x}", fmt::join(digest | std::views::take(8), "")),
          .file_count = std::ssize(files),
          .save = [&store, ids = std::move(ids), preprocessing](const TaskOutcome& made) {
            for (const FileFeatures& file : made.files) {
              if (!std::ranges::binary_search(ids, file.file_id))
                throw Forbidden("that file is not one of this worker's task");
            }
            store.features().Save(preprocessing, made.files);
          }};
}

void ExecuteFeatureTasks(JobRun& job, std::vector<Task> tasks) {
  if (tasks.empty()) return;
  const std::shared_ptr<const std::string> backbone = job.BackboneWeights();
  job.Execute({.tasks = std::move(tasks),
               .side_by_side = job.capacity().Workers(1, kFeaturesWorkerBytes),
               .runs_networks = backbone != nullptr,
               .backbone = backbone});
}

Work MakeFeatureWork(Spoiling spoiling) {
  return [spoiling, backbone = std::shared_ptr<const Backbone>()](DaemonLink& daemon, const TaskBrief& task,
                                                                  const Device& device) mutable {
    const EncoderSpec& encoder = task.training.encoder;
    if (IsBackbone(encoder.architecture) && !backbone)
      backbone = std::make_shared<const Backbone>(encoder, daemon.ReadBackbone(), device);
    return MakeFeatures(daemon, task, backbone.get(), spoiling);
  };
}

}  // namespace hack

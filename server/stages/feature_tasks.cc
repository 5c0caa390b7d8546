#include "server/stages/feature_tasks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <ranges>

#include "core/analysis/duplicates.h"
#include "core/backbones/backbone.h"
#include "core/features/spoil.h"
#include "core/integer/transformer.h"
#include "server/access/caller.h"
#include "server/inputs/preprocessing.h"
#include "server/stages/batcher.h"
#include "server/stages/crew.h"
#include "server/stages/shared.h"
#include "server/worker/daemon_link.h"

namespace hack {
namespace {

// With several, one keeps the card busy while another starts or hands in its outcome.
constexpr int kFeatureTasksOnAGpu = 4;
constexpr std::uint64_t kLibrariesAndBackbone = 424 << 20;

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

// One file on its way to features.
struct FileInWork {
  FileFeatures made;
  std::optional<Batcher::Ticket> ticket;  // while it waits for the backbone
};

// Returns the encoder's input, or nothing for a file that cannot be used.
std::optional<Features> DecodeFile(std::string_view content, const EncoderSpec& encoder, Spoiling spoiling,
                                   FileFeatures& file) {
  try {
    Shot shot;
    const PreparedInput prepared = spoiling == Spoiling::kYes
                                       ? Prepare(content, encoder)
                                       : Prepare(content, encoder, &file.thumbnail, &shot);
    file.shot = PackShot(shot);
    if (!encoder.InputShape().IsVector()) Sign(prepared.row, encoder.InputShape(), file);
    Features input(encoder.InputShape());
    input.Append(prepared.hash, prepared.row);
    return spoiling == Spoiling::kYes ? Spoiled(input) : input;
  } catch (const Error& error) {
    file.failure = error.what();
    return std::nullopt;
  }
}

// `batcher` is null for an encoder with no backbone.
std::deque<FileInWork> DecodeFiles(DaemonLink& daemon, const TaskBrief& task, Batcher* batcher,
                                   Spoiling spoiling) {
  std::deque<FileInWork> files;  // they stay in place as it grows
  std::optional<Batcher::Feed> feed;
  if (batcher != nullptr) feed.emplace(*batcher);
  Crew crew(task.threads);
  daemon.ForEachFile([&](const SentFile& sent) {
    daemon.Report(static_cast<double>(files.size()) / static_cast<double>(task.file_count));
    FileInWork& file =
        files.emplace_back(FileInWork{{.file_id = sent.id, .failure = std::string(sent.failure)}});
    if (!sent.failure.empty()) return;
    crew.Run([&, content = std::string(sent.content)] {
      const std::optional<Features> input = DecodeFile(content, task.training.encoder, spoiling, file.made);
      if (!input) return;
      file.made.input_hash.assign(input->hash(0).begin(), input->hash(0).end());
      if (feed) {
        file.ticket = feed->Add(input->hash(0), input->row(0));
      } else {
        file.made.row.assign(input->row(0).begin(), input->row(0).end());
      }
    });
  });
  crew.Finish();
  return files;
}

std::unique_ptr<Batcher> LoadBatcher(DaemonLink& daemon, const TaskBrief& task, const Device& device) {
  const EncoderSpec& encoder = task.training.encoder;
  if (encoder.precision == Precision::kInt8 && !CpuSuitsIntegers())
    throw Error(ErrorCode::kConflict,
                "a worker's CPU has no AVX2, which int8 needs; train with --precision float32");
  const auto backbone =
      std::make_shared<const Backbone>(encoder, daemon.ReadBackbone(), device, task.stepping.parts);
  return std::make_unique<Batcher>(encoder.InputShape(), backbone->batch_size(),
                                   std::bind_front(&Backbone::EmbedRepeatably, backbone));
}

}  // namespace

std::uint64_t LargeBackboneBytes(const EncoderSpec& encoder) {
  constexpr std::uint64_t kAllowed = 176 << 20;
  if (!IsBackbone(encoder.architecture)) return 0;
  return std::max(kAllowed, encoder.architecture.backbone().weights.bytes + encoder.BackboneBytes()) -
         kAllowed;
}

std::uint64_t DecodingWorkerBytes(const JobRun& job) {
  constexpr std::uint64_t kLeastForAPicture = 600 << 20;  // also for files that format 1 did not measure
  return kLibrariesAndBackbone +
         std::max(kLeastForAPicture, job.store().features().MostDecodingBytes(job.record().dataset_id));
}

std::int64_t BackboneTaskFiles(const Capacity& capacity, std::int64_t images) {
  if (capacity.device().cuda) return 512;
  return 8 * std::clamp<std::int64_t>(images / (128 * capacity.resources.cores), 1, 8);
}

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

// One more thread waits for the card.
void ShareCoresOnAGpu(const Capacity& capacity, Workload& workload) {
  workload.side_by_side = std::min({workload.side_by_side, static_cast<int>(workload.tasks.size()),
                                    kFeatureTasksOnAGpu * static_cast<int>(capacity.devices.size())});
  workload.threads =
      1 + (capacity.Threads(workload.bytes) - 1) / workload.side_by_side + (workload.backbone ? 1 : 0);
  // Other cards may be another job's.
  workload.bytes =
      std::min(workload.bytes * workload.threads, capacity.WorkerMemory() / workload.side_by_side);
}

void ExecuteFeatureTasks(JobRun& job, std::vector<Task> tasks) {
  if (tasks.empty()) return;
  const Capacity& capacity = job.capacity();
  const EncoderSpec& encoder = job.draft().settings.training.encoder;
  if (const std::uint64_t large = LargeBackboneBytes(encoder);
      large > 0 && kLibrariesAndBackbone + large > capacity.WorkerMemory()) {
    throw Error(
        ErrorCode::kExhausted,
        fmt::format(
            "{} needs {} MiB, and a worker may have {} MiB (hackd --memory, or --worker-memory in a cluster)",
            NameOf(encoder.architecture), (kLibrariesAndBackbone + large) >> 20,
            capacity.WorkerMemory() >> 20));
  }
  const std::shared_ptr<const std::string> backbone = job.BackboneWeights();
  const std::uint64_t bytes = DecodingWorkerBytes(job) + LargeBackboneBytes(encoder);
  Workload workload{.side_by_side = capacity.Workers(1, bytes),
                    .bytes = bytes,
                    .runs_networks = backbone != nullptr,
                    .backbone = backbone};
  workload.tasks = std::move(tasks);
  if (capacity.device().cuda) ShareCoresOnAGpu(capacity, workload);
  job.Execute(std::move(workload));
}

Work MakeFeatureWork(Spoiling spoiling) {
  return [spoiling, shared = Shared<Batcher>()](DaemonLink& daemon, const TaskBrief& task,
                                                const Device& device) {
    ConfigureCompute(1);  // the task's threads are for decoding
    Batcher* const batcher = IsBackbone(task.training.encoder.architecture)
                                 ? &shared.Get([&] { return LoadBatcher(daemon, task, device); })
                                 : nullptr;
    TaskOutcome outcome;
    for (auto& [made, ticket] : DecodeFiles(daemon, task, batcher, spoiling)) {
      if (batcher != nullptr && ticket) {
        const std::span<const std::uint8_t> row = batcher->Redeem(*ticket);
        made.row.assign(row.begin(), row.end());
      }
      outcome.files.push_back(std::move(made));
    }
    return outcome;
  };
}

}  // namespace hack

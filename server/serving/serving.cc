#include "server/serving/serving.h"

#include <spdlog/spdlog.h>

#include <future>

#include "core/imaging/decode.h"
#include "proto/wire/text.h"
#include "server/inputs/preprocessing.h"
#include "server/serving/busy.h"

namespace hack {
namespace {

constexpr std::size_t kFewestForAThread = 4;

// Models share a loaded backbone if they would share its features of the same picture.
std::int64_t KeyOf(EncoderSpec encoder) {
  encoder.rendering = {};
  return static_cast<std::int64_t>(std::hash<std::string>()(PreprocessingName(encoder)));
}

// Rows that are judged together, and where their answers go.
struct Pending {
  Features rows;
  std::vector<Arrival> arrivals;
  std::vector<std::size_t> positions;

  void Answer(const ServedModel& model, std::span<OrError<ImageRecord>> answers) {
    std::vector<ImageRecord> judged = model.Judge(std::move(rows), arrivals);
    for (std::size_t i = 0; i < judged.size(); ++i) answers[positions[i]] = std::move(judged[i]);
  }
};

}  // namespace

// A backbone stays for as long as a loaded model holds it, and counts with the models.
Serving::Serving(Store& store, const WeightsLibrary& weights, Metrics& metrics, const ServingOptions& options)
    : store_(store),
      weights_(weights),
      metrics_(metrics),
      options_(options),
      cache_(options.model_memory),
      backbones_(0),
      decoding_(options.decoding_memory) {}

std::shared_ptr<const Backbone> Serving::BackboneFor(const EncoderSpec& encoder) {
  if (!IsBackbone(encoder.architecture)) return nullptr;
  return backbones_.Get(KeyOf(encoder), {encoder.BackboneBytes()}, [&] {
    const std::string weights = weights_.Load(encoder.architecture, [](double /*fraction*/) { return true; });
    return std::make_shared<const Backbone>(encoder, weights, options_.device);
  });
}

std::shared_ptr<const ServedModel> Serving::Open(const ResourceName& name) {
  const ModelRecord record = store_.models().Get(name);
  const EncoderSpec& encoder = record.settings.training.encoder;
  const Cost cost{static_cast<std::uint64_t>(record.size) + CopyFinder::BytesFor(record), KeyOf(encoder),
                  encoder.BackboneBytes()};
  if (const std::uint64_t bytes = cost.bytes + cost.shared_bytes; bytes > cache_.budget()) {
    throw Error(
        ErrorCode::kExhausted,
        fmt::format("model '{}' needs {} MiB, and the daemon has {} MiB for models (hackd --model-memory)",
                    record.name.Short(), 1 + (bytes >> 20), cache_.budget() >> 20));
  }
  auto model = cache_.GetWithinBudget(record.id, cost, [&] {
    spdlog::info("loading {}", Printable(record.name.In(kModels)));
    return std::make_shared<const ServedModel>(store_, record, BackboneFor(encoder), metrics_,
                                               options_.device, options_.threads);
  });
  if (!model) throw Busy("the memory for models is taken by ones that are in use (hackd --model-memory)");
  return model;
}

void Serving::Forget(const ModelRecord& model) {
  cache_.Forget(model.id);
  metrics_.Forget(model.name);
}

std::vector<OrError<ImageRecord>> Serving::Score(const ServedModel& model,
                                                 std::span<const OrError<Query>> queries,
                                                 const std::function<bool()>& is_wanted) {
  std::vector<OrError<ImageRecord>> answers(queries.size());
  const std::size_t share =
      std::max(kFewestForAThread, (queries.size() + options_.threads - 1) / options_.threads);
  std::vector<std::future<void>> shares;
  for (std::size_t begin = 0; begin < queries.size(); begin += share) {
    const std::size_t count = std::min(share, queries.size() - begin);
    shares.push_back(std::async(begin == 0 ? std::launch::deferred : std::launch::async, [&, begin, count] {
      Answer(model, queries.subspan(begin, count), std::span(answers).subspan(begin, count), is_wanted);
    }));
  }
  for (std::future<void>& pending : shares) pending.get();
  return answers;
}

void Serving::Answer(const ServedModel& model, std::span<const OrError<Query>> queries,
                     std::span<OrError<ImageRecord>> answers, const std::function<bool()>& is_wanted) {
  const ModelRecord& record = model.record();
  const EncoderSpec& encoder = record.settings.training.encoder;
  Pending cached{Features(encoder.RowShape())};
  Pending fresh{Features(encoder.InputShape())};
  for (std::size_t position = 0; position < queries.size(); ++position) {
    const auto* const query = std::get_if<Query>(&queries[position]);
    if (query == nullptr) {
      answers[position] = std::get<Error>(queries[position]);
      continue;
    }
    try {
      Arrival arrival{.wanted = model.FindClass(query->class_name)};
      const ImageHeader header = options_.limits.CheckFile(query->file).image;
      const std::uint64_t bytes = DecodingBytes(header);
      // Only a backbone costs more than looking its result up. It needs a thumbnail to look for copies too.
      const bool has_backbone = IsBackbone(encoder.architecture);
      std::string thumbnail;
      Shot* const shot = encoder.edition >= 2 ? &arrival.shot : nullptr;
      // Edition 1 scales 16 bits in a way of its own.
      const bool is_cached =
          has_backbone && (encoder.edition >= 2 || header.sample_bytes == 1) &&
          store_.features().AppendCached(record.name.project, Sha256(query->file),
                                         record.settings.preprocessing, cached.rows, &thumbnail, shot);
      if (!is_cached) {
        const MemoryBudget::Claim claim(decoding_, bytes);
        if (!is_wanted()) break;
        const PreparedInput input = Prepare(query->file, encoder, has_backbone ? &thumbnail : nullptr, shot);
        fresh.rows.Append(input.hash, input.row);
      }
      arrival.thumbnail = [this, query, bytes, &encoder, thumbnail = std::move(thumbnail)]() mutable {
        if (!thumbnail.empty()) return thumbnail;
        const MemoryBudget::Claim claim(decoding_, bytes);
        Prepare(query->file, encoder, &thumbnail);
        return thumbnail;
      };
      Pending& pending = is_cached ? cached : fresh;
      pending.arrivals.push_back(std::move(arrival));
      pending.positions.push_back(position);
    } catch (const Error& error) {
      answers[position] = error;
    }
  }
  if (!is_wanted()) throw Error(ErrorCode::kStopping, "the call was cancelled");
  if (queries.size() == 1 && !fresh.rows.empty()) {
    answers.front() = model.JudgeOne(fresh.rows, fresh.arrivals.front());
    return;
  }
  fresh.rows = model.Embed(std::move(fresh.rows));
  fresh.Answer(model, answers);
  cached.Answer(model, answers);
}

}  // namespace hack

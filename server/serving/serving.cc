#include "server/serving/serving.h"

#include <spdlog/spdlog.h>

#include <future>

#include "core/imaging/decode.h"
#include "proto/wire/text.h"
#include "server/inputs/preprocessing.h"

namespace hack {
namespace {

constexpr std::uint64_t kBackboneBytes = 100 << 20;
constexpr std::size_t kMostBackbones = 4;
constexpr std::size_t kFewestForAThread = 4;

std::int64_t KeyOf(const EncoderSpec& encoder) {
  return encoder.size << 16 | static_cast<int>(encoder.architecture) << 8 |
         static_cast<int>(encoder.precision);
}

// Rows that are judged together, and where their answers go.
struct Pending {
  Features rows;
  std::vector<std::optional<std::size_t>> wanted;
  std::vector<std::size_t> positions;

  void Answer(const ServedModel& model, std::span<OrError<ImageRecord>> answers) const {
    std::vector<ImageRecord> judged = model.Judge(rows, wanted);
    for (std::size_t i = 0; i < judged.size(); ++i) answers[positions[i]] = std::move(judged[i]);
  }
};

}  // namespace

Serving::Serving(Store& store, const WeightsLibrary& weights, const ServingOptions& options)
    : store_(store),
      weights_(weights),
      options_(options),
      cache_(options.memory / 2),
      backbones_(kMostBackbones * kBackboneBytes),
      decoding_(options.memory / 2) {}

std::shared_ptr<const Backbone> Serving::BackboneFor(const EncoderSpec& encoder) {
  if (!IsBackbone(encoder.architecture)) return nullptr;
  return backbones_.Get(KeyOf(encoder), kBackboneBytes, [&] {
    const std::string weights = weights_.Load(encoder.architecture, [](double /*fraction*/) { return true; });
    return std::make_shared<const Backbone>(encoder, weights, options_.device);
  });
}

std::shared_ptr<const ServedModel> Serving::Open(const ResourceName& name) {
  const ModelRecord record = store_.models().Get(name);
  return cache_.Get(record.id, record.size, [&] {
    spdlog::info("loading {}", Printable(record.name.In(kModels)));
    return std::make_shared<const ServedModel>(store_.models(), record,
                                               BackboneFor(record.settings.training.encoder), options_.device,
                                               options_.threads);
  });
}

std::vector<OrError<ImageRecord>> Serving::Score(const ServedModel& model,
                                                 std::span<const OrError<Query>> queries) {
  std::vector<OrError<ImageRecord>> answers(queries.size());
  const std::size_t share =
      std::max(kFewestForAThread, (queries.size() + options_.threads - 1) / options_.threads);
  std::vector<std::future<void>> shares;
  for (std::size_t begin = 0; begin < queries.size(); begin += share) {
    const std::size_t count = std::min(share, queries.size() - begin);
    shares.push_back(std::async(begin == 0 ? std::launch::deferred : std::launch::async, [&, begin, count] {
      Answer(model, queries.subspan(begin, count), std::span(answers).subspan(begin, count));
    }));
  }
  for (std::future<void>& pending : shares) pending.get();
  return answers;
}

void Serving::Answer(const ServedModel& model, std::span<const OrError<Query>> queries,
                     std::span<OrError<ImageRecord>> answers) {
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
      const std::optional<std::size_t> number = model.FindClass(query->class_name);
      const InputHeader header = options_.limits.CheckFile(query->file);
      // Only a backbone costs more than looking its result up.
      const bool is_cached = IsBackbone(encoder.architecture) &&
                             store_.features().AppendCached(record.name.project, Sha256(query->file),
                                                            record.settings.preprocessing, cached.rows);
      if (!is_cached) {
        const MemoryBudget::Claim claim(decoding_, DecodingBytes(header.image));
        const PreparedInput input = Prepare(query->file, fresh.rows.shape());
        fresh.rows.Append(input.hash, input.row);
      }
      Pending& pending = is_cached ? cached : fresh;
      pending.wanted.push_back(number);
      pending.positions.push_back(position);
    } catch (const Error& error) {
      answers[position] = error;
    }
  }
  if (queries.size() == 1 && !fresh.rows.empty()) {
    answers.front() = model.JudgeOne(fresh.rows, fresh.wanted.front());
    return;
  }
  fresh.rows = model.Embed(std::move(fresh.rows));
  fresh.Answer(model, answers);
  cached.Answer(model, answers);
}

}  // namespace hack

#include "server/serving/serving.h"

#include <spdlog/spdlog.h>

#include <future>

#include "proto/wire/text.h"
#include "server/inputs/preprocessing.h"
#include "server/serving/busy.h"

namespace hack {
namespace {

constexpr std::size_t kFewestForAThread = 4;

// Models share a loaded backbone if they would share its features of the same picture.
std::int64_t KeyOf(EncoderSpec encoder, const Device& device) {
  encoder.rendering = {};
  return static_cast<std::int64_t>(std::hash<std::string>()(PreprocessingName(encoder) + device.Name()));
}

std::int64_t KeyOf(const ModelRecord& model, const Device& device) {
  return device.cuda ? -model.id : model.id;
}

// Calls work(i) for each i below `count`, each on a thread.
void SideBySide(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::future<void>> running(count);
  for (std::size_t i = 0; i < count; ++i)
    running[i] = std::async(i == 0 ? std::launch::deferred : std::launch::async, work, i);
  for (std::future<void>& pending : running) pending.get();
}

}  // namespace

// Rows that are judged together, and where their answers go.
struct Serving::Pending {
  Features rows;
  std::vector<Arrival> arrivals;
  std::vector<std::size_t> positions;

  void Append(const Pending& other) {
    for (std::size_t row = 0; row < other.rows.size(); ++row) rows.Append(other.rows, row);
    arrivals.insert(arrivals.end(), other.arrivals.begin(), other.arrivals.end());
    positions.insert(positions.end(), other.positions.begin(), other.positions.end());
  }

  void Answer(const ServedModel& model, std::span<OrError<ImageRecord>> answers) {
    std::vector<ImageRecord> judged = model.Judge(std::move(rows), arrivals);
    for (std::size_t i = 0; i < judged.size(); ++i) answers[positions[i]] = std::move(judged[i]);
  }
};

// The queries of one thread: those whose features are cached, and those that have been decoded.
struct Serving::Share {
  Pending cached;
  Pending fresh;
};

// A backbone stays for as long as a loaded model holds it, and counts with the models.
Serving::Serving(Store& store, const WeightsLibrary& weights, Metrics& metrics, const ServingOptions& options)
    : store_(store),
      weights_(weights),
      metrics_(metrics),
      options_(options),
      device_(options.device, options.gpu_memory),
      cache_(options.model_memory),
      backbones_(0),
      decoding_(options.decoding) {}

std::shared_ptr<const Backbone> Serving::BackboneFor(const EncoderSpec& encoder, const Device& device) {
  if (!IsBackbone(encoder.architecture)) return nullptr;
  return backbones_.Get(KeyOf(encoder, device), {encoder.BackboneBytes()}, [&] {
    const std::string weights = weights_.Load(encoder.architecture, [](double /*fraction*/) { return true; });
    return std::make_shared<const Backbone>(encoder, weights, device);
  });
}

std::shared_ptr<const ServedModel> Serving::Open(const ResourceName& name) {
  struct Opened {
    std::shared_ptr<const void> hold;
    std::shared_ptr<const ServedModel> model;
  };
  while (true) {
    const HeldModel held = store_.models().Hold(name);
    try {
      const auto opened =
          std::make_shared<Opened>(held.hold, LoadWhereItWorks(held.record, /*may_pass_budget=*/false));
      return {opened, opened->model.get()};
    } catch (const Error&) {
      // If the name has come to mean another version meanwhile, that one answers.
      if (store_.models().Get(name).id == held.record.id) throw;
    }
  }
}

void Serving::WarmUp(const ModelRecord& model, const std::optional<ModelRecord>& replaced) {
  std::shared_ptr<const void> hold;
  for (const Device& device : {Device(), options_.device}) {
    if (replaced && !hold) hold = cache_.Hold(KeyOf(*replaced, device));
  }
  LoadWhereItWorks(model, /*may_pass_budget=*/hold != nullptr);
}

bool Serving::IsInUse(const ModelRecord& model) const {
  return cache_.IsHeld(KeyOf(model, Device())) || cache_.IsHeld(KeyOf(model, options_.device));
}

std::shared_ptr<const ServedModel> Serving::LoadWhereItWorks(const ModelRecord& record,
                                                             bool may_pass_budget) {
  const EncoderSpec& encoder = record.settings.training.encoder;
  const Device device =
      IsBackbone(encoder.architecture) || Scorer::WantsGpu(encoder) ? device_.For(record.id) : Device();
  try {
    return Load(record, device, may_pass_budget);
  } catch (const std::exception& error) {
    if (!device.cuda || !device_.GiveWay(record.id, record.name.In(kModels), error)) throw;
  }
  cache_.Forget(KeyOf(record, device));
  return Load(record, {}, may_pass_budget);
}

std::shared_ptr<const ServedModel> Serving::Load(const ModelRecord& record, const Device& device,
                                                 bool may_pass_budget) {
  const EncoderSpec& encoder = record.settings.training.encoder;
  const Cost cost{static_cast<std::uint64_t>(record.size) + CopyFinder::BytesFor(record),
                  KeyOf(encoder, device), encoder.BackboneBytes()};
  if (const std::uint64_t bytes = cost.bytes + cost.shared_bytes; bytes > cache_.budget()) {
    throw Error(
        ErrorCode::kExhausted,
        fmt::format("model '{}' needs {} MiB, and the daemon has {} MiB for models (hackd --model-memory)",
                    record.name.Short(), 1 + (bytes >> 20), cache_.budget() >> 20));
  }
  const std::int64_t key = KeyOf(record, device);
  if (!cache_.Hold(key)) weights_.Vouch(encoder.architecture);  // before others' models make room for it
  const auto make = [&] {
    spdlog::info("loading {}", Printable(record.name.In(kModels)));
    device_.Prepare(device);
    return std::make_shared<const ServedModel>(store_, record, BackboneFor(encoder, device), metrics_, device,
                                               options_.threads);
  };
  auto model = may_pass_budget ? cache_.Get(key, cost, make) : cache_.GetWithinBudget(key, cost, make);
  if (!model) throw Busy("the memory for models is taken by ones that are in use (hackd --model-memory)");
  return model;
}

void Serving::Forget(const ModelRecord& model) {
  for (const Device& device : {Device(), options_.device}) cache_.Forget(KeyOf(model, device));
  metrics_.Forget(model.name);
}

// The caller still holds the model on the GPU, so its twin may pass the budget until the call ends.
void Serving::WhereItWorks(const ServedModel& model, const std::function<void(const ServedModel&)>& work) {
  if (!model.device().cuda) return work(model);
  const ModelRecord& record = model.record();
  try {
    if (device_.For(record.id).cuda) return work(model);
  } catch (const std::exception& error) {
    if (!device_.GiveWay(record.id, record.name.In(kModels), error)) throw;
  }
  cache_.Forget(KeyOf(record, model.device()));
  work(*Load(record, {}, /*may_pass_budget=*/true));
}

Features Serving::Embed(const ServedModel& model, const Features& inputs) {
  Features rows;
  WhereItWorks(model, [&](const ServedModel& working) { rows = working.Embed(inputs); });
  return rows;
}

std::vector<OrError<ImageRecord>> Serving::Score(const ServedModel& model,
                                                 std::span<const OrError<Query>> queries,
                                                 const std::function<bool()>& is_wanted) {
  std::vector<OrError<ImageRecord>> answers(queries.size());
  // Patches are large, so only a few images have theirs at a time.
  constexpr std::size_t kDetailedForAThread = 16;
  const std::size_t run = model.record().settings.training.encoder.details
                              ? kDetailedForAThread * options_.threads
                              : queries.size();
  for (std::size_t done = 0; done < queries.size(); done += run) {
    const std::size_t size = std::min(run, queries.size() - done);
    WhereItWorks(model, [&](const ServedModel& working) {
      Answer(working, queries.subspan(done, size), std::span(answers).subspan(done, size), is_wanted);
    });
  }
  return answers;
}

std::function<Tiles()> Serving::TilesLater(std::string_view file, const ImageHeader& header,
                                           const EncoderSpec& encoder) {
  if (!encoder.details) return {};
  return [this, file, header, &encoder] {
    const DecodingRoom::Claim claim(decoding_, header);
    return TilesOf(file, encoder);
  };
}

// The CPU's part of the work is shared among threads. What a GPU does, it does for the whole request at once.
void Serving::Answer(const ServedModel& model, std::span<const OrError<Query>> queries,
                     std::span<OrError<ImageRecord>> answers, const std::function<bool()>& is_wanted) {
  const EncoderSpec& encoder = model.record().settings.training.encoder;
  const std::size_t each =
      std::max(kFewestForAThread, (queries.size() + options_.threads - 1) / options_.threads);
  std::vector<Share> shares((queries.size() + each - 1) / each);
  const auto judge = [&](std::size_t i) {
    shares[i].fresh.Answer(model, answers);
    shares[i].cached.Answer(model, answers);
  };
  const bool goes_whole = model.device().cuda && shares.size() > 1;
  SideBySide(shares.size(), [&](std::size_t i) {
    shares[i] = Read(model, queries, i * each, std::min((i + 1) * each, queries.size()), answers, is_wanted);
    Pending& fresh = shares[i].fresh;
    if (queries.size() == 1 && !fresh.rows.empty()) {
      answers.front() = model.JudgeOne(fresh.rows, fresh.arrivals.front());
    } else if (!goes_whole) {
      fresh.rows = model.Embed(std::move(fresh.rows), fresh.arrivals);
      judge(i);
    }
  });
  if (!goes_whole) return;

  Pending whole{Features(encoder.InputShape())};
  for (const Share& share : shares) whole.Append(share.fresh);
  if (Scorer::WantsGpu(encoder)) return whole.Answer(model, answers);
  const Features embedded = model.Embed(std::move(whole.rows), whole.arrivals);
  std::size_t row = 0;
  for (Share& share : shares) {
    share.fresh.rows = Features(embedded.shape());
    for (Arrival& arrival : share.fresh.arrivals) {
      arrival = std::move(whole.arrivals[row]);
      share.fresh.rows.Append(embedded, row++);
    }
  }
  SideBySide(shares.size(), judge);
}

Serving::Share Serving::Read(const ServedModel& model, std::span<const OrError<Query>> queries,
                             std::size_t begin, std::size_t end, std::span<OrError<ImageRecord>> answers,
                             const std::function<bool()>& is_wanted) {
  const ModelRecord& record = model.record();
  const EncoderSpec& encoder = record.settings.training.encoder;
  Pending cached{Features(encoder.RowShape())};
  Pending fresh{Features(encoder.InputShape())};
  for (std::size_t position = begin; position < end; ++position) {
    const auto* const query = std::get_if<Query>(&queries[position]);
    if (query == nullptr) {
      answers[position] = std::get<Error>(queries[position]);
      continue;
    }
    try {
      Arrival arrival{.wanted = model.FindClass(query->class_name), .is_counted = !query->is_training_image};
      const ImageHeader header = options_.limits.CheckFile(query->file).image;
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
        const DecodingRoom::Claim claim(decoding_, header);
        if (!is_wanted()) break;
        const PreparedInput input = Prepare(query->file, encoder, has_backbone ? &thumbnail : nullptr, shot);
        fresh.rows.Append(input.hash, input.row);
        if (encoder.details && TileCountsOf(query->file, encoder).total() == 1)
          arrival.one_tile = input.picture;
      }
      arrival.tiles = TilesLater(query->file, header, encoder);
      arrival.thumbnail = [this, query, header, &encoder, thumbnail = std::move(thumbnail)]() mutable {
        if (!thumbnail.empty()) return thumbnail;
        const DecodingRoom::Claim claim(decoding_, header);
        Prepare(query->file, encoder, &thumbnail);
        return thumbnail;
      };
      Pending& pending = is_cached ? cached : fresh;
      pending.arrivals.push_back(std::move(arrival));
      pending.positions.push_back(position);
    } catch (const Busy&) {
      throw;
    } catch (const Error& error) {
      answers[position] = error;
    }
  }
  if (!is_wanted()) throw Error(ErrorCode::kStopping, "the call was cancelled");
  return {std::move(cached), std::move(fresh)};
}

}  // namespace hack

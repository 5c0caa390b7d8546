#include <absl/strings/escaping.h>

#include <nlohmann/json.hpp>

#include "server/results/json.h"
#include "server/store/compact_row.h"
#include "server/transfer/model_file.h"

namespace hack {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t kSkipsAtOnce = 256;
constexpr std::size_t kSkipBytesInARecord = 1 << 20;

std::string Base64(const Digest& hash) {
  return absl::Base64Escape({reinterpret_cast<const char*>(hash.data()), hash.size()});
}

Json ClassRecord(const StoredClass& stored) {
  return {{"kind", "class"},
          {"name", stored.name},
          {"threshold", stored.threshold ? Json(*stored.threshold) : Json()},
          {"norms", stored.norms},
          {"mean", stored.saved.mean},
          {"rivals", stored.saved.rivals},
          {"weights", absl::Base64Escape(stored.saved.weights)},
          {"bank", absl::Base64Escape(stored.saved.bank)}};
}

void WriteImages(Store& store, const ModelRecord& model, const std::string& class_name,
                 RecordWriter& writer) {
  ModelStore& models = store.models();
  for (Page page{.size = RowsInABatch(model.settings.training.encoder.RowShape())};;) {
    const std::vector<ImageRecord> images = models.Ranking(model, {class_name}, page);
    if (images.empty()) return;
    const std::vector<std::string> thumbnails = models.Thumbnails(images);
    const auto inputs = model.features_size > 0 ? models.Inputs(model, images) : std::vector<KeptInput>();
    const std::vector<bool> are_settled = store.lists().AreSettled(model, images);
    Json rows = Json::array();
    for (std::size_t i = 0; i < images.size(); ++i) {
      rows.push_back({{"path", images[i].path},
                      {"results", ResultsJson(images[i].results)},
                      {"thumbnail", absl::Base64Escape(thumbnails[i])}});
      if (are_settled[i]) rows.back()["settled"] = true;
      if (inputs.empty()) continue;
      rows.back().update({{"file_hash", Base64(inputs[i].file_hash)},
                          {"input_hash", Base64(inputs[i].input_hash)},
                          {"features", absl::Base64Escape(inputs[i].features)}});
      if (!inputs[i].sketch.empty()) rows.back()["sketch"] = absl::Base64Escape(inputs[i].sketch);
    }
    writer.Write({{"kind", "images"}, {"rows", std::move(rows)}});
    page.after = images.back().id;
  }
}

void WriteCopies(std::span<const CopyLink> links, RecordWriter& writer) {
  constexpr std::size_t kLinksAtOnce = 8192;
  for (std::size_t done = 0; done < links.size(); done += kLinksAtOnce) {
    Json rows = Json::array();
    for (const auto& [copy, leader, kind] : links.subspan(done, std::min(kLinksAtOnce, links.size() - done)))
      rows.push_back(Json::array({Base64(copy), Base64(leader), NameOf(kind)}));
    writer.Write({{"kind", "copies"}, {"rows", std::move(rows)}});
  }
}

// A caller may have given a long reason, so a record ends by its bytes too.
void WriteSkips(ModelStore& models, const ModelRecord& model, RecordWriter& writer) {
  for (Page page{.size = kSkipsAtOnce};;) {
    Json rows = Json::array();
    std::size_t bytes = 0;
    for (const SkipRecord& skip : models.Skips(model.id, page)) {
      rows.push_back(Json::array({skip.path, skip.reason}));
      page.after = skip.id;
      bytes += skip.path.size() + skip.reason.size();
      if (bytes >= kSkipBytesInARecord) break;
    }
    if (rows.empty()) return;
    writer.Write({{"kind", "skips"}, {"rows", std::move(rows)}});
  }
}

}  // namespace

void ExportModel(Store& store, const ModelRecord& model, const ByteSink& sink) {
  ModelStore& models = store.models();
  RecordWriter writer(sink);
  writer.Write({{"kind", "model"},
                {"name", model.name.id},
                {"version", model.name.version.value_or(1)},
                {"dataset", model.dataset.id},
                {"dataset_version", model.dataset.version.value_or(1)},
                {"settings", Json::parse(ToJson(model.settings))}});
  models.ForEachClass(model.id, [&](const StoredClass& stored) {
    writer.Write(ClassRecord(stored));
    if (!stored.saved.weights.empty()) WriteImages(store, model, stored.name, writer);
  });
  if (const std::string opinion = store.screening().OpinionOf(model.id); !opinion.empty())
    writer.Write({{"kind", "opinion"}, {"weights", absl::Base64Escape(opinion)}});
  WriteCopies(models.Copies(model.id), writer);
  WriteSkips(models, model, writer);
  models.Get(model.name);  // throws if it was deleted meanwhile, when rows would be missing
  writer.Write({{"kind", "end"}});
}

}  // namespace hack

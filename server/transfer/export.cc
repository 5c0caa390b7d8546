#include <absl/strings/escaping.h>

#include <nlohmann/json.hpp>

#include "server/transfer/model_file.h"

namespace hack {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t kRowsInARecord = 2048;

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

void WriteImages(ModelStore& models, const ModelRecord& model, const std::string& class_name,
                 RecordWriter& writer) {
  for (Page page{.size = kRowsInARecord};;) {
    const std::vector<ImageRecord> images = models.Ranking(model, {class_name}, page);
    if (images.empty()) return;
    const std::vector<std::string> thumbnails = models.Thumbnails(images);
    Json rows = Json::array();
    for (std::size_t i = 0; i < images.size(); ++i) {
      const ImageRecord& image = images[i];
      rows.push_back({image.path, image.rank.value_or(0), image.typicality, image.placement.norm,
                      image.placement.point.x, image.placement.point.y, image.duplicate_of,
                      image.duplicate_is_near, image.suggested_class, image.suggestion_margin,
                      absl::Base64Escape(thumbnails[i]), image.placement.kind});
    }
    writer.Write({{"kind", "images"}, {"rows", std::move(rows)}});
    page.after = images.back().id;
  }
}

void WriteSkips(ModelStore& models, const ModelRecord& model, RecordWriter& writer) {
  for (Page page{.size = kRowsInARecord};;) {
    const std::vector<SkipRecord> skips = models.Skips(model.id, page);
    if (skips.empty()) return;
    Json rows = Json::array();
    for (const SkipRecord& skip : skips) rows.push_back(Json::array({skip.path, skip.reason}));
    writer.Write({{"kind", "skips"}, {"rows", std::move(rows)}});
    page.after = skips.back().id;
  }
}

}  // namespace

void ExportModel(ModelStore& models, const ModelRecord& model, const ByteSink& sink) {
  RecordWriter writer(sink);
  writer.Write({{"kind", "model"},
                {"name", model.name.id},
                {"version", model.name.version.value_or(1)},
                {"dataset", model.dataset.id},
                {"dataset_version", model.dataset.version.value_or(1)},
                {"settings", Json::parse(ToJson(model.settings))}});
  models.ForEachClass(model.id, [&](const StoredClass& stored) {
    writer.Write(ClassRecord(stored));
    if (!stored.saved.weights.empty()) WriteImages(models, model, stored.name, writer);
  });
  WriteSkips(models, model, writer);
  models.Get(model.name);  // throws if it was deleted meanwhile, when rows would be missing
  writer.Write({{"kind", "end"}});
}

}  // namespace hack

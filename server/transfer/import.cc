#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/imaging/thumbnail.h"
#include "server/inputs/preprocessing.h"
#include "server/transfer/model_file.h"

// A checksum only shows that the file is as it was written, by anyone. So all that scoring and reports rely
// on is checked too.

namespace hack {
namespace {

using Json = nlohmann::json;

enum class Use : std::uint8_t { kEverything, kScoring };

void Require(bool holds, std::string_view fault) {
  if (!holds) throw BadModelFile(fmt::format("is not valid: {}", fault));
}

std::string BytesIn(const Json& text) {
  std::string bytes;
  Require(absl::Base64Unescape(text.get_ref<const std::string&>(), &bytes), "its base64 is malformed");
  return bytes;
}

ModelRecord ModelIn(const Json& record, ResourceName name, const Limits& limits) {
  Require(record.at("kind") == "model", "it does not start with its settings");
  if (name.id.empty()) name.id = record.at("name");
  const ResourceName dataset{name.project, record.at("dataset"),
                             record.at("dataset_version").get<std::int64_t>()};
  for (const std::string& text : {name.id, dataset.id}) {
    limits.CheckName(text);
    Require(IsValidName(text), kNameRule);
  }
  const ModelSettings settings = ParseModelSettings(record.at("settings").dump());
  const EncoderSpec& encoder = settings.training.encoder;
  Require(encoder.size > 0 && Completed(encoder).size == encoder.size, "its encoder has no size");
  Require(encoder.RowShape().width <= limits.embedding_width,
          "its embeddings are past hackd --max-embedding-width");
  if (settings.preprocessing != PreprocessingName(encoder)) {
    throw BadModelFile(fmt::format("needs the preprocessing '{}', which this hackd lacks; upgrade hackd",
                                   settings.preprocessing));
  }
  return {.name = std::move(name), .dataset = dataset, .settings = settings};
}

int KindIn(const Json& number) {
  Require(number.is_number_unsigned() && number <= kUnlabelledBankSize, "a kind is out of range");
  return number;
}

CarriedImage ImageIn(const Json& row, const Limits& limits) {
  CarriedImage carried{
      {.path = row.at(0),
       .rank = row.at(1).get<std::int64_t>(),
       .typicality = row.at(2),
       .placement = {.point = {row.at(4), row.at(5)}, .norm = row.at(3), .kind = KindIn(row.at(11))},
       .duplicate_of = row.at(6),
       .duplicate_is_near = row.at(7),
       .suggested_class = row.at(8),
       .suggestion_margin = row.at(9)},
      BytesIn(row.at(10))};
  const ImageRecord& image = carried.record;
  limits.CheckPath(image.path);
  limits.CheckPath(image.duplicate_of);
  limits.CheckName(image.suggested_class);
  Require(image.placement.norm >= 0 && image.placement.point.SquaredLength() < 1,
          "an image lies off the disk");
  if (!carried.thumbnail.empty())
    ReadImageHeader(carried.thumbnail, std::uint64_t{kThumbnailSide} * kThumbnailSide);
  return carried;
}

// Takes the records that follow the settings.
class Importer {
 public:
  Importer(ImportStore& store, std::int64_t id, const EncoderSpec& encoder, const Limits& limits, Use use)
      : store_(store), id_(id), encoder_(encoder), limits_(limits), use_(use) {}

  void Add(const Json& record) {
    const std::string kind = record.at("kind");
    if (kind == "class") return AddClass(record);
    if (kind == "images") return AddImages(record.at("rows"));
    Require(kind == "skips", "it has a record of an unknown kind");
    std::vector<SkipRecord> skips;
    for (const Json& row : record.at("rows")) skips.push_back({.path = row.at(0), .reason = row.at(1)});
    store_.AddSkips(id_, skips);
  }

  void CheckWhole() const {
    Require(images_ > 0 && (!is_trained_ || class_images_ > 0), "a class has no ranking");
    Require(last_rival_ < classes_, "a rival class is missing");
  }

 private:
  void AddClass(const Json& record) {
    Require(!is_trained_ || class_images_ > 0, "a class has no ranking");
    const Json& threshold = record.at("threshold");
    const StoredClass added{
        record.at("name"),
        threshold.is_null() ? std::nullopt : std::optional(threshold.get<double>()),
        record.at("norms"),
        {BytesIn(record.at("weights")), BytesIn(record.at("bank")), record.at("mean"), record.at("rivals")}};
    limits_.CheckName(added.name);
    Require(std::cmp_less(classes_, limits_.classes), "it has more classes than hackd --max-classes");
    Require(added.name > last_name_, "its classes are not in order");
    Require(added.saved.mean.size() == encoder_.RowShape().Values(), "a class's mean has the wrong size");
    Require(added.saved.weights.empty() == added.norms.empty(), "a class has only one of weights and norms");
    Require(added.saved.bank.empty() == (encoder_.recipe == Recipe::kPaper),
            "a class's bank does not suit its recipe");
    Require(added.threshold.value_or(0) >= 0 && added.threshold.value_or(0) < 100,
            "a threshold is out of range");
    Scorer(encoder_, Device()).Add(added.saved);  // throws if the weights or the bank do not fit the encoder
    for (const std::size_t rival : added.saved.rivals) last_rival_ = std::max(last_rival_, rival);
    store_.AddClass(id_, classes_++, added);
    last_name_ = added.name;
    is_trained_ = !added.norms.empty();
    class_images_ = 0;
  }

  void AddImages(const Json& rows) {
    Require(is_trained_, "it ranks images in no trained class");
    std::vector<CarriedImage> images;
    for (const Json& row : rows) {
      images.push_back(ImageIn(row, limits_));
      if (use_ == Use::kScoring) images.back().thumbnail.clear();
    }
    images_ += std::ssize(images);
    Require(images_ <= limits_.images, "it has more images than hackd --max-images");
    store_.AddImages(id_, classes_ - 1, class_images_, images);
    class_images_ += images.size();
  }

  ImportStore& store_;
  std::int64_t id_;
  EncoderSpec encoder_;
  const Limits& limits_;
  Use use_;
  std::size_t classes_ = 0;
  std::int64_t images_ = 0;
  std::size_t last_rival_ = 0;
  // Of the latest class.
  std::string last_name_;
  bool is_trained_ = false;
  std::size_t class_images_ = 0;
};

ModelRecord Import(Store& store, const Limits& limits, ResourceName name, RecordReader& reader, Use use) {
  const Json first = reader.Read();
  ModelRecord model = ModelIn(first, std::move(name), limits);
  if (use == Use::kScoring) {
    model.name.version = first.value("version", std::int64_t{1});
    Require(*model.name.version > 0, "its version is not positive");
    for (const ModelRecord& other : store.models().List(model.name.project, {})) {
      if (other.name.Short() == model.name.Short())
        throw BadModelFile(fmt::format("holds {}, and so does an earlier one", model.name.Short()));
    }
  }
  const std::int64_t id = store.imports().Begin(model);
  try {
    Importer importer(store.imports(), id, model.settings.training.encoder, limits, use);
    for (Json record; (record = reader.Read()).at("kind") != "end";) importer.Add(record);
    importer.CheckWhole();
    reader.ExpectEnd();
    model.name.version = store.imports().Publish(id, model.name);
  } catch (const std::exception&) {
    store.imports().Abandon(id);
    throw;
  }
  return store.models().Get(model.name);
}

ModelRecord ImportFrom(ByteSource source, Store& store, const Limits& limits, ResourceName name, Use use) {
  RecordReader reader(std::move(source));
  try {
    return Import(store, limits, std::move(name), reader, use);
  } catch (const Json::exception&) {
    throw BadModelFile("is not valid: a record is malformed");
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt) throw;
    throw BadModelFile(
        fmt::format("is not valid: {}", error.what()));  // the caller's fault, and not the store's
  }
}

}  // namespace

ModelRecord ImportModel(Store& store, const Limits& limits, ResourceName name, ByteSource source) {
  name.version.reset();
  return ImportFrom(std::move(source), store, limits, std::move(name), Use::kEverything);
}

ModelRecord LoadModel(Store& store, const Limits& limits, const std::string& project,
                      const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  const auto next = [&]() -> std::optional<std::string> {
    std::string part(1 << 20, '\0');
    part.resize(stream.read(part.data(), std::ssize(part)).gcount());
    if (stream.bad()) throw Error(ErrorCode::kInvalid, std::strerror(errno));
    return part.empty() ? std::nullopt : std::optional(std::move(part));
  };
  try {
    if (!stream) throw Error(ErrorCode::kNotFound, std::strerror(errno));
    return ImportFrom(next, store, limits, {project}, Use::kScoring);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}: {}", file.string(), error.what()));
  }
}

}  // namespace hack

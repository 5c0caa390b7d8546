#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "core/imaging/thumbnail.h"
#include "core/scoring/usual_shot.h"
#include "server/inputs/preprocessing.h"
#include "server/results/json.h"
#include "server/store/compact_row.h"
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
  if (encoder.edition < 1 || encoder.edition > kEdition)
    throw BadModelFile(fmt::format("needs edition {} of its recipe, which this hackd lacks; upgrade hackd",
                                   encoder.edition));
  Require(encoder.RowShape().width <= limits.embedding_width,
          "its embeddings are past hackd --max-embedding-width");
  if (settings.preprocessing != PreprocessingName(encoder)) {
    throw BadModelFile(fmt::format("needs the preprocessing '{}', which this hackd lacks; upgrade hackd",
                                   settings.preprocessing));
  }
  return {.name = std::move(name), .dataset = dataset, .settings = settings};
}

// Format 1 has a list for each image, with these results and no features.
Json FromFormat1(const Json& row) {
  Json results{{"rank", row.at(1)},
               {"typicality", row.at(2)},
               {"norm", row.at(3)},
               {"x", row.at(4)},
               {"y", row.at(5)}};
  if (!row.at(6).get_ref<const std::string&>().empty())
    results.update(
        {{"duplicate_of", row.at(6)}, {"duplicate_kind", row.at(7).get<bool>() ? "near" : "exact"}});
  if (!row.at(8).get_ref<const std::string&>().empty())
    results.update({{"suggested_class", row.at(8)}, {"suggestion_margin", row.at(9)}});
  if (row.at(11) != 0) results["kind"] = row.at(11);
  return {{"path", row.at(0)}, {"results", std::move(results)}, {"thumbnail", row.at(10)}};
}

Digest HashIn(const Json& text) {
  const std::string bytes = BytesIn(text);
  Digest hash{};
  Require(bytes.size() == hash.size(), "a hash is not 32 bytes");
  std::ranges::copy(bytes, hash.begin());
  return hash;
}

void CheckResults(const Results& results, const Limits& limits) {
  ForEachValue(results, [&]<typename Value>(const char* /*name*/, const Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) limits.CheckPath(value);
  });
  limits.CheckName(results.suggested_class);
  Require(results.rank.has_value(), "an image has no rank");
  Require(results.norm >= 0 && results.point().SquaredLength() < 1, "an image lies off the disk");
  Require(results.kind.value_or(1) >= 1 && std::cmp_less_equal(results.kind.value_or(1), kUnlabelledBankSize),
          "a kind is out of range");
  Require(results.duplicate_of.empty() == results.duplicate_kind.empty(),
          "a duplicate lacks its original or its kind");
  if (!results.duplicate_kind.empty()) ParseCopyKind(results.duplicate_kind);  // throws if it is unknown
}

CarriedImage ImageIn(const Json& row, FeatureShape shape, const Limits& limits) {
  CarriedImage carried{{.path = row.at("path"), .results = ResultsIn(row.at("results"))},
                       BytesIn(row.at("thumbnail"))};
  carried.is_settled = row.value("settled", false);
  limits.CheckPath(carried.record.path);
  CheckResults(carried.record.results, limits);
  if (!carried.thumbnail.empty())
    ReadImageHeader(carried.thumbnail, std::uint64_t{kThumbnailSide} * kThumbnailSide);
  if (!row.contains("features")) return carried;
  KeptInput input{HashIn(row.at("file_hash")), HashIn(row.at("input_hash")), BytesIn(row.at("features"))};
  ExpandRow(shape, input.features);  // throws if they do not fit
  if (row.contains("sketch")) input.sketch = PackSketch(UnpackSketch(BytesIn(row.at("sketch"))));
  carried.input = std::move(input);
  return carried;
}

// Takes the records that follow the settings.
class Importer {
 public:
  Importer(Store& store, std::int64_t id, const EncoderSpec& encoder, const Limits& limits, Use use)
      : store_(store.imports()),
        screening_(store.screening()),
        id_(id),
        encoder_(encoder),
        limits_(limits),
        use_(use) {}

  void Add(const Json& record) {
    const std::string type = record.at("kind");
    if (type == "class") return AddClass(record);
    if (type == "images") return AddImages(record.at("rows"));
    if (type == "opinion") return AddOpinion(BytesIn(record.at("weights")));
    if (type == "copies") return AddCopies(record.at("rows"));
    Require(type == "skips", "it has a record of an unknown type");
    std::vector<SkipRecord> skips;
    for (const Json& row : record.at("rows")) skips.push_back({.path = row.at(0), .reason = row.at(1)});
    store_.AddSkips(id_, skips);
  }

  void CheckWhole() const {
    Require(images_ > 0 && (!is_trained_ || class_images_ > 0), "a class has no ranking");
    Require(rivals_.empty() || *rivals_.rbegin() < classes_, "a rival class is missing");
    Require(
        std::ranges::none_of(without_banks_, [&](std::size_t number) { return rivals_.contains(number); }),
        "a rival class has no bank");
    Require(images_with_features_ == 0 || images_with_features_ == images_, "only some images have features");
    Require(has_opinion_ == (encoder_.IsScreened() && classes_ > 1),
            "it lacks an opinion of its labels, or has no use for one");
  }

 private:
  void AddClass(const Json& record) {
    Require(!is_trained_ || class_images_ > 0, "a class has no ranking");
    Require(!has_opinion_, "a class follows the opinion of the labels");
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
    // A class that was not trained keeps its bank only if it is the rival of one that was.
    const bool has_bank = !added.saved.bank.empty();
    Require(encoder_.recipe == Recipe::kPaper ? !has_bank : has_bank || added.norms.empty(),
            "a class's bank does not suit its recipe");
    if (!has_bank && encoder_.recipe != Recipe::kPaper) without_banks_.push_back(classes_);
    Require(added.threshold.value_or(0) >= 0 && added.threshold.value_or(0) < 100,
            "a threshold is out of range");
    Scorer(encoder_, Device())
        .Add(added.name, added.saved);  // throws if the weights or the bank do not fit the encoder
    if (!added.saved.weights.empty()) UsualShotIn(added.saved.weights);  // likewise
    parts_.push_back({has_bank, !added.norms.empty()});
    rivals_.insert(added.saved.rivals.begin(), added.saved.rivals.end());
    store_.AddClass(id_, classes_++, added);
    last_name_ = added.name;
    is_trained_ = !added.norms.empty();
    class_images_ = 0;
  }

  void AddOpinion(const std::string& weights) {
    Require(!std::exchange(has_opinion_, true), "it has two opinions of its labels");
    Opinion(weights, encoder_.RowShape()).RequireFits(parts_);
    screening_.SaveOpinion(id_, weights);
  }

  void AddImages(const Json& rows) {
    Require(is_trained_, "it ranks images in no trained class");
    std::vector<CarriedImage> images;
    for (const Json& row : rows) {
      CarriedImage image = ImageIn(row.is_array() ? FromFormat1(row) : row, encoder_.RowShape(), limits_);
      if (image.input) ++images_with_features_;
      if (use_ == Use::kScoring) TrimForScoring(image);
      images.push_back(std::move(image));
    }
    images_ += std::ssize(images);
    Require(images_ <= limits_.images, "it has more images than hackd --max-images");
    store_.AddImages(id_, classes_ - 1, class_images_, images);
    class_images_ += images.size();
  }

  // Scoring compares pictures to find a new one's original, and knows embeddings by their hashes alone.
  void TrimForScoring(CarriedImage& image) const {
    if (!image.input) {
      image.thumbnail.clear();
    } else if (encoder_.InputShape().IsVector()) {
      image.input->features.clear();
    }
  }

  void AddCopies(const Json& rows) {
    std::vector<CopyLink> links;
    for (const Json& row : rows)
      links.push_back({HashIn(row.at(0)), HashIn(row.at(1)), ParseCopyKind(row.at(2).get<std::string>())});
    copies_ += std::ssize(links);
    Require(copies_ <= limits_.images, "it has more copies than hackd --max-images");
    store_.AddCopies(id_, links);
  }

  ImportStore& store_;
  ScreeningStore& screening_;
  std::int64_t id_;
  EncoderSpec encoder_;
  const Limits& limits_;
  Use use_;
  std::size_t classes_ = 0;
  std::int64_t images_ = 0;
  std::int64_t images_with_features_ = 0;
  std::int64_t copies_ = 0;
  bool has_opinion_ = false;
  std::vector<ClassPart> parts_;
  std::set<std::size_t> rivals_;
  std::vector<std::size_t> without_banks_;
  // Of the latest class.
  std::string last_name_;
  bool is_trained_ = false;
  std::size_t class_images_ = 0;
};

ModelRecord Import(Store& store, const Limits& limits, ResourceName name, RecordReader& reader, Use use,
                   const Vouch& vouch) {
  const Json first = reader.Read();
  ModelRecord model = ModelIn(first, std::move(name), limits);
  if (vouch) vouch(model.settings.training.encoder.architecture);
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
    Importer importer(store, id, model.settings.training.encoder, limits, use);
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

ModelRecord ImportFrom(ByteSource source, Store& store, const Limits& limits, ResourceName name, Use use,
                       const Vouch& vouch) {
  // A class's record grows with the width of its bank and the number of its norms.
  constexpr Limits kUsual;
  const std::int64_t times =
      std::max((limits.embedding_width - 1) / kUsual.embedding_width, (limits.images - 1) / kUsual.images) +
      1;
  RecordReader reader(std::move(source), kLargestRecord * std::clamp<std::int64_t>(times, 1, 16));
  try {
    return Import(store, limits, std::move(name), reader, use, vouch);
  } catch (const Json::exception&) {
    throw BadModelFile("is not valid: a record is malformed");
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt) throw;
    throw BadModelFile(
        fmt::format("is not valid: {}", error.what()));  // the caller's fault, and not the store's
  }
}

}  // namespace

ModelRecord ImportModel(Store& store, const Limits& limits, ResourceName name, ByteSource source,
                        const Vouch& vouch) {
  name.version.reset();
  return ImportFrom(std::move(source), store, limits, std::move(name), Use::kEverything, vouch);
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
    return ImportFrom(next, store, limits, {project}, Use::kScoring, {});
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}: {}", file.string(), error.what()));
  }
}

}  // namespace hack

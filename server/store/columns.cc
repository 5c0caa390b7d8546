#include "server/store/columns.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "server/hub/hub_encoder.h"

namespace hack {
namespace {

std::optional<double> FalseAlarmIn(const nlohmann::json& settings) {
  const nlohmann::json rate = settings.value("false_alarm", nlohmann::json());
  return rate.is_null() ? std::nullopt : std::optional(rate.get<double>());
}

nlohmann::json RangeJson(const std::optional<ValueRange>& range) {
  return range ? nlohmann::json{range->low, range->high} : nlohmann::json();
}

std::optional<ValueRange> RangeIn(const nlohmann::json& settings, const char* key) {
  const nlohmann::json range = settings.value(key, nlohmann::json());
  return range.is_null() ? std::nullopt : std::optional(ValueRange{range.at(0), range.at(1)});
}

nlohmann::json NetworkJson(const Architecture& encoder) {
  return encoder.description().empty() ? nlohmann::json() : nlohmann::json::parse(encoder.description());
}

Architecture ArchitectureIn(const nlohmann::json& settings) {
  return RestoreArchitecture(settings.at("encoder").get<std::string>(),
                             settings.value("network", nlohmann::json()).dump());
}

nlohmann::json DetailsJson(const std::optional<DetailSpec>& details) {
  if (!details) return {};
  return {{"shorter", details->shorter}, {"longer", details->longer}, {"most_tiles", details->most_tiles}};
}

std::optional<DetailSpec> DetailsIn(const nlohmann::json& settings) {
  const nlohmann::json details = settings.value("details", nlohmann::json());
  if (details.is_null()) return std::nullopt;
  return DetailSpec{details.at("shorter"), details.at("longer"), details.at("most_tiles")};
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schedule, epochs, least_steps, batch_size, learning_rate)

std::string ToJson(const JobOptions& options) {
  return nlohmann::json{{"recipe", NameOf(options.recipe)},
                        {"encoder", options.encoder ? NameOf(*options.encoder) : "auto"},
                        {"network", options.encoder ? NetworkJson(*options.encoder) : nlohmann::json()},
                        {"schedule", options.schedule},
                        {"seed", options.seed},
                        {"size", options.size},
                        {"precision", options.precision ? NameOf(*options.precision) : "auto"},
                        {"classes", options.classes},
                        {"strict", options.strict},
                        {"merge_near_copies", options.merge_near_copies},
                        {"unlabelled", options.unlabelled},
                        {"false_alarm", options.false_alarm},
                        {"range", RangeJson(options.range)},
                        {"bands", options.bands},
                        {"use_decisions", options.use_decisions},
                        {"details", options.details},
                        {"tiles", options.tiles}}
      .dump();
}

JobOptions ReadJobOptions(Row& row) {
  const auto json = nlohmann::json::parse(row.Text());
  const std::string encoder = json.at("encoder");
  const std::string precision = json.at("precision");
  return {.recipe = ParseRecipe(json.at("recipe").get<std::string>()),
          .encoder = encoder == "auto" ? std::nullopt : std::optional(ArchitectureIn(json)),
          .schedule = json.at("schedule"),
          .seed = json.at("seed"),
          .size = json.at("size"),
          .precision = precision == "auto" ? std::nullopt : std::optional(ParsePrecision(precision)),
          .classes = json.at("classes"),
          .strict = json.at("strict"),
          .merge_near_copies = json.at("merge_near_copies"),
          .unlabelled = json.at("unlabelled"),
          .false_alarm = FalseAlarmIn(json),
          .range = RangeIn(json, "range"),
          .bands = json.value("bands", std::vector<int>()),
          .use_decisions = json.value("use_decisions", false),
          .details = json.value("details", false),
          .tiles = json.value("tiles", 0)};
}

std::string ToJson(const ModelSettings& settings) {
  const EncoderSpec& encoder = settings.training.encoder;
  return nlohmann::json{{"recipe", NameOf(encoder.recipe)},
                        {"encoder", NameOf(encoder.architecture)},
                        {"network", NetworkJson(encoder.architecture)},
                        {"size", encoder.size},
                        {"precision", NameOf(encoder.precision)},
                        {"unlabelled", encoder.unlabelled},
                        {"edition", encoder.edition},
                        {"range_of_words", RangeJson(encoder.rendering.words)},
                        {"range_of_numbers", RangeJson(encoder.rendering.numbers)},
                        {"range_is_given", encoder.rendering.is_given},
                        {"bands", encoder.rendering.bands},
                        {"decodes_small", encoder.rendering.decodes_small},
                        {"details", DetailsJson(encoder.details)},
                        {"false_alarm", settings.training.false_alarm},
                        {"schedule", settings.training.schedule},
                        {"seed", settings.training.seed},
                        {"classes", settings.classes},
                        {"strict", settings.strict},
                        {"merge_near_copies", settings.merge_near_copies},
                        {"preprocessing", settings.preprocessing},
                        {"device", settings.device},
                        {"threads", settings.threads},
                        {"used_decisions", settings.used_decisions}}
      .dump();
}

ModelSettings ReadModelSettings(Row& row) { return ParseModelSettings(row.Text()); }

ModelSettings ParseModelSettings(std::string_view text) {
  const auto json = nlohmann::json::parse(text);
  const EncoderSpec encoder{
      .recipe = ParseRecipe(json.at("recipe").get<std::string>()),
      .architecture = ArchitectureIn(json),
      .size = json.at("size"),
      .precision = ParsePrecision(json.at("precision").get<std::string>()),
      .unlabelled = json.at("unlabelled"),
      .edition = json.value("edition", 1),
      .rendering = {RangeIn(json, "range_of_words"), RangeIn(json, "range_of_numbers"),
                    json.value("range_is_given", false), json.value("bands", std::vector<int>()),
                    json.value("decodes_small", false)},
      .details = DetailsIn(json)};
  return {.training = {.encoder = encoder,
                       .schedule = json.at("schedule"),
                       .seed = json.at("seed"),
                       .false_alarm = FalseAlarmIn(json)},
          .classes = json.at("classes"),
          .strict = json.at("strict"),
          .merge_near_copies = json.at("merge_near_copies"),
          .preprocessing = json.at("preprocessing"),
          .device = json.at("device"),
          .threads = json.at("threads"),
          .used_decisions = json.value("used_decisions", false)};
}

std::string ToJson(const std::vector<std::size_t>& numbers) { return nlohmann::json(numbers).dump(); }

std::vector<std::size_t> ReadNumbers(Row& row) { return nlohmann::json::parse(row.Text()); }

SkipRecord ReadSkip(Row& row) { return {row.Integer(), row.Text(), row.Text()}; }

StoredFile ReadStoredFile(Row& row) { return {row.Integer(), row.Integer()}; }

DraftClass ReadDraftClass(Row& row) {
  return {static_cast<std::size_t>(row.Integer()), row.Text(), static_cast<std::size_t>(row.Integer()),
          ReadNumbers(row)};
}

std::string ReadIfIntact(Row& row) {
  if (row.Integer() != 0) return row.Text();
  throw Error(ErrorCode::kCorrupt,
              "the model's stored weights are damaged; train or import the model again, or restore a backup");
}

CopyLink ReadCopyLink(Row& row) { return {row.Hash(), row.Hash(), ParseCopyKind(row.Text())}; }

Signature SignatureIn(std::string_view bytes) {
  Signature signature{};
  if (bytes.size() != signature.size())
    throw Error(ErrorCode::kCorrupt, "the store holds a damaged signature");
  std::ranges::copy(bytes, signature.begin());
  return signature;
}

bool CanRead(const std::function<void()>& parse) {
  try {
    parse();
    return true;
  } catch (const nlohmann::json::exception&) {
    return false;
  } catch (const Error&) {
    return false;
  }
}

std::optional<std::int64_t> AddThumbnail(Session& session, std::string_view thumbnail) {
  return thumbnail.empty() ? std::nullopt : session.Find(&Row::Integer, "add_thumbnail", Blob(thumbnail));
}

Error Unknown(std::string_view noun, std::string_view command, const ResourceName& name) {
  return {ErrorCode::kNotFound,
          fmt::format("project '{}' has no {} '{}'; `hackctl {} list` shows what it has", name.project, noun,
                      name.Short(), command)};
}

void RequireModelStands(Session& session, std::int64_t model_id) {
  if (!session.Find(&Row::Integer, "model_stands", model_id))
    throw Error(ErrorCode::kNotFound, "the model has just been deleted");
}

void SummariseRanking(Session& session, std::int64_t model_id) {
  for (const char* step :
       {"count_rankings", "count_class_findings", "count_findings", "flag_images", "count_flags"})
    session.Run(step, model_id);
}

void RequireSameRequest(const std::string& earlier_name, const std::string& name) {
  if (earlier_name == name) return;
  throw Error(ErrorCode::kInvalid,
              fmt::format("this request id was used for '{}', not '{}'", earlier_name, name));
}

void RequireOneVersion(std::size_t versions, const ResourceName& name) {
  if (versions <= 1) return;
  throw Error(ErrorCode::kConflict,
              fmt::format("'{0}' has {1} versions; name one as {0}@N, or delete them all with --all", name.id,
                          versions));
}

}  // namespace hack

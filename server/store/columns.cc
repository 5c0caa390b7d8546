#include "server/store/columns.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace hack {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schedule, epochs, least_steps, batch_size, learning_rate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FeatureShape, channels, side)

std::string ToJson(const JobOptions& options) {
  return nlohmann::json{{"recipe", NameOf(options.recipe)},
                        {"encoder", options.encoder ? NameOf(*options.encoder) : "auto"},
                        {"schedule", options.schedule},
                        {"seed", options.seed},
                        {"size", options.size},
                        {"classes", options.classes},
                        {"strict", options.strict}}
      .dump();
}

JobOptions ReadJobOptions(Row& row) {
  const auto json = nlohmann::json::parse(row.Text());
  const std::string encoder = json.at("encoder");
  return {.recipe = ParseRecipe(json.at("recipe").get<std::string>()),
          .encoder = encoder == "auto" ? std::nullopt : std::optional(ParseArchitecture(encoder)),
          .schedule = json.at("schedule"),
          .seed = json.at("seed"),
          .size = json.at("size"),
          .classes = json.at("classes"),
          .strict = json.at("strict")};
}

std::string ToJson(const ModelSettings& settings) {
  const EncoderSpec& encoder = settings.training.encoder;
  return nlohmann::json{{"recipe", NameOf(encoder.recipe)}, {"encoder", NameOf(encoder.architecture)},
                        {"shape", encoder.shape},           {"schedule", settings.training.schedule},
                        {"seed", settings.training.seed},   {"classes", settings.classes},
                        {"strict", settings.strict},        {"preprocessing", settings.preprocessing},
                        {"device", settings.device},        {"threads", settings.threads}}
      .dump();
}

ModelSettings ReadModelSettings(Row& row) {
  const auto json = nlohmann::json::parse(row.Text());
  const EncoderSpec encoder{.recipe = ParseRecipe(json.at("recipe").get<std::string>()),
                            .architecture = ParseArchitecture(json.at("encoder").get<std::string>()),
                            .shape = json.at("shape")};
  return {.training = {.encoder = encoder, .schedule = json.at("schedule"), .seed = json.at("seed")},
          .classes = json.at("classes"),
          .strict = json.at("strict"),
          .preprocessing = json.at("preprocessing"),
          .device = json.at("device"),
          .threads = json.at("threads")};
}

std::string ToJson(const std::vector<std::size_t>& numbers) { return nlohmann::json(numbers).dump(); }

std::vector<std::size_t> ReadNumbers(Row& row) { return nlohmann::json::parse(row.Text()); }

SkipRecord ReadSkip(Row& row) { return {row.Integer(), row.Text(), row.Text()}; }

Error Unknown(std::string_view kind, std::string_view command, const ResourceName& name) {
  return {ErrorKind::kNotFound,
          fmt::format("project '{}' has no {} '{}'; `hackctl {} list` shows what it has", name.project, kind,
                      name.Short(), command)};
}

void RequireOneVersion(std::size_t versions, const ResourceName& name) {
  if (versions <= 1) return;
  throw Error(ErrorKind::kConflict,
              fmt::format("'{0}' has {1} versions; name one as {0}@N, or delete them all with --all", name.id,
                          versions));
}

}  // namespace hack

#include "server/hub/hub_encoder.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/errors/error.h"
#include "server/hub/configuration.h"

namespace hack {
namespace {

constexpr std::string_view kHubScheme = "hf:";

// It becomes part of a path and of a URL.
bool IsHubWord(std::string_view word) {
  const auto is_allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; };
  return !word.empty() && word.size() <= 96 && std::ranges::all_of(word, is_allowed) &&
         !word.starts_with('.') && !word.starts_with('-') && !word.ends_with('-') &&
         word.find("--") == std::string_view::npos;
}

std::array<float, 3> ForEachColour(const nlohmann::json& value) {
  if (value.is_number()) return {value, value, value};
  return value;
}

// The side of the square that the publisher gives its network, or 0.
int PublishedSide(const nlohmann::json& preprocessor) {
  const bool crops = preprocessor.contains("crop_size") && preprocessor.value("do_center_crop", true);
  const nlohmann::json size = preprocessor.value(crops ? "crop_size" : "size", nlohmann::json());
  if (size.is_object()) return size.value("height", size.value("shortest_edge", 0));
  return size.is_number() ? size.get<int>() : 0;
}

// The mean, deviation and side of the pictures that the network was trained on.
nlohmann::json PicturesOf(const nlohmann::json& config,
                          const std::function<std::string()>& read_preprocessor) {
  if (const auto timm = config.find("pretrained_cfg"); timm != config.end())
    return {
        {"mean", timm->at("mean")}, {"deviation", timm->at("std")}, {"side", timm->at("input_size").at(1)}};
  const std::string text = read_preprocessor();
  const auto preprocessor = nlohmann::json::parse(text.empty() ? "{}" : text);
  const std::string type = config.value("model_type", "");
  Normalisation usual = kImageNet;
  if (type == "vit" || type.starts_with("siglip")) usual = {{0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}};
  if (type.starts_with("clip"))
    usual = {{0.48145466F, 0.4578275F, 0.40821073F}, {0.26862954F, 0.26130258F, 0.27577711F}};
  Normalisation given{ForEachColour(preprocessor.value("image_mean", nlohmann::json(usual.mean))),
                      ForEachColour(preprocessor.value("image_std", nlohmann::json(usual.deviation)))};
  if (!preprocessor.value("do_normalize", true)) given = {{0, 0, 0}, {1, 1, 1}};
  const double white =
      preprocessor.value("do_rescale", true) ? 255 * preprocessor.value("rescale_factor", 1 / 255.0) : 255;
  for (std::array<float, 3>* values : {&given.mean, &given.deviation}) {
    for (float& value : *values) value = static_cast<float>(value / white);
  }
  return {{"mean", given.mean}, {"deviation", given.deviation}, {"side", PublishedSide(preprocessor)}};
}

// A description may come from a model file, so nothing in it is trusted.
Architecture Described(const HubName& name, const nlohmann::json& description) {
  BackboneEntry entry{
      .name = fmt::format("{}{}@{}", kHubScheme, name.repository, name.revision),
      .sizes = {.usual = description.at("side")},
      .normalisation = {ForEachColour(description.at("mean")), ForEachColour(description.at("deviation"))},
      .weights = {name.repository, name.revision, description.at("sha256"), description.at("bytes")}};
  if (!IsHexadecimal(entry.weights.commit, 40) || !IsHexadecimal(entry.weights.sha256, 64))
    throw Error(ErrorCode::kInvalid, "it has no commit, or its weights have no SHA-256");
  if (std::ranges::min(entry.normalisation.deviation) < 1e-4)
    throw Error(ErrorCode::kInvalid, "its pictures' deviation is next to nothing");
  nlohmann::json used = nlohmann::json::object();
  entry = Configured(std::move(entry), description.at("config"), used);
  entry.description = nlohmann::json{{"config", used},
                                     {"mean", entry.normalisation.mean},
                                     {"deviation", entry.normalisation.deviation},
                                     {"side", entry.sizes.usual},
                                     {"sha256", entry.weights.sha256},
                                     {"bytes", entry.weights.bytes}}
                          .dump();
  return Architecture(std::move(entry));
}

Architecture NamingFaults(const std::string& repository, const std::function<Architecture()>& make) {
  try {
    return make();
  } catch (const nlohmann::json::exception& error) {
    throw Error(ErrorCode::kInvalid, fmt::format("hf:{} has a configuration that cannot be read: {:.200}",
                                                 repository, error.what()));
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("hf:{}: {}", repository, error.what()));
  }
}

}  // namespace

bool IsHexadecimal(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::optional<HubName> ParseHubName(std::string_view name) {
  if (!name.starts_with(kHubScheme)) return std::nullopt;
  const std::vector<std::string> parts =
      absl::StrSplit(name.substr(kHubScheme.size()), absl::MaxSplits('@', 1));
  const std::vector<std::string> words = absl::StrSplit(parts[0], '/');
  HubName parsed{parts[0], parts.size() > 1 ? parts[1] : "main"};
  if (words.size() != 2 || !std::ranges::all_of(words, IsHubWord) || !IsHubWord(parsed.revision)) {
    throw Error(
        ErrorCode::kInvalid,
        fmt::format(
            "an encoder from huggingface.co is hf:OWNER/NAME or hf:OWNER/NAME@REVISION, not '{:.200}'",
            name));
  }
  return parsed;
}

Architecture HubEncoder(const PublishedWeights& weights, std::string_view config,
                        const std::function<std::string()>& read_preprocessor) {
  return NamingFaults(weights.repository, [&] {
    const auto settings = nlohmann::json::parse(config);
    nlohmann::json used;
    Configured({}, settings, used);  // so that an unknown architecture is what gets named
    nlohmann::json description = PicturesOf(settings, read_preprocessor);
    description.update({{"config", used}, {"sha256", weights.sha256}, {"bytes", weights.bytes}});
    return Described({weights.repository, weights.commit}, description);
  });
}

Architecture RestoreArchitecture(std::string_view name, std::string_view description) {
  const std::optional<HubName> on_hub = ParseHubName(name);
  if (!on_hub) return ParseArchitecture(name);
  return NamingFaults(on_hub->repository,
                      [&] { return Described(*on_hub, nlohmann::json::parse(description)); });
}

}  // namespace hack

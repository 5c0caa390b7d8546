#include "server/weights/weights_library.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <optional>

#include "core/backbones/backbone.h"
#include "core/errors/error.h"
#include "proto/wire/digest.h"
#include "server/hub/hub_encoder.h"
#include "server/store/file.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

bool IsGenuine(const std::string& bytes, const PublishedWeights& published) {
  return fmt::format("{:02x}", fmt::join(Sha256(bytes), "")) == published.sha256;
}

std::optional<std::string> ReadGenuine(const fs::path& path, const PublishedWeights& published) {
  if (!fs::is_regular_file(path)) return std::nullopt;
  std::string bytes = ReadWhole(path);
  return IsGenuine(bytes, published) ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace

void WeightsLibrary::RequireAllowed(std::string_view name) const {
  const std::optional<HubName> on_hub = ParseHubName(name);
  if (!on_hub) return;
  const std::string bare = "hf:" + on_hub->repository;
  const auto allows = [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), bare.c_str(), 0) == 0;
  };
  if (std::ranges::any_of(options_.allowed, allows)) return;
  throw Error(
      ErrorCode::kConflict,
      fmt::format(
          "this daemon does not allow the encoder {0}; its operator can add --allow-encoder {0}{1}{2}", bare,
          options_.allowed.empty() ? "" : ". It allows ", fmt::join(options_.allowed, ", ")));
}

HubRepository WeightsLibrary::RepositoryOf(const std::string& name, bool may_download) const {
  return {name, options_.folder.empty() ? UsualHubCache() : options_.folder, may_download};
}

Architecture WeightsLibrary::Find(std::string_view name, bool may_download) const {
  const std::optional<HubName> on_hub = ParseHubName(name);
  if (!on_hub) return ParseArchitecture(name);
  RequireAllowed(name);
  const HubRepository repository = RepositoryOf(on_hub->repository, may_download);
  const PublishedWeights weights = repository.Resolve(on_hub->revision);
  const std::string config = repository.ReadSettings(weights.commit, "config.json");
  if (config.empty()) throw Error(ErrorCode::kInvalid, fmt::format("{} has no config.json", name));
  return HubEncoder(weights, config,
                    [&] { return repository.ReadSettings(weights.commit, "preprocessor_config.json"); });
}

// A description may come from a model file.
void WeightsLibrary::Vouch(const Architecture& encoder) const {
  if (encoder.description().empty()) return;
  RequireAllowed(NameOf(encoder));
  const BackboneEntry& entry = encoder.backbone();
  const PublishedWeights found =
      RepositoryOf(entry.weights.repository, options_.folder.empty()).Resolve(entry.weights.commit);
  // A parameter takes at least two bytes, and their count is only an estimate.
  if (found.sha256 != entry.weights.sha256 || found.bytes != entry.weights.bytes ||
      entry.parameters > found.bytes)
    throw Error(ErrorCode::kInvalid, entry.name + " does not have the weights that its network needs");
}

fs::path WeightsLibrary::PathOf(const Architecture& backbone) const {
  if (!options_.folder.empty() && backbone.description().empty())
    return options_.folder / fmt::format("{}.safetensors", NameOf(backbone));
  const PublishedWeights& published = backbone.backbone().weights;
  return RepositoryOf(published.repository, false).PathOf(published);
}

std::string WeightsLibrary::Obtain(const Architecture& backbone, bool may_download,
                                   const DownloadProgress& progress) const {
  const PublishedWeights& published = backbone.backbone().weights;
  const fs::path path = PathOf(backbone);
  std::optional<std::string> bytes = ReadGenuine(path, published);
  if (!bytes && !may_download)
    throw Error(ErrorCode::kConflict,
                path.string() + (fs::exists(path) ? " does not match its checksum" : " is missing"));
  if (!bytes) {
    const HubRepository usual(published.repository, UsualHubCache(), true);
    bytes = ReadGenuine(usual.PathOf(published), published);
    if (!bytes) bytes = usual.DownloadWeights(published, progress);
    if (!IsGenuine(*bytes, published))
      throw Error(ErrorCode::kCorrupt,
                  "the download from " + published.repository + " does not match its checksum");
    WriteAtomically(path, *bytes);
  }
  if (options_.folder.empty() || !backbone.description().empty())
    RepositoryOf(published.repository, false).Link(published);
  return std::move(*bytes);
}

fs::path WeightsLibrary::Fetch(std::string_view name, const DownloadProgress& progress) const {
  const Architecture backbone = Find(name, true);
  Obtain(backbone, true, progress);
  return PathOf(backbone);
}

std::shared_ptr<const std::string> WeightsLibrary::Share(const Architecture& backbone,
                                                         const DownloadProgress& progress) const {
  const std::string key = fmt::format("{}{}", NameOf(backbone), backbone.description());
  if (const std::scoped_lock lock(mutex_); auto weights = shared_[key].lock()) return weights;
  const auto weights = std::make_shared<const std::string>(Load(backbone, progress));
  const std::scoped_lock lock(mutex_);
  shared_[key] = weights;
  return weights;
}

std::string WeightsLibrary::Load(const Architecture& backbone, const DownloadProgress& progress) const {
  Vouch(backbone);
  if (options_.is_random) return RandomWeights(backbone.backbone());
  try {
    return Obtain(backbone, options_.folder.empty(), progress);
  } catch (const std::exception& error) {
    throw Error(
        ErrorCode::kConflict,
        fmt::format(
            "the weights of {} cannot be had: {}. Either let hackd download them from huggingface.co, or run "
            "`hackd fetch --weights-dir DIR {}` on a machine that can and start hackd with that "
            "--weights-dir. "
            "--encoder resnet20 needs no weights, but is weak on photographs",
            NameOf(backbone), error.what(), NameOf(backbone)));
  }
}

}  // namespace hack

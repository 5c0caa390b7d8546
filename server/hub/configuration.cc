#include "server/hub/configuration.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/errors/error.h"
#include "core/pretrained/residual_network.h"
#include "core/pretrained/vision_transformer.h"

namespace hack {
namespace {

constexpr int kLargestSide = 518;
constexpr std::int64_t kWidestLayer = 1 << 15;
constexpr std::int64_t kMostBlocks = 128;

Error CannotBuild(const std::string& what) {
  return {
      ErrorCode::kInvalid,
      fmt::format("HACK cannot build {}. It knows DINOv2, ViT, SigLIP, CLIP and ResNet as transformers saves "
                  "them, and timm's ResNets",
                  what)};
}

// A publisher leaves out what has its library's default.
class PublishedSettings {
 public:
  PublishedSettings(const nlohmann::json& given, nlohmann::json& used) : given_(given), used_(used) {}

  template <class Value>
  Value Get(const char* key, const Value& otherwise) const {
    const auto found = given_.find(key);
    try {
      const Value value =
          found == given_.end() || found->is_null() ? otherwise : found->template get<Value>();
      used_[key] = value;
      return value;
    } catch (const nlohmann::json::type_error&) {
      throw Refusal(key);
    }
  }

  std::int64_t Count(const char* key, std::int64_t otherwise, std::int64_t most,
                     std::int64_t least = 1) const {
    const std::int64_t count = Get(key, otherwise);
    if (count < least || count > most) throw Refusal(key);
    return count;
  }

  std::vector<std::int64_t> Counts(const char* key, const std::vector<std::int64_t>& otherwise,
                                   std::int64_t most) const {
    std::vector<std::int64_t> counts = Get(key, otherwise);
    if (counts.empty() || counts.size() > 8 || std::ranges::min(counts) < 1 ||
        std::ranges::max(counts) > most)
      throw Refusal(key);
    return counts;
  }

  template <class Value>
  void Require(const char* key, const Value& only) const {
    if (Get(key, only) != only) throw Refusal(key);
  }

  Error Refusal(const char* key) const {
    return CannotBuild(
        fmt::format("a network whose {} is {:.60}", key, given_.value(key, used_[key]).dump()));
  }

 private:
  const nlohmann::json& given_;
  nlohmann::json& used_;
};

Activation ActivationIn(const PublishedSettings& settings, const std::string& otherwise) {
  const std::map<std::string, Activation> known{{"gelu", Activation::kGelu},
                                                {"gelu_new", Activation::kTanhGelu},
                                                {"gelu_pytorch_tanh", Activation::kTanhGelu},
                                                {"quick_gelu", Activation::kQuickGelu}};
  const auto found = known.find(settings.Get("hidden_act", otherwise));
  if (found == known.end()) throw settings.Refusal("hidden_act");
  return found->second;
}

// The defaults in which the families differ.
struct UsualTransformer {
  TransformerFamily family;
  std::int64_t patch;
  double epsilon;
  std::string activation;
};

TransformerPlan TransformerIn(const PublishedSettings& settings, const UsualTransformer& usual) {
  settings.Require("num_channels", 3);
  TransformerPlan plan{.family = usual.family,
                       .shape = {.width = settings.Count("hidden_size", 768, kWidestLayer),
                                 .heads = settings.Count("num_attention_heads", 12, kWidestLayer),
                                 .blocks = settings.Count("num_hidden_layers", 12, kMostBlocks),
                                 .patch = settings.Count("patch_size", usual.patch, 64, 4),
                                 .epsilon = settings.Get("layer_norm_eps", usual.epsilon),
                                 .activation = ActivationIn(settings, usual.activation)}};
  TransformerShape& shape = plan.shape;
  if (shape.epsilon < 1e-20 || shape.epsilon > 1) throw settings.Refusal("layer_norm_eps");
  if (shape.width % shape.heads != 0) throw settings.Refusal("num_attention_heads");
  plan.trained_grid = settings.Count("image_size", 224, 4096, shape.patch) / shape.patch;
  if (usual.family == TransformerFamily::kDinov2 || usual.family == TransformerFamily::kVit)
    plan.has_attention_bias = settings.Get("qkv_bias", true);
  if (usual.family != TransformerFamily::kDinov2) {
    shape.hidden = settings.Count("intermediate_size", 3072, kWidestLayer);
    return plan;
  }
  const double hidden = static_cast<double>(shape.width) * settings.Get("mlp_ratio", 4.0);
  if (hidden < 2 || hidden > kWidestLayer) throw settings.Refusal("mlp_ratio");
  shape.hidden = static_cast<std::int64_t>(hidden);
  if (settings.Get("use_swiglu_ffn", false)) {
    shape.activation = Activation::kSwiGlu;
    shape.hidden = (shape.hidden * 2 / 3 + 7) / 8 * 8;
  }
  return plan;
}

// The settings of a model of images and text keep those for images apart.
TransformerPlan PairedTransformerIn(const nlohmann::json& config, nlohmann::json& used, bool is_clip) {
  const bool is_nested = config.contains("vision_config");
  const PublishedSettings whole(config, used);
  const PublishedSettings vision(is_nested ? config["vision_config"] : config,
                                 is_nested ? used["vision_config"] : used);
  if (!is_clip) {
    vision.Require("vision_use_head", true);
    return TransformerIn(vision, {TransformerFamily::kSiglip, 16, 1e-6, "gelu_pytorch_tanh"});
  }
  TransformerPlan plan = TransformerIn(vision, {TransformerFamily::kClip, 32, 1e-5, "quick_gelu"});
  const auto classes = whole.Get("architectures", std::vector<std::string>{is_nested ? "CLIPModel" : ""});
  if (std::ranges::count(classes, "CLIPModel") +
          std::ranges::count(classes, "CLIPVisionModelWithProjection") >
      0)
    plan.projection = whole.Count("projection_dim", 512, kWidestLayer);
  return plan;
}

BackboneEntry WithTransformer(BackboneEntry entry, const TransformerPlan& plan) {
  const auto patch = static_cast<int>(plan.shape.patch);
  // DINOv2's settings give the size of its last, brief training. It is used at the size of the rest.
  const int trained =
      plan.family == TransformerFamily::kDinov2 ? 224 : static_cast<int>(plan.trained_grid) * patch;
  const int least = std::max(2, (16 + patch - 1) / patch) * patch;
  const int usual = std::clamp(entry.sizes.usual > 0 ? entry.sizes.usual : trained, least, kLargestSide);
  entry.sizes = {
      .usual = usual / patch * patch, .least = least, .most = kLargestSide / patch * patch, .step = patch};
  return WithNetwork(std::move(entry), plan);
}

ResidualPlan ResidualIn(const PublishedSettings& settings) {
  settings.Require("num_channels", 3);
  settings.Require("hidden_act", std::string("relu"));
  ResidualPlan plan{.depths = settings.Counts("depths", {3, 4, 6, 3}, kMostBlocks),
                    .widths = settings.Counts("hidden_sizes", {256, 512, 1024, 2048}, kWidestLayer),
                    .stem = settings.Count("embedding_size", 64, kWidestLayer),
                    .narrowing = settings.Get("layer_type", std::string("bottleneck")) == "basic" ? 0 : 4,
                    .first_stage_strides = settings.Get("downsample_in_first_stage", false),
                    .bottleneck_strides_first = settings.Get("downsample_in_bottleneck", false)};
  if (plan.widths.size() != plan.depths.size() || std::ranges::min(plan.widths) < plan.narrowing)
    throw settings.Refusal("hidden_sizes");
  return plan;
}

ResidualPlan TimmResidualIn(const PublishedSettings& settings) {
  const std::map<std::string, std::pair<std::vector<std::int64_t>, int>> known{
      {"resnet18", {{2, 2, 2, 2}, 0}},        {"resnet34", {{3, 4, 6, 3}, 0}},
      {"resnet26", {{2, 2, 2, 2}, 4}},        {"resnet50", {{3, 4, 6, 3}, 4}},
      {"resnet101", {{3, 4, 23, 3}, 4}},      {"resnet152", {{3, 8, 36, 3}, 4}},
      {"wide_resnet50_2", {{3, 4, 6, 3}, 2}}, {"wide_resnet101_2", {{3, 4, 23, 3}, 2}}};
  const std::string name = settings.Get("architecture", std::string());
  const auto found = known.find(name);
  if (found == known.end()) throw CannotBuild(fmt::format("timm's architecture '{:.60}'", name));
  settings.Require("model_args", nlohmann::json::object());
  const auto& [depths, narrowing] = found->second;
  const std::int64_t first = narrowing == 0 ? 64 : 256;
  return {.is_from_timm = true,
          .depths = depths,
          .widths = {first, 2 * first, 4 * first, 8 * first},
          .narrowing = narrowing};
}

BackboneEntry WithResidual(BackboneEntry entry, const ResidualPlan& plan) {
  entry.sizes = {.usual = std::clamp(entry.sizes.usual > 0 ? entry.sizes.usual : 224, 32, 512),
                 .least = 32,
                 .most = 512};
  return WithNetwork(std::move(entry), plan);
}

}  // namespace

BackboneEntry Configured(BackboneEntry entry, const nlohmann::json& config, nlohmann::json& used) {
  const PublishedSettings settings(config, used);
  if (config.contains("architecture")) return WithResidual(std::move(entry), TimmResidualIn(settings));
  const std::string type = settings.Get("model_type", std::string());
  entry.prefix = type + ".";
  // Such a repository's own code may compute something else from the same tensors.
  if (config.contains("auto_map"))
    throw CannotBuild(fmt::format("a '{:.60}' that comes with code of its own", type));
  if (type == "resnet") return WithResidual(std::move(entry), ResidualIn(settings));
  if (type == "vit")
    return WithTransformer(std::move(entry),
                           TransformerIn(settings, {TransformerFamily::kVit, 16, 1e-12, "gelu"}));
  if (type == "dinov2")
    return WithTransformer(std::move(entry),
                           TransformerIn(settings, {TransformerFamily::kDinov2, 14, 1e-6, "gelu"}));
  if (type == "dinov2_with_registers") {
    TransformerPlan plan = TransformerIn(settings, {TransformerFamily::kDinov2, 16, 1e-6, "gelu"});
    plan.registers = settings.Count("num_register_tokens", 4, 64, 0);
    plan.smooths_positions = true;
    return WithTransformer(std::move(entry), plan);
  }
  const bool is_clip = type == "clip" || type == "clip_vision_model";
  if (!is_clip && type != "siglip" && type != "siglip_vision_model")
    throw CannotBuild(fmt::format("the architecture '{:.60}'", type));
  entry.prefix = "vision_model.";
  return WithTransformer(std::move(entry), PairedTransformerIn(config, used, is_clip));
}

}  // namespace hack

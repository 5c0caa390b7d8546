#include "server/worker/features.h"

#include <future>

#include "core/analysis/duplicates.h"
#include "core/errors/error.h"
#include "core/features/spoil.h"
#include "server/inputs/preprocessing.h"

namespace hack {
namespace {

namespace api = worker::v1;

constexpr std::size_t kRowsAtOnce = 256;  // with no backbone

// By the image alone, and not by the job's seed, so that the result can be cached.
Features Spoiled(const Features& image) {
  Generator generator(0, {reinterpret_cast<const char*>(image.hash(0).data()), sizeof(InputHash)});
  return Spoil(image, 1, generator);
}

void Sign(std::span<const std::uint8_t> planes, FeatureShape shape,
          api::FinishFeaturesRequest::Result& result) {
  const Signature signature = SignatureOf(planes, shape);
  result.set_signature(signature.data(), signature.size());
  result.set_code(CodeOf(signature));
}

struct Decoded {
  Features inputs;
  std::vector<api::FinishFeaturesRequest::Result*> results;  // one for each input
};

void Complete(const Decoded& decoded, const Backbone* backbone) {
  const Features rows = backbone != nullptr ? backbone->EmbedRepeatably(decoded.inputs) : decoded.inputs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    decoded.results[i]->set_input_hash(rows.hash(i).data(), sizeof(InputHash));
    decoded.results[i]->set_row(rows.row(i).data(), rows.row(i).size());
  }
}

}  // namespace

// This thread decodes the next batch while another takes the last one through the backbone.
void FeatureMaker::Do(const api::FeaturesTask& task, const EncoderSpec& encoder, const Device& device) {
  if (IsBackbone(encoder.architecture) && !backbone_)
    backbone_ = std::make_unique<Backbone>(encoder, daemon_.ReadBackbone(), device);
  const FeatureShape shape = encoder.InputShape();
  api::FinishFeaturesRequest features;
  Decoded next{Features(shape)};
  std::future<void> completing = std::async(std::launch::deferred, [] {});
  const auto hand_over = [&] {
    completing.get();
    daemon_.Report(static_cast<double>(features.results_size() - next.inputs.size()) /
                   static_cast<double>(task.file_count()));
    completing =
        std::async(std::launch::async, Complete, std::exchange(next, {Features(shape)}), backbone_.get());
  };

  daemon_.ForEachFile([&](const api::ReadFilesResponse::File& file) {
    api::FinishFeaturesRequest::Result& result = *features.add_results();
    result.set_file_id(file.id());
    if (file.has_failure()) return result.set_failure(file.failure());
    try {
      const PreparedInput prepared =
          Prepare(file.content(), shape, task.spoiled() ? nullptr : result.mutable_thumbnail());
      if (!shape.IsVector()) Sign(prepared.row, shape, result);
      Features input(shape);
      input.Append(prepared.hash, prepared.row);
      next.inputs.Append(task.spoiled() ? Spoiled(input) : input, 0);
      next.results.push_back(&result);
    } catch (const Error& error) {
      result.set_failure(error.what());
    }
    if (next.inputs.size() == (backbone_ ? backbone_->batch_size() : kRowsAtOnce)) hand_over();
  });
  hand_over();
  completing.get();
  daemon_.Finish(features);
}

}  // namespace hack

#include "core/backbones/backbone.h"
#include "core/features/spoil.h"
#include "server/inputs/preprocessing.h"
#include "server/weights/weights_library.h"
#include "tests/paper/lab/step.h"

namespace hack::lab {

// DINOv2's features of colour `images`, by the daemon's way from a file; `spoil` makes negatives of them.
void Embed(Step& step) {
  const EncoderSpec encoder =
      Completed({.architecture = ParseArchitecture("dinov2-small"), .size = step.Count("side")});
  const Backbone backbone(encoder, WeightsLibrary({}).Load(encoder.architecture, [](double) { return true; }),
                          step.device());
  const Features images = step.Rows("images");
  const int side = images.shape().side;
  Generator generator(0, "spoil");
  Features inputs(encoder.InputShape());
  std::vector<float> features;
  for (std::size_t row = 0; row < images.size(); ++row) {
    std::string pixels;
    for (int pixel = 0; pixel < side * side; ++pixel) {
      for (int channel = 0; channel < 3; ++channel)
        pixels += static_cast<char>(images.row(row)[channel * side * side + pixel]);
    }
    const PreparedInput input = Prepare(PixelsAsFile(side, side, 3, pixels), encoder);
    inputs.Append(input.hash, input.row);
    if (inputs.size() < backbone.batch_size() && row + 1 < images.size()) continue;
    const Features made =
        backbone.Embed(step.Count("spoil") != 0 ? Spoil(inputs, inputs.size(), generator) : inputs);
    std::ranges::copy(FloatsOf(made.bytes()), std::back_inserter(features));
    inputs = Features(inputs.shape());
    step.Report(static_cast<double>(row + 1) / static_cast<double>(images.size()));
  }
  step.Give("features", features, {std::ssize(images), encoder.RowShape().width});
}

}  // namespace hack::lab

#include <ATen/ops/eye.h>

#include "core/convolution/lenet_maps.h"
#include "tests/paper/lab/tensors.h"

namespace hack::lab {
namespace {

constexpr int kClasses = 10;

class LeNet5 {
 public:
  explicit LeNet5(Weights& weights)
      : first_(weights, "conv1", {.inputs = 1, .outputs = 6, .kernel = 5}),
        second_(weights, "conv2", {.inputs = 6, .outputs = 16, .kernel = 5}),
        wide_(weights, "fc1", 400, 120),
        narrow_(weights, "fc2", 120, 84),
        head_(weights, "head", 84, kClasses) {}

  // Only LibTorch's convolutions have a gradient for the images.
  at::Tensor LogChances(const at::Tensor& images) const {
    const auto maps = images.requires_grad() ? PlainLeNetMaps : LeNetMaps;
    const at::Tensor rows =
        maps(images, {first_.weight(), first_.bias(), second_.weight(), second_.bias()}, 2);
    return head_(narrow_(wide_(rows).relu()).relu()).log_softmax(1);
  }

  at::Tensor Loss(const at::Tensor& images, const at::Tensor& one_hot) const {
    return -(LogChances(images) * one_hot).sum(1).mean();
  }

 private:
  Convolution first_;
  Convolution second_;
  Linear wide_;
  Linear narrow_;
  Linear head_;
};

at::Tensor OneHot(const Step& step, const std::string& labels) {
  return at::eye(kClasses)
      .index_select(0, at::tensor(step.Numbers(labels)).to(at::kLong))
      .to(TorchDevice(step.device()));
}

}  // namespace

// Trains LeNet-5 on `images` by plain SGD, on a cosine schedule. Gives its log chances for `queries`, and if
// `epsilon` is given also for them after the fast gradient sign method (Goodfellow and others, 2014).
void Classify(Step& step) {
  Generator generator(step.Count("seed"), "classifier");
  Weights weights(generator, step.device());
  const LeNet5 network(weights);
  const at::Tensor images = OnDevice(step, step.Rows("images"));
  const at::Tensor labels = OneHot(step, "labels");
  Optimiser optimiser(weights.Trainable(), Optimiser::Rule::kSgd);
  const int epochs = step.Count("epochs");
  for (int epoch = 0; epoch < epochs; ++epoch) {
    optimiser.SetRate(CosineRate(step.Number("rate"), 0, epoch, epochs));
    const at::Tensor order = at::tensor(generator.Permutation(images.size(0))).to(images.device());
    const std::int64_t batches = std::max<std::int64_t>(1, images.size(0) / step.Count("batch_size"));
    for (const at::Tensor& batch : order.tensor_split(batches)) {  // with no short one, whose step is wild
      network.Loss(ValuesOf(images.index_select(0, batch)), labels.index_select(0, batch)).backward();
      optimiser.Step();
    }
    step.Report((epoch + 1.0) / epochs);
  }

  for (const at::Tensor& parameter : weights.Trainable()) parameter.requires_grad_(false);
  const at::Tensor queries = ValuesOf(OnDevice(step, step.Rows("queries")));
  Give(step, "clean", InParts([&](const at::Tensor& part) { return network.LogChances(part); }, queries));
  if (!step.Has("epsilon")) return;
  const auto attack = [&](const at::Tensor& part, const at::Tensor& truth) {
    const at::Tensor watched = part.clone().requires_grad_();
    network.Loss(watched, truth).backward();
    return network.LogChances((part + step.Number("epsilon") * watched.grad().sign()).clamp(0, 1));
  };
  Give(step, "attacked", InParts(attack, queries, OneHot(step, "truth")));
}

}  // namespace hack::lab

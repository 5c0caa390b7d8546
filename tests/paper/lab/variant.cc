// Both recipes in any Space, with any of the anchored one's parts left out. It is built from the product's
// trunks, anchors, negatives, solver and optimiser, and keeps the experiments' switches out of the product.

#include <ATen/ops/rsub.h>
#include <ATen/ops/softplus.h>

#include "core/analysis/threshold.h"
#include "core/encoders/polar_head.h"
#include "core/encoders/principal_components.h"
#include "core/matching/assignment.h"
#include "core/training/disk_loss.h"
#include "core/training/negatives.h"
#include "core/training/recipes.h"
#include "core/training/warm_start.h"
#include "tests/paper/lab/space.h"
#include "tests/paper/lab/tensors.h"

namespace hack::lab {
namespace {

// The column given to each row.
at::Tensor Matched(const at::Tensor& costs) {
  const at::Tensor on_host = costs.detach().cpu().contiguous();
  return at::tensor(
             SolveAssignment(std::span(on_host.const_data_ptr<float>(), on_host.numel()), costs.size(0)))
      .to(costs.device(), at::kLong);
}

class Variant {
 public:
  explicit Variant(Step& step)
      : step_(step),
        problem_(step.Problem()),
        paper_(problem_.options.encoder.recipe == Recipe::kPaper),
        space_{step.Count("dimensions"), step.Number("curvature"), step.Number("reach")},
        generator_(problem_.options.seed, "variant"),
        weights_(generator_, step.device()),
        trunk_(MakeTrunk(problem_.options.encoder, weights_)),
        head_(weights_, "head", trunk_->width(), space_.dimensions + 1),
        members_(OnDevice(step, problem_.members)),
        scale_(ScaleOf(Measure(problem_.members))) {
    if (Uses("polar head")) {
      slopes_ = {weights_.Filled("remoteness_slope", 1, -1), weights_.Filled("contrast_slope", 1, -2)};
    }
  }

  // Standardised, and zero for one that is left out.
  at::Tensor AnchorsOf(const Features& images) const {
    const auto& [mean, deviation] = scale_;
    std::vector<float> values;
    for (const Anchors& image : Measure(images)) {
      values.push_back(Uses("own anchor") ? (image.remoteness - mean.remoteness) / deviation.remoteness : 0);
      values.push_back(Uses("rival anchor") ? (image.contrast - mean.contrast) / deviation.contrast : 0);
    }
    return at::tensor(values).view({-1, 2}).to(members_.device());
  }

  at::Tensor Place(const at::Tensor& inputs, const at::Tensor& anchors, Mode mode) const {
    const at::Tensor outputs = head_(trunk_->Forward(ValuesOf(inputs), mode));
    const at::Tensor along = outputs.slice(1, 0, -1);
    if (slopes_.empty()) return 2 * along;
    const at::Tensor height = at::softplus(outputs.select(1, -1)) - kMostLowering +
                              (anchors * at::softplus(at::cat(slopes_))).sum(1);
    return 2 * at::softplus(height).unsqueeze(1) * Directions(along);
  }

  void Train() {
    const Features negatives = Uses("negatives") ? Negatives(problem_, generator_) : problem_.members.Head(1);
    inputs_ = at::cat({members_, OnDevice(step_, negatives)});
    anchors_ = at::cat({AnchorsOf(problem_.members), AnchorsOf(negatives)});
    particles_ = Start(space_.Pack(members_.size(0), generator_).to(members_.device()));
    starting_norms_ = Lengths(particles_);
    points_ = particles_.clone();

    const Schedule& schedule = problem_.options.schedule;
    const int epochs = schedule.EpochsFor(members_.size(0));
    Optimiser optimiser(weights_.Trainable(), paper_ ? Optimiser::Rule::kSgd : Optimiser::Rule::kAdam);
    for (int epoch = 0; epoch < epochs; ++epoch) {
      optimiser.SetRate(CosineRate(schedule.learning_rate, 0, epoch, epochs));
      const bool deals = epoch % 2 == 0 && (paper_ || (Uses("dealing") && epoch >= kFirstDealing));
      for (const at::Tensor& batch : Shuffled().split(schedule.batch_size)) {
        Loss(batch, deals && paper_).backward();
        optimiser.Step();
        if (deals && !paper_) Deal(batch);
      }
      step_.Report((epoch + 1.0) / epochs);
    }
  }

 private:
  bool Uses(const std::string& part) const { return !paper_ && !step_.Has("no " + part); }

  at::Tensor Shuffled() { return at::tensor(generator_.Permutation(members_.size(0))).to(members_.device()); }

  std::vector<Anchors> Measure(const Features& images) const {
    std::vector<Features> banks(problem_.rivals.size());
    std::ranges::transform(problem_.rivals, banks.begin(),
                           [](const Features& rival) { return rival.Head(kBankSize); });
    return MeasureAnchors(images, problem_.members.Head(kBankSize), banks);
  }

  // Each member's first particle. With no anchors, the warm start's radii go by hash: at random.
  at::Tensor Start(const at::Tensor& packed) {
    if (!Uses("warm start")) return packed.index_select(0, Shuffled());
    const at::Tensor rows = ValuesOf(members_).flatten(1);
    const PrincipalComponents components = FindPrincipalComponents(rows, space_.dimensions, generator_);
    const at::Tensor headings = Directions((rows - components.mean).mm(components.axes));
    const at::Tensor outward = anchors_.slice(0, 0, rows.size(0)).sum(1).argsort(/*stable=*/true, 0, false);
    at::Tensor first = packed.clone();
    for (std::int64_t begin = 0; begin < rows.size(0); begin += kRingSize) {
      const at::Tensor ring = packed.slice(0, begin, begin + kRingSize);
      const at::Tensor images = outward.slice(0, begin, begin + kRingSize);
      first.index_copy_(
          0, images,
          ring.index_select(0, Matched(-headings.index_select(0, images).mm(Directions(ring).t()))));
    }
    return first;
  }

  void Deal(const at::Tensor& batch) {
    const at::Tensor held = particles_.index_select(0, batch);
    at::Tensor costs = space_.Distances(points_.index_select(0, batch).unsqueeze(1), held);
    if (Uses("warm start") && Uses("own anchor"))  // or else the first radii are random
      costs += kLoyalty * (starting_norms_.index_select(0, batch).unsqueeze(1) - Lengths(held)).square();
    particles_.index_copy_(0, batch, held.index_select(0, Matched(costs)));
  }

  at::Tensor Loss(const at::Tensor& batch, bool deals) {
    const std::int64_t count = batch.size(0);
    std::vector<std::int64_t> drawn(Uses("negatives") ? count / 2 + 1 : 0);
    std::ranges::generate(
        drawn, [&] { return members_.size(0) + generator_.Below(inputs_.size(0) - members_.size(0)); });
    const at::Tensor rows = at::cat({batch, at::tensor(drawn).to(batch.device())});
    const at::Tensor placed =
        Place(inputs_.index_select(0, rows), anchors_.index_select(0, rows), Mode::kTraining);
    const at::Tensor points = placed.slice(0, 0, count).renorm(2, 0, 2 * std::atanh(kFarthestRadius));
    points_.index_copy_(0, batch, points.detach());
    if (deals) Deal(batch);
    const at::Tensor pulls = space_.Distances(points, particles_.index_select(0, batch));
    if (paper_) return (pulls * space_.InverseMetric(points.detach())).mean();
    if (drawn.empty()) return pulls.mean();
    const double rim = kRimNorm * space_.reach / Norm({kPackingRadius, 0});
    return pulls.mean() + kHingeWeight * at::rsub(Lengths(placed.slice(0, count)), rim).relu().mean();
  }

  Step& step_;
  FitProblem problem_;
  bool paper_;
  Space space_;
  Generator generator_;
  Weights weights_;
  std::unique_ptr<Trunk> trunk_;
  Linear head_;
  std::vector<at::Tensor> slopes_;  // none for a linear head
  at::Tensor members_;
  AnchorScale scale_;
  // The members' rows, and then the negatives'.
  at::Tensor inputs_;
  at::Tensor anchors_;
  // For each member.
  at::Tensor particles_;
  at::Tensor starting_norms_;
  at::Tensor points_;
};

}  // namespace

// Gives the anchors of `queries`, and their points as a Space has them. A part is left out by giving "no
// PART".
void FitVariant(Step& step) {
  Variant variant(step);
  variant.Train();
  const Features queries = step.Rows("queries");
  const at::Tensor anchors = variant.AnchorsOf(queries);
  const auto place = [&](const at::Tensor& inputs, const at::Tensor& theirs) {
    return variant.Place(inputs, theirs, Mode::kInference);
  };
  Give(step, "points", InParts(place, OnDevice(step, queries), anchors));
  Give(step, "anchors", anchors);
}

}  // namespace hack::lab

#include "core/integer/transformer.h"

#include <functional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/integer/transformer.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/integer/attention-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {
namespace {

// For the panel that is being worked on.
struct Scratch {
  hwy::AlignedVector<float> floats;
  hwy::AlignedVector<float> scores;
  RoundedPanel rounded;
};

// One image on its way through the network.
class Passage {
 public:
  Passage(const IntegerTransformer& network, const IntegerPass& pass)
      : network_(network),
        pass_(pass),
        width_(network.shape.width),
        tokens_(std::ssize(network.starts) / width_),
        vnni_(pass.may_use_vnni && HasVnni()),
        stream_(hwy::RoundUpTo(tokens_, kPanelTokens) * width_),
        normed_(hwy::DivCeil(tokens_, kPanelTokens)),
        heads_(network.shape.heads) {
    for (HeadMemory& head : heads_) head.Prepare(width_ / network.shape.heads, tokens_);
    const Index rows = std::max(
        {width_, 2 * network.patches.steps, heads_[0].ScoreRows(), network.blocks[0].slices[0].widen.rows});
    scratch_.floats.resize(rows * kPanelTokens);
    scratch_.scores.resize(rows * kPanelTokens);
    scratch_.rounded.words.resize(rows / 2 * kPanelTokens);
  }

  void Run() {
    const Index wanted = std::ssize(pass_.tokens) / width_;
    ForEachPanel(tokens_, [&](const Panel& panel) { Embed(panel); });
    for (const IntegerBlock& block : network_.blocks) {
      const Index updated = &block == &network_.blocks.back() ? wanted : tokens_;
      ForEachPanel(tokens_, [&](const Panel& panel) { Remember(block, panel); });
      ForEachPanel(updated, [&](const Panel& panel) { Attend(block, panel); });
      for (const IntegerBlock::Slice& slice : block.slices)
        ForEachPanel(updated, [&](const Panel& panel) { Perceive(slice, panel); });
      for (const TokenTap& tap : pass_.taps) {
        if (tap.blocks == 1 + &block - network_.blocks.data()) CopyOut(tap.tokens);
      }
    }
    CopyOut(pass_.tokens);
  }

 private:
  struct Panel {
    Index first_token;
    Lanes lanes;
    float* stream;
    RoundedPanel& normed;
    Scratch& scratch;
  };

  void CopyOut(std::span<float> tokens) const {
    for (Index token = 0; token < std::ssize(tokens) / width_; ++token) {
      const float* const column = &stream_[(token - token % kPanelTokens) * width_ + token % kPanelTokens];
      for (Index row = 0; row < width_; ++row) tokens[token * width_ + row] = column[row * kPanelTokens];
    }
  }

  void ForEachPanel(Index tokens, const std::function<void(const Panel&)>& work) {
    for (Index first = 0; first < tokens; first += kPanelTokens) {
      const Index used = std::min<Index>(kPanelTokens, hwy::RoundUpTo(tokens - first, kLanes));
      work({first, {used, vnni_}, &stream_[first * width_], normed_[first / kPanelTokens], scratch_});
    }
  }

  void Embed(const Panel& panel) const {
    const Index patch = network_.shape.patch;
    const Index side = network_.side;
    const Index grid = side / patch;
    const Index specials = tokens_ - grid * grid;
    const Index rows = 2 * network_.patches.steps;
    float* const pixels = panel.scratch.floats.data();
    std::fill_n(pixels, rows * kPanelTokens, 0);
    for (Index t = 0; t < std::min(kPanelTokens, tokens_ - panel.first_token); ++t) {
      const Index token = panel.first_token + t;
      for (Index row = 0; row < width_; ++row)
        panel.stream[row * kPanelTokens + t] = network_.starts[token * width_ + row];
      if (token < specials) continue;
      const float* const corner =
          &pass_.planes[((token - specials) / grid * side + (token - specials) % grid) * patch];
      for (Index line = 0; line < 3 * patch; ++line) {
        const float* const from = corner + (line / patch * side + line % patch) * side;
        for (Index x = 0; x < patch; ++x) pixels[(line * patch + x) * kPanelTokens + t] = from[x];
      }
    }
    Extremes extremes;
    for (Index row = 0; row < rows; ++row) {
      for (Index t = 0; t < panel.lanes.tokens; t += kLanes) extremes.Note(At(pixels, row, t), t);
    }
    RoundedPanel& rounded = panel.scratch.rounded;
    RoundToShorts(pixels, rows, extremes, panel.lanes, rounded.words.data(), kPanelTokens, rounded.scales);
    std::ranges::fill(rounded.offsets, 0);
    AddLinear<Packed::kShorts>(panel.stream, network_.patches, rounded, panel.lanes);
    if (network_.first_norm)
      Normalise<false>(panel.stream, *network_.first_norm, Epsilon(), panel.lanes, panel.stream);
  }

  float Epsilon() const { return static_cast<float>(network_.shape.epsilon); }

  void Renormalise(const IntegerNorm& norm, const Panel& panel) const {
    float* const floats = panel.scratch.floats.data();
    RoundToBytes(floats, width_, Normalise<true>(panel.stream, norm, Epsilon(), panel.lanes, floats),
                 panel.lanes, panel.normed);
  }

  void Remember(const IntegerBlock& block, const Panel& panel) {
    Renormalise(block.first_norm, panel);
    float* const floats = panel.scratch.floats.data();
    for (std::size_t h = 0; h < heads_.size(); ++h) {
      heads_[h].KeepKeys(floats, LinearInto(floats, block.keys[h], panel.normed, panel.lanes),
                         panel.first_token, panel.lanes);
      heads_[h].KeepValues(floats, LinearInto(floats, block.values[h], panel.normed, panel.lanes),
                           panel.first_token, panel.lanes);
    }
  }

  void Attend(const IntegerBlock& block, const Panel& panel) const {
    Scratch& scratch = panel.scratch;
    Extremes extremes;
    for (std::size_t h = 0; h < heads_.size(); ++h) {
      float* const part = &scratch.floats[h * block.queries[h].rows * kPanelTokens];
      heads_[h].Attend(part, LinearInto(part, block.queries[h], panel.normed, panel.lanes), panel.lanes,
                       scratch.scores.data(), scratch.rounded.words.data(), extremes);
    }
    RoundToBytes(scratch.floats.data(), width_, extremes, panel.lanes, scratch.rounded);
    AddLinear(panel.stream, block.mix, scratch.rounded, panel.lanes);
    Renormalise(block.second_norm, panel);
  }

  Extremes Widen(const IntegerBlock::Slice& slice, const Panel& panel, float* out) const {
    const auto into = [&](float* to, const IntegerMatrix& matrix, const auto& activate)
                          HWY_ATTR { return LinearInto(to, matrix, panel.normed, panel.lanes, activate); };
    if (network_.shape.activation == Activation::kQuickGelu)
      return into(out, slice.widen, [](Index, Index, Floats x) HWY_ATTR { return Swish(x, 1.702F); });
    if (network_.shape.activation != Activation::kSwiGlu)
      return into(out, slice.widen, [](Index, Index, Floats x) HWY_ATTR { return Gelu(x); });
    float* const gated = panel.scratch.scores.data();
    LinearInto(gated, slice.gated, panel.normed, panel.lanes);
    return into(out, slice.widen, [&](Index row, Index t, Floats x) HWY_ATTR {
      return hn::Mul(Swish(x, 1), At(gated, row, t));
    });
  }

  void Perceive(const IntegerBlock::Slice& slice, const Panel& panel) const {
    float* const hidden = panel.scratch.floats.data();
    RoundToBytes(hidden, slice.widen.rows, Widen(slice, panel, hidden), panel.lanes, panel.scratch.rounded);
    AddLinear(panel.stream, slice.narrow, panel.scratch.rounded, panel.lanes);
  }

  const IntegerTransformer& network_;
  const IntegerPass& pass_;
  Index width_;
  Index tokens_;
  bool vnni_;
  hwy::AlignedVector<float> stream_;  // the tokens, panel after panel
  std::vector<RoundedPanel> normed_;
  std::vector<HeadMemory> heads_;
  Scratch scratch_;
};

void TransformImage(const IntegerTransformer& network, const IntegerPass& pass) {
  Passage(network, pass).Run();
}

bool HasWideVectors() { return HWY_ARCH_X86 && kLanes >= 8; }

}  // namespace
}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hack {

HWY_EXPORT(TransformImage);
HWY_EXPORT(HasWideVectors);

void Transform(const IntegerTransformer& network, const IntegerPass& pass) {
  HWY_DYNAMIC_DISPATCH(TransformImage)(network, pass);
}

bool CpuSuitsIntegers() { return HWY_DYNAMIC_DISPATCH(HasWideVectors)(); }

}  // namespace hack
#endif

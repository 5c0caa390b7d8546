#include <algorithm>

#include "core/integer/transformer.h"

namespace hack {

IntegerBlock::IntegerBlock(const TransformerShape& shape, const BlockViews& views)
    : first_norm(views.first_norm),
      mix(InBytes(views.mix, {0, shape.width}, {0, shape.width})),
      second_norm(views.second_norm) {
  constexpr std::int64_t kSliceWidth = 384;
  const Interval all{0, shape.width};
  for (Interval head{0, shape.width / shape.heads}; head.first < shape.width; head.first += head.count) {
    queries.push_back(InBlendedBytes(views.query, head));
    keys.push_back(InBlendedBytes(views.key, head));
    values.push_back(InBlendedBytes(views.value, head));
  }
  for (std::int64_t first = 0; first < shape.hidden; first += kSliceWidth) {
    const Interval part{first, std::min(kSliceWidth, shape.hidden - first)};
    Slice& slice = slices.emplace_back(
        Slice{.widen = InBlendedBytes(views.widen, part), .narrow = InBytes(views.narrow, all, part)});
    if (shape.activation == Activation::kSwiGlu)
      slice.gated = InBlendedBytes(views.widen, {shape.hidden + first, part.count});
  }
}

}  // namespace hack

#include "core/pretrained/vision_transformer.h"

namespace hack::dinov2_small {

BackboneEntry Entry() {
  return WithNetwork(
      {.name = "dinov2-small",
       .sizes = {.usual = 224, .least = 28, .most = 518, .step = 14},
       .normalisation = kImageNet,
       .weights = {.repository = "facebook/dinov2-small",
                   .commit = "ed25f3a31f01632728cabb09d1542f84ab7b0056",
                   .sha256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
                   .bytes = 88'249'960},
       .prefers_integers = true},
      TransformerPlan{
          .shape = {.width = 384, .heads = 6, .hidden = 1536, .blocks = 12, .patch = 14, .epsilon = 1e-6},
          .trained_grid = 37});
}

}  // namespace hack::dinov2_small

#include "core/pretrained/residual_network.h"

namespace hack::resnet18 {

BackboneEntry Entry() {
  return WithNetwork(
      {.name = "resnet18",
       .sizes = {.usual = 224, .least = 32, .most = 512},
       .normalisation = kImageNet,
       .weights = {.repository = "timm/resnet18.a1_in1k",
                   .commit = "491b427b45c94c7fb0e78b5474cc919aff584bbf",
                   .sha256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
                   .bytes = 46'807'446}},
      ResidualPlan{.is_from_timm = true, .depths = {2, 2, 2, 2}, .widths = {64, 128, 256, 512}});
}

}  // namespace hack::resnet18

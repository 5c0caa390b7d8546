"""The architecture of DINOv2-small, with random weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, PATCH, BLOCKS = 384, 6, 14, 12


class Block(nn.Module):
    """It has no layer scales, since those fold into the linear layers."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH, 1e-6), nn.Linear(WIDTH, 3 * WIDTH))
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH, 1e-6), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.project(tokens).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.mix(attended.transpose(1, 2).flatten(2))
        return torch.add(tokens, self.mlp(tokens))


class Dinov2(nn.Module):
    """From bytes shaped (n, side, side, 3), on any device, to vectors of unit length on its own."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]))
        self.register_buffer("deviation", 255 * torch.tensor([0.229, 0.224, 0.225]))
        self.patches = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.class_token = nn.Parameter(0.02 * torch.randn(1, 1, WIDTH))
        self.positions = nn.Parameter(0.02 * torch.randn(1, 1 + (side // PATCH) ** 2, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)))
        self.norm = nn.LayerNorm(WIDTH, 1e-6)

    def forward(self, pixels: Tensor) -> Tensor:
        if self.mean.is_cuda:  # from pinned memory, the copy does not wait for the batch before it
            pixels = pixels.pin_memory()
        pixels = pixels.to(self.mean.device, non_blocking=True)
        images = ((pixels.to(self.mean.dtype) - self.mean) / self.deviation).permute(0, 3, 1, 2)
        patches = self.patches(images).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_token.expand(len(patches), -1, -1), patches], 1) + self.positions
        return functional.normalize(self.norm(self.blocks(tokens)[:, 0]).float())


def backbone_on(device: torch.device, side: int) -> tuple[Dinov2, str]:
    """Returns it with the name of its precision. Most CPUs are far slower in half precision."""
    precision = torch.float16 if device.type == "cuda" else torch.float32
    return Dinov2(side).to(device, precision).eval(), str(precision).removeprefix("torch.")

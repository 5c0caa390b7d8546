"""Times the reference's anchored recipe with LeNet, from pixels in the host's memory to norms there."""

from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor

from hack_daemon.prove.pytorch.device import open_device, seconds_for
from hack_daemon.prove.reference.methods import anchored_conv

WARMING_IMAGES = 512  # of each class; the recipe still takes 120 steps


def rank_class(classes: Tensor, label: int, matches: bool) -> None:
    own, others = classes[label], torch.cat([classes[:label], classes[label + 1 :]]).flatten(0, 1)
    score = anchored_conv(own, others, matches)
    with torch.no_grad():
        norms = score(own).cpu()
    if not norms.isfinite().all():
        raise ArithmeticError("the reference's norms are not finite")


def measure(wanted: str, cores: int, file: str, timed_classes: int) -> dict[str, object]:
    """The file holds bytes, shaped (classes, images, side, side)."""
    device, matches = open_device(wanted, cores), find_spec("scipy") is not None
    pixels = torch.from_numpy(np.load(file))[:, :, None]

    def rank(images: Tensor, count: int) -> None:
        classes = images.to(device) / 255
        for label in range(count):
            rank_class(classes, label, matches)

    rank(pixels[:, :WARMING_IMAGES], 1)
    seconds = seconds_for(lambda: rank(pixels, timed_classes), device)
    return {"device": str(device), "seconds": seconds, "has_scipy": matches}

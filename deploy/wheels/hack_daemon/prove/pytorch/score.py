"""Times the least that scoring a photo takes: decoding, DINOv2-small, and its distance from the training features."""

import torch
from torch import Tensor
from torch.nn import functional

from hack_daemon.prove.pytorch.decoders import decode, decoders
from hack_daemon.prove.pytorch.device import open_device, seconds_for
from hack_daemon.prove.pytorch.dinov2 import WIDTH, backbone_on
from hack_daemon.prove.reference.recipes import neighbour_distance


def measure(
    wanted: str, cores: int, paths: list[str], side: int, bank_size: int, singles: int, batches: int
) -> dict[str, object]:
    """Returns the seconds of each call. A single call has one of `paths`, and a batch has them all."""
    with decoders(cores, len(paths), side) as decoding:
        device = open_device(wanted, cores)
        backbone, precision = backbone_on(device, side)
        bank = functional.normalize(torch.randn(bank_size, WIDTH, device=device))

        @torch.inference_mode()
        def score(pixels: Tensor) -> None:
            neighbour_distance(backbone(pixels), bank).cpu()

        def time_single(path: str) -> float:
            return seconds_for(lambda: score(torch.from_numpy(decode(path, side))[None]), device)

        def time_batch() -> float:
            return seconds_for(lambda: score(*decoding.batches(paths, len(paths))), device)

        return {
            "device": str(device),
            "precision": precision,
            "singles": [time_single(paths[call % len(paths)]) for call in range(singles)],
            "batches": [time_batch() for _ in range(batches)],
        }

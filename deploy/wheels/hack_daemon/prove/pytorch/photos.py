"""Times JPEG files through DINOv2-small, to features in the host's memory."""

import torch

from hack_daemon.prove.pytorch.decoders import decoders
from hack_daemon.prove.pytorch.device import open_device, seconds_for
from hack_daemon.prove.pytorch.dinov2 import backbone_on

BATCH = 128


def measure(wanted: str, cores: int, paths: list[str], side: int) -> dict[str, object]:
    with decoders(cores, len(paths), side) as decoding:
        device = open_device(wanted, cores)
        backbone, precision = backbone_on(device, side)

        @torch.inference_mode()
        def embed(files: list[str]) -> None:
            features = torch.cat([backbone(batch) for batch in decoding.batches(files, BATCH)]).cpu()
            if not features.isfinite().all():
                raise ArithmeticError("the baseline's features are not finite")

        embed(paths[: 4 * BATCH + len(paths) % BATCH])  # both sizes of batch that will be timed
        seconds = seconds_for(lambda: embed(paths), device)
    return {"device": str(device), "precision": precision, "seconds": seconds}

"""anomalib's PatchCore, in a process of its own so that its memory can be measured."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision.transforms.v2 import functional

from bench import service

BATCH = 32  # anomalib's own


@dataclass(frozen=True)
class Outcome:
    scores: list[float]
    maps: list[np.ndarray]
    fit_seconds: float
    score_seconds: float
    peak_bytes: int
    model_bytes: int


def run(training: list[Path], tested: list[Path], coreset: float) -> Outcome:
    """With its defaults but for the coreset's share. Loading the network and Lightning's loop are not timed."""
    from anomalib.models import Patchcore

    torch.manual_seed(0)
    peer = Patchcore(coreset_sampling_ratio=coreset)

    def batches(files: list[Path]) -> Iterator[torch.Tensor]:
        for first in range(0, len(files), BATCH):
            images = [functional.to_image(Image.open(file).convert("RGB")) / 255 for file in files[first:][:BATCH]]
            yield torch.stack([peer.pre_processor.transform(image) for image in images])

    with torch.no_grad():
        start = time.perf_counter()
        peer.model.train().feature_extractor.eval()
        for batch in batches(training):
            peer.model(batch)
        peer.fit()
        fitted = time.perf_counter()
        answers = [peer.model.eval()(batch) for batch in batches(tested)]
        scored = time.perf_counter()
    return Outcome(
        [float(score) for answer in answers for score in answer.pred_score],
        [heat[0].numpy() for answer in answers for heat in answer.anomaly_map],
        fitted - start,
        scored - fitted,
        service.peak_bytes(os.getpid()),
        peer.model.memory_bank.nbytes,
    )

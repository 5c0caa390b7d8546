"""Images a second through DINOv2, from JPEG files, against transformers on the same cores and size."""

import json
import time
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from bench.datasets import Dataset, as_pictures
from bench.service import Service
from bench.table import Table

PUBLISHED = "facebook/dinov2-small"
COUNT = 512
PHOTO_SIZE = (640, 480)
BATCH = 16


def time_transformers(paths: list[Path], side: int) -> float:
    size = {"height": side, "width": side}
    processor = AutoImageProcessor.from_pretrained(PUBLISHED, size=size, do_center_crop=False)
    model = AutoModel.from_pretrained(PUBLISHED)
    start = time.perf_counter()
    with torch.inference_mode():
        for first in range(0, len(paths), BATCH):
            model(**processor([Image.open(path) for path in paths[first : first + BATCH]], return_tensors="pt"))
    return time.perf_counter() - start


def run(service: Service, dataset: Dataset, flags: list[str]) -> None:
    folder = service.scratch / "jpegs"
    folder.mkdir()
    paths = [folder / f"{index}.jpg" for index in range(COUNT)]
    for picture, path in zip(as_pictures(dataset.split("test")[0][:COUNT]), paths, strict=True):
        picture.convert("RGB").resize(PHOTO_SIZE).save(path, quality=90)
    service.run("dataset", "submit", folder)
    # The paper recipe makes no negatives, so with one epoch nearly all of the job is the backbone.
    train = ["--json", "train", "jpegs", *flags, "--encoder", "dinov2-small", "--recipe", "paper", "--epochs", "1"]
    start = time.perf_counter()
    side = json.loads(service.run(*train))["options"]["size"]
    seconds = time.perf_counter() - start
    service.run(*train)
    again = time.perf_counter() - start - seconds
    baseline = time_transformers(paths, side)
    row: dict[str, object] = {
        "size": side,
        "transformers, images/s": f"{COUNT / baseline:.1f}",
        "hack, images/s": f"{COUNT / seconds:.1f}",
        "times faster": f"{baseline / seconds:.2f}",
        "the job again, s": f"{again:.1f}",
    }
    Table(f"DINOv2 on {COUNT} JPEG files, {torch.get_num_threads()} cores", list(row)).add(row)

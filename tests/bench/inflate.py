"""Makes a model of any size out of a small one, without training, for benchmarks of reviewing.

Its ranking is made up, so it says nothing about HACK's quality. Its encoders are the small model's, and still score.
"""

import base64
import hashlib
import io
import json
import math
import random
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

Record = dict[str, Any]

HEADER_BYTES = 16
DIGEST_BYTES = 32
ROWS_IN_A_RECORD = 2048
GROUP_SIZE = 40
FINDINGS = {"mislabelled": 6, "off-topic": 4, "copy": 4, "blurry": 2, "dark": 1, "blank": 1, "rare-group": 2}  # weights
FAR_OUT = {"off-topic", "blank"}


def inflate(small: Path, out: Path, images: int, *, flagged: float = 0.05, plain_side: int | None = 32) -> None:
    """Writes a model file with `images` rows, spread evenly over the classes of the exported model `small`.

    Each row has a path and hashes of its own, and the thumbnail and features of one of the small model's. The share
    `flagged` have findings. The others' thumbnails shrink to `plain_side`, or with None stay as they are, which for a
    million photographs takes several gigabytes more.
    """
    records = list(_read(small))
    with small.open("rb") as source, out.open("wb") as file:
        file.write(source.read(HEADER_BYTES))
        chain = bytes(DIGEST_BYTES)
        for record in _inflated(records, images, flagged, plain_side):
            text = json.dumps(record, separators=(",", ":")).encode()
            chain = hashlib.sha256(chain + text).digest()
            file.write(struct.pack("<I", len(text)) + text + chain)


def _read(file: Path) -> Iterator[Record]:
    data, start = file.read_bytes(), HEADER_BYTES
    while start < len(data):
        (size,) = struct.unpack_from("<I", data, start)
        yield json.loads(data[start + 4 : start + 4 + size])
        start += 4 + size + DIGEST_BYTES


def _inflated(records: list[Record], images: int, flagged: float, plain_side: int | None) -> Iterator[Record]:
    patterns: dict[str, list[Record]] = {}
    for record in records:
        if record["kind"] == "class":
            name = record["name"]
        elif record["kind"] == "images":
            patterns.setdefault(name, []).extend(
                row | {"plain": _shrunk(row["thumbnail"], plain_side)} for row in record["rows"]
            )
    names = list(patterns)
    for record in records:
        if record["kind"] not in {"images", "copies"}:
            yield record
        if record["kind"] == "class" and record["name"] in patterns:
            count = len(range(names.index(record["name"]), images, len(names)))
            rows = _rows(record, patterns[record["name"]], names, count, flagged)
            while part := [row for _, row in zip(range(ROWS_IN_A_RECORD), rows, strict=False)]:
                yield {"kind": "images", "rows": part}


def _shrunk(thumbnail: str, side: int | None) -> str:
    if not thumbnail or side is None:
        return thumbnail
    picture = Image.open(io.BytesIO(base64.b64decode(thumbnail)))
    picture.thumbnail((side, side))
    picture.save(file := io.BytesIO(), "JPEG", quality=60, optimize=True)
    return min(thumbnail, base64.b64encode(file.getvalue()).decode(), key=len)


def _rows(listed: Record, patterns: list[Record], names: list[str], count: int, flagged: float) -> Iterator[Record]:
    name, threshold = listed["name"], listed["threshold"] or 3.0
    others = [other for other in names if other != name]
    weights = {word: weight for word, weight in FINDINGS.items() if others or word != "mislabelled"}
    draw = random.Random(name)
    findings = draw.choices(["", *weights], [sum(weights.values()) * (1 / flagged - 1), *weights.values()], k=count)
    findings[0] = ""  # the original of every copy
    norms = [
        threshold + draw.expovariate(1) if finding in FAR_OUT else threshold * math.sqrt(draw.random()) * 0.8
        for finding in findings
    ]
    for rank, number in enumerate(sorted(range(count), key=norms.__getitem__), 1):
        pattern, finding, norm = patterns[number % len(patterns)], findings[number], norms[number]
        radius, angle = math.tanh(norm / 2), draw.uniform(0, math.tau)
        results: Record = {"rank": rank, "typicality": 1 - rank / count, "norm": norm}
        results |= {"x": radius * math.cos(angle), "y": radius * math.sin(angle)}
        if "kind" in pattern["results"]:
            results["kind"] = pattern["results"]["kind"]
        if others:
            results["label_quality"] = draw.uniform(0, 0.3) if finding == "mislabelled" else draw.uniform(0.5, 1)
        if finding:
            results["findings"] = finding
        if finding == "mislabelled":
            results |= {"suggested_class": draw.choice(others), "suggestion_margin": draw.random()}
        elif finding == "copy":
            results |= {"duplicate_of": f"{name}/{0:07}.jpg", "duplicate_kind": "near"}
        elif finding == "rare-group":
            groups = max(1, round(count * flagged / 10 / GROUP_SIZE))
            results["group"] = draw.randrange(groups) * len(names) + names.index(name) + 1
        path = f"{name}/{number:07}.jpg"
        digest = base64.b64encode(hashlib.sha256(path.encode()).digest()).decode()
        row = {"path": path, "results": results, "thumbnail": pattern["thumbnail" if finding else "plain"]}
        yield row | {"file_hash": digest, "input_hash": digest, "features": pattern["features"]}

"""Gives a model other results, so that a test of how they are shown does not depend on what training finds."""

import hashlib
import json
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

HEADER_BYTES = 16
DIGEST_BYTES = 32
KEPT = ("rank", "typicality", "norm", "x", "y", "kind")


def replace_results(file: Path, results: Mapping[str, Mapping[str, Any]]) -> None:
    """In an exported model, each image keeps its place on the disk, and has only these other `results`, by path."""
    data, start, chain = file.read_bytes(), HEADER_BYTES, bytes(DIGEST_BYTES)
    parts = [data[:start]]
    while start < len(data):
        (size,) = struct.unpack_from("<I", data, start)
        record = json.loads(data[start + 4 : start + 4 + size])
        start += 4 + size + DIGEST_BYTES
        for row in record["rows"] if record["kind"] == "images" else []:
            place = {name: value for name, value in row["results"].items() if name in KEPT}
            row["results"] = {**place, **results.get(row["path"], {})}
        text = json.dumps(record).encode()
        chain = hashlib.sha256(chain + text).digest()
        parts += [struct.pack("<I", len(text)), text, chain]
    file.write_bytes(b"".join(parts))


def mislabelled(quality: float, suggested: str, findings: str = "mislabelled") -> dict[str, Any]:
    return {"findings": findings, "label_quality": quality, "suggested_class": suggested, "suggestion_margin": 1.0}


# For a model of the `photos` fixture.
PLANTED = {
    "trouser/misfiled.png": mislabelled(0.02, "sneaker"),
    "trouser/1.png": mislabelled(0.3, "sneaker"),
    "sneaker/1.png": mislabelled(0.1, "trouser", "mislabelled dark"),
    "trouser/2.png": {"findings": "blurry dark", "label_quality": 0.9},
    "trouser/3.png": {"findings": "off-topic"},
    "trouser/4.png": {"findings": "copy", "duplicate_of": "sneaker/4.png", "duplicate_kind": "edited"},
    **{f"sneaker/{index}.png": {"findings": "rare-group", "group": 1} for index in range(10, 13)},
    **{f"trouser/{index}.png": {"findings": "rare-group", "group": 2} for index in range(10, 22)},
}
PLANTED_COUNTS = {"off-topic": 1, "mislabelled": 3, "copy": 1, "blurry": 1, "dark": 2, "rare-group": 15}

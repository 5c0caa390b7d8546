"""What a release left in tests/releases/, and how to ask any daemon the questions that it answered."""

import csv
import io
import json
import lzma
import re
import tarfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from daemon import Daemon

import hack

FOLDER = Path(__file__).resolve().parents[1] / "releases"
# A result depends on the device and on the threads. One core also means one class at a time, and fewer workers.
ONE_THREAD = ["--device", "cpu", "--cores", "1"]
# The unfinished upload and jobs have a project of their own, so that the default one's lists stand still.
UNFINISHED = "unfinished"

Table = list[dict[str, Any]]


@dataclass(frozen=True)
class Release:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def contents(self) -> dict[str, Any]:
        """Says which models and jobs the data folder holds, and how each was trained."""
        return dict(json.loads((self.folder / "contents.json").read_text()))

    def unpack(self, archive: str, into: Path) -> Path:
        """Makes a fresh copy of "data", the data folder, or of "new", the inputs to score."""
        with tarfile.open(self.folder / f"{archive}.tar.xz") as packed:
            packed.extractall(into, filter="data")
        return into / archive

    def model_file(self, model: str, into: Path) -> Path:
        path = into / f"{model}.hack"
        path.write_bytes(lzma.decompress((self.folder / model / "model.hack.xz").read_bytes()))
        return path

    def expected(self, path: str) -> Table:
        text = (self.folder / path).read_text()
        return csv_rows(text) if path.endswith(".csv") else json_documents(text)


def releases() -> list[Release]:
    return [Release(path.parent) for path in sorted(FOLDER.glob("*/contents.json"))]


def this_cpu() -> str:
    """As much as decides which instructions the numeric libraries use."""
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    extensions = sorted(flag for flag in facts.get("flags", "").split() if flag.startswith(("avx", "amx")))
    return " ".join([*(facts.get(key, "?") for key in ("vendor_id", "cpu family", "model")), *extensions])


def csv_rows(text: str) -> Table:
    return list(csv.DictReader(io.StringIO(text)))


def json_documents(text: str) -> list[Any]:
    """Reads one JSON document, or JSON Lines."""
    documents = []
    while text := text.lstrip():
        document, end = json.JSONDecoder().raw_decode(text)
        documents.append(document)
        text = text[end:]
    return documents


def printed(daemon: Daemon, *arguments: object) -> str:
    done = daemon.hackctl(*arguments)
    if done.returncode != 0:
        raise RuntimeError(f"hackctl {' '.join(map(str, arguments))} failed: {done.stderr}")
    return str(done.stdout)


def ranking(model: hack.Model) -> Table:
    """At full precision, where hackctl rounds to six places."""
    return [asdict(row) for row in model.ranking()]


def scores(model: hack.Model, new: Path) -> Table:
    """Judges each of the inputs in `new` against the class that fits best, and then against the first class."""
    inputs = np.load(new / "embeddings.npy") if model.encoder == "mlp" else new / "images"
    rows = model.score(inputs, best_class=True) + model.score(inputs, class_name=model.classes[0])
    return [asdict(row) for row in rows]


def differences(old: Any, new: Any, tolerance: float = 0, where: str = "") -> Iterator[str]:
    """Names each value of `old` that `new` lacks or has changed. A key that only `new` has is no difference."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], tolerance, f"{where}/{key}")
            else:
                yield f"{where}/{key} has gone"
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{where} had {len(old)} entries, and has {len(new)}"
        for index, (before, after) in enumerate(zip(old, new, strict=False)):
            yield from differences(before, after, tolerance, f"{where}/{index}")
    elif not (abs(old - new) <= tolerance if isinstance(old, float) and isinstance(new, float) else old == new):
        yield f"{where} was {old!r}, and is {new!r}"

"""Whether the same photos get the same ranking as a folder, as Parquet, as WebDataset and from an object store."""

import os
from pathlib import PurePosixPath
from unittest.mock import patch

import numpy as np
import object_store
from publishing import write_folder, write_parquet, write_webdataset

from bench.photos import Photos, class_of, shuffled
from bench.service import Service
from bench.table import Table

PHOTOS = 1200
SHARDS = 3


def run(service: Service, photos: Photos, flags: list[str], shrink: int) -> None:
    clothes = photos.clothes()
    chosen = shuffled(clothes, np.random.default_rng(0))[: PHOTOS // shrink]
    classes = sorted(set(map(class_of, chosen)))
    # The shards keep the shuffled order. A photo's name has no dot but the last, as WebDataset requires.
    rows = [(f"photo{index}", clothes[name], class_of(name)) for index, name in enumerate(chosen)]
    files = {f"{label}/{stem}.jpg": content for stem, content, label in rows}
    root = service.scratch / "formats"
    for shard in range(SHARDS):
        part = rows[shard::SHARDS]
        write_parquet(
            root / f"parquet/data/train-{shard:05}-of-{SHARDS:05}.parquet",
            [(f"{stem}.jpg", content, classes.index(label)) for stem, content, label in part],
            classes,
        )
        write_webdataset(
            root / f"webdataset/train-{shard:06}.tar",
            ({"__key__": stem, "jpg": content, "json": {"label": label}} for stem, content, label in part),
        )

    def ranking(kind: str, source: object) -> dict[str, dict[str, str]]:
        service.run("dataset", "submit", source, "--name", f"clothes-{kind}")
        service.run("train", f"clothes-{kind}", *flags)
        return {PurePosixPath(path).name: row for path, row in service.ranking(f"clothes-{kind}").items()}

    columns = ["source", "photos", "largest gap in norm", "equal ranks", "equal classes", "equal findings"]
    table = Table(f"{len(rows):,} photos of clothes, against their ranking as a folder", columns)
    expected = ranking("folder", write_folder(root / "folder", files))

    def compare(kind: str, source: object) -> None:
        found = ranking(kind, source)
        pairs = [(row, found[name]) for name, row in expected.items()]
        gap = max(abs(float(ours["norm"]) - float(theirs["norm"])) for ours, theirs in pairs)
        shares = [float(np.mean([a[key] == b[key] for a, b in pairs])) for key in ("rank", "class", "findings")]
        table.add(dict(zip(columns, [kind, len(found), f"{gap:.6f}", *shares], strict=True)))

    compare("Parquet", root / "parquet")
    compare("WebDataset", root / "webdataset")
    with object_store.running(root / "store") as store, patch.dict(os.environ, store.environment(), clear=True):
        compare("S3", store.put("clothes", files))

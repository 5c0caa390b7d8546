"""What becomes of a small group of alike rows, and of lone strays, in a large class of embeddings."""

from collections import Counter

import numpy as np

from bench.service import Service
from bench.table import Table

ROWS = 100_000
ALIKE = 300
STRAYS = 100
WIDTH = 64
FRACTION = 0.9
COLUMNS = ["rows", "count", "outlier", "rare-group", "in the group", f"kept at {FRACTION}"]


def run(service: Service, shrink: int) -> None:
    random = np.random.default_rng(0)
    counts = {"usual": ROWS // shrink - ALIKE - STRAYS, "alike": ALIKE, "strays": STRAYS}
    kinds = random.permutation(np.repeat(list(counts), list(counts.values())))
    # The group and the strays lie equally far from the rest, so only their company tells them apart.
    values = random.standard_normal((len(kinds), WIDTH), np.float32)
    values[kinds == "alike"] = values[kinds == "alike"] / 2 + 2 * random.standard_normal(WIDTH)
    values[kinds == "strays"] *= 2
    source = service.scratch / "rare.npy"
    np.save(source, values)

    model = service.train(source)
    ranking = service.ranking(model)
    chosen = {row["path"] for row in service.rows("select", model, "--fraction", FRACTION, "--strategy", "balanced")}
    by_kind = {kind: [ranking[str(place)] for place in np.flatnonzero(kinds == kind)] for kind in counts}
    groups = Counter(row["group"] for row in by_kind["alike"] if row["group"])
    group = max(groups, key=groups.__getitem__, default=None)

    table = Table(f"A rare group among {len(kinds):,} embeddings: the share of each kind of row", COLUMNS)
    for kind, rows in by_kind.items():
        marks = [
            (row["outlier"] == "true", "rare-group" in row["findings"], row["group"] == group, row["path"] in chosen)
            for row in rows
        ]
        table.add(dict(zip(COLUMNS, [kind, len(rows), *np.mean(marks, axis=0)], strict=True)))

"""Times packing against the published descent, and shows how its time grows."""

import time

import torch
from hack_daemon.prove.reference import geometry

from bench.service import probe
from bench.table import Table


def run() -> None:
    start = time.perf_counter()
    published = geometry.pack(1000)
    baseline = time.perf_counter() - start
    seconds, *coordinates = probe("pack", 1000)
    row: dict[str, object] = {
        "reference s": f"{baseline:.1f}",
        "hack ms": f"{1000 * seconds:.1f}",
        "times faster": f"{baseline / seconds:.0f}",
        "reference's repulsion": float(geometry.repulsion(published)),
        "hack's": float(geometry.repulsion(torch.tensor(coordinates).view(-1, 2))),
        "60,000 over 6,000": f"{probe('pack', 60_000)[0] / probe('pack', 6000)[0]:.1f}",
    }
    Table("Packing 1,000 particles", list(row)).add(row)

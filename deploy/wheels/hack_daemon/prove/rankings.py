"""Measures of a ranking, and of the gap between two."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hack import Row
from hack_daemon.prove.trial import FailureError


def places(rows: Sequence[Row]) -> NDArray[np.float64]:
    """The columns norm, x and y, in the order of the paths. Raises unless all are finite."""
    for row in rows:
        if row.error:
            raise FailureError(f"input {row.path} has no norm: {row.error}")
    found = np.array([(row.norm, row.x, row.y) for row in sorted(rows, key=lambda row: row.path)], np.float64)
    if not np.isfinite(found).all():
        raise FailureError(f"{(~np.isfinite(found)).any(1).sum()} of {len(rows)} norms or points are not finite")
    return found


def norm_gap(first: Sequence[Row], second: Sequence[Row]) -> float:
    return float(np.abs(places(first) - places(second))[:, 0].max())


def place_gap(first: Sequence[Row], second: Sequence[Row]) -> float:
    """Over the points as well as the norms, because an encoder of vectors decides only the direction."""
    return float(np.abs(places(first) - places(second)).max())


def fullest_half(rows: Sequence[Row]) -> float:
    """The largest share of the points that lie in one half of the disk."""
    turns = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    return float((places(rows)[:, 1:] @ np.array([np.cos(turns), np.sin(turns)]) >= 0).mean(0).max())


def norm_span(rows: Sequence[Row]) -> float:
    """From the 10th to the 90th percentile."""
    low, high = np.percentile(places(rows)[:, 0], [10, 90])
    return float(high - low)

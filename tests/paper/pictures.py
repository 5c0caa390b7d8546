"""Draws disks and rows of images."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from paper.study import NORM, X, Y

STRIP = 12  # images in a row
PLAIN, MARKED = "#56b4e9", "#d55e00"


def panels(rows: int, columns: int, side: float = 2.4) -> tuple[Figure, list[list[Axes]]]:
    figure = Figure((side * columns, side * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).tolist()


def as_colour(images: np.ndarray) -> np.ndarray:
    """(n, side, side, 3)"""
    return np.repeat(images, 3 // images.shape[1], 1).transpose(0, 2, 3, 1)


def strips(rows: Mapping[str, np.ndarray]) -> Figure:
    """A named row for each set of images."""
    figure = Figure((3 + 0.42 * max(map(len, rows.values())), 0.1 + 0.46 * len(rows)), layout="constrained")
    for [axes], (name, images) in zip(figure.subplots(len(rows), 1, squeeze=False), rows.items(), strict=True):
        axes.imshow(np.hstack(list(as_colour(images))))
        axes.set(xticks=[], yticks=[], anchor="W")
        axes.set_ylabel(name, rotation=0, ha="right", va="center", fontsize=9)
    return figure


def ends(name: str, images: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    """Rows for strips(). A low score is typical."""
    order = np.argsort(scores, kind="stable")
    return {f"{name}: most typical": images[order[:STRIP]], f"{name}: least typical": images[order[::-1][:STRIP]]}


def empty_disk(axes: Axes, title: str) -> None:
    axes.add_patch(Circle((0, 0), 1, fill=False, color="grey", linewidth=0.6))
    axes.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05), aspect="equal")
    axes.set_title(title, fontsize=9)
    axes.axis("off")


def dots(axes: Axes, title: str, places: np.ndarray, marked: slice = slice(0)) -> None:
    axes.scatter(places[:, X], places[:, Y], s=2, linewidths=0, c=PLAIN)
    axes.scatter(places[marked, X], places[marked, Y], s=3, linewidths=0, c=MARKED)
    empty_disk(axes, title)


def mosaic(axes: Axes, title: str, places: np.ndarray, images: np.ndarray, across: int = 21) -> None:
    """Each tile shows the image that is nearest to its centre."""
    side = images.shape[-1]
    canvas = np.full((across, side, across, side, 3), 255, np.uint8)
    at = (np.stack([-places[:, Y], places[:, X]], 1) + 1) / 2 * across
    for index in np.argsort(-np.abs(at % 1 - 0.5).max(1)):
        row, column = at[index].astype(int)
        canvas[row, :, column] = as_colour(images[index : index + 1])[0]
    axes.imshow(canvas.reshape(across * side, across * side, 3), extent=(-1, 1, -1, 1))
    empty_disk(axes, title)


def rays_and_ring(name: str, places: np.ndarray, images: np.ndarray) -> dict[str, np.ndarray]:
    """Rows for strips(): outward along two opposite angles, and round the middle third of the class."""
    angles, outward = np.arctan2(places[:, Y], places[:, X]), np.argsort(places[:, NORM])
    shells = np.array_split(outward, min(STRIP, len(outward)))
    middle = np.array_split(outward, 3)[1]

    def nearest(among: np.ndarray, angle: float) -> int:
        return int(among[np.cos(angles[among] - angle).argmax()])

    rows = {f"{name}: outward at {turn}°": [nearest(shell, np.radians(turn)) for shell in shells] for turn in (0, 180)}
    rows[f"{name}: round"] = [nearest(middle, angle) for angle in np.linspace(0, 2 * np.pi, STRIP, endpoint=False)]
    return {title: images[chosen] for title, chosen in rows.items()}

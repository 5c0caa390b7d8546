"""Made-up photos: JPEG files with the size and the grain of real ones, so that they cost as much to decode."""

import colorsys
import io
import multiprocessing
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

WIDTH, HEIGHT = 640, 480
GRAIN = 20  # with this a file has about 90 kB
SHAPES = 14


@cache
def grain() -> NDArray[np.uint8]:
    grey = np.random.default_rng(0).integers(0, GRAIN, (2 * HEIGHT, 2 * WIDTH, 1), np.uint8)
    return grey.repeat(3, axis=2)


def as_jpeg(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90)
    return file.getvalue()


def scene(label: int, seed: int) -> Image.Image:
    """Polygons on a soft background. The label sets their corners, and their usual colour."""
    random = np.random.default_rng([label, seed])

    def colour() -> tuple[int, ...]:
        hue = (0.38 * label + random.normal(0, 0.03)) % 1
        parts = colorsys.hsv_to_rgb(hue, random.uniform(0.4, 0.9), random.uniform(0.3, 1))
        return tuple(int((255 - GRAIN) * part) for part in parts)

    patches = np.array([colour() for _ in range(12)], np.uint8).reshape(3, 4, 3)
    picture = Image.fromarray(patches).resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR)
    draw = ImageDraw.Draw(picture)
    for x, y, radius, turn in random.uniform((0, 0, 30, 0), (WIDTH, HEIGHT, 110, 360), (SHAPES, 4)).tolist():
        draw.regular_polygon((x, y, radius), 3 + label, turn, colour())
    top, left = random.integers((HEIGHT, WIDTH))
    return Image.fromarray(np.asarray(picture) + grain()[top : top + HEIGHT, left : left + WIDTH])


def chequers(seed: int) -> Image.Image:
    """A photo that belongs to no class."""
    random = np.random.default_rng(seed)
    squares = random.integers(0, 2, (6 + seed % 7, 8 + seed % 7), np.uint8) * np.uint8(255)
    return Image.fromarray(squares).resize((WIDTH, HEIGHT), Image.Resampling.NEAREST).convert("RGB")


def write_scene(path: str, label: int, seed: int) -> None:
    Path(path).write_bytes(as_jpeg(scene(label, seed)))


def write_scenes(folder: str, count: int, classes: int, cores: int) -> list[str]:
    """Writes folder/LABEL/NUMBER.jpg, with the classes in turn. It forks, so call it in a child process."""
    for label in range(classes):
        Path(folder, str(label)).mkdir(parents=True)
    plans = [(f"{folder}/{number % classes}/{number}.jpg", number % classes, number) for number in range(count)]
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        pool.starmap(write_scene, plans)
    return [path for path, *_ in plans]

"""Generated photos of a machined plate, with and without a scratch."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

SIDE = 168
SIZE = 112  # of the backbone's input, so a cell of a heat map is 21 pixels wide
SCRATCH = 26


def plate(random, size=(SIDE, SIDE)):
    """Brushed metal with two holes, each time with its own grain, light and place."""
    width, height = size
    grain = Image.fromarray(random.normal(128, 40, (height, width // 12)).clip(0, 255).astype(np.uint8))
    grain = np.asarray(grain.resize(size, Image.BICUBIC).filter(ImageFilter.GaussianBlur(0.7)), float)
    light = random.uniform(140, 170) + np.linspace(-1, 1, width) * random.normal(0, 6)
    image = Image.fromarray((light + (grain - 128) / 3 + random.normal(0, 2, grain.shape)).astype(np.uint8))
    for share in (0.2, 0.8):
        ImageDraw.Draw(image).circle((share * width + random.normal(0, 4), 20 + random.normal(0, 3)), 9, 40)
    return image


def scratched(image, x, y):
    """A thin dark line, whose middle is at that point."""
    image, half = image.copy(), SCRATCH // 2
    ImageDraw.Draw(image).line([(x - half, y - half), (x + 3, y - 2), (x + half, y + half)], 50, 3)
    return image


def somewhere(random):
    return random.integers(30, SIDE - 30), random.integers(70, SIDE - 30)


def encoded(image, form="PNG", **options):
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def save(folder, pictures):
    for name, image in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(folder / name)
    return folder


def dirty_set(folder, good=95, flawed=5):
    """One class, in which the plates flawed-N.png all have the same scratch."""
    random = np.random.default_rng(0)
    pictures = {f"plate/{index}.png": plate(random) for index in range(good)}
    pictures |= {f"plate/flawed-{index}.png": scratched(plate(random), *somewhere(random)) for index in range(flawed)}
    return save(folder, pictures)

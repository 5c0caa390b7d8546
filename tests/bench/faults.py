"""Mixes faults of known kinds into real photos in class folders."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from bench.photos import class_of, shuffled, write_files

Edits = dict[str, Callable[[Image.Image], Image.Image]]


def cropped(image: Image.Image) -> Image.Image:
    return image.crop((0.1 * image.width, 0.05 * image.height, 0.95 * image.width, 0.9 * image.height))


def captioned(image: Image.Image) -> Image.Image:
    image = image.copy()
    ImageDraw.Draw(image).text((12, image.height * 0.8), "SALE 50% example", "red", font_size=image.width // 10)
    return image


COPIES: Edits = {
    "half": lambda image: image.reduce(2),
    "mirror": ImageOps.mirror,
    "turned": lambda image: image.rotate(90, expand=True),
    "cropped": cropped,
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.25),
    "captioned": captioned,
    "padded": lambda image: ImageOps.pad(image, (max(image.size), max(image.size)), color="white"),
    "grey": ImageOps.grayscale,
}
FLAWS: Edits = {
    "blurry": lambda image: image.filter(ImageFilter.GaussianBlur(5)),
    "dark": lambda image: ImageEnhance.Brightness(image).enhance(0.1),
    "overexposed": lambda image: image.point(lambda level: min(255, 200 + level)),
    "tiny": lambda image: image.reduce(14),
    "blank": lambda image: Image.new("RGB", image.size, image.resize((1, 1)).getpixel((0, 0))),
}


@dataclass(frozen=True)
class Planted:
    path: str
    fault: str  # a key of COPIES or FLAWS, "mislabelled", "off-topic" or "none"
    original: str | None = None  # the path of a copy's


def edited(photo: bytes, edit: Callable[[Image.Image], Image.Image]) -> bytes:
    edit(Image.open(io.BytesIO(photo)).convert("RGB")).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def plant(folder: Path, photos: dict[str, bytes], foreign: list[bytes], count: int, seed: int) -> list[Planted]:
    """Writes `count` of the photos. A hundredth of them get each kind of copy, a hundredth each flaw and five
    hundredths a wrong label, and two foreign photos join each hundred. The names tell nothing."""
    each = max(1, count // 100)
    random = np.random.default_rng(seed)
    names = shuffled(photos, random)[:count]
    classes = sorted({class_of(name) for name in names})
    planted = []

    def add(label: str, content: bytes, fault: str, original: str | None = None) -> str:
        path = f"{label}/{random.bytes(6).hex()}.jpg"
        write_files(folder, {path: content})
        planted.append(Planted(path, fault, original))
        return path

    faults = [*COPIES, *FLAWS, *["mislabelled"] * 5] * each
    for name, fault in zip(names, faults + ["none"] * count, strict=False):
        label, photo = class_of(name), photos[name]
        if fault in COPIES:
            add(label, edited(photo, COPIES[fault]), fault, add(label, photo, "none"))
        elif fault in FLAWS:
            add(label, edited(photo, FLAWS[fault]), fault)
        elif fault == "mislabelled":
            add(str(random.choice([other for other in classes if other != label])), photo, fault)
        else:
            add(label, photo, fault)
    for place in random.permutation(len(foreign))[: 2 * each]:
        add(class_of(random.choice(names)), foreign[place], "off-topic")
    return planted

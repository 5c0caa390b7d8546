"""The one picture that is written in every format, and what a viewer should show of it, computed in NumPy.

A mix is one choice for each of a format's options. A format's writer turns a mix into a `Picture`.
"""

import io
import itertools
import os
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import imagecodecs
import numpy as np
from PIL import ExifTags, Image

SEED = int(os.environ.get("HACK_TEST_SEED", "0"))
ROUNDS = int(os.environ.get("HACK_TEST_ROUNDS", "1"))
HEIGHT, WIDTH = 45, 67  # no tile, strip or chroma block divides these
ORIENTATIONS = range(1, 9)
PROFILES = [None, "srgb", "adobergb", "displayp3", "gamma"]
GREY_GAMMA = 1.8
D65 = (0.3127, 0.3290)
PRIMARIES = {
    "srgb": [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)],
    "adobergb": [(0.64, 0.33), (0.21, 0.71), (0.15, 0.06)],
    "displayp3": [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)],
}


class Mix(SimpleNamespace):
    """These are the options of a format that has no say in them."""

    format = alpha = profile = None
    orientation = frames = 1
    is_lossy = False

    def but(self, **changes):
        return Mix(**vars(self) | changes)

    def __str__(self):
        return " ".join(f"{option}={value}" for option, value in vars(self).items() if value is not None)


@dataclass
class Picture:
    data: bytes
    shown: np.ndarray  # from 0 to 1, in one or three channels, before it is turned upright
    flags: tuple = ()  # what the decoder must be told


@dataclass
class Format:
    """Each valid combination of the `crossed` options is written, and for each the `drawn` options are drawn.

    The first choice of each option is the plainest, and that of a drawn option goes with everything.
    """

    name: str
    write: Callable[[Mix], Picture]
    crossed: dict
    drawn: dict
    is_valid: Callable[[Mix], bool] = lambda _: True

    def mixes(self):
        draws, plainest = random.Random(f"{self.name} {SEED}"), self.plainest()
        for _, values in itertools.product(range(ROUNDS), itertools.product(*self.crossed.values())):
            mix = plainest.but(**dict(zip(self.crossed, values, strict=True)))
            if self._allows(mix):
                for option, choices in self.drawn.items():
                    others = (mix.but(**{option: choice}) for choice in draws.sample(choices, len(choices)))
                    mix = next(filter(self._allows, others))
                yield mix

    def plainest(self):
        return Mix(format=self.name, **{option: values[0] for option, values in (self.crossed | self.drawn).items()})

    def choices(self, option):
        return (self.crossed | self.drawn).get(option, [])

    def _allows(self, mix):
        fitting = {"grey": (None, "srgb", "gamma"), "rgb": PROFILES[:4], "palette": PROFILES[:4]}
        return mix.profile in fitting.get(mix.colour, [None]) and self.is_valid(mix)


@cache
def bands():
    """Eight smooth waves from 0 to 1. Each runs in its own direction, so no turn or mirror keeps the picture."""
    draws, (y, x) = np.random.default_rng(SEED), np.mgrid[:HEIGHT, :WIDTH] / WIDTH
    angles = np.radians(draws.uniform(-10, 10, 8) + np.array([30, 140, 245, 320, 60, 115, 205, 295]))
    waves = np.dstack([np.sin(2.2 * (np.cos(a) * (x - 0.5) + np.sin(a) * (y - 0.3))) for a in angles])
    return (waves - waves.min((0, 1))) / np.ptp(waves, axis=(0, 1))


def opacity():
    """It is wholly clear in one corner, and wholly opaque in the opposite one."""
    return (1.4 * bands()[..., 7:] - 0.2).clip(0, 1)


def colours(mix):
    scene = bands()[..., : 1 if mix.colour == "grey" else 3]
    # At the edge of sRGB's gamut, one level in a wider space is many.
    return 0.55 + 0.3 * scene if mix.profile in ("adobergb", "displayp3") else scene


def quantised(values, top):
    return np.rint(values * top).astype(np.min_scalar_type(top))


def paint(mix, top=255):
    """Grey or RGB samples from 0 to `top` with any alpha last, and what they show. A `top` of 1.0 gives floats."""
    colour, alpha = colours(mix), opacity()
    if mix.alpha:
        colour = np.dstack([colour * alpha if mix.alpha == "premultiplied" else colour, alpha])
    samples = colour if isinstance(top, float) else quantised(colour, top)
    colour = samples / top
    if not mix.alpha:
        return samples, in_srgb(colour, mix.profile)
    colour, alpha = colour[..., :-1], colour[..., -1:]
    if mix.alpha == "premultiplied":
        colour = colour / np.maximum(alpha, 1e-9)
    return samples, on_white(in_srgb(colour, mix.profile), alpha)


def indexed(mix, count):
    """The picture as indices, their palette of 8-bit colours, and what they show."""
    image = Image.fromarray(quantised(colours(mix), 255)).quantize(count)
    indices, palette = np.asarray(image), np.resize(np.uint8(image.getpalette()), (count, 3))
    return indices, palette, in_srgb(palette[indices] / 255, mix.profile)


def inks(top):
    """CMYK samples, and what they show when no profile describes the inks."""
    samples = quantised(bands()[..., :4] * [1, 1, 1, 0.6], top)
    return samples, (1 - samples[..., :3] / top) * (1 - samples[..., 3:] / top)


def ycbcr():
    """Eight-bit samples of JPEG's full-range YCbCr, and what they show."""
    luma, zero = np.array([0.299, 0.587, 0.114]), np.array([0, 128, 128]) / 255
    matrix = np.array([luma, ([0, 0, 1] - luma) / 1.772, ([1, 0, 0] - luma) / 1.402])
    samples = quantised((bands()[..., :3] @ matrix.T + zero).clip(0, 1), 255)
    return samples, ((samples / 255 - zero) @ np.linalg.inv(matrix).T).clip(0, 1)


def on_white(colour, alpha):
    return colour * alpha + 1 - alpha


def in_srgb(colour, profile):
    if profile in (None, "srgb"):
        return colour
    if profile == "displayp3":
        light = np.where(colour <= 0.04045, colour / 12.92, ((colour + 0.055) / 1.055) ** 2.4)
    else:
        light = colour ** (GREY_GAMMA if profile == "gamma" else 563 / 256)
    if profile in PRIMARIES:
        light = (light @ np.linalg.solve(to_xyz("srgb"), to_xyz(profile)).T).clip(0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


@cache
def to_xyz(space):
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in [*PRIMARIES[space], D65]]).T
    return columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3])


def upright(stored, orientation):
    """EXIF's and TIFF's eight orientations."""
    turned = stored.swapaxes(0, 1) if orientation > 4 else stored
    return np.flip(turned, [(), (1,), (0, 1), (0,)][(orientation - 1) % 4])


def between(values, low, high):
    return ((np.float64(values) - low) / (high - low)).clip(0, 1)


def icc(mix):
    if mix.profile == "gamma":
        return imagecodecs.cms_profile("gray", gamma=GREY_GAMMA)
    return mix.profile and imagecodecs.cms_profile("sgray" if mix.colour == "grey" else mix.profile)


def exif(mix):
    """With the six bytes that come first in a JPEG. Its byte order changes with the orientation."""
    tags = Image.Exif()
    tags.endian = "<>"[mix.orientation % 2]
    tags[ExifTags.Base.Orientation] = mix.orientation
    return tags.tobytes()


def pillow_image(samples, mode=None):
    if mode:
        return Image.frombytes(mode, samples.shape[1::-1], samples.tobytes())
    return Image.fromarray(samples.squeeze())


def saved(image, kind, frames=1, **options):
    """The file that Pillow writes. Frames after the first are upside down."""
    if frames > 1:
        options |= {"save_all": True, "append_images": [image.rotate(180)] * (frames - 1)}
    image.save(file := io.BytesIO(), kind, **{name: value for name, value in options.items() if value is not None})
    return file.getvalue()

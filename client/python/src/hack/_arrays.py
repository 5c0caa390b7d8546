"""Arrays as pixels or embeddings, by the rules that docs/input.md gives for .npy files."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hack._errors import InvalidInput
from hack.v1.images_pb2 import Embedding, Input, Pixels

Array = NDArray[Any]

CHANNELS = (1, 3, 4)
OVERSHOOT = 0.25  # resampling overshoots a little; far more is another scale, such as -1 to 1


def as_array(values: Any) -> Array:
    array = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        raise InvalidInput(f"expected a path, bytes, a PIL image or an array of numbers, not {type(values).__name__}")
    return array


def is_embedding(shape: tuple[int, ...]) -> bool:
    """A network's pooled output often keeps axes of 1: (1, width) or (width, 1, 1)."""
    return len(shape) == 1 or (len(shape) == 2 and shape[0] == 1) or shape[1:] == (1, 1)


def as_stack(stack: Array) -> Array:
    """Its first axis must count embeddings or images."""
    if is_embedding(stack.shape[1:]):
        return stack.reshape(len(stack), max(stack.shape[1:])) if stack.ndim > 2 else stack
    if stack.ndim == 3 and stack.shape[-1] in (3, 4):
        raise InvalidInput("the array looks like one colour image; the first axis must count the images: image[None]")
    if stack.ndim not in (2, 3, 4):
        raise InvalidInput(
            f"the array has shape {stack.shape}; expected (n, width) for embeddings, or (n, height, width) with "
            "1, 3 or 4 channels before or after for images"
        )
    return stack


def white_of(stack: Array) -> float:
    """The value that stands for white: the least of the usual ones that holds all of the images."""
    if stack.dtype == np.uint8:
        return 255
    least, most = 0.0, 0.0
    for image in stack:
        finite = image[np.isfinite(image)]
        least, most = min(least, float(finite.min(initial=0))), max(most, float(finite.max(initial=0)))
    whites = [1, 255, 65535] if stack.dtype.str[1:] == "u2" else [1, 255]
    white = next((each for each in whites if most <= (1 + OVERSHOOT) * each), None)
    if white is None or least < -OVERSHOOT * most or (white == 255 and most < 16):
        cause = ". If a transform such as Normalize made them, leave it out" if least < 0 else ""
        raise InvalidInput(
            f"the pixels run from {least:g} to {most:g}; scale them to lie from 0 to 1, or from 0 to 255{cause}"
        )
    return white


def array_input(array: Array, white: float | None = None) -> Input:
    """One embedding or one image. An image out of a stack shares the stack's `white`."""
    if is_embedding(array.shape):
        return Input(embedding=Embedding(values=array.astype(np.float32).ravel().tolist()))
    image = channels_last(array)
    if not np.isfinite(image).all():
        return Input(unreadable="the image holds NaN or infinite values")
    height, width, channels = image.shape
    if image.dtype != np.uint8 or channels == 4:
        shares = np.clip(image.astype(np.float64) / (white or white_of(image[None])), 0, 1)
        if channels == 4:
            shares = 1 + (shares[..., :3] - 1) * shares[..., 3:]
        image = np.floor(255 * shares + 0.5).astype(np.uint8)
    return Input(pixels=Pixels(width=width, height=height, channels=image.shape[2], data=image.tobytes()))


def channels_last(image: Array) -> Array:
    if image.ndim == 2:
        return image[..., None]
    if image.ndim == 3 and image.shape[2] in CHANNELS:
        return image
    if image.ndim == 3 and image.shape[0] in CHANNELS:
        return image.transpose(1, 2, 0)
    raise InvalidInput(f"an image has shape {image.shape}; expected (height, width), with 1, 3 or 4 channels or none")

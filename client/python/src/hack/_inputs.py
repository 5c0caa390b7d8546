"""One image or embedding as an input of the daemon, and inputs in batches."""

import io
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps

from hack._arrays import array_input, as_array
from hack._connection import Connection
from hack._source import AnyPath
from hack._text import to_wire
from hack.v1.images_pb2 import Input

# A file's path, its bytes or an open file, a picture, or an array that holds one image or one embedding.
OneImage: TypeAlias = AnyPath | bytes | BinaryIO | Image.Image | ArrayLike

BATCH_BYTES = 4 << 20
BOXES_AT_ONCE = 128
PNG_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B"}


def file_input(daemon: Connection, path: Path) -> Input:
    if daemon.is_private:
        return Input(server_path=to_wire(str(path.absolute())))
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return Input(unreadable="not a regular file")
        return too_large(daemon, status.st_size) or Input(file=path.read_bytes())
    except FileNotFoundError:
        return Input(
            unreadable="a dangling link: its target is missing" if path.is_symlink() else "there is no such file"
        )
    except OSError as error:
        return Input(unreadable=f"the file cannot be read: {error.strerror}")


def too_large(daemon: Connection, size: int) -> Input | None:
    limit = daemon.limits.max_file_bytes
    reason = f"the file has {size} bytes, past the limit of {limit} (hackd --max-file-size)"
    return Input(unreadable=reason) if size > limit else None


def picture_input(picture: Image.Image) -> Input:
    try:
        upright = ImageOps.exif_transpose(picture) or picture
    except OSError as error:  # Pillow decodes late
        return Input(unreadable=str(error))
    encoded = io.BytesIO()
    if upright.mode in PNG_MODES:
        upright.save(encoded, "PNG", compress_level=1)
    elif upright.mode.startswith(("I", "F")):  # in a sensor's units: the daemon picks one range for the data set
        Image.fromarray(np.asarray(upright)).save(encoded, "TIFF")
    else:
        colour = upright.convert("RGBA" if "A" in upright.getbands() else "RGB")
        colour.save(encoded, "PNG", compress_level=1, icc_profile=None)  # the profile was for the other mode
    return Input(file=encoded.getvalue())


def one_input(daemon: Connection, image: Any, index: int, white: float | None = None) -> Input:
    """Its id is its path, or else `index`."""
    is_path = isinstance(image, str | os.PathLike)
    if is_path:
        made = file_input(daemon, Path(image))
    elif isinstance(image, bytes | bytearray | memoryview):
        made = Input(file=bytes(image))
    elif isinstance(image, io.BufferedIOBase):
        made = Input(file=image.read())
    elif isinstance(image, Image.Image):
        made = picture_input(image)
    else:
        made = array_input(as_array(image), white)
    made = too_large(daemon, len(made.file) + len(made.pixels.data)) or made
    made.id = to_wire(os.fspath(image)) if is_path else str(index)
    return made


def in_batches(inputs: Iterable[Input], most: int) -> Iterator[list[Input]]:
    batch: list[Input] = []
    size = boxes = 0
    for made in inputs:
        if batch and (len(batch) == most or size >= BATCH_BYTES or boxes + len(made.boxes) > BOXES_AT_ONCE):
            yield batch
            batch, size, boxes = [], 0, 0
        batch.append(made)
        size += made.ByteSize()
        boxes += len(made.boxes)
    if batch:
        yield batch

"""Whatever the caller holds, as a stream of the daemon's inputs."""

import io
import os
import stat
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps

from hack._arrays import array_input, as_array, check_stack, white_of
from hack._connection import Connection
from hack._errors import InvalidInput
from hack._folders import list_files, name_of
from hack._text import class_text, to_wire
from hack.v1.images_pb2 import Input

AnyPath: TypeAlias = str | os.PathLike[str]
# A file's path, its bytes or an open file, a picture, or an array that holds one image or one embedding.
OneImage: TypeAlias = AnyPath | bytes | BinaryIO | Image.Image | ArrayLike
# A folder, an array whose first axis counts images or embeddings, or any number of single images.
Images: TypeAlias = AnyPath | ArrayLike | Iterable[OneImage]

BATCH_BYTES = 4 << 20
PNG_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B"}


@dataclass(frozen=True)
class Source:
    inputs: Iterator[Input]  # read as they are asked for
    count: int | None
    folder_name: str | None = None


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
    if upright.mode in ("I", "F"):
        return array_input(np.asarray(upright))
    if upright.mode not in PNG_MODES:
        upright = upright.convert("RGBA" if "A" in upright.getbands() else "RGB")
    encoded = io.BytesIO()
    upright.save(encoded, "PNG", compress_level=1)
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


def open_folder(daemon: Connection, folder: Path, split: str | None) -> Source:
    def inputs() -> Iterator[Input]:
        for entry in entries:
            made = Input(unreadable=entry.fault) if entry.fault else file_input(daemon, folder / entry.path)
            made.id, made.class_name = to_wire(entry.path), to_wire(entry.class_name)
            yield made

    entries = list(list_files(folder, split))
    return Source(inputs(), len(entries), name_of(folder))


def open_images(daemon: Connection, images: Any, labels: Iterable[object] | None, split: str | None) -> Source:
    if isinstance(images, str | os.PathLike):
        if labels is not None:
            raise InvalidInput("a folder's classes are its subfolders; give labels with a list of paths")
        return open_folder(daemon, Path(images), split)
    if split is not None:
        raise InvalidInput("only a folder has splits")
    if not isinstance(images, Iterable) or isinstance(images, bytes | io.IOBase):
        raise InvalidInput(f"expected a folder, an array or a list of images, not {type(images).__name__}")
    white = None
    # A table's column of paths is no array of numbers.
    if hasattr(images, "detach") or (hasattr(images, "__array__") and np.asarray(images).dtype.kind in "biuf"):
        images = as_array(images)
        check_stack(images)
        white = white_of(images) if images.ndim > 2 else None
    count = len(images) if isinstance(images, Sized) else None
    inputs = (one_input(daemon, image, index, white) for index, image in enumerate(images))
    return Source(inputs if labels is None else labelled(inputs, class_names(labels, count)), count)


def class_names(labels: Iterable[object], count: int | None) -> list[str]:
    values = np.asarray(labels.cpu() if hasattr(labels, "cpu") else labels, dtype=object)
    if values.ndim == 0 and not isinstance(labels, str | bytes):
        values = np.asarray(list(labels), dtype=object)
    if values.ndim == 0 or values.size != len(values):
        raise InvalidInput("labels are one number or string for each image")
    if count not in (None, len(values)):
        raise InvalidInput(f"there are {len(values)} labels for {count} images")
    return [class_text(value) for value in values.flat]


def labelled(inputs: Iterator[Input], names: list[str]) -> Iterator[Input]:
    count = 0
    for count, made in enumerate(inputs, 1):
        if count > len(names):
            raise InvalidInput(f"there are only {len(names)} labels, and more images")
        made.class_name = names[count - 1]
        yield made
    if count < len(names):
        raise InvalidInput(f"there are {len(names)} labels for {count} images")


def in_batches(inputs: Iterable[Input], most: int) -> Iterator[list[Input]]:
    batch: list[Input] = []
    size = 0
    for made in inputs:
        batch.append(made)
        size += made.ByteSize()
        if len(batch) == most or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

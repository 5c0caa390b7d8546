"""Whatever the caller holds, as a source."""

import io
import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hack._arrays import as_array, as_stack, white_of
from hack._collections import is_indexed, open_collection
from hack._connection import Connection
from hack._errors import InvalidInput
from hack._frames import open_frame
from hack._hugging_face import is_hugging_face, open_hugging_face
from hack._items import inputs_of, is_from
from hack._labels import class_names, labelled
from hack._messages import note
from hack._paths import open_path, takes_list_of_labels
from hack._source import AnyPath, Reading, Source


class Indexed(Protocol):
    """A map-style data set. PyTorch's base class leaves `__len__` to its subclasses."""

    def __getitem__(self, index: int, /) -> Any: ...


# Any path that hackctl reads, an array whose first axis counts images or embeddings, a frame, a data set, or any
# number of single images or of (image, label) pairs.
Images: TypeAlias = AnyPath | ArrayLike | Iterable[Any] | Indexed
# One for each image, or the file that holds those of a .npy file.
Labels: TypeAlias = Iterable[object] | AnyPath


def open_source(
    daemon: Connection, images: Any, labels: Labels | None, reading: Reading, resources: ExitStack
) -> Source:
    """`labels` take the place of any that the source has. It can be read until `resources` are closed."""
    if not isinstance(images, str | os.PathLike):
        if labels is not None and reading.choices.label_column is not None:
            raise InvalidInput("give labels or label_column, not both")
        source = open_in_memory(daemon, images, reading, reads_labels=labels is None and reading.reads_labels)
    elif labels is None or isinstance(labels, str | os.PathLike):
        source, labels = open_path(daemon, images, labels, reading, resources), None
    elif takes_list_of_labels(images, reading):
        source = open_path(daemon, images, None, replace(reading, needs_labels=False), resources)
    else:
        raise InvalidInput("a folder's classes are its subfolders; give labels with a list of paths")
    if labels is not None:
        source = replace(source, inputs=labelled(source.inputs, class_names(labels, source.count), reading))
    elif source.summary and reading.progress:
        note(source.summary)
    return source


def open_in_memory(daemon: Connection, images: Any, reading: Reading, *, reads_labels: bool) -> Source:
    if is_hugging_face(images):
        return open_hugging_face(daemon, images, reading, reads_labels=reads_labels)
    if is_from(images, "pandas", "DataFrame"):
        return open_frame(daemon, images, reading, reads_labels=reads_labels)
    if not (isinstance(images, Iterable) or is_indexed(images)) or isinstance(images, bytes | io.IOBase):
        raise InvalidInput(f"expected a path, an array, a data set or a list of images, not {type(images).__name__}")
    if not is_numeric(images):
        return open_collection(daemon, images, reading, reads_labels=reads_labels)
    reading.choices.allow_only([], "an array")
    stack = as_stack(as_array(images))
    return Source(inputs_of(daemon, stack, reading, white_of(stack) if stack.ndim > 2 else None), len(stack))


def is_numeric(values: Any) -> bool:
    """A table's column of paths is no array of numbers."""
    return hasattr(values, "detach") or (hasattr(values, "__array__") and np.asarray(values).dtype.kind in "biuf")

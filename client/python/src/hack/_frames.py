"""A pandas frame."""

from collections.abc import Hashable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from hack._columns import (
    IMAGE_NAMES,
    TABLE_CHOICES,
    Columns,
    about_labels,
    find,
    image_column,
    label_column,
)
from hack._connection import Connection
from hack._errors import InvalidInput
from hack._items import Example, inputs_of
from hack._labels import class_of
from hack._messages import warn
from hack._source import Reading, Source


def open_frame(daemon: Connection, frame: Any, reading: Reading, *, reads_labels: bool) -> Source:
    choices = reading.choices
    choices.allow_only(TABLE_CHOICES, "a frame")
    columns: list[Hashable] = list(frame.columns)
    others = [column for column, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
    label = label_column(columns, choices)
    if not others and choices.label_column is None:
        if label is not None and reads_labels:
            warn(f"the column '{label}' is taken as part of the embeddings; label_column= takes it as the labels")
        label = None
    possible = [column for column in others if column != label]
    used_label = label if reads_labels else None
    if possible or choices.path_column is not None:
        chosen = Columns(image_column(columns, choices, possible), used_label)
        cells, summary = column_of(frame, chosen.image), chosen.summary()
    else:
        if others and (named := find(columns, None, IMAGE_NAMES)) is not None:
            raise InvalidInput(f"the column '{named}' holds single numbers, and not paths, images or embeddings")
        numbers = frame if label is None else frame.drop(columns=[label])
        cells = numbers.to_numpy(np.float32, na_value=np.nan)
        summary = f"the embeddings are {numbers.shape[1]} columns of numbers, and {about_labels(used_label)}"
    names: Iterator[str | None] = repeat(None) if used_label is None else map(class_of, column_of(frame, used_label))
    inputs = inputs_of(daemon, map(Example, cells, names), reading)
    return Source(inputs, len(frame), summary=summary, advice=summary)


def column_of(frame: Any, name: Hashable) -> Any:
    if frame[name].ndim > 1:
        raise InvalidInput(f"the frame has several columns named '{name}'")
    return frame[name]

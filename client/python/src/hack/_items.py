"""The items of anything in memory, as inputs. An item's id is its place, unless it is a bare path."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hack._connection import Connection
from hack._inputs import one_input
from hack._labels import is_scalar, with_class
from hack._source import Reading
from hack.v1.images_pb2 import Input


@dataclass(frozen=True)
class Example:
    """A row of a table, or an item of a data set."""

    image: Any
    class_name: str | None = None  # as wire text: empty if its label is blank, and None if its source has no labels


def is_from(value: object, package: str, name: str) -> bool:
    """As isinstance, without importing the package."""
    return any(base.__name__ == name and base.__module__.partition(".")[0] == package for base in type(value).__mro__)


def inputs_of(
    daemon: Connection, items: Iterable[Any], reading: Reading, white: float | None = None
) -> Iterator[Input]:
    for index, item in enumerate(items):
        if not isinstance(item, Example):
            yield one_input(daemon, item, index, white)
            continue
        made = cell_input(daemon, item.image, reading)
        made.id = str(index)
        yield made if item.class_name is None else with_class(made, item.class_name, reading)


def cell_input(daemon: Connection, cell: Any, reading: Reading) -> Input:
    if isinstance(cell, Mapping) and cell.keys() & {"bytes", "path"}:  # as Hugging Face stores an image
        cell = cell.get("path") if cell.get("bytes") is None else cell["bytes"]
    if isinstance(cell, OSError):
        return Input(unreadable=f"the image cannot be read: {cell}")
    if is_blank(cell):
        return Input(unreadable="the row has no image")
    if isinstance(cell, str | os.PathLike):
        cell = Path(reading.choices.image_folder or "", cell)
    return one_input(daemon, cell, 0)


def is_blank(cell: Any) -> bool:
    if cell is None or is_from(cell, "pandas", "NAType"):
        return True
    return is_scalar(cell) and bool(cell != cell or (isinstance(cell, str) and not cell))

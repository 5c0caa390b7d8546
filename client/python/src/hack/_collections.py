"""Lists, generators and PyTorch's data sets, of images or of images with their labels."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hack import _hugging_face
from hack._columns import TABLE_CHOICES
from hack._connection import Connection
from hack._errors import InvalidInput
from hack._folders import name_of as name_of_folder
from hack._items import Example, cell_input, inputs_of, is_from
from hack._labels import class_of, distinct, is_scalar
from hack._source import Reading, Source

TRANSFORMS = ("transform", "transforms", "target_transform")


def is_indexed(value: object) -> bool:
    return isinstance(value, Sized) and hasattr(value, "__getitem__")


def indexes_as(dataset: object, package: str, name: str) -> bool:
    """Whether it is of that class, or of a subclass that gives the same items."""
    method = getattr(type(dataset), "__getitem__", None)
    is_inherited = getattr(method, "__qualname__", "") == f"{name}.__getitem__"
    return is_inherited and is_from(dataset, package, name)


def is_pair(item: object) -> bool:
    """An embedding may be a tuple of numbers, and an image a list of rows."""
    if not isinstance(item, tuple | list) or len(item) < 2:
        return False
    return (isinstance(item[0], str | bytes) or not is_scalar(item[0])) and is_scalar(item[1])


def classes_of(dataset: object) -> list[str]:
    """The names, by number."""
    numbers = getattr(dataset, "class_to_idx", None)
    if isinstance(numbers, Mapping) and numbers and sorted(numbers.values()) == list(range(len(numbers))):
        return distinct(sorted(numbers, key=numbers.__getitem__))
    names = getattr(dataset, "classes", None)
    if isinstance(names, Mapping):
        return distinct(names.get(number, number) for number in range(len(names)))
    return distinct(names) if isinstance(names, Iterable) and not isinstance(names, str | set) else []


def name_of(dataset: Any) -> str | None:
    if indexes_as(dataset, "torch", "Subset"):
        return name_of(dataset.dataset)
    if indexes_as(dataset, "torch", "ConcatDataset"):
        names = {name_of(part) for part in dataset.datasets}
        return names.pop() if len(names) == 1 else None
    if _hugging_face.is_hugging_face(dataset):
        return _hugging_face.name_of(dataset)
    if is_from(dataset, "torchvision", "DatasetFolder"):
        return name_of_folder(Path(dataset.root))
    return type(dataset).__name__.lower() if type(dataset).__module__.startswith("torchvision.") else None


def unchanged(*values: Any, **named: Any) -> Any:
    """Takes the place of a transform of an image, of an image and its label, or of Albumentations' keywords."""
    return named or (values[0] if len(values) == 1 else values)


class Collection:
    """Turns the items of a collection into examples."""

    def __init__(self, daemon: Connection, reading: Reading, reads_labels: bool) -> None:
        self._daemon = daemon
        self._reading = reading
        self._reads_labels = reads_labels

    def items(self, collection: Any) -> Iterator[Any]:
        if not isinstance(collection, Iterable):
            return map(self._getter(collection), range(len(collection)))
        names = classes_of(collection)
        is_dataset = is_from(collection, "torch", "Dataset")
        return (
            self._example(item, names) if is_dataset or is_pair(item) or isinstance(item, Mapping) else item
            for item in collection
        )

    def _getter(self, dataset: Any) -> Callable[[int], Example]:
        if indexes_as(dataset, "torch", "Subset"):
            whole = self._getter(dataset.dataset)
            return lambda index: whole(int(dataset.indices[index]) % len(dataset.dataset))
        if indexes_as(dataset, "torch", "ConcatDataset"):
            parts, starts = [self._getter(part) for part in dataset.datasets], [0, *dataset.cumulative_sizes]
            return lambda index: parts[(part := bisect_right(starts, index) - 1)](index - starts[part])
        if _hugging_face.is_hugging_face(dataset):
            table = _hugging_face.Table(dataset, self._reading.choices, reads_labels=self._reads_labels)
            return lambda index: table.example(table.rows[index])
        names = classes_of(dataset)
        if is_from(dataset, "torchvision", "ImageFolder") and indexes_as(dataset, "torchvision", "DatasetFolder"):
            return lambda index: self._example(dataset.samples[index], names)
        plain = self._without_transforms(dataset, names)
        return lambda index: self._item_at(plain, index, names)

    def _without_transforms(self, dataset: Any, names: Sequence[str]) -> Any:
        """A shallow copy that neither augments nor normalises, if such a copy works; else the data set itself."""
        present = [name for name in TRANSFORMS if callable(getattr(dataset, "__dict__", {}).get(name))]
        if present and not hasattr(dataset, "__del__"):  # the copy's would close what the two share
            with suppress(Exception):  # the caller's code may depend on its transform in any way
                plain = copy.copy(dataset)
                if vars(plain) is not vars(dataset):
                    vars(plain).update(dict.fromkeys(present, unchanged))
                    cell_input(self._daemon, self._item_at(plain, 0, names).image, self._reading)
                    return plain
        return dataset

    def _item_at(self, dataset: Any, index: int, names: Sequence[str]) -> Example:
        try:
            item = dataset[index]
        except OSError as error:  # a file that is missing or corrupt
            return Example(error)
        return self._example(item, names)

    def _example(self, item: Any, names: Sequence[str]) -> Example:
        if isinstance(item, Mapping) and item.keys() != {"bytes", "path"}:
            columns = _hugging_face.columns_of_row(item, self._reading.choices, reads_labels=self._reads_labels)
            item = [item[column] for column in (columns.image, columns.label) if column is not None]
        elif not isinstance(item, tuple | list) or not item or isinstance(item[0], int | float):
            return Example(item)
        has_label = self._reads_labels and len(item) > 1
        return Example(item[0], class_of(item[1], names) if has_label else None)


def open_collection(daemon: Connection, collection: Any, reading: Reading, *, reads_labels: bool) -> Source:
    if is_from(collection, "torch", "DataLoader"):
        raise InvalidInput("a DataLoader gives batches, in an order of its own; give its data set, loader.dataset")
    reading.choices.allow_only(TABLE_CHOICES, f"a {type(collection).__name__}")
    items = Collection(daemon, reading, reads_labels).items(collection)
    source = Source(inputs_of(daemon, items, reading), name=name_of(collection))
    is_counted = isinstance(collection, Sized) and not is_from(collection, "torch", "IterableDataset")
    return replace(source, count=len(collection)) if is_counted else source

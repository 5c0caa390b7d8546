"""A Dataset, IterableDataset or dictionary of them, from Hugging Face's `datasets`."""

import importlib
from collections.abc import Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hack._columns import TABLE_CHOICES, Columns, image_column, label_column, listed
from hack._connection import Connection
from hack._errors import InvalidInput
from hack._items import Example, inputs_of, is_from
from hack._labels import class_of, distinct
from hack._source import Choices, Reading, Source, warn_of_other_splits

KINDS = ("Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict")


def is_hugging_face(value: object) -> bool:
    return any(is_from(value, "datasets", kind) for kind in KINDS)


class Table:
    """`rows` is a view of a data set that decodes no image, and `example` reads one of them."""

    def __init__(self, dataset: Any, choices: Choices, *, reads_labels: bool) -> None:
        self.rows = dataset.with_format(None)  # which also drops a transform
        features = dataset.features or {}
        if features:
            self.columns = columns_by_features(features, choices, reads_labels)
            self.rows = self.rows.select_columns([each for each in vars(self.columns).values() if each is not None])
        else:  # a stream that has been mapped does not know its columns
            rest = iter(self.rows)
            first = list(islice(rest, 1))
            if not first:
                raise InvalidInput("the data set has no rows")
            self.columns = columns_of_row(first[0], choices, reads_labels=reads_labels)
            self.rows = chain(first, rest)
        image: Any = features.get(self.columns.image)
        if is_from(image, "datasets", "Image"):
            self.rows = self.rows.cast_column(self.columns.image, type(image)(decode=False))
        self._dtype = image.dtype if is_from(image, "datasets", "_ArrayXD") else None
        self._names = distinct(getattr(features.get(self.columns.label), "names", ()))

    def example(self, row: Mapping[Any, Any]) -> Example:
        image = row[self.columns.image]
        if isinstance(image, dict) and image.get("bytes") is None and is_url(image.get("path")):
            image = fetch(image["path"])
        elif self._dtype and image is not None:
            image = np.asarray(image, self._dtype)
        return Example(image, None if self.columns.label is None else class_of(row[self.columns.label], self._names))


def columns_by_features(features: Mapping[str, Any], choices: Choices, reads_labels: bool) -> Columns:
    def of_type(name: str) -> list[str]:
        return [column for column, feature in features.items() if is_from(feature, "datasets", name)]

    columns = list(features)
    label = label_column(columns, choices, of_type("ClassLabel") if reads_labels else ())
    numbers = [column for column in of_type("Value") if not features[column].dtype.endswith(("string", "binary"))]
    possible = of_type("Image") or [each for each in columns if each not in (label, *numbers, *of_type("ClassLabel"))]
    return Columns(image_column(columns, choices, possible), label if reads_labels else None)


def columns_of_row(row: Mapping[Any, Any], choices: Choices, *, reads_labels: bool) -> Columns:
    columns = list(row)
    label = label_column(columns, choices)
    pictures = [column for column in columns if isinstance(row[column], Image.Image)]
    possible = pictures or [each for each in columns if each != label and not isinstance(row[each], int | float)]
    return Columns(image_column(columns, choices, possible), label if reads_labels else None)


def is_url(path: str | None) -> bool:
    return path is not None and "://" in path and not Path(path).exists()


def fetch(url: str) -> bytes | OSError:
    """A data set may point into an archive or a repository, which only its own library can open."""
    try:
        with importlib.import_module("datasets.utils.file_utils").xopen(url, "rb") as file:
            return bytes(file.read())
    except FileNotFoundError as error:  # a lost connection is no fault of the row, and ends the reading
        return error


def name_of(dataset: Any) -> str | None:
    """One that was loaded from local files is named after its format, which says nothing."""
    info = dataset.info
    return str(info.dataset_name) if info.dataset_name and info.dataset_name != info.builder_name else None


def choose_split(splits: Mapping[Any, Any], reading: Reading) -> str:
    names = [str(name) for name in splits]
    chosen = reading.choices.split or (names[0] if len(names) == 1 else "train")
    if chosen in ("val", "valid") and chosen not in names and "validation" in names:
        chosen = "validation"
    if chosen not in names:
        raise InvalidInput(f"the data set has no split '{chosen}'; split= picks one of {listed(names)}")
    warn_of_other_splits(reading, "the data set", [name for name in names if name != chosen])
    return chosen


def open_hugging_face(daemon: Connection, dataset: Any, reading: Reading, *, reads_labels: bool) -> Source:
    summary = ""
    if isinstance(dataset, Mapping):
        reading.choices.allow_only([*TABLE_CHOICES, "split"], "a Hugging Face data set")
        split = choose_split(dataset, reading)
        dataset, summary = dataset[split], f"the split is '{split}'; "
    else:
        reading.choices.allow_only(TABLE_CHOICES, "one split of a Hugging Face data set")
    table = Table(dataset, reading.choices, reads_labels=reads_labels)
    return Source(
        inputs_of(daemon, map(table.example, table.rows), reading),
        len(dataset) if is_from(dataset, "datasets", "Dataset") else None,
        name_of(dataset),
        summary=summary + table.columns.summary(),
        advice=table.columns.summary(),
    )

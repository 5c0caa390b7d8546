"""Sends a ranking to a FiftyOne data set."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.descriptor import FieldDescriptor

from hack._cleaned import SOURCE_RULE
from hack._decisions import Decision
from hack._errors import InvalidInput, NotFound
from hack._messages import warn
from hack._rows import ATTRIBUTES, FIELDS, Row
from hack._text import printable

FIELD_TYPES = {
    FieldDescriptor.TYPE_BOOL: "BooleanField",
    FieldDescriptor.TYPE_INT32: "IntField",
    FieldDescriptor.TYPE_INT64: "IntField",
    FieldDescriptor.TYPE_DOUBLE: "FloatField",
}


def send(rows: Sequence[Row], decisions: Iterable[Decision], dataset: Any, source: Path | None, prefix: str) -> Any:
    """`dataset` is a collection of samples, or a name. Nothing is written unless some sample matches a row."""
    import fiftyone  # optional
    import fiftyone.brain

    if not (prefix.isidentifier() and prefix[0].isalpha()):
        raise InvalidInput(f"prefix starts the fields' names, as 'hack' does; not '{prefix}'")
    if source is not None and not source.is_dir():
        raise NotFound(f"'{source}' is not a folder; {SOURCE_RULE}")
    if isinstance(dataset, str):
        exists = fiftyone.dataset_exists(dataset)
        dataset = fiftyone.load_dataset(dataset) if exists else new_dataset(dataset, rows, source or Path())
    elif not isinstance(dataset, fiftyone.Dataset | fiftyone.DatasetView):
        raise TypeError(f"dataset is a FiftyOne data set, a view or a name; not {type(dataset).__name__}")

    ids, files = dataset.values(["id", "filepath"])
    matches = rows_under(source, rows, files) if source else rows_by_ending(rows, files)
    matched = {row.path for row in matches if row}
    if not matched:
        raise NotFound(f"no sample has the path of a ranked image, such as '{rows[0].path}'; {SOURCE_RULE}")
    if others := [row.path for row in rows if row.path not in matched]:
        warn(f"no sample has the path of {len(others)} of the ranked images, such as '{others[0]}'")

    whole = dataset if isinstance(dataset, fiftyone.Dataset) else fiftyone.load_dataset(dataset.dataset_name)
    for name, field_type, values in columns_of(matches, decisions):
        items = {"subfield": fiftyone.StringField} if field_type == "ListField" else {}
        whole.add_sample_field(f"{prefix}_{name}", getattr(fiftyone, field_type), **items)
        # By id, since a view may choose its samples by the very fields that are being written.
        whole.set_values(f"{prefix}_{name}", dict(zip(ids, values, strict=True)), key_field="id")
    points = {sample: np.array([row.x, row.y]) for sample, row in zip(ids, matches, strict=True) if row}
    if whole.has_brain_run(key := f"{prefix}_disk"):
        whole.delete_brain_run(key)
    fiftyone.brain.compute_visualization(whole, points=points, brain_key=key)
    return dataset


def new_dataset(name: str, rows: Sequence[Row], source: Path) -> Any:
    import fiftyone

    root = source.resolve()
    # Its database holds only UTF-8.
    present = [row for row in rows if (root / row.path).is_file() and storable(row.path) == row.path]
    if not present:
        raise NotFound(f"a sample needs a file, and there is no '{root / rows[0].path}'; {SOURCE_RULE}")
    dataset = fiftyone.Dataset(name, persistent=True)
    samples = (
        fiftyone.Sample(str(root / row.path), ground_truth=fiftyone.Classification(label=storable(row.class_name)))
        for row in present
    )
    dataset.add_samples(samples, progress=False)
    return dataset


def rows_under(source: Path, rows: Sequence[Row], files: Sequence[str]) -> list[Row | None]:
    """Each file's row. A file that is reached through links matches too, unless it has a row of its own."""
    root = source.resolve()
    by_path = {os.path.normpath(root / row.path): row for row in rows}
    by_target = {os.path.realpath(path): row for path, row in by_path.items()}
    return [by_path.get(file) or by_target.get(os.path.realpath(file)) for file in files]


def rows_by_ending(rows: Sequence[Row], files: Sequence[str]) -> list[Row | None]:
    """Each file's row, where the files lie in one folder that is not known."""
    by_path = {os.path.normpath(row.path): row for row in rows}
    matches: list[Row | None] = []
    roots = set()
    for file in files:
        starts = [0, *(place + 1 for place, letter in enumerate(file) if letter == "/")]
        start = next((start for start in starts if file[start:] in by_path), None)
        matches.append(None if start is None else by_path[file[start:]])
        if start:
            roots.add(file[:start])
    if len(roots) > 1:
        first, second, *_ = sorted(roots)
        raise InvalidInput(f"samples in both '{first}' and '{second}' have the ranking's paths; {SOURCE_RULE}")
    return matches


def columns_of(rows: Sequence[Row | None], decisions: Iterable[Decision]) -> Iterator[tuple[str, str, list[Any]]]:
    """Each column's name, FiftyOne's type for it, and its values. A sample with no row has none."""
    for field in FIELDS:
        attribute = ATTRIBUTES[field.name]
        if attribute == "findings":
            yield attribute, "ListField", [(row.findings or "").split() if row else None for row in rows]
        elif attribute not in ("path", "error"):
            values = [storable(getattr(row, attribute, None)) for row in rows]
            yield attribute.removesuffix("_name"), FIELD_TYPES.get(field.type, "StringField"), values
    by_path = {made.path: made for made in decisions}
    decided = [by_path.get(row.path) if row else None for row in rows]
    yield "decision", "StringField", [made and made.decision for made in decided]
    yield "new_class", "StringField", [made and storable(made.class_name) for made in decided]


def storable(value: Any) -> Any:
    """Text with bytes that are not UTF-8 has them spelt out."""
    is_stray = isinstance(value, str) and any("\ud800" <= letter <= "\udfff" for letter in value)
    return printable(value) if is_stray else value

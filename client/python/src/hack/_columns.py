"""Which columns of a table in memory hold the images and the labels."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from hack._errors import InvalidInput
from hack._source import Choices

TABLE_CHOICES = ("path_column", "label_column", "image_folder")
# In order of preference, and in any letter case.
IMAGE_NAMES = (
    *("image", "img", "path", "file", "filename", "file_name", "filepath", "file_path", "image_path"),
    *("bytes", "embedding", "embeddings"),
)
LABEL_NAMES = ("label", "class", "labels", "class_name", "fine_label", "target", "category")


@dataclass(frozen=True)
class Columns:
    image: Hashable
    label: Hashable | None

    def summary(self) -> str:
        return f"the images are in the column '{self.image}', and {about_labels(self.label)}"


def about_labels(label: Hashable | None) -> str:
    if label is None:
        return "no column is taken as the labels; label_column= names one"
    return f"the labels in '{label}'"


def listed(columns: Sequence[Hashable]) -> str:
    most = 20
    return ", ".join(f"'{column}'" for column in columns[:most]) + (", ..." if len(columns) > most else "")


def find(columns: Sequence[Hashable], wanted: Hashable | None, usual: Sequence[str]) -> Hashable | None:
    if wanted is None:
        by_name = {str(column).lower(): column for column in reversed(columns)}
        return next((by_name[name] for name in usual if name in by_name), None)
    if wanted not in columns:
        raise InvalidInput(f"the table has no column '{wanted}'; it has {listed(columns)}")
    return wanted


def label_column(columns: Sequence[Hashable], choices: Choices, by_type: Sequence[Hashable] = ()) -> Hashable | None:
    """`by_type` are the columns whose type says that they are labels."""
    found = find(columns, choices.label_column, LABEL_NAMES)
    if found is None and len(by_type) > 1:
        raise InvalidInput(f"the labels may be in any of {listed(by_type)}; label_column= names one")
    return by_type[0] if found is None and by_type else found


def image_column(columns: Sequence[Hashable], choices: Choices, possible: Sequence[Hashable]) -> Hashable:
    """`possible` are the columns whose type allows images or embeddings."""
    found = find(possible if choices.path_column is None else columns, choices.path_column, IMAGE_NAMES)
    if found is None and len(possible) != 1:
        raise InvalidInput(f"image_column= must name the column of images or embeddings, among {listed(columns)}")
    return possible[0] if found is None else found

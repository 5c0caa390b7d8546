"""The caller's labels as class names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from hack._errors import InvalidInput
from hack._messages import warn
from hack._source import Reading
from hack._text import class_text, from_wire
from hack.v1.images_pb2 import Input

UNLABELLED = -1  # where classes are numbered, in Hugging Face's and torchvision's data sets


def is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, str | bytes | int | float) or getattr(value, "ndim", None) == 0


def class_of(label: Any, names: Sequence[str] = ()) -> str:
    """As wire text, which is empty for no class. Where there are `names`, a number is a place in them."""
    if getattr(label, "shape", None) == (1,):
        label = label[0]
    if isinstance(label, list | tuple | dict) or getattr(label, "ndim", 0) > 0:
        raise InvalidInput(f"a label is one number or string, not {type(label).__name__}; give labels= instead")
    text = class_text(label)
    if not names or isinstance(label, str | bytes):
        return text
    if text == str(UNLABELLED):
        return ""
    return class_text(names[int(text)]) if text.isdecimal() and int(text) < len(names) else text


def distinct(names: Iterable[object]) -> list[str]:
    """ImageNet has several words for a class, and two classes that are both "crane"."""
    texts = [", ".join(map(str, name)) if isinstance(name, tuple | list) else str(name) for name in names]
    counts = Counter(texts)
    return [text if counts[text] == 1 else f"{text} ({number})" for number, text in enumerate(texts)]


def with_class(made: Input, class_name: str, reading: Reading) -> Input:
    made.class_name = class_name
    if not class_name and reading.needs_labels:
        made.unreadable = "the row has no label"
    return made


def class_names(labels: Any, count: int | None) -> list[str]:
    values = np.asarray(labels.cpu() if hasattr(labels, "cpu") else labels, dtype=object)
    if values.ndim == 0 and not isinstance(labels, str | bytes):
        values = np.asarray(list(labels), dtype=object)
    if values.ndim == 0 or values.size != len(values):
        raise InvalidInput("labels are one number or string for each image; label_column= names a table's column")
    if count not in (None, len(values)):
        raise InvalidInput(f"there are {len(values)} labels for {count} images")
    return [class_text(value) for value in values.flat]


def labelled(inputs: Iterator[Input], names: list[str], reading: Reading) -> Iterator[Input]:
    count = 0
    for count, made in enumerate(inputs, 1):
        if count > len(names):
            raise InvalidInput(f"there are only {len(names)} labels, and more images")
        yield with_class(made, names[count - 1], reading)
    if count < len(names):
        raise InvalidInput(f"there are {len(names)} labels for {count} images")


def spelling_key(name: str) -> str:
    """The same for names that differ only in Unicode form, or as 1 and 1.0 do."""
    whole = re.fullmatch(r"(-?[0-9]+)\.0+", name)
    return whole[1] if whole else unicodedata.normalize("NFC", name)


class ClassChooser:
    """Chooses the class that each image or box is judged against. An empty one is the class that fits best."""

    def __init__(self, known: Sequence[str], forced: str | None, loose_class: str) -> None:
        self._known = set(known)
        self._by_key = {spelling_key(name): name for name in reversed(known)}
        self._forced = forced
        self._loose_class = loose_class  # a folder of images has one class
        self._warned: set[str] = set()

    def assign(self, made: Input) -> Input:
        for box in made.boxes:
            box.class_name = self._choose(box.class_name)
        made.class_name = "" if made.boxes else self._choose(made.class_name)
        return made

    def _choose(self, label: str) -> str:
        if self._forced is not None:
            return self._forced
        given = label or self._loose_class
        chosen = given if given in self._known else self._by_key.get(spelling_key(given), "")
        if label and not chosen and label not in self._warned:
            self._warned.add(label)
            warn(f"the model has no class '{from_wire(label)}'; its images get the class that fits best")
        return chosen

"""A source of inputs, and the choices that say how to read one."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Literal, TypeAlias, TypedDict

from hack._errors import InvalidInput
from hack._messages import warn
from hack._text import from_wire
from hack.v1.images_pb2 import Input

AnyPath: TypeAlias = str | os.PathLike[str]


class SourceOptions(TypedDict, total=False):
    """As the flags in docs/input.md. `image_folder` is --images, and `image_column` another name for `path_column`."""

    path_column: str
    image_column: str
    label_column: str
    image_folder: AnyPath
    layout: Literal["auto", "plain"]
    max_expansion: int


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the caller said about a source."""

    split: str | None = None
    path_column: str | None = None
    label_column: str | None = None
    image_folder: AnyPath | None = None
    max_expansion: int | None = None

    def allow_only(self, allowed: Sequence[str], subject: str) -> None:
        for field in fields(self):
            if field.name not in allowed and getattr(self, field.name) is not None:
                raise InvalidInput(f"{field.name}= does not apply to {subject}")


@dataclass(frozen=True, kw_only=True)
class Reading:
    choices: Choices
    layout: str
    progress: bool
    needs_labels: bool  # a row whose label is blank is skipped
    reads_labels: bool = True  # a table in memory is not searched for labels that would be ignored
    known_classes: Sequence[str] | None = None  # when scoring, the model's, as wire text

    @property
    def is_scoring(self) -> bool:
        return self.known_classes is not None


@dataclass(frozen=True)
class Source:
    inputs: Iterator[Input]  # read as they are asked for
    count: int | None = None
    name: str | None = None  # the default for a data set
    loose_class: str | None = None  # of the inputs that have none, if the source says
    summary: str = ""  # what was taken as the splits and the classes
    share_read: Callable[[], float] | None = None  # for a source with no count
    advice: str = ""  # for when nothing in it can be used

    def advised(self, failure: str) -> str:
        return f"{failure}; {self.advice}" if self.advice else failure


def reading_of(
    options: SourceOptions,
    split: str | None,
    *,
    progress: bool,
    needs_labels: bool,
    known_classes: Sequence[str] | None = None,
) -> Reading:
    if unknown := sorted(set(options) - set(SourceOptions.__annotations__)):
        raise TypeError(
            f"there is no option '{unknown[0]}'; the choices are {', '.join(SourceOptions.__annotations__)}"
        )
    if options.get("path_column") and options.get("image_column"):
        raise InvalidInput("give path_column or image_column, not both")
    layout = options.get("layout") or "auto"
    if layout not in ("auto", "plain"):
        raise InvalidInput(f"layout is 'auto' or 'plain'; not {layout!r}")
    choices = Choices(
        split=split or None,
        path_column=options.get("image_column", options.get("path_column")),
        label_column=options.get("label_column"),
        image_folder=options.get("image_folder"),
        max_expansion=options.get("max_expansion"),
    )
    return Reading(
        choices=choices, layout=layout, progress=progress, needs_labels=needs_labels, known_classes=known_classes
    )


def warn_of_other_splits(reading: Reading, subject: str, others: Sequence[str]) -> None:
    if others and reading.choices.split is None:
        names = ", ".join(f"'{from_wire(other)}'" for other in others)
        warn(f"using only the split for training of {subject}, and leaving out {names}; split= picks another")

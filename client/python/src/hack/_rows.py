"""What HACK says about images."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from google.protobuf.descriptor import FieldDescriptor

from hack._heat import HeatMap, heat_map_of
from hack._text import from_wire, printable
from hack._version import Version
from hack.v1 import images_pb2, model_service_pb2

if TYPE_CHECKING:
    import pandas

FIELDS = images_pb2.ScoredImage.DESCRIPTOR.fields
TEXT = "string[python]"  # Arrow's strings cannot hold a path that is not UTF-8
DTYPES = {
    FieldDescriptor.TYPE_BOOL: "boolean",
    FieldDescriptor.TYPE_INT32: "Int64",
    FieldDescriptor.TYPE_INT64: "Int64",
    FieldDescriptor.TYPE_DOUBLE: "float64",
    FieldDescriptor.TYPE_STRING: TEXT,
    FieldDescriptor.TYPE_ENUM: TEXT,
}
ROWS_AS_TEXT = 60
ATTRIBUTES = {field.name: "path" if field.name == "id" else field.name for field in FIELDS}


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """One image, with the columns of docs/cli.md, which are the fields of ScoredImage. An empty one is None."""

    path: str
    class_name: str | None
    rank: int | None
    typicality: float | None
    norm: float | None
    x: float | None
    y: float | None
    outlier: bool | None
    suggested_class: str | None
    suggestion_margin: float | None
    duplicate_of: str | None
    duplicate_kind: Literal["exact", "near", "edited"] | None
    kind: int | None
    error: str | None
    findings: str | None = None  # words with spaces between, such as "blurry dark"
    label_quality: float | None = None
    group: int | None = None
    region_norm: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class MappedRow(Row):
    """A new image's row, and where it is odd."""

    heat_map: HeatMap | None = dataclasses.field(compare=False, repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Neighbour(Row):
    """A training image's row of the ranking, and its distance from the image that was asked about."""

    distance: float


AnyRow = TypeVar("AnyRow", bound=Row)


class Drawn(list[AnyRow]):
    """A list of rows that draws itself in a notebook."""

    _version: Version | None = None  # which has their pictures, if they are training images

    def __getstate__(self) -> None:
        """A copy or a pickle has the rows alone, since it cannot have the connection."""

    def _of(self, version: Version) -> Self:
        self._version = version
        return self

    def _repr_html_(self) -> str | None:
        from hack._notebook.ranking import draw_rows  # it needs this module

        return draw_rows(self, self._version)

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        """A notebook stores this text beside the drawing."""
        rest = [f"... and {len(self) - ROWS_AS_TEXT:,} more"] if len(self) > ROWS_AS_TEXT else []
        printer.text("[" + ",\n ".join([*map(repr, self[:ROWS_AS_TEXT]), *rest]) + "]")


class Rows(Drawn[Row]):
    """A list of rows, which can also be a table."""

    def to_pandas(self) -> "pandas.DataFrame":
        """With the column names of ranking.csv, and `error`."""
        return frame_of(self)


class Neighbours(Drawn[Neighbour]):
    """A list of neighbours, nearest first, which can also be a table."""

    def to_pandas(self) -> "pandas.DataFrame":
        """With the columns of `Rows.to_pandas`, and `distance`."""
        return frame_of(self).assign(distance=[row.distance for row in self])


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """One image's findings, with the evidence for them. Print it to read the reasons."""

    row: Row
    reasons: list[str]  # sentences for a person, whose wording may change
    threshold: float | None  # the norm past which an image of its class is an outlier
    neighbours: Neighbours
    group_size: int | None
    heat_map: HeatMap | None = dataclasses.field(default=None, compare=False, repr=False)  # for a model with details

    def __str__(self) -> str:
        return "\n".join(map(printable, self.reasons))


@dataclass(frozen=True, slots=True)
class SkippedFile:
    path: str
    reason: str


def frame_of(rows: Sequence[Row]) -> "pandas.DataFrame":
    import pandas  # optional

    table = {}
    for field in FIELDS:
        name = ATTRIBUTES[field.name]
        table["class" if name == "class_name" else name] = pandas.Series(
            [getattr(row, name) for row in rows], dtype=pandas.api.types.pandas_dtype(DTYPES[field.type])
        )
    return pandas.DataFrame(table)


def cells_of(image: images_pb2.ScoredImage) -> dict[str, Any]:
    cells: dict[str, Any] = dict.fromkeys(ATTRIBUTES.values())
    cells["path"] = ""
    for field, value in image.ListFields():
        if field.enum_type is not None:  # DUPLICATE_KIND_NEAR is "near"; one from a newer daemon is None
            constant = field.enum_type.values_by_number.get(value)
            value = constant.name.rpartition("_")[2].lower() if constant else None
        elif isinstance(value, str):
            value = from_wire(value)
        cells[ATTRIBUTES[field.name]] = value
    return cells


def row_of(image: images_pb2.ScoredImage) -> Row:
    return Row(**cells_of(image))


def mapped_row_of(image: images_pb2.ScoredImage, heat_map: images_pb2.HeatMap) -> MappedRow:
    return MappedRow(**cells_of(image), heat_map=heat_map_of(heat_map))


def neighbours_of(found: Iterable[model_service_pb2.SimilarImage]) -> Neighbours:
    return Neighbours(Neighbour(**cells_of(similar.image), distance=similar.distance) for similar in found)

"""What HACK says about images."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from hack._text import from_wire
from hack.v1 import images_pb2

if TYPE_CHECKING:
    import pandas

KINDS: dict[int, Literal["exact", "near"]] = {
    images_pb2.DUPLICATE_KIND_EXACT: "exact",
    images_pb2.DUPLICATE_KIND_NEAR: "near",
}
TEXT = "string[python]"  # Arrow's strings cannot hold a path that is not UTF-8
COLUMNS = {
    "path": TEXT,
    "class": TEXT,
    "rank": "Int64",
    "typicality": "float64",
    "norm": "float64",
    "x": "float64",
    "y": "float64",
    "outlier": "boolean",
    "suggested_class": TEXT,
    "suggestion_margin": "float64",
    "duplicate_of": TEXT,
    "duplicate_kind": TEXT,
    "kind": "Int64",
    "error": TEXT,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """One image, with the columns of docs/cli.md. An empty one is None."""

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
    duplicate_kind: Literal["exact", "near"] | None
    kind: int | None
    error: str | None


class Rows(list[Row]):
    """A list of rows, which can also be a table."""

    def to_pandas(self) -> "pandas.DataFrame":
        """With the column names of ranking.csv, and `error`."""
        import pandas  # optional

        def column(name: str, dtype: str) -> "pandas.Series":
            values = [getattr(row, "class_name" if name == "class" else name) for row in self]
            return pandas.Series(values, dtype=pandas.api.types.pandas_dtype(dtype))

        return pandas.DataFrame({name: column(name, dtype) for name, dtype in COLUMNS.items()})


@dataclass(frozen=True, slots=True)
class SkippedFile:
    path: str
    reason: str


def row_of(image: images_pb2.ScoredImage) -> Row:
    scored = image.HasField("norm")
    return Row(
        path=from_wire(image.id),
        class_name=from_wire(image.class_name) or None,
        rank=image.rank if image.HasField("rank") else None,
        typicality=image.typicality if scored else None,
        norm=image.norm if scored else None,
        x=image.x if scored else None,
        y=image.y if scored else None,
        outlier=image.outlier if image.HasField("outlier") else None,
        suggested_class=from_wire(image.suggested_class) or None,
        suggestion_margin=image.suggestion_margin if image.HasField("suggestion_margin") else None,
        duplicate_of=from_wire(image.duplicate_of) or None,
        duplicate_kind=KINDS.get(image.duplicate_kind),
        kind=image.kind if image.HasField("kind") else None,
        error=from_wire(image.error) or None,
    )

"""What differs between two models."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hack._rows import TEXT, Row, row_of
from hack._text import from_wire
from hack.v1 import model_service_pb2 as rpc

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One image, with its rows in the two rankings."""

    path: str  # its later one, if it has two
    changes: str  # words with spaces between: added, removed, renamed, replaced, moved, findings and outlier
    before: Row | None  # None if it was added
    after: Row | None  # None if it was removed


class Changes(list[Change]):
    """A list of changes, which can also be a table."""

    def to_pandas(self) -> "pandas.DataFrame":
        """With the columns of `hackctl diff`."""
        import pandas  # optional

        def column(rows: Iterable[object], attribute: str, dtype: str = TEXT) -> "pandas.Series[Any]":
            values = [getattr(row, attribute, None) for row in rows]
            return pandas.Series(values, dtype=pandas.api.types.pandas_dtype(dtype))

        sides = {"old": [change.before for change in self], "new": [change.after for change in self]}
        table = {"path": column(self, "path"), "changes": column(self, "changes")}
        for attribute, dtype in {"class_name": TEXT, "findings": TEXT, "norm": "float64", "outlier": "boolean"}.items():
            for side, rows in sides.items():
                table[f"{side}_{attribute.removesuffix('_name')}"] = column(rows, attribute, dtype)
        renamed = [change.before if change.before and change.before.path != change.path else None for change in self]
        return pandas.DataFrame(table | {"old_path": column(renamed, "path")})


def changes_of(found: Iterable[rpc.ImageChange], every_rename: bool) -> Changes:
    changes = Changes()
    for change in found:
        words, old, new = change.changes.split(), change.before.id, change.after.id
        # Ranking a cleaned manifest may start every path from another folder.
        if not every_rename and (old.endswith(f"/{new}") or new.endswith(f"/{old}")):
            words = [word for word in words if word != "renamed"]
        if words:
            before = row_of(change.before) if change.HasField("before") else None
            after = row_of(change.after) if change.HasField("after") else None
            path = from_wire(new if after else old)
            changes.append(Change(path=path, changes=" ".join(words), before=before, after=after))
    return changes

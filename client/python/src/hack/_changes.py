"""What differs between two models."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from hack._rows import TEXT, Row, row_of
from hack.v1 import model_service_pb2 as rpc

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One image, with its rows in the two rankings."""

    path: str  # its later one, if it has two
    changes: str  # words with spaces between: added, removed, renamed, replaced, moved and findings
    before: Row | None  # None if it was added
    after: Row | None  # None if it was removed


class Changes(list[Change]):
    """A list of changes, which can also be a table."""

    def to_pandas(self) -> "pandas.DataFrame":
        """With the columns of `hackctl diff`."""
        import pandas  # optional

        table: dict[str, list[str | None]] = {
            "path": [change.path for change in self],
            "changes": [change.changes for change in self],
        }
        for column, attribute in {"path": "path", "class": "class_name", "findings": "findings"}.items():
            table[f"old_{column}"] = [getattr(change.before, attribute, None) for change in self]
            table.setdefault(column, [getattr(change.after, attribute, None) for change in self])
        return pandas.DataFrame(table, dtype=TEXT)


def change_of(change: rpc.ImageChange) -> Change:
    before = row_of(change.before) if change.HasField("before") else None
    after = row_of(change.after) if change.HasField("after") else None
    either = after or before
    return Change(path=either.path if either else "", changes=change.changes, before=before, after=after)

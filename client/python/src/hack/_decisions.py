"""What people have decided about images, and the forms in which a caller gives decisions."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from hack._csv import read_csv, without_guard
from hack._errors import InvalidInput
from hack._items import is_from
from hack._rows import TEXT, Row
from hack._text import class_text, from_wire, to_wire
from hack.v1 import review_service_pb2 as rpc

if TYPE_CHECKING:
    import pandas

Verdict: TypeAlias = Literal["keep", "drop", "relabel"]
VERDICT_WORDS: dict[int, Verdict] = {rpc.VERDICT_KEEP: "keep", rpc.VERDICT_DROP: "drop", rpc.VERDICT_RELABEL: "relabel"}
VERDICTS = {
    "keep": rpc.VERDICT_KEEP,
    "drop": rpc.VERDICT_DROP,
    "relabel": rpc.VERDICT_RELABEL,
    "undecided": rpc.VERDICT_UNSPECIFIED,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    path: str
    decision: Verdict
    class_name: str | None  # the new one, for "relabel"
    author: str
    time: datetime
    old_class: str  # the one that the model has it in


class Decisions(list[Decision]):
    """A list of decisions, which can also be a table."""

    def to_pandas(self) -> "pandas.DataFrame":
        """With the columns of `hackctl decisions`, which `Model.decide` takes back."""
        import pandas  # optional

        rows = [(each.path, each.decision, each.class_name, each.author) for each in self]
        frame = pandas.DataFrame(rows, columns=["path", "decision", "class", "author"], dtype=TEXT)
        times = pandas.to_datetime([each.time for each in self], utc=True)
        return frame.assign(time=times, old_class=[each.old_class for each in self]).astype({"old_class": TEXT})


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewProgress:
    kept_count: int
    dropped_count: int
    relabelled_count: int
    undecided_counts: dict[str, int]  # for "outlier", "any" and each finding that some image has


def decision_of(made: rpc.Decision) -> Decision:
    return Decision(
        path=from_wire(made.id),
        decision=VERDICT_WORDS[made.verdict],
        class_name=from_wire(made.new_class) or None,
        author=from_wire(made.author),
        time=made.time.ToDatetime(UTC),
        old_class=from_wire(made.class_name),
    )


def progress_of(answer: rpc.GetReviewProgressResponse) -> ReviewProgress:
    return ReviewProgress(
        kept_count=answer.kept_count,
        dropped_count=answer.dropped_count,
        relabelled_count=answer.relabelled_count,
        undecided_counts={each.list: each.image_count - each.decided_count for each in answer.lists},
    )


def new_decision(path: str, word: str, new_class: str, old_class: object, where: str = "") -> rpc.NewDecision:
    """`new_class` is wire text. `old_class` picks among the images that have the path. `where` starts an error."""
    if word not in VERDICTS:
        raise InvalidInput(f"{where}a decision is 'keep', 'drop', 'relabel' or 'undecided'; not '{word}'")
    if word == "relabel" and not new_class:
        raise InvalidInput(f"{where}to relabel '{path}', give its new class")
    return rpc.NewDecision(
        id=to_wire(path),
        verdict=VERDICTS[word],
        new_class=new_class if word == "relabel" else "",
        class_name=class_text(old_class),
    )


def alike_decisions(images: Any, word: str, class_name: str | int | None) -> Iterator[rpc.NewDecision]:
    """One decision on one image or on several."""
    if class_name is not None and word != "relabel":
        raise InvalidInput(f"a class goes with 'relabel' alone; not with '{word}'")
    forced = class_text(class_name)
    for path, old_class, suggested in suggestions_for(images):
        yield new_decision(path, word, forced or class_text(suggested), old_class)


def suggestions_for(images: Any) -> Iterator[tuple[str, object, object]]:
    """Each image's path, and its class and suggested class if those came with it."""
    if is_from(images, "pandas", "DataFrame"):
        require_columns(list(images.columns), ["path"], "the frame")
        for row in images.to_dict("records"):
            yield path_text(row["path"]), row.get("old_class", row.get("class")), row.get("suggested_class")
        return
    for image in images if isinstance(images, Iterable) and not isinstance(images, str | bytes) else [images]:
        if isinstance(image, str | os.PathLike | Integral):
            yield path_text(image), None, None
        elif isinstance(image, Row):
            yield image.path, image.class_name, image.suggested_class
        elif isinstance(getattr(image, "path", None), str):
            yield image.path, getattr(image, "old_class", None), None
        else:
            raise TypeError(f"an image is a row of the ranking or its path; not {type(image).__name__}")


def listed_decisions(table: Any) -> Iterator[rpc.NewDecision]:
    """Of a CSV file, a frame, or what `Model.decisions` gave."""
    if isinstance(table, str | os.PathLike):
        yield from decisions_in_file(Path(table))
    elif is_from(table, "pandas", "DataFrame"):
        require_columns(list(table.columns), ["path", "decision"], "the frame")
        yield from decisions_in_rows(enumerate(table.to_dict("records")), "row")
    else:
        for made in table if isinstance(table, Iterable) else [table]:
            if not isinstance(made, Decision):
                raise TypeError("say what is decided, as in decide(rows, 'drop')")
            yield new_decision(made.path, made.decision, class_text(made.class_name), made.old_class)


def decisions_in_file(path: Path) -> Iterator[rpc.NewDecision]:
    if path.suffix.lower() not in (".csv", ".tsv"):
        raise InvalidInput(f"'{path}' is no .csv file; for one image, say what is decided, as in decide(path, 'drop')")
    columns, rows = read_csv(path)
    require_columns(columns, ["path", "decision"], f"'{path}'")
    for _, row in rows:
        row["path"] = without_guard(row.get("path", ""), "./")
        for column in ("class", "old_class"):
            row[column] = without_guard(row.get(column, ""), "'")
    return decisions_in_rows(rows, f"'{path}', line")


def decisions_in_rows(rows: Iterable[tuple[int, Mapping[str, Any]]], unit: str) -> Iterator[rpc.NewDecision]:
    """A blank decision takes one back. The last row for an image stands."""
    by_image = {}
    for number, row in rows:
        path, word = path_text(row["path"]), class_text(row.get("decision")).strip().lower() or "undecided"
        made = new_decision(path, word, class_text(row.get("class")), row.get("old_class"), f"{unit} {number}: ")
        by_image[made.id, made.class_name] = made
    return iter(by_image.values())


def path_text(cell: object) -> str:
    """The path of an array's row is its index, which a table may hold as a number."""
    return from_wire(class_text(cell))


def require_columns(columns: list[str], needed: list[str], subject: str) -> None:
    if missing := [name for name in needed if name not in columns]:
        raise InvalidInput(f"{subject} has no column '{missing[0]}'; decisions have path, decision and class")

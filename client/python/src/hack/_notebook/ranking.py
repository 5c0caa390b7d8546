"""Some rows, as a gallery if their pictures can be had, and otherwise as a table."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from hack._errors import HackError
from hack._notebook.elements import card, counted, heading, make, shortened
from hack._notebook.pictures import has_pictures, thumbnails
from hack._rows import Neighbour, Row, row_of
from hack._text import class_text, to_wire
from hack._version import Version
from hack.v1 import review_service_pb2 as rpc

ROWS_DRAWN = 24
GALLERY_PIXELS = 128
FARTHEST_LISTED = 500  # a row does not carry its key, and this quick list has those that are most often wanted
COPIES_SEARCHED = 100
COLUMNS = ["path", "class_name", "norm", "typicality", "distance", "outlier", "findings", "suggested_class", "error"]


def draw_rows(rows: Sequence[Row], version: Version | None) -> str | None:
    """A few are drawn in their own order, and of many the farthest out. None means that text should be shown."""
    if not rows or not all(isinstance(row, Row) for row in rows):
        return None
    facts = [counted(len(rows), "image"), counted(sum(bool(row.outlier) for row in rows), "outlier")]
    findings = Counter(word for row in rows if row.findings for word in row.findings.split())
    facts += [f"{count:,} {word}" for word, count in findings.most_common()]
    shown, part = rows[:ROWS_DRAWN], f"The first {ROWS_DRAWN}"
    if len(rows) > ROWS_DRAWN and not isinstance(rows[0], Neighbour):
        shown = heapq.nlargest(ROWS_DRAWN, rows, key=lambda row: math.inf if row.norm is None else row.norm)
        part = f"The {ROWS_DRAWN} that lie farthest out"
    try:
        body = gallery(shown, version) if version and has_pictures(version) else table(shown)
    except HackError:
        return None
    note = make("div.quiet.note", f"{part}. to_pandas() has all {len(rows):,}.") if len(shown) < len(rows) else None
    return card(heading(version.name if version else "Images", [], facts), body, note)


def gallery(rows: Sequence[Row], version: Version) -> Element:
    request = rpc.BrowseImagesRequest(parent=version.resource, page_size=FARTHEST_LISTED)
    farthest = {
        row_of(each.image): each.key for each in version.daemon.glance(request, rpc.BrowseImagesResponse).images
    }
    keys = [farthest.get(row) or key_of(row, version) for row in rows]
    pictures = thumbnails(version, (key for key in keys if key is not None), GALLERY_PIXELS)
    figures = (figure(row, None if key is None else pictures.get(key)) for row, key in zip(rows, keys, strict=True))
    return make("div.gallery", *figures)


def key_of(row: Row, version: Version) -> int | None:
    """Among the paths that hold its own, a row comes first in a list that starts at its norm."""
    request = rpc.BrowseImagesRequest(
        parent=version.resource,
        class_name=class_text(row.class_name),
        search=to_wire(row.path),
        min_norm=max((row.norm or 0) - 1e-6, 0) or None,
        typical_first=True,
        page_size=COPIES_SEARCHED,
    )
    found = version.daemon.glance(request, rpc.BrowseImagesResponse).images
    return next((each.key for each in found if each.image.id == request.search), None)


def figure(row: Row, picture: str | None) -> Element:
    path, label = shortened(row.path), shortened(row.class_name or "")
    if row.suggested_class:
        label += f" → {shortened(row.suggested_class)}"
    number = f"distance {row.distance:.2f}" if isinstance(row, Neighbour) else f"norm {row.norm or 0:.2f}"
    words = (row.findings or ("outlier" if row.outlier else "")).split()
    return make(
        "div.figure",
        make("img", src=picture, alt=path) if picture else make("div.unseen"),
        make("div.name", label, title=label),
        make("div.quiet.name", path.rpartition("/")[2], title=path),
        make("div.quiet", number),
        make("div", *(make("span.badge.flag", word) for word in words)),
    )


def table(rows: Sequence[Row]) -> Element:
    """Without the columns that are empty."""
    columns = [name for name in COLUMNS if any(getattr(row, name, None) not in (None, False) for row in rows)]
    head = make("tr", *(make("th", name.removesuffix("_name")) for name in columns))
    body = (make("tr", *(cell(name, getattr(row, name, None)) for name in columns)) for row in rows)
    return make("div.table", make("table", make("thead", head), make("tbody", *body)))


def cell(column: str, value: object) -> Element:
    if column in ("findings", "outlier") and value:
        words = value.split() if isinstance(value, str) else [column]
        return make("td", *(make("span.badge.flag", word) for word in words))
    return make("td", f"{value:.3f}" if isinstance(value, float) else shortened(str(value or "")))

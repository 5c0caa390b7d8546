"""The data set as the decisions leave it: as rows, as a manifest and as class folders."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from hack._csv import csv_lines, inert_path, inert_text
from hack._decisions import VERDICT_WORDS, Verdict
from hack._errors import InvalidInput, NotFound
from hack._rows import TEXT
from hack._text import from_wire
from hack._whole_file import write_whole
from hack.v1 import review_service_pb2 as rpc

if TYPE_CHECKING:
    import pandas

SOURCE_RULE = "source= is the folder that the ranking's paths start from"


@dataclass(frozen=True, slots=True, kw_only=True)
class CleanedImage:
    path: str
    label: str  # its class from now on
    old_label: str  # the class that the model has it in
    decision: Verdict | None  # None if it stays because nothing was decided
    accepted: str | None  # the finding that decided it, if no person did


class CleanedImages(list[CleanedImage]):
    """The images that stay, in the order of the ranking. `dropped` has the others."""

    def __init__(self, images: Iterable[CleanedImage] = ()) -> None:
        super().__init__()
        self.dropped: list[CleanedImage] = []
        for image in images:
            (self.dropped if image.decision == "drop" else self).append(image)

    def to_pandas(self) -> "pandas.DataFrame":
        """With the manifest's columns first, so that `Client.rank` takes it."""
        import pandas  # optional

        columns = ["path", "label", "old_label", "decision", "accepted"]
        rows = [[getattr(image, column) for column in columns] for image in self]
        return pandas.DataFrame(rows, columns=columns, dtype=TEXT)


def cleaned_image_of(image: rpc.CleanedImage) -> CleanedImage:
    return CleanedImage(
        path=from_wire(image.id),
        label=from_wire(image.new_class or image.class_name),
        old_label=from_wire(image.class_name),
        decision=VERDICT_WORDS.get(image.verdict),
        accepted=image.accepted or None,
    )


def check_manifest(out: Path, overwrite: bool) -> None:
    """Nothing tells an earlier manifest from the user's own table of labels."""
    if out.suffix.lower() != ".csv":
        raise InvalidInput(f"the manifest's name ends in .csv; not '{out}'")
    if out.exists() and not overwrite:
        raise InvalidInput(f"'{out}' is there already; give another name, or overwrite=True")


def write_manifest(images: CleanedImages, out: Path, source: Path | None) -> None:
    """Paths are relative if the files lie under the manifest's own folder, so that both can be moved together."""
    paths = [image.path for image in images]
    if source:
        root, home = source.resolve(), f"{out.parent.resolve()}/"
        paths = [path if "://" in path else str(root / path).removeprefix(home) for path in paths]
    rows = ((inert_path(path), inert_text(image.label)) for path, image in zip(paths, images, strict=True))
    write_whole(out, csv_lines(chain([("path", "label")], rows)))


def check_link_folder(folder: Path, source: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInput(f"'{folder}' is not an empty folder; name a new one for the links")
    if folder.resolve().is_relative_to(source.resolve()):
        raise InvalidInput(f"'{folder}' is inside the source, where it would become a class; name a folder elsewhere")


def plan_links(images: CleanedImages, source: Path) -> dict[PurePosixPath, Path]:
    """Each link's place within its folder, and its target. The places are those that hackctl gives."""
    root = source.resolve()
    targets: dict[PurePosixPath, Path] = {}
    for image in images:
        if not (root / image.path).is_file():
            if "#" in image.path:
                raise InvalidInput(f"'{image.path}' is a box or a row, and no file that could be linked to")
            raise NotFound(f"'{root / image.path}' is not there, so no links were made; {SOURCE_RULE}")
        targets[next(place for place in places_for(image) if place not in targets)] = root / image.path
    if clashes := targets.keys() & {folder for place in targets for folder in place.parents}:
        raise InvalidInput(f"'{min(clashes)}' would be both a link and a folder")
    return targets


def places_for(image: CleanedImage) -> Iterator[PurePosixPath]:
    """The best first: "train/cats/young/1.jpg" goes to LABEL/young/1.jpg, or else to LABEL/young/1-2.jpg."""
    parts = PurePosixPath(image.path.lstrip("/")).parts
    start = parts.index(image.old_label) + 1 if image.old_label in parts[:-1] else 0
    wanted = PurePosixPath(*map(contained, [image.label, *parts[start:]]))
    yield wanted
    yield from (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))


def contained(name: str) -> str:
    """One part of a path, which cannot lead out of the folder that it is in."""
    return f"_{name}" if name in ("", ".", "..") else name.replace("/", "_")


def make_links(targets: dict[PurePosixPath, Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for place, target in targets.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).symlink_to(target)

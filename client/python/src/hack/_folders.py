"""A folder of images where there is no hackctl to read it. The daemon tells the classes from the paths."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hack._connection import Connection
from hack._errors import InvalidInput, Unsupported
from hack._inputs import file_input
from hack._messages import warn
from hack._source import Reading, Source, warn_of_other_splits
from hack._text import from_wire, in_keywords, to_wire
from hack.v1 import dataset_service_pb2 as rpc
from hack.v1.images_pb2 import Input

NEEDS_HACKCTL = "anything but a plain folder of image files needs hackctl on PATH"


def open_folder(daemon: Connection, folder: Path, reading: Reading) -> Source:
    def inputs() -> Iterator[Input]:
        for path, fault, class_name in kept:
            made = Input(unreadable=fault) if fault else file_input(daemon, folder / path)
            made.id, made.class_name = to_wire(path), class_name
            yield made

    reading.choices.allow_only(["split"], "a folder unless hackctl is on PATH")
    found = list(walk(folder, "", []))
    layout = classify(daemon, folder, [path for path, _ in found], reading)
    for warning in layout.warnings:
        warn(in_keywords(from_wire(warning)))
    warn_of_other_splits(reading, f"'{folder}'", layout.other_splits)
    kept = [
        (path, fault, place.class_name)
        for (path, fault), place in zip(found, layout.paths, strict=True)
        if not place.left_out and not path.endswith("/")
    ]
    name = name_of(folder)
    return Source(inputs(), len(kept), name, name, in_keywords(from_wire(layout.summary)), advice=NEEDS_HACKCTL)


def classify(daemon: Connection, folder: Path, paths: list[str], reading: Reading) -> rpc.ClassifyPathsResponse:
    request = rpc.ClassifyPathsRequest(
        paths=map(to_wire, paths),
        source=to_wire(str(folder)),
        split=to_wire(reading.choices.split or ""),
        layout=reading.layout,
        known_classes=reading.known_classes,
    )
    try:
        return daemon.call(request, rpc.ClassifyPathsResponse)
    except Unsupported:
        advice = "that needs hackctl on PATH, of this release or a later one"
        raise InvalidInput(f"this daemon cannot tell the classes of '{folder}'; {advice}") from None


def name_of(folder: Path) -> str:
    return re.sub(r"[@\x00-\x1f\x7f]", "_", Path(os.path.normpath(folder.absolute())).name) or "images"


def is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112 - it never raises


def walk(folder: Path, prefix: str, trail: list[Path]) -> Iterator[tuple[str, str]]:
    """Each file, each empty folder with a slash at its end, and each folder that cannot be entered with its fault.

    `trail` has the real folders that led here.
    """
    real = folder.resolve()
    if any(outer.is_relative_to(real) for outer in trail):
        yield prefix[:-1], "a link to a folder that contains it"
        return
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: os.fsencode(entry.name))
    except OSError as error:
        if not prefix:
            raise InvalidInput(f"'{folder}' cannot be read as a folder: {error.strerror}") from None
        yield prefix[:-1], f"the folder cannot be read: {error.strerror}"
        return
    if prefix and not entries:
        yield prefix, ""
    for entry in entries:
        if is_folder(entry):
            yield from walk(Path(entry), f"{prefix}{entry.name}/", [*trail, real])
        else:
            yield prefix + entry.name, ""

"""The files of a folder and their classes, by the rules of docs/input.md."""

import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hack._errors import HackWarning, InvalidInput, NotFound

LITTER = re.compile(r"\.DS_Store|\._.*|__MACOSX|\.ipynb_checkpoints|(?i:thumbs\.db)", re.DOTALL)
ROLES = {"training": "train", "t10k": "test", "testing": "test", "valid": "val", "validation": "val"}


@dataclass(frozen=True)
class Entry:
    path: str  # relative to the folder
    class_name: str  # empty beside the class folders
    fault: str = ""


def name_of(folder: Path) -> str:
    return re.sub(r"[@\x00-\x1f\x7f]", "_", Path(os.path.normpath(folder.absolute())).name) or "images"


def list_files(folder: Path, split: str | None) -> Iterator[Entry]:
    if not folder.exists():
        raise NotFound(f"there is no folder '{folder}'")
    if not folder.is_dir():
        raise InvalidInput(f"'{folder}' is not a folder; `hackctl dataset submit` reads archives and manifests too")
    start = choose_split(folder, split)
    for parts, fault in walk(folder.joinpath(*start), (), []):
        yield Entry("/".join((*start, *parts)), parts[0] if len(parts) > 1 else "", fault)


def entries_of(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted((each for each in entries if not LITTER.fullmatch(each.name)), key=lambda e: os.fsencode(e.name))


def is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112 - it never raises


def choose_split(folder: Path, wanted: str | None) -> tuple[str, ...]:
    def find(name: str) -> str | None:
        role = ROLES.get(name.lower(), name.lower())
        return name if name in names else next((n for n in names if ROLES.get(n.lower(), n.lower()) == role), None)

    names = [entry.name for entry in entries_of(folder) if is_folder(entry)]
    chosen = find(wanted or "train")
    if wanted and not chosen:
        raise InvalidInput(f"'{folder}' has no split '{wanted}'; it holds: {', '.join(names)}")
    if not chosen or not (wanted or find("test") or find("val")):
        return ()
    if not wanted:
        warnings.warn(f"using only the split '{chosen}' of '{folder}'; split= picks another", HackWarning, 2)
    return (chosen,)


def walk(folder: Path, parts: tuple[str, ...], trail: list[Path]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each file, and each folder that cannot be entered with its fault. `trail` has the real folders that led here."""
    real = folder.resolve()
    if any(outer.is_relative_to(real) for outer in trail):
        yield parts, "a link to a folder that contains it"
        return
    try:
        entries = entries_of(folder)
    except OSError as error:
        yield parts, f"the folder cannot be read: {error.strerror}"
        return
    if not entries and len(parts) == 1:
        warnings.warn(f"the class folder '{parts[0]}/' is empty", HackWarning, 2)
    for entry in entries:
        if is_folder(entry):
            yield from walk(Path(entry), (*parts, entry.name), [*trail, real])
        else:
            yield (*parts, entry.name), ""

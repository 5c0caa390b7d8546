"""A path: which reader takes it."""

import os
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from hack._connection import Connection
from hack._errors import Denied, InvalidInput, NotFound, Unsupported
from hack._folders import open_folder
from hack._hackctl import open_with_hackctl
from hack._inputs import one_input
from hack._program import find_hackctl
from hack._source import AnyPath, Choices, Reading, Source

ELSEWHERE = ("s3://", "server:")
# Scoring one of these does not wait for hackctl to start. Any other image is still scored.
USUAL_IMAGES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".avif", ".bmp", ".gif", ".heic"}
NEEDS_HACKCTL = "an archive, a table, a file of arrays or a store needs hackctl on PATH, of this release or a later one"


def is_elsewhere(path: AnyPath) -> bool:
    return isinstance(path, str) and path.startswith(ELSEWHERE) and not os.path.exists(path)  # noqa: PTH110


def takes_list_of_labels(path: AnyPath, reading: Reading) -> bool:
    """The order of an archive's members, or of a folder's, is not the caller's to know."""
    return not Path(path).is_dir() and (reading.is_scoring or Path(path).suffix.lower() in (".npy", ".npz"))


def open_path(
    daemon: Connection, path: AnyPath, labels: AnyPath | None, reading: Reading, resources: ExitStack
) -> Source:
    local, text = Path(path), os.fspath(path) or "."
    may_be_one_image = False
    if not is_elsewhere(path):
        may_be_one_image = reading.is_scoring and not local.is_dir() and labels is None and reading.choices == Choices()
        if may_be_one_image and (local.suffix.lower() in USUAL_IMAGES or not local.is_file()):
            return one_image(daemon, path)
        if not local.exists():
            raise NotFound(f"there is no file or folder '{text}'")
        if local.is_dir() and not os.access(local, os.R_OK):
            raise Denied(f"'{text}' cannot be read as a folder: Permission denied")
        text = f"./{text}" if text.startswith(ELSEWHERE) else text
    if hackctl := find_hackctl():
        with suppress(Unsupported):
            return open_with_hackctl(hackctl, daemon, text, labels, reading, resources)
    if may_be_one_image:
        return replace(one_image(daemon, path), advice=NEEDS_HACKCTL)
    if not local.is_dir() or labels is not None:
        raise InvalidInput(f"'{text}' is not a plain folder of images; {NEEDS_HACKCTL}")
    return open_folder(daemon, local, reading)


def one_image(daemon: Connection, path: AnyPath) -> Source:
    return Source(iter([one_input(daemon, path, 0)]), 1)

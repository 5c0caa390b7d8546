"""Writes a file all at once, or not at all."""

import tempfile
from collections.abc import Iterable
from pathlib import Path


def write_whole(out: Path, parts: Iterable[bytes]) -> None:
    """A failure leaves an older file as it was."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        draft = Path(folder, out.name)
        with draft.open("wb") as file:
            file.writelines(parts)
        draft.replace(out)

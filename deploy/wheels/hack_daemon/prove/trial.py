"""What a part is given, and where it puts what it finds."""

import os
import tempfile
import textwrap
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hack import HackError
from hack_daemon.prove.sizes import Sizes


class FailureError(Exception):
    """A failure whose message says all that is known, so it needs no traceback."""


@dataclass
class Setting:
    """What all the parts share."""

    programs: Path
    folder: Path  # temporary
    device: str
    sizes: Sizes
    random_weights: bool  # the first part sets it too, if it finds no real ones
    cores: int = len(os.sched_getaffinity(0))  # the first part lowers it to the daemon's, which knows cgroups
    cards: int = 0  # as many as PyTorch saw in the first part
    refusal: str = ""  # why the daemon cannot use the device, in which case no part can run

    @property
    def one_device(self) -> str:
        """`cuda` trains on every card, which would be unfair to a baseline on one."""
        return "cuda:0" if self.device == "cuda" else self.device

    def photo_folder(self) -> Path:
        """The daemons may read what is under this one where it lies."""
        folder = self.folder / "photos"
        folder.mkdir(exist_ok=True)
        return folder

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))


class Trial:
    """One run of one part. Its lines are printed as they come."""

    def __init__(self, name: str, setting: Setting) -> None:
        self.name = name
        self.setting = setting
        self.lines: list[str] = []
        self.logs: list[tuple[str, Path]] = []  # with their titles; the report has them unless the part passes
        self.failures: list[str] = []
        self.was_stopped = False
        self.seconds = 0.0

    def note(self, text: str, mark: str = "") -> None:
        line = f"{mark:8}" + textwrap.indent(text.rstrip(), " " * 8).lstrip()
        self.lines.append(line)
        print(line, flush=True)

    def check(self, holds: bool, text: str) -> None:
        """`text` says what was measured, and so reads well either way."""
        if not holds:
            self.failures.append(text)
        self.note(text, "ok" if holds else "FAILED")

    def new_log(self, title: str) -> Path:
        path = self.setting.new_folder() / "log"
        path.touch()
        self.logs.append((title, path))
        return path

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        """An error in the block is a failed check, and the part goes on after the block."""
        try:
            yield
        except (FailureError, HackError) as error:
            self.check(False, f"{title}: {error}")
        except Exception:
            self.check(False, f"{title}: {traceback.format_exc()}")

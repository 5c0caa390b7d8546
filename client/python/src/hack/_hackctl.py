"""Any path, as `hackctl read` streams it. The formats and the layouts are known there, and not here."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, cast

from hack._connection import Connection
from hack._errors import Denied, HackError, InvalidInput, NotFound, Unavailable, Unsupported
from hack._messages import note, warn
from hack._source import AnyPath, Reading, Source, warn_of_other_splits
from hack._text import from_wire, in_keywords
from hack.v1.dataset_service_pb2 import SourcePart
from hack.v1.images_pb2 import Input

LENGTH_BYTES = 4
# hackctl has one exit status for all of these. Any other failure is the source's fault.
ERRORS: dict[str, type[HackError]] = {
    "there is no file or folder ": NotFound,
    "cannot reach hackd ": Unavailable,
    "token '|the token is |this daemon needs a token": Denied,
    "unexpected 'read'": Unsupported,
}


class Reader:
    """One run of `hackctl read`, which ends when `resources` are closed."""

    def __init__(self, command: list[str], environment: dict[str, str], progress: bool, resources: ExitStack) -> None:
        self.share_read = 0.0
        self._progress = progress
        self._log = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 - a full pipe would block it
        self._relayed_bytes = 0
        self._error = ""
        self._process = resources.enter_context(
            subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=self._log, env=environment
            )
        )
        resources.callback(self._process.kill)

    def parts(self) -> Iterator[SourcePart]:
        """It raises unless the source was read to its end."""
        output = cast(IO[bytes], self._process.stdout)
        while len(head := output.read(LENGTH_BYTES)) == LENGTH_BYTES:
            length = int.from_bytes(head, "little")
            if len(body := output.read(length)) < length:
                break
            part = SourcePart.FromString(body)
            self.share_read = part.fraction
            yield part
        status = self._process.wait()
        self.relay()
        if self._error:
            kind = next((kind for start, kind in ERRORS.items() if re.match(start, self._error)), InvalidInput)
            raise kind(self._error)
        if status != 0 or head:
            raise HackError(f"hackctl ended with status {status} before it had read the source")

    def relay(self) -> None:
        """Passes on the whole lines that hackctl has written since the last call."""
        descriptor = self._log.fileno()
        fresh = os.pread(descriptor, os.fstat(descriptor).st_size - self._relayed_bytes, self._relayed_bytes)
        *lines, rest = fresh.split(b"\n")
        self._relayed_bytes += len(fresh) - len(rest)
        for line in (in_keywords(os.fsdecode(line)) for line in lines):
            if line.startswith("error: "):
                self._error = line.removeprefix("error: ")
            elif line.startswith("warning: "):
                warn(line.removeprefix("warning: "))
            elif self._progress:
                note(line)


def flags_for(reading: Reading, labels: AnyPath | None, resources: ExitStack) -> list[str]:
    choices = reading.choices
    values = {
        "split": choices.split,
        "labels": labels and os.fspath(labels),
        "path-column": choices.path_column,
        "label-column": choices.label_column,
        "images": choices.image_folder and os.fspath(choices.image_folder),
        "layout": reading.layout,
        "max-expansion": choices.max_expansion,
    }
    if reading.known_classes is not None:
        classes = resources.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
        classes.writelines(f"{name}\0".encode() for name in reading.known_classes)
        classes.flush()
        values["known-classes"] = classes.name
    flags = [f"--{flag}={value}" for flag, value in values.items() if value not in (None, "")]
    return flags if reading.needs_labels else [*flags, "--optional-labels"]


def open_with_hackctl(
    hackctl: str, daemon: Connection, path: str, labels: AnyPath | None, reading: Reading, resources: ExitStack
) -> Source:
    """Raises Unsupported if that hackctl is too old."""

    def inputs() -> Iterator[Input]:
        yield from (part.input for part in parts)

    operand = f"./{path}" if path.startswith("-") else path
    command = [hackctl, "read", operand, *flags_for(reading, labels, resources)]
    reader = Reader(command, daemon.hackctl_environment(), reading.progress, resources)
    parts = reader.parts()
    described = next(parts, SourcePart()).source
    reader.relay()
    warn_of_other_splits(reading, f"'{path}'", described.other_splits)
    name = from_wire(described.name)
    return Source(
        inputs(),
        name=name,
        loose_class=None if described.is_one_image else name,
        summary=in_keywords(from_wire(described.summary)),
        share_read=lambda: reader.share_read,
    )

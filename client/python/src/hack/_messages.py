"""What the client tells a person."""

import inspect
import sys
import warnings

from tqdm.auto import tqdm

from hack._errors import HackWarning
from hack._text import printable


def note(text: str) -> None:
    tqdm.write(printable(text), file=sys.stderr)


def warn(text: str) -> None:
    """The warning names the caller's line, however deep in this package it arose."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, HackWarning, level)

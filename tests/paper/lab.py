"""Runs steps in lab/'s program, one for each core, and keeps their results so that a run can resume."""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
from safetensors.numpy import load_file, save
from tqdm import tqdm

Case = TypeVar("Case")
Result = TypeVar("Result")
Value = str | float | Sequence[float] | np.ndarray


class StepFailed(Exception):
    pass


def as_array(value: Value) -> np.ndarray:
    """As lab/step.h reads it: text, rows of pixels or features, or else numbers."""
    if isinstance(value, str):
        return np.frombuffer(value.encode(), np.uint8)
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return np.ascontiguousarray(value)
    return np.array(value, np.float64, ndmin=1)


class Lab:
    def __init__(self, program: Path, device: str, folder: Path) -> None:
        self.steps_kept = 0  # that an earlier run had done
        self._command = [str(program), device]
        self._folder = folder
        self._earlier = set(folder.glob("*.safetensors"))
        self._advance: Callable[[int], object] = lambda percent: None
        folder.mkdir(parents=True, exist_ok=True)

    def each(self, title: str, work: Callable[[Case], Result], cases: Sequence[Case]) -> list[Result]:
        """Side by side. `work` takes one step."""
        terminal = sys.stderr.isatty()
        with tqdm(
            desc=title,
            total=100 * len(cases),
            bar_format="{desc}: {percentage:3.0f}% {bar:20} {remaining} left" + ("" if terminal else "\n"),
            mininterval=0.5 if terminal else 30,
            delay=0.5 if terminal else 30,
            smoothing=0,
            maxinterval=30,
        ) as bar:
            self._advance = bar.update
            with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
                return list(pool.map(work, cases))

    def step(self, verb: str, **given: Value) -> dict[str, np.ndarray]:
        file = save({name: as_array(value) for name, value in {"verb": verb, **given}.items()})
        kept = self._folder / f"{verb}-{hashlib.sha256(file + self._command[1].encode()).hexdigest()[:24]}.safetensors"
        if kept in self._earlier:
            self._earlier.discard(kept)
            self.steps_kept += 1
        self._advance(100 - (0 if kept.exists() else self._run(file, kept)))
        return load_file(kept)

    def _run(self, file: bytes, kept: Path) -> int:
        """Returns the last progress that it showed."""
        shown = 0
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            given, results, errors = (Path(scratch, name) for name in ("given", "results", "errors"))
            given.write_bytes(file)
            command = [*self._command, str(given), str(results)]
            with errors.open("w") as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process:
                for percent in map(int, process.stdout or []):
                    self._advance(percent - shown)
                    shown = percent
            if process.returncode != 0:
                raise StepFailed(errors.read_text().strip() or f"hack_lab ended with status {process.returncode}")
            results.replace(kept)
        return shown

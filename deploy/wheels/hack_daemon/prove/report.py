"""The one file that a user attaches to a bug report."""

import os
import re
import socket
import sys
from datetime import UTC, datetime
from pathlib import Path

from hack_daemon.prove.sizes import SMALL
from hack_daemon.prove.trial import Setting, Trial

LOG_HEAD_LINES = 20
LOG_TAIL_LINES = 200


def verdict(trial: Trial) -> str:
    return "FAILED" if trial.failures else "stopped" if trial.was_stopped else "passed"


def excerpt(log: Path) -> str:
    lines = log.read_text(errors="replace").splitlines()
    if (left_out := len(lines) - LOG_HEAD_LINES - LOG_TAIL_LINES) > 0:
        lines[LOG_HEAD_LINES:-LOG_TAIL_LINES] = [f"[{left_out} lines are left out]"]
    return "\n".join(lines)


def anonymous(text: str, setting: Setting) -> str:
    """Logs and tracebacks hold paths, and paths hold the user's name."""
    folders = {
        str(setting.folder): "<temporary>",
        str(setting.programs): "<programs>",
        sys.prefix: "<python>",
        os.environ.get("HOME", "").rstrip("/"): "~",
    }
    for folder in sorted(folders, key=len, reverse=True):
        if len(folder) > 1:
            text = re.sub(rf"(?<![\w/]){re.escape(folder)}\b", folders[folder], text)
    for user in filter(None, map(os.environ.get, ("USER", "LOGNAME"))):
        text = re.sub(rf"(?<=/){re.escape(user)}\b", "<user>", text)
    return re.sub(rf"(?<= on ){re.escape(socket.gethostname())}(?=,)", "<host>", text)


class Report:
    """The file is written at once and after each part, so that a machine that hangs still leaves one."""

    def __init__(self, file: Path, setting: Setting, planned: list[str]) -> None:
        self._file = file
        self._setting = setting
        self._planned = planned
        self._start = datetime.now(UTC)
        self._trials: list[Trial] = []
        self._write()

    def add(self, trial: Trial) -> None:
        self._trials.append(trial)
        self._write()

    def has_passed(self) -> bool:
        return len(self._trials) == len(self._planned) and not any(trial.failures for trial in self._trials)

    def summary(self) -> str:
        rows = [f"{trial.name:11}{verdict(trial):8}{trial.seconds:6.1f} s" for trial in self._trials]
        rows += [f"{name:11}not run" for name in self._planned[len(self._trials) :]]
        if self.has_passed():
            outcome = "PASSED: every check of these parts passed"
        elif failures := sum(len(trial.failures) for trial in self._trials):
            outcome = f"FAILED: {failures} of the checks failed"
        else:
            outcome = "UNFINISHED: some parts have not run"
        return "\n".join([f"{outcome}, on {self._setting.device}.", "", *rows])

    def _write(self) -> None:
        heading = f"hack-prove, {self._start:%Y-%m-%d %H:%M} UTC"
        if self._setting.sizes == SMALL:
            heading += "\nThis run used --small, so its times say nothing of the device."
        sections = [heading, self.summary()]
        sections += ["\n".join([f"== {trial.name}", *trial.lines]) for trial in self._trials]
        for trial in self._trials:
            if verdict(trial) != "passed":
                logs = [(title, excerpt(log)) for title, log in trial.logs]
                sections += [f"== {trial.name}: the log of {title}\n{text}" for title, text in logs if text]
        text = anonymous("\n\n".join(sections), self._setting)
        self._file.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace")

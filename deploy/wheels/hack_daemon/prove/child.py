"""Calls one of this package's functions in a child process, which may fork, and gives a card back when it ends."""

import json
import os
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from hack_daemon.prove.processes import ending, run_to_end
from hack_daemon.prove.trial import FailureError, Trial


def call_in_child(trial: Trial, title: str, function: str, **arguments: object) -> Any:
    """`function` is MODULE:NAME. The arguments and the result travel as JSON, with paths as text."""
    folder = trial.setting.new_folder()
    question, answer = folder / "question.json", folder / "answer.json"
    question.write_text(json.dumps(arguments, default=str))
    command = [sys.executable, "-P", "-m", __name__, function, question, answer]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)}
    status, printed = run_to_end(command, trial.new_log(title), environment)
    if status != 0:
        last_line = printed.rpartition("\n")[2]
        raise FailureError(f"{title} ended with {ending(status)}: {last_line}")
    return json.loads(answer.read_text())


def respond(function: str, question: str, answer: str) -> None:
    result = resolve_name(f"hack_daemon.prove.{function}")(**json.loads(Path(question).read_text()))
    Path(answer).write_text(json.dumps(result))


if __name__ == "__main__":
    respond(*sys.argv[1:])

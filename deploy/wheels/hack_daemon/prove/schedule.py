"""Runs the parts in turn, each within its time."""

import math
import signal
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

from hack_daemon.prove.parts import agreement, kernels, machine, photos, recipes, resume, score, training
from hack_daemon.prove.processes import OverrunError
from hack_daemon.prove.report import Report
from hack_daemon.prove.trial import FailureError, Setting, Trial


@dataclass(frozen=True)
class Part:
    name: str
    run: Callable[[Trial], None]
    seconds: float  # it also gets whatever the parts before it have left over
    is_timing: bool = False  # then running out of time is no failure


# These seconds add up to 465, which leaves some of the eight minutes for clearing up.
PARTS = [
    Part("machine", machine.run, 40),
    Part("kernels", kernels.run, 60),
    Part("recipes", recipes.run, 130),
    Part("resume", resume.run, 40),
    Part("agreement", agreement.run, 45),
    Part("training", training.run, 50, is_timing=True),
    Part("photos", photos.run, 65, is_timing=True),
    Part("score", score.run, 35, is_timing=True),
]
LONGEST_ALARM_SECONDS = 1e8
REPEAT_SECONDS = 15  # Python drops an exception that is raised within a finaliser


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def overrun(*_: object) -> NoReturn:
        raise OverrunError

    signal.signal(signal.SIGALRM, overrun)
    signal.setitimer(signal.ITIMER_REAL, min(seconds, LONGEST_ALARM_SECONDS), REPEAT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def run_part(part: Part, trial: Trial, seconds: float) -> None:
    start = time.monotonic()
    try:
        with time_limit(seconds), trial.step("the part could not go on"):
            part.run(trial)
    except OverrunError:
        trial.was_stopped = True
        trial.new_log("hack-prove, with where it was waiting").write_text(traceback.format_exc())
        text = f"the part was stopped at its limit of {math.ceil(seconds)} s; --time-factor gives it longer"
        if part.is_timing:
            trial.note(text, "stopped")
        else:
            trial.check(False, text)
    except KeyboardInterrupt:
        trial.check(False, "the part was interrupted")
        raise
    finally:
        trial.seconds = time.monotonic() - start


def run_parts(parts: list[Part], setting: Setting, report: Report, time_factor: float) -> None:
    spare = 0.0
    for part in parts:
        print(f"\n== {part.name}", flush=True)
        trial, seconds = Trial(part.name, setting), part.seconds * time_factor + spare
        try:
            run_part(part, trial, seconds)
        finally:
            report.add(trial)
        if setting.refusal:
            raise FailureError(setting.refusal)
        spare = max(seconds - trial.seconds, 0)

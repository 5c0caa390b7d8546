"""Child processes that leave nothing running, so that the card is free for the next one."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

POLL_SECONDS = 0.02
DYING_SECONDS = 10  # a process that is stuck in a driver may never go


class OverrunError(BaseException):
    """Interrupts a part that is out of time. Like KeyboardInterrupt, it passes `except Exception`."""


def members(session: int) -> list[int]:
    """The processes of a session that may still hold a card."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # a process may end while it is being read
            fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            state, its_session, threads = fields[0], int(fields[3]), int(fields[17])
            if its_session == session and (state != b"Z" or threads > 1):
                found.append(int(folder.name))
    return found


def wait_for_session(session: int) -> bool:
    """Returns whether all of its processes have gone."""
    deadline = time.monotonic() + DYING_SECONDS
    while members(session):
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


@contextmanager
def started(
    command: Sequence[object], log: Path, environment: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Its output is added to `log`. After the block, it and all that it started have been killed."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        for pid in members(process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        wait_for_session(process.pid)
        process.poll()


def run_to_end(command: Sequence[object], log: Path, environment: Mapping[str, str] | None = None) -> tuple[int, str]:
    """Returns the exit status, and what it printed."""
    with started(command, log, environment) as process:
        return process.wait(), log.read_text(errors="replace").strip()


def ending(status: int) -> str:
    return f"exit status {status}" if status >= 0 else f"signal {-status} ({signal.strsignal(-status)})"

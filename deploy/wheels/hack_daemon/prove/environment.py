"""Finds HACK's programs, and keeps them from the network and from the user's own settings."""

import os
import shutil
import sysconfig
from pathlib import Path

from hack_daemon.prove.trial import FailureError

# The first sets any flag of the daemon. The others would send a client elsewhere.
USER_SETTINGS = ("HACKD_", "HACK_SERVER", "HACK_PROJECT", "HACK_TOKEN", "HACK_TLS")


def find_programs(named: Path | None) -> Path:
    """Returns the first folder that holds both hackd and hackctl."""
    folders = [named] if named else map(Path, [sysconfig.get_path("scripts"), *os.get_exec_path()])
    for folder in folders:
        if all(shutil.which(folder.absolute() / program) for program in ("hackd", "hackctl")):
            return folder.absolute()
    raise FailureError(
        f"hackd and hackctl are not in {named}"
        if named
        else "hackd and hackctl are neither beside this Python nor on PATH; name their folder with --programs"
    )


def isolate(programs: Path, folder: Path) -> None:
    """Changes this process's own variables, because the `hack` client reads them too."""
    if weights := os.environ.get("HACKD_WEIGHTS_DIR"):
        os.environ["HACK_WEIGHTS_DIR"] = weights
    for name in [name for name in os.environ if name.startswith(USER_SETTINGS)]:
        del os.environ[name]
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ["TMPDIR"] = str(folder)  # so that a process that is killed leaves nothing behind
    os.environ["PATH"] = os.pathsep.join([str(programs), *os.get_exec_path()])

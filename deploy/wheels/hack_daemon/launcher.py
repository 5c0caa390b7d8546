"""The command `hackd`, which becomes whichever of the daemon's two programs suits this torch and this host."""

import ctypes
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from hack_daemon.pytorch import CUDA_SERIES, Torch, UnusableTorchError, find_torch


def has_driver() -> bool:
    """Asks as CUDA does, so the answer also holds in a container and under WSL. It makes no context on a GPU."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def why_no_cuda(torch: Torch) -> str:
    """Empty if the program with CUDA should run."""
    if not has_driver():
        return "this host has no NVIDIA driver"
    remedy = f"install the build of torch for CUDA {CUDA_SERIES}, which is PyPI's"
    if torch.cuda is None:
        return f"torch {torch.version} has no CUDA support ({remedy})"
    if torch.cuda.partition(".")[0] != CUDA_SERIES:
        return f"torch {torch.version} is for CUDA {torch.cuda} ({remedy})"
    return ""


def main() -> NoReturn:
    try:
        torch = find_torch()
    except UnusableTorchError as error:
        sys.exit(f"error: {error}")
    launcher = Path(sys.argv[0]).resolve()
    cause = why_no_cuda(torch)
    program = launcher.parents[1] / "libexec" / ("hackd-cpu" if cause else "hackd-cuda")

    folders = [*map(str, torch.library_folders()), *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
    environment = os.environ | {
        "LD_LIBRARY_PATH": ":".join(filter(None, folders)),  # an empty entry would mean the working folder
        "HACK_LAUNCHER": str(launcher),  # Slurm's workers start from it, since their nodes may have GPUs
    }
    if cause:
        environment["HACK_WHY_NO_CUDA"] = cause
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(program, ["hackd", *sys.argv[1:]], environment)
    except OSError as error:
        sys.exit(f"error: cannot run {program}: {error.strerror}; install hack-daemon again")

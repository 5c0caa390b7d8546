"""Records the machine, and finds out whether the daemon can use the device and has weights."""

import platform
import re
import shutil
import sys
from importlib import metadata
from pathlib import Path

from hack_daemon.prove.baseline import ask_pytorch
from hack_daemon.prove.cases import BACKBONE
from hack_daemon.prove.daemon import Daemon
from hack_daemon.prove.processes import run_to_end
from hack_daemon.prove.trial import FailureError, Trial

PACKAGES = ("numpy", "pillow", "grpcio", "scipy")
CARD_FACTS = "name,driver_version,memory.total,memory.used,compute_mode,mig.mode.current"


def version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "is absent"


def note_host(trial: Trial) -> None:
    processor = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    trial.note(f"{platform.platform()}; {processor[1] if processor else platform.machine()}")
    trial.note(" ".join(["run as: hack-prove", *("PATH" if "/" in word else word for word in sys.argv[1:])]))
    versions = ", ".join(f"{package} {version_of(package)}" for package in PACKAGES)
    trial.note(f"Python {platform.python_version()}, {versions}")
    trial.note(f"the temporary folder's disk has {shutil.disk_usage(trial.setting.folder).free >> 20} MiB free")
    if shutil.which("nvidia-smi"):
        command = ["nvidia-smi", f"--query-gpu={CARD_FACTS}", "--format=csv"]
        trial.note(f"nvidia-smi: {run_to_end(command, trial.new_log('nvidia-smi'))[1]}")
    else:
        trial.note("nvidia-smi is not on PATH")


def find_weights(trial: Trial) -> None:
    """The daemon is offline, so fetching succeeds only if they are here already."""
    setting = trial.setting
    if not setting.random_weights:
        status, _ = run_to_end([setting.programs / "hackd", "fetch", BACKBONE], trial.new_log("hackd fetch"))
        setting.random_weights = status != 0
    trial.note(
        f"{BACKBONE} has random weights in this run; `hackd fetch` downloads the real ones"
        if setting.random_weights
        else f"{BACKBONE} has its real weights"
    )


def try_daemon(trial: Trial) -> None:
    setting = trial.setting
    try:
        with Daemon(trial, setting.device) as daemon:
            status = daemon.status()
    except FailureError as error:
        setting.refusal = f"nothing can be checked on {setting.device}, because {error}"
        raise
    setting.cores = status.cores
    trial.check(
        status.device.startswith(setting.device),
        f"hackd {status.version} uses {status.device}, {status.cores} cores and {status.memory_bytes >> 20} MiB",
    )


def note_pytorch(trial: Trial) -> None:
    found = ask_pytorch(trial, "versions")
    trial.note(f"PyTorch {found['torch']}, built for {'CUDA ' + found['cuda'] if found['cuda'] else 'the CPU'}")
    trial.setting.cards = len(found["cards"])
    for index, card in enumerate(found["cards"]):
        trial.note(f"cuda:{index} is {card}")
    if trial.setting.device != "cpu" and not found["cards"]:
        trial.note("PyTorch sees no GPU, so its baselines run on the CPU")


def run(trial: Trial) -> None:
    for title, step in [
        ("the host", note_host),
        ("the weights", find_weights),
        ("the daemon", try_daemon),
        ("PyTorch", note_pytorch),
    ]:
        with trial.step(title):
            step(trial)

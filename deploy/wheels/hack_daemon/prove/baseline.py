"""Runs PyTorch in a child process, which gives the card back when it ends. No daemon may run meanwhile."""

from typing import Any

from hack_daemon.prove.child import call_in_child
from hack_daemon.prove.trial import Trial


def ask_pytorch(trial: Trial, task: str, **arguments: object) -> dict[str, Any]:
    """Calls `measure` in the module of that name in pytorch/, and returns its answer."""
    arguments |= {"wanted": trial.setting.one_device, "cores": trial.setting.cores}
    return dict(call_in_child(trial, "PyTorch", f"pytorch.{task}:measure", **arguments))


def time_pytorch(trial: Trial, task: str, **arguments: object) -> dict[str, Any]:
    measured = ask_pytorch(trial, task, **arguments)
    if measured["device"] != trial.setting.one_device:
        trial.note("PyTorch sees no GPU and ran on the CPU, so this comparison is not of the same device")
    return measured


def ratio(own_seconds: float, baseline_seconds: float) -> str:
    return f"HACK has {baseline_seconds / own_seconds:.2f} times PyTorch's speed"

"""The device that a baseline runs on, and a clock that waits for it."""

import time
from collections.abc import Callable

import torch


def open_device(wanted: str, cores: int) -> torch.device:
    """It is the CPU if PyTorch sees no GPU."""
    torch.manual_seed(0)
    if wanted == "cpu" or not torch.cuda.is_available():
        torch.set_num_threads(cores)
        return torch.device("cpu")
    torch.set_num_threads(1)  # more would only spin on the cores that decode
    device = torch.device(wanted)
    torch.cuda.set_device(device)
    return device


def seconds_for(work: Callable[[], object], device: torch.device) -> float:
    def now() -> float:
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return time.perf_counter()

    start = now()
    work()
    return now() - start

"""Decodes photos with Pillow on every core.

A DataLoader would pass its batches through /dev/shm, which in a container is often too small for them.
"""

import mmap
import multiprocessing
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import Pool

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

LARGEST_SHARE = 8  # photos that a process is given at a time

slots: NDArray[np.uint8]  # in a decoding process: the memory that it shares with its parent


def decode(path: str, side: int) -> NDArray[np.uint8]:
    with Image.open(path) as picture:
        return np.array(picture.convert("RGB").resize((side, side), Image.Resampling.BICUBIC))


def adopt(shared: NDArray[np.uint8]) -> None:
    global slots
    slots = shared


def fill(numbered: tuple[int, str]) -> None:
    number, path = numbered
    slots[number] = decode(path, slots.shape[1])


class Decoders:
    def __init__(self, pool: Pool, shared: NDArray[np.uint8], cores: int) -> None:
        self._pool = pool
        self._pixels = torch.from_numpy(shared)
        self._cores = cores

    def batches(self, paths: Sequence[str], size: int) -> Iterator[Tensor]:
        """Decoding runs ahead of the caller. The next call overwrites these batches."""
        share = min(max(len(paths) // self._cores, 1), LARGEST_SHARE)
        first = 0
        for done, _ in enumerate(self._pool.imap(fill, enumerate(paths), share), 1):
            if done - first == size or done == len(paths):
                yield self._pixels[first:done]
                first = done


@contextmanager
def decoders(cores: int, most_photos: int, side: int) -> Iterator[Decoders]:
    """It forks, so enter it before CUDA or any of PyTorch's threads have started."""
    shared = np.frombuffer(mmap.mmap(-1, most_photos * side * side * 3), np.uint8).reshape(-1, side, side, 3)
    with multiprocessing.get_context("fork").Pool(cores, adopt, [shared]) as pool:
        yield Decoders(pool, shared, cores)

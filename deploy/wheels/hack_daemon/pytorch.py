"""The environment's PyTorch, read from its files. Importing it would take seconds."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

# What the programs were built against. LibTorch's binary interface changes with each minor version.
SERIES = "2.11"
CUDA_SERIES = "13"
REMEDY = f"run: pip install 'torch=={SERIES}.*', or give hack-daemon a virtual environment of its own"


class UnusableTorchError(Exception):
    """The message says what to do."""


@dataclass(frozen=True)
class Torch:
    folder: Path
    version: str
    cuda: str | None  # the version of CUDA that it was built for

    def library_folders(self) -> list[Path]:
        """Its own, and those of NVIDIA's packages."""
        return [
            self.folder / "lib",
            *(path for root in package_folders("nvidia") for path in sorted(root.glob("*/lib"))),
        ]


def package_folders(name: str) -> list[Path]:
    spec = find_spec(name)
    return [Path(folder).absolute() for folder in (spec and spec.submodule_search_locations) or ()]


def text_of(variable: str, source: str) -> str | None:
    found = re.search(rf"^{variable}\b[^=\n]*= *['\"](.*)['\"]", source, re.MULTILINE)
    return found[1] if found else None


def find_torch() -> Torch:
    """Raises UnusableTorchError unless the daemon can run on it."""
    folder = next((folder for folder in package_folders("torch") if (folder / "version.py").is_file()), None)
    if folder is None:
        raise UnusableTorchError(f"hackd needs torch {SERIES}, and none is installed; {REMEDY}")
    source = (folder / "version.py").read_text()
    version = text_of("__version__", source) or "of an unknown version"
    # A nightly build or a release candidate has the number of a release, and not yet its interface.
    if not re.fullmatch(rf"{re.escape(SERIES)}\.\d+(\.post\d+)?(\+.*)?", version):
        raise UnusableTorchError(f"hackd needs a release of torch {SERIES}, and {folder} is torch {version}; {REMEDY}")
    if not (folder / "lib/libtorch_cpu.so").is_file():
        raise UnusableTorchError(f"hackd needs torch's libraries, and {folder} has no lib/libtorch_cpu.so; {REMEDY}")
    return Torch(folder, version, text_of("cuda", source))

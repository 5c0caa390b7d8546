"""Finds the libraries that programs load, and copies both so that they run from another folder."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

FROM_THE_HOST = re.compile(r"ld-linux-x86-64\.so\.2|lib(c|dl|m|mvec|pthread|resolv|rt|util)\.so\.\d")
# A second OpenMP runtime in the process would keep a pool of threads of its own.
FROM_TORCH = re.compile(r"lib(c10|c10_cuda|cudart|gomp|torch_cpu|torch_cuda)\.so[.\d]*")


class Libraries:
    """Those of one conda environment, whose patchelf and strip do the work."""

    def __init__(self, prefix: Path) -> None:
        self._prefix = prefix

    def needed_by(self, programs: Iterable[Path]) -> set[Path]:
        """Directly or not."""
        found: set[Path] = set()
        waiting = list(programs)
        while waiting:
            fresh = set(self._direct_needs(waiting.pop()).values()) - found
            found |= fresh
            waiting += fresh
        return found

    def name_of(self, library: Path) -> str:
        """A wheel cannot hold links, so a library has only this one of its names."""
        return self._run("patchelf", "--print-soname", library).strip() or library.name

    def copy(self, source: Path, target: Path, search_path: str) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        self._run("x86_64-conda-linux-gnu-strip", "--strip-unneeded", "-o", target, source)
        target.chmod(0o755)
        for asked, library in self._direct_needs(source).items():
            if asked != (name := self.name_of(library)):
                self._run("patchelf", "--replace-needed", asked, name, target)
        # Unlike RUNPATH, RPATH comes before LD_LIBRARY_PATH, where a user may have other builds of these libraries.
        self._run("patchelf", "--force-rpath", "--set-rpath", search_path, target)
        # conda writes its prefix into the libraries that look there for settings or plugins. On another machine that
        # folder could be anyone's, so it gives way to a path that cannot exist.
        prefix = bytes(self._prefix)
        target.write_bytes(target.read_bytes().replace(prefix, b"/dev/null/".ljust(len(prefix), b"_")))

    def _direct_needs(self, file: Path) -> dict[str, Path]:
        """By the name that `file` asks for, which can be a whole path."""
        return {
            name: (self._prefix / "lib" / name).resolve(strict=True)
            for name in self._run("patchelf", "--print-needed", file).splitlines()
            if not FROM_THE_HOST.fullmatch(name) and not FROM_TORCH.fullmatch(name)
        }

    def _run(self, tool: str, *arguments: str | Path) -> str:
        return subprocess.check_output([self._prefix / "bin" / tool, *arguments], text=True)

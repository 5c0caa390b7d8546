"""Checks the includes of the C++ files that it is given, by their paths from the repository's root.

The layers are `client -> proto <- server -> core`, where an arrow means "may include". Within a layer, no folders
may include each other in a cycle, and no folder may include a file that lies directly in the layer.
"""

import posixpath
import re
import sys
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

MAY_INCLUDE = {
    "client": {"client", "proto"},
    "core": {"core"},
    "proto": {"proto"},
    "server": {"core", "proto", "server"},
}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


class Include(NamedTuple):
    file: str
    line: int
    header: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: includes {self.header}"


def layer(path: str) -> str:
    return path.partition("/")[0]


def folder(path: str) -> str:
    """Such as `core/gpu` for all that is under it, or `server` for a file that lies directly in that layer."""
    return "/".join(path.split("/")[:-1][:2])


def includes(texts: Mapping[str, str]) -> Iterator[Include]:
    """Those by which the product's files include the project's own."""
    for file, text in texts.items():
        if layer(file) not in MAY_INCLUDE:
            continue
        for number, line in enumerate(text.splitlines(), 1):
            if not (found := INCLUDE.match(line)):
                continue
            header = found[1]
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(file), header))
            if header.endswith(".pb.h"):
                yield Include(file, number, f"proto/{header}")
            elif beside in texts or header in texts:
                yield Include(file, number, beside if beside in texts else header)


def faults(texts: Mapping[str, str]) -> Iterator[str]:
    needs: dict[str, dict[str, Include]] = {}
    for include in includes(texts):
        user, used = folder(include.file), folder(include.header)
        if layer(used) not in MAY_INCLUDE[layer(user)]:
            yield f"{include}, but {layer(user)}/ may not depend on {layer(used)}/"
        elif used != user and used in MAY_INCLUDE:
            yield f"{include}, but the files directly in {used}/ sit on top of its folders"
        elif used != user:
            needs.setdefault(user, {}).setdefault(used, include)
    while True:
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            steps = "".join(f"\n  {needs[user].pop(used)}" for user, used in pairwise(cycle))
            yield f"these folders form a cycle: {' -> '.join(cycle)}{steps}"
        else:
            return


if __name__ == "__main__":
    sys.exit("\n".join(faults({name: Path(name).read_text() for name in sys.argv[1:]})) or None)

"""Runs clang-tidy once for each unit of the build, since most of a source's time goes on its headers.

The build's own units include their sources, which would hide those from the checks that look only at the main file.
So this joins a unit's sources into one text, and puts each finding back at its own file and line.
"""

import argparse
import bisect
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

# Any #undef makes readability-duplicate-include forget the includes before it.
SEPARATOR = "#undef HACK_NEXT_SOURCE\n"
USING_DECLARATION = re.compile(r"^using [\w:]+;", re.MULTILINE)


@dataclass
class Run:
    """One start of clang-tidy. `file` is the only source, or else the text that joins them."""

    file: Path
    sources: list[Path]
    flags: list[str] = field(default_factory=list)
    first_lines: list[int] = field(default_factory=list)

    def join_sources(self) -> None:
        text = ""
        for source in self.sources:
            self.first_lines.append(text.count("\n") + 1)
            text += f"{source.read_text()}\n{SEPARATOR}"
        self.file.write_text(text)

    def restore_places(self, printed: str) -> str:
        def place(found: re.Match[str]) -> str:
            index = bisect.bisect(self.first_lines, int(found[1])) - 1
            return f"{self.sources[index]}:{int(found[1]) - self.first_lines[index] + 1}"

        if not self.first_lines:
            return printed
        printed = re.sub(rf"{re.escape(str(self.file))}:(\d+)", place, printed)
        return re.sub(r"^ *\d+ \|", "      |", printed, flags=re.MULTILINE)  # the numbers beside quoted lines


def sources_of(compiled: Path) -> list[Path]:
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'^#include "(.*)"', compiled.read_text(), re.MULTILINE)]


def plan(build: Path, folder: Path, wanted: set[Path]) -> list[Run]:
    """Writes the joined texts into `folder`, with a compilation database that names them and every single source."""
    runs, database, left = [], [], set(wanted)
    for index, entry in enumerate(json.loads((build / "compile_commands.json").read_text())):
        sources = [source.resolve() for source in sources_of(Path(entry["file"]))]
        chosen = [source for source in sources if source in left]
        if len(chosen) > 1:
            run = Run(folder / f"unit_{index}.cc", chosen)
            run.join_sources()
            runs.append(run)
            # Within a unit, one source's use of a name would excuse another's unused using-declaration.
            only_using = ["--checks=-*,misc-unused-using-decls"]
            runs += [Run(each, [each], only_using) for each in chosen if USING_DECLARATION.search(each.read_text())]
            sources.append(run.file)
            left -= set(chosen)
        words = [word for word in shlex.split(entry["command"]) if word != entry["file"]]
        database += [
            {"directory": entry["directory"], "file": str(source), "arguments": [*words, str(source)]}
            for source in sources
        ]
    (folder / "compile_commands.json").write_text(json.dumps(database, indent=1))
    # For a source that this build lacks, clang-tidy borrows the flags of a neighbour.
    return runs + [Run(source, [source]) for source in sorted(left)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder that holds compile_commands.json")
    parser.add_argument("--flag", action="append", default=[], help="passed on to the compiler")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()
    folder = arguments.build.resolve() / "lint"
    folder.mkdir(exist_ok=True)
    runs = plan(arguments.build, folder, {source.resolve() for source in arguments.sources})
    command = ["clang-tidy", "--quiet", "-p", str(folder), f"--config-file={Path(__file__).parents[1] / '.clang-tidy'}"]
    command += [f"--extra-arg={flag}" for flag in arguments.flag]

    def passes(run: Run) -> bool:
        done = subprocess.run(
            [*command, *run.flags, run.file], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )
        print(run.restore_places(done.stdout), end="", flush=True)
        return done.returncode == 0

    # The longest go first, so that no core is left alone with one at the end.
    runs.sort(key=lambda run: -run.file.stat().st_size)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        return 0 if all(list(threads.map(passes, runs))) else 1


if __name__ == "__main__":
    sys.exit(main())

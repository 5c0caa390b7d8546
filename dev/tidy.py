"""Runs clang-tidy once for each layer and each folder of tests, since most of a source's time goes on its headers.

Their sources are joined into one text, because including them would hide them from the checks that look only at
the main file. Each finding is put back at its own file and line.
"""

import argparse
import bisect
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

SETTINGS = Path(__file__).resolve().parents[1] / ".clang-tidy"
# Any #undef makes readability-duplicate-include forget the includes before it.
SEPARATOR = "#undef HACK_NEXT_SOURCE\n"

Commands = dict[Path, list[str]]  # for each source, the compiler and its flags


@dataclass
class Run:
    """One start of clang-tidy. `file` is a source, or the text that joins `sources`."""

    file: Path
    checks: str = ""  # added to those of the settings
    sources: list[Path] = field(default_factory=list)
    first_lines: list[int] = field(default_factory=list)

    def restore_places(self, printed: str) -> str:
        def place(found: re.Match[str]) -> str:
            index = bisect.bisect(self.first_lines, int(found[1])) - 1
            return f"{self.sources[index]}:{int(found[1]) - self.first_lines[index] + 1}"

        if not self.sources:
            return printed
        printed = re.sub(rf"{re.escape(str(self.file))}:(\d+)", place, printed)
        return re.sub(r"^ *\d+ \|", "      |", printed, flags=re.MULTILINE)  # the numbers beside quoted lines


def read_commands(build: Path) -> Commands:
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, words = Path(entry["file"]), shlex.split(entry["command"])
        is_unit = file.parent.name == "Unity"
        for name in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE) if is_unit else [file]:
            commands[Path(name).resolve()] = words[: words.index("-o")]
    return commands


def write_commands(folder: Path, commands: Commands) -> None:
    entries = [
        {"directory": str(folder), "file": str(source), "arguments": [*command, "-c", str(source)]}
        for source, command in commands.items()
    ]
    (folder / "compile_commands.json").write_text(json.dumps(entries, indent=1))


def join(sources: list[Path], file: Path, commands: Commands) -> Run:
    """Writes `file`, and adds a command for it that has the flags of all its sources."""
    run, text = Run(file, sources=sources), ""
    for source in sources:
        run.first_lines.append(text.count("\n") + 1)
        text += f"{source.read_text()}\n{SEPARATOR}"
    file.write_text(text)
    distinct = dict.fromkeys(tuple(commands[source][1:]) for source in sources)
    commands[file] = [commands[sources[0]][0], *(flag for flags in distinct for flag in flags)]
    return run


def has_idle_using(text: str) -> bool:
    """Whether the name of a using-declaration occurs nowhere else in the code."""
    code = re.sub(r'"(\\.|[^"\\\n])*"|//.*', "", text)
    return any(len(re.findall(rf"\b{name}\b", code)) == 1 for name in re.findall(r"\busing [\w:]*::(\w+);", code))


def plan(sources: list[Path], folder: Path, commands: Commands) -> Iterator[Run]:
    groups: dict[str, list[Path]] = {}
    for source in sources:
        text = source.read_text()
        # A source that the build lacks borrows the flags of a neighbour, and Highway's include themselves.
        # From a joined main(), bugprone-exception-escape would follow every call in the program, for minutes.
        if source not in commands or "<hwy/foreach_target.h>" in text or "\nint main(" in text:
            yield Run(source)
            continue
        top, below = source.relative_to(Path.cwd()).parts[:2]
        groups.setdefault(f"{top}-{below}" if top == "tests" else top, []).append(source)
        if has_idle_using(text):  # in the joined text, a later source's use of the name would excuse it
            yield Run(source, "-*,misc-unused-using-decls")
    for name, group in groups.items():
        yield join(group, folder / f"{name}.cc", commands)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder that holds compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+", help="under the working folder")
    arguments = parser.parse_args()
    folder = arguments.build.resolve() / "lint"
    folder.mkdir(exist_ok=True)
    commands = read_commands(arguments.build)
    runs = list(plan(sorted(source.resolve() for source in arguments.sources), folder, commands))
    write_commands(folder, commands)

    def passes(run: Run) -> bool:
        command = ["clang-tidy", "--quiet", f"-p={folder}", f"--config-file={SETTINGS}", f"--checks={run.checks}"]
        done = subprocess.run(
            [*command, run.file], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )
        print(run.restore_places(done.stdout), end="", flush=True)
        return done.returncode == 0

    # The longest go first, so that no core is left alone with one at the end.
    runs.sort(key=lambda run: -run.file.stat().st_size)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        return 0 if all(list(threads.map(passes, runs))) else 1


if __name__ == "__main__":
    sys.exit(main())

"""dev/tidy.py must find a fault in any of the sources that it joins, and name its true place."""

import json
import re
import subprocess
import sys

import pytest
import tidy

HEADER = "#pragma once\nnamespace library {\nint Answer();\n}\n"
# Each source uses both the alias and the using-declaration, which must not excuse another's.
SOURCE = """#include "library.h"
namespace alias = library;
using library::Answer;
int Twice{name}() {{ return alias::Answer() + Answer(); }}
"""
UNIT = ["A", "B", "C"]


def findings(folder, faulty=None, text=""):
    """Lints a unit of three sources and one source that the build lacks. `faulty` has `text` for its second line."""
    (folder / "core").mkdir()
    (folder / "library.h").write_text(HEADER)
    sources = {name: folder / f"core/{name}.cc" for name in [*UNIT, "Unbuilt"]}
    for name, path in sources.items():
        path.write_text(f'#include "library.h"\n{text}' if name == faulty else SOURCE.format(name=name))
    unit = folder / "Unity/unity_0_cxx.cxx"
    unit.parent.mkdir()
    unit.write_text("".join(f'#include "{sources[name]}"\n' for name in UNIT))
    entry = {"directory": str(folder), "file": str(unit), "command": f"g++ -Wall -I {folder} -o unit.o -c {unit}"}
    (folder / "compile_commands.json").write_text(json.dumps([entry]))
    command = [sys.executable, tidy.__file__, "--build", folder, *sources.values()]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    found = set(re.findall(r"(\w+\.cc:\d+):\d+: error: .*\[([\w-]+)", done.stdout))
    assert done.returncode == bool(found), done.stdout
    return found


def test_sound_sources_pass(tmp_path):
    assert not findings(tmp_path)


@pytest.mark.parametrize("faulty", [*UNIT, "Unbuilt"])
@pytest.mark.parametrize(
    ("check", "text"),
    [
        ("misc-unused-using-decls", "using library::Answer;"),
        ("misc-unused-alias-decls", "namespace alias = library;"),
        ("readability-duplicate-include", '#include "library.h"'),
        ("clang-diagnostic-unused-const-variable", "constexpr int kUnused = 1;"),
        ("modernize-use-nullptr", "int* pointer = 0;"),
    ],
)
def test_a_planted_fault_is_found_in_its_place(check, text, faulty, tmp_path):
    assert findings(tmp_path, faulty, text) == {(f"{faulty}.cc:2", check)}

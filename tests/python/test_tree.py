"""What `./run install` leaves."""

import re
import subprocess

import pytest
from conftest import BUILD, ROOT
from daemon import run


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tree")
    subprocess.run([BUILD / "packages/bin/cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved here")


def test_a_moved_tree_ranks_with_its_own_libraries(tree, photos, tmp_path):
    for program in ("hackd", "hackctl"):
        listing = run("ldd", tree / "bin" / program).stdout
        assert str(ROOT) not in listing
        libraries = dict(re.findall(r"(\S+) => (.*)", listing))
        outside = {name.partition(".")[0] for name, path in libraries.items() if not path.startswith(str(tree))}
        assert outside <= {"libc", "libdl", "libm", "libmvec", "libpthread", "libresolv", "librt", "libutil"}
        assert ("libtorch_cpu.so" in libraries) == (program == "hackd")
    env = {"HACK_HOME": str(tmp_path), "HACK_IDLE_SECONDS": "1", "HACK_SERVER": ""}
    done = run(tree / "bin/hackctl", "rank", photos, "--epochs", 2, "--out", tmp_path / "out", env=env)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("hackctl ra", ["rank", "ranking"]),
        ("hackctl --server a:1 job ", ["cancel", "list", "logs", "show", "watch"]),
        ("hackctl ranking m --wo", ["--worst"]),
        ("hackctl ranking m --format ", ["csv", "jsonl", "table"]),
        ("hackctl rank photos --out ", []),
        ("hackd --executor ", ["kubernetes", "local", "slurm"]),
        ("hackd token add --ro", ["--role"]),
    ],
)
def test_completion(line, expected):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _hack; echo "${COMPREPLY[@]}"'
    assert run("bash", "-c", script, ROOT / "deploy/completion.bash", *line.split(" ")).stdout.split() == expected

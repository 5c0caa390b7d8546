"""Installs the package as a user would. This needs PyPI, or a mirror of it."""

import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

PROGRAM = """
import sys, hack
from importlib.resources import files

assert hack.__file__.startswith(sys.prefix) and (files("hack") / "py.typed").is_file()
with hack.Client(sys.argv[1], project="installed") as client:
    model = client.rank(sys.argv[2], epochs=6)
    print(len(model.ranking()), model.score_one(sys.argv[2] + "/trouser/5.png").class_name)
"""


@pytest.fixture
def repository(tmp_path):
    """A git repository with the working tree's client and protos, and nothing that was generated."""
    copy = tmp_path / "repository"
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "client/python", "proto"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    for command in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm copy"]:
        subprocess.run(["git", *command.split()], cwd=copy, check=True)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_environment_ranks_and_scores(source, repository, server, photos, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = [tmp_path / "venv/bin/python", "-I"]
    package = f"git+{repository.as_uri()}#subdirectory=client/python"
    if source == "wheel":
        subprocess.run(
            [*python, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, repository / "client/python"], check=True
        )
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([*python, "-m", "pip", "install", "--quiet", "--no-compile", package], check=True)
    shutil.rmtree(repository)
    assert subprocess.check_output([*python, "-c", PROGRAM, server, photos], text=True) == "242 trouser\n"

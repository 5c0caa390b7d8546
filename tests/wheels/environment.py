"""A new virtual environment, whose programs run where neither the checkout nor its packages can be seen."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WHEELS = ROOT / "build/wheels"
PYTHON = os.environ.get("HACK_TEST_PYTHON", "python3")
USERS_VARIABLES = dict(os.environ)  # before `publishing` is imported, which would forbid the download of weights


def wheel_of(distribution: str) -> Path:
    (wheel,) = WHEELS.glob(f"{distribution.replace('-', '_')}-*.whl")
    return wheel


def hidden(program: Path) -> str:
    """A script that runs `program` with nothing on PATH, so with no compiler and no activated environment."""
    unshare, mount, env = (shutil.which(name) or name for name in ("unshare", "mount", "env"))
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    mounts = [shlex.join([mount, "-t", "tmpfs", "none", str(path.resolve())]) for path in (ROOT / ".tools", ROOT)]
    script = "; ".join([*mounts, "cd /", f'exec {env} --unset=PYTHONPATH PATH=/dev/null $ONLY_INSIDE "$@"'])
    command = [unshare, *as_root, "--mount", "/bin/sh", "-ec", script, "sh", str(program)]
    return f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'


def only_inside(env: Mapping[str, object]) -> dict[str, str]:
    """Makes that script set these variables for the program alone. Their values must have no spaces."""
    return {"ONLY_INSIDE": " ".join(f"{name}={value}" for name, value in env.items())}


class Environment:
    def __init__(self, folder: Path, *distributions: str) -> None:
        self.prefix = folder / "venv"
        self.entrances = folder / "entrances"  # a script for each of its programs
        self._home = folder / "home"
        # Debian's Python cannot put pip into an environment without a further package.
        subprocess.run([PYTHON, "-I", "-m", "venv", "--without-pip", self.prefix], check=True)
        pip = [sys.executable, "-I", "-m", "pip", "--python", str(self.prefix / "bin/python")]
        subprocess.run([*pip, "install", "--quiet", "--no-compile", *map(wheel_of, distributions)], check=True)
        (self.site,) = self.prefix.glob("lib/python*/site-packages")
        self.entrances.mkdir()
        for program in (self.prefix / "bin").iterdir():
            (self.entrances / program.name).write_text(hidden(program))
            (self.entrances / program.name).chmod(0o755)

    def run(
        self, program: str, *arguments: object, env: Mapping[str, object] | None = None
    ) -> subprocess.CompletedProcess[str]:
        settings = only_inside({"HACK_HOME": self._home, "HACK_IDLE_SECONDS": 1, "HACK_SERVER": "", **(env or {})})
        command = [str(self.entrances / program), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, env={**USERS_VARIABLES, **settings}, timeout=600)

    def output(self, program: str, *arguments: object, env: Mapping[str, object] | None = None) -> str:
        done = self.run(program, *arguments, env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

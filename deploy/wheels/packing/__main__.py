"""Lays out each wheel as `./run install` lays out its tree, and has hatchling pack it."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Template

from hack_daemon.pytorch import SERIES

from packing.libraries import Libraries
from packing.licences import installed_packages, write_licences

ROOT = Path(__file__).resolve().parents[3]
SOURCES = ROOT / "deploy/wheels"
FROM_A_PROGRAM = "$ORIGIN/../lib/hack"
BUNDLE = "data/lib/hack"


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


class Packer:
    def __init__(self, build: Path, out: Path) -> None:
        self._build, self._out = build, out
        self._prefix = (build / "packages").resolve()
        self._libraries, self._packages = Libraries(self._prefix), installed_packages(self._prefix)
        self._version = subprocess.check_output([build / "bin/hackctl", "--version"], text=True).split()[-1]
        self._modules = sorted(build.glob("lib/hack/*.so"))
        self._client_libraries = self._libraries.needed_by([build / "bin/hackctl", *self._modules])

    def pack_hackctl(self, stage: Path) -> None:
        self._libraries.copy(self._build / "bin/hackctl", stage / "scripts/hackctl", FROM_A_PROGRAM)
        for module in self._modules:
            self._libraries.copy(module, stage / BUNDLE / module.name, "$ORIGIN")
        copy(ROOT / "deploy/completion.bash", stage / "data/share/bash-completion/completions/hackctl")
        authorities = self._prefix / "ssl/cacert.pem"
        self._bundle(stage, self._client_libraries, [authorities], ["cli11", "indicators", "nlohmann_json"])
        self._pack(stage, "hackctl")

    def pack_daemon(self, stage: Path) -> None:
        programs = {"hackd-cpu": self._build / "bin/hackd", "hackd-cuda": self._build / "bin/hackd_cuda"}
        for name, program in programs.items():
            self._libraries.copy(program, stage / "data/libexec" / name, FROM_A_PROGRAM)
        shutil.copytree(SOURCES / "hack_daemon", stage / "hack_daemon")
        copy(ROOT / "deploy/completion.bash", stage / "data/share/bash-completion/completions/hackd")
        copy(ROOT / "deploy/hackd.service", stage / "data/lib/systemd/system/hackd.service")
        copy(ROOT / "deploy/rank.sbatch", stage / "data/share/hack/rank.sbatch")
        copy(self._prefix / "torch/LICENSE", stage / "bundled/torch/LICENSE")  # for the code in its headers
        (dictionary,) = self._prefix.glob("share/dcmtk*/dicom.dic")
        libraries = self._libraries.needed_by(programs.values()) - self._client_libraries
        compiled_in = ["cli11", "cpp-httplib", "cuda-cudart-dev_linux-64", "nlohmann_json"]
        self._bundle(stage, libraries, [dictionary], compiled_in)
        self._pack(stage, "hack-daemon")

    def _bundle(self, stage: Path, libraries: set[Path], files: list[Path], compiled_in: list[str]) -> None:
        """`compiled_in` names the packages that give only headers."""
        copy(ROOT / "LICENSE", stage / "LICENSE")
        taken = libraries | set(files)
        owners = [each for each in self._packages if each.name in compiled_in or taken.intersection(each.files)]
        write_licences(owners, stage)
        for library in libraries:
            self._libraries.copy(library, stage / BUNDLE / self._libraries.name_of(library), "$ORIGIN")
        for file in files:
            copy(file, stage / BUNDLE / file.name)

    def _pack(self, stage: Path, name: str) -> None:
        project = Template((SOURCES / f"{name}.toml").read_text())
        (stage / "pyproject.toml").write_text(project.substitute(version=self._version, torch=SERIES))
        copy(SOURCES / "packing/hatch_build.py", stage / "hatch_build.py")
        command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(self._out)]
        subprocess.run(command, cwd=stage, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the preset `wheel`")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    packer = Packer(arguments.build.absolute(), arguments.out.absolute())
    for pack in (packer.pack_hackctl, packer.pack_daemon):
        with tempfile.TemporaryDirectory() as stage:
            pack(Path(stage))


if __name__ == "__main__":
    main()

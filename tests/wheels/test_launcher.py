"""Which program `hackd` becomes, on each kind of torch and host, and what that program loads."""

import re
import shutil
from pathlib import Path

import pytest
from daemon import Daemon
from environment import ROOT, Environment, only_inside
from hack_daemon.launcher import has_driver
from object_store import free_ports

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")


def other_torch(installed: Environment, folder: Path, version: str, cuda: str | None) -> dict[str, str]:
    """The installed libraries under another version. With no `cuda`, they are those of a build for the CPU."""
    (folder / "torch/lib").mkdir(parents=True)
    (folder / "torch/__init__.py").write_text("raise SystemExit('torch was imported')")
    (folder / "torch/version.py").write_text(f"__version__ = {version!r}\ncuda: Optional[str] = {cuda!r}\n")
    for library in (installed.site / "torch/lib").glob("*.so*"):
        if cuda or "cuda" not in library.name:
            (folder / "torch/lib" / library.name).symlink_to(library)
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def driver(tmp_path: Path) -> dict[str, str]:
    """NVIDIA's stub of the driver's library, which loads and has no GPU."""
    (tmp_path / "driver").mkdir()
    shutil.copy(ROOT / ".tools/wheel/targets/x86_64-linux/lib/stubs/libcuda.so", tmp_path / "driver/libcuda.so.1")
    return {"LD_LIBRARY_PATH": str(tmp_path / "driver")}


def loaded_by(daemon: Daemon) -> set[Path]:
    return set(map(Path, re.findall(r" r-xp .*? (/.*)", Path(f"/proc/{daemon.process.pid}/maps").read_text())))


def started(folder: Path, *flags: str, env: dict[str, str]) -> Daemon:
    return Daemon(folder, *flags, env=only_inside(env))


def assert_trains(daemon: Daemon, photos: Path) -> None:
    with daemon.client() as client:
        assert len(client.rank(photos, encoder="lenet", epochs=2, progress=False).ranking()) == 61


@pytest.mark.parametrize("version", ["2.10.0+cu130", "2.12.0", "2.110.0", "2.11.0a0+git1234", "2.11.0.dev20260101+cpu"])
def test_another_torch_is_refused(installed: Environment, version: str, tmp_path: Path) -> None:
    env = other_torch(installed, tmp_path, version, "13.0") | {"HACK_HOME": str(tmp_path / "home")}
    for done in (installed.run("hackd", "--version", env=env), installed.run("hackctl", "status", env=env)):
        assert done.returncode == 1
        assert f"is torch {version}; run: pip install 'torch==2.11.*'" in done.stderr
        assert done.stderr.count("\n") == 1


@pytest.mark.skipif(has_driver(), reason="this host has NVIDIA's driver")
def test_with_no_driver_cuda_is_not_loaded(installed: Environment, tmp_path: Path) -> None:
    with Daemon(tmp_path) as daemon:
        names = {path.name for path in loaded_by(daemon)}
        assert "this host has no NVIDIA driver" in daemon.log()
    assert {"hackd-cpu", "libtorch_cpu.so"} <= names
    assert not [name for name in names if re.match("lib(torch_cuda|cublas|cudnn)", name)]


def test_with_a_driver_cuda_is_loaded(
    installed: Environment, driver: dict[str, str], photos: Path, tmp_path: Path
) -> None:
    with started(tmp_path, env=driver) as daemon:
        assert {"hackd-cuda", "libtorch_cuda.so"} <= {path.name for path in loaded_by(daemon)}
        assert "no GPU is visible" in daemon.log()
        assert_trains(daemon, photos)


@pytest.mark.parametrize(("version", "cuda"), [("2.11.0+cpu", None), ("2.11.1+cu128", "12.8")])
def test_a_torch_without_our_cuda_works_on_the_cpu(
    installed: Environment, driver: dict[str, str], version: str, cuda: str | None, photos: Path, tmp_path: Path
) -> None:
    env = driver | other_torch(installed, tmp_path / "site", version, cuda)
    with started(tmp_path, env=env) as daemon:
        assert "hackd-cpu" in {path.name for path in loaded_by(daemon)}
        assert re.search(f"torch {re.escape(version)} .*install the build of torch for CUDA 13", daemon.log())
        assert_trains(daemon, photos)


def test_only_the_c_library_comes_from_the_host(installed: Environment, tmp_path: Path) -> None:
    """Even with the host's libraries on LD_LIBRARY_PATH."""
    with started(
        tmp_path, "--device", "cpu", env={"LD_LIBRARY_PATH": "/usr/lib/x86_64-linux-gnu:/usr/lib64"}
    ) as daemon:
        loaded = loaded_by(daemon)
    outside = [path.name for path in loaded if not path.is_relative_to(installed.prefix)]
    assert not [name for name in outside if not re.match(r"(ld|lib(c|cuda|dl|m|pthread|resolv|rt|util))[-.]", name)]
    assert [path.parent for path in loaded if re.match("lib[gi]?omp", path.name)] == [installed.site / "torch/lib"]


def test_matrix_products_go_to_torchs_mkl(installed: Environment) -> None:
    """The reference BLAS in lib/hack has the same names, and is many times slower."""
    bindings = installed.run("hackd", "--version", env={"LD_DEBUG": "bindings", "LD_BIND_NOW": 1}).stderr
    found = set(re.findall(r"file \S*/(\S+) \[0\] to \S*/(\S+) \[0\]: normal symbol `(\w+)'", bindings))
    assert ("libfaiss.so", "libtorch_cpu.so", "sgemm_") in found
    assert not [each for each in found if each[0] == "libtorch_cpu.so" and re.match("lib(c?blas|lapack)", each[1])]


def test_slurms_workers_start_from_the_launcher(installed: Environment, photos: Path, tmp_path: Path) -> None:
    """A node may have a GPU where the daemon's host has none."""
    sbatch = tmp_path / "sbatch"
    sbatch.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exit\necho "$@" >{tmp_path}/submitted\nexit 1\n')
    sbatch.chmod(0o755)
    flags = ["--executor", "slurm", "--worker-listen", f"127.0.0.1:{free_ports(1)[0]}"]
    with started(tmp_path, *flags, env={"PATH": str(tmp_path)}) as daemon:
        daemon.hackctl("rank", photos, "--encoder", "lenet", "--out", tmp_path / "out")
    assert f"--wrap=exec '{installed.prefix}/bin/hackd' 'worker'" in (tmp_path / "submitted").read_text()

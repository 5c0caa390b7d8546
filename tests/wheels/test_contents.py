"""What is in the wheels. auditwheel takes one wheel at a time, and so cannot follow libraries from one to another."""

import re
import subprocess
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest
from environment import ROOT, WHEELS, wheel_of
from packing.licences import Package, write_licences

NATIVE = ["hackctl", "hack-daemon"]
TAG = "py3-none-manylinux_2_28_x86_64"
GLIBC = {"ld-linux-x86-64", "libc", "libdl", "libm", "libpthread", "libresolv", "librt", "libutil"}
TORCH = {"libc10", "libc10_cuda", "libcudart", "libgomp", "libtorch_cpu", "libtorch_cuda"}
PACKAGES = (ROOT / ".tools/wheel").resolve()

Binaries = dict[str, dict[Path, str]]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("unpacked")
    for name in NATIVE:
        with zipfile.ZipFile(wheel_of(name)) as wheel:
            wheel.extractall(folder / name)
    return folder


@pytest.fixture(scope="module")
def binaries(unpacked: Path) -> Binaries:
    """For each wheel, its programs and libraries, and what readelf says of each."""
    readelf = [str(PACKAGES / "bin/x86_64-conda-linux-gnu-readelf"), "--wide", "--dynamic", "--version-info"]
    return {
        name: {
            file: subprocess.check_output([*readelf, file], text=True)
            for file in (unpacked / name).rglob("*")
            if file.is_file() and file.read_bytes().startswith(b"\x7fELF")
        }
        for name in NATIVE
    }


def test_there_are_three_of_at_most_60_mb() -> None:
    sizes = {wheel.name.partition("-")[0]: wheel.stat().st_size for wheel in WHEELS.iterdir()}
    assert sizes.keys() == {"hack_client", "hack_daemon", "hackctl"}
    assert max(sizes.values()) <= 60_000_000


@pytest.mark.parametrize("name", NATIVE)
def test_the_tag_holds(name: str, unpacked: Path, binaries: Binaries) -> None:
    (record,) = (unpacked / name).glob("*.dist-info/WHEEL")
    assert wheel_of(name).stem.endswith(TAG)
    assert message_from_bytes(record.read_bytes()).get_all("Tag") == [TAG]
    described = "".join(binaries[name].values())
    assert max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", described))) <= 28
    assert "GLIBC_ABI_" not in described

    bundled = {file.name for each in {"hackctl", name} for file in binaries[each]}
    outside = {needed.partition(".")[0] for needed in set(re.findall(r"NEEDED.*\[(.*)\]", described)) - bundled}
    assert outside <= (GLIBC if name == "hackctl" else GLIBC | TORCH)


def test_no_library_is_in_two_wheels(binaries: Binaries) -> None:
    """Removing one wheel would then break the other."""
    client, daemon = ({file.name for file in binaries[name]} for name in NATIVE)
    assert not client & daemon


@pytest.mark.parametrize("name", NATIVE)
def test_nothing_looks_in_the_builds_folders(name: str, binaries: Binaries) -> None:
    for file, described in binaries[name].items():
        assert re.findall(r"\((R\w*PATH)\).*\[(.*)\]", described) in (
            [("RPATH", "$ORIGIN")],
            [("RPATH", "$ORIGIN/../lib/hack")],
        ), file
        assert bytes(PACKAGES) not in file.read_bytes(), file


def test_the_programs_are_the_products_own(binaries: Binaries) -> None:
    programs = {file.name: file for name in NATIVE for file in binaries[name] if ".so" not in file.name}
    assert programs.keys() == {"hackctl", "hackd-cpu", "hackd-cuda"}
    assert not [name for name, file in programs.items() if b"pretend" in file.read_bytes().lower()]


def test_the_kernels_are_compiled_for_each_gpu(unpacked: Path) -> None:
    (program,) = unpacked.glob("hack-daemon/*.data/data/libexec/hackd-cuda")
    listing = subprocess.check_output([PACKAGES / "bin/cuobjdump", "--list-elf", program], text=True)
    assert set(re.findall(r"sm_(\d+)", listing)) == {"75", "80", "86", "90", "100", "120"}


@pytest.mark.parametrize(
    ("name", "some"),
    [
        ("hackctl", {"ca-certificates", "cli11", "libarchive", "libarrow", "libgrpc", "libstdcxx", "openssl"}),
        ("hack-daemon", {"dcmtk", "libde265", "libfaiss", "libheif", "libopencv"}),
    ],
)
def test_the_licences_are_carried(name: str, some: set[str], unpacked: Path) -> None:
    (folder,) = (unpacked / name).glob("*.dist-info/licenses")
    listed = dict(re.findall(r"^(\S+) \S+ \(\S+\): (.*)$", (folder / "NOTICE").read_text(), re.MULTILINE))
    assert some <= listed.keys()
    assert [package for package in listed if not any((folder / "bundled" / package).glob("*"))] in ([], ["libsqlite"])
    assert all("GCC-exception" in licence for licence in listed.values() if re.search(r"\bA?GPL", licence))


def test_a_library_under_the_gpl_is_refused(tmp_path: Path) -> None:
    with pytest.raises(SystemExit, match="lzo is under GPL"):
        write_licences([Package("lzo", "2.10", "0", "GPL-2.0-or-later", tmp_path, [])], tmp_path)

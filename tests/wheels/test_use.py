"""What a user does after `pip install`."""

import csv
import shutil
from pathlib import Path

import object_store
from daemon import Daemon
from environment import ROOT, Environment
from publishing import write_parquet, write_tar
from reading import pictures, read

PYTHON_USER = """
import sys, hack

assert hack.__file__.startswith(sys.prefix)
with hack.Client() as client:
    model = client.rank(sys.argv[1], name="from-python", encoder="lenet", epochs=6)
    print(len(model.ranking()), model.score_one(sys.argv[2]).class_name)
"""


def ranked(installed: Environment, source: Path, out: Path, *flags: object) -> dict[str, dict[str, str]]:
    installed.output("hackctl", "rank", source, "--out", out, *flags)
    assert (out / "report.html").stat().st_size > 0
    with (out / "ranking.csv").open() as lines:
        return {row["path"]: row for row in csv.DictReader(lines)}


def test_the_checkout_is_hidden(installed: Environment) -> None:
    program = "import os, sys; print(*(os.path.exists(path) for path in sys.argv[1:]))"
    paths = [ROOT / "run", (ROOT / ".tools/wheel").resolve(), installed.prefix]
    assert installed.output("python", "-c", program, *paths).split() == ["False", "False", "True"]


def test_the_demo_is_ranked(installed: Environment, tmp_path: Path) -> None:
    shutil.copytree(ROOT / "tests/data/fashion-mnist", tmp_path / "demo")
    assert len(ranked(installed, tmp_path / "demo", tmp_path / "out")) == 2000


def test_photos_are_ranked_with_dinov2(installed: Environment, photos: Path, tmp_path: Path) -> None:
    rows = ranked(installed, photos, tmp_path / "out")
    assert "dinov2-small" in installed.output("hackctl", "--json", "model", "show", "photos")
    trousers = {path: float(row["norm"]) for path, row in rows.items() if row["class"] == "trouser"}
    assert len(rows) == 61
    assert max(trousers, key=lambda path: trousers[path]) == "trouser/misfiled.jpg"


def test_pictures_that_need_other_libraries_are_decoded(installed: Environment, photos: Path, tmp_path: Path) -> None:
    source = shutil.copytree(photos, tmp_path / "formats")
    names = ["floats.tif", "jpeg2000.dcm", "picture.heic", "picture.jp2", "picture.jxl", "plain.dcm"]
    for name in names:
        shutil.copy(ROOT / "tests/data/formats" / name, source / "trouser")
    rows = ranked(installed, source, tmp_path / "out", "--encoder", "lenet", "--epochs", 2)
    assert {f"trouser/{name}" for name in names} <= rows.keys()


def test_parquet_is_ranked(installed: Environment, photos: Path, tmp_path: Path) -> None:
    classes = ["sneaker", "trouser"]
    files = sorted(photos.glob("*/*.jpg"))
    rows = [(f"{index}.jpg", file.read_bytes(), classes.index(file.parent.name)) for index, file in enumerate(files)]
    table = write_parquet(tmp_path / "table.parquet", rows, classes)
    ranking = ranked(installed, table, tmp_path / "out", "--encoder", "lenet", "--epochs", 2)
    assert sorted(row["class"] for row in ranking.values()) == [file.parent.name for file in files]


def test_s3_is_read(installed: Environment, tmp_path: Path) -> None:
    pets = pictures("cat/0.png", "cat/1.png", "dog/0.png")
    with object_store.running(tmp_path) as store:
        assert read(store.put("pets", pets), env=store.environment()).files == pets


def test_python_starts_a_daemon_and_reads_an_archive(installed: Environment, photos: Path, tmp_path: Path) -> None:
    files = {str(file.relative_to(photos)): file.read_bytes() for file in photos.glob("*/*.jpg")}
    archive = write_tar(tmp_path / "photos.tar.gz", files)
    assert installed.output("python", "-c", PYTHON_USER, archive, photos / "trouser/5.jpg") == "61 trouser\n"


def test_hack_prove_runs_the_daemon_and_pytorch(installed: Environment, tmp_path: Path) -> None:
    flags = ["--device", "cpu", "--small", "--only", "score", "--time-factor", "inf"]
    installed.output("hack-prove", *flags, "--out", tmp_path / "report.txt")
    assert "2.11." in (tmp_path / "report.txt").read_text()


def test_the_clients_work_without_the_daemon_or_torch(installed: Environment, photos: Path, tmp_path: Path) -> None:
    clients = Environment(tmp_path, "hack-client", "hackctl")
    assert not (clients.site / "torch").exists()
    assert "hackd is neither beside hackctl nor on PATH" in clients.run("hackctl", "status").stderr
    with Daemon(tmp_path / "daemon") as daemon:
        clients.output("hackctl", "--server", daemon.address, "dataset", "submit", photos)
        program = "import sys, hack; print(*(each.name for each in hack.Client(sys.argv[1]).datasets()))"
        assert clients.output("python", "-c", program, daemon.address) == "photos@1\n"

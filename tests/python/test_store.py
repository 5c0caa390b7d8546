"""A full disk, damage, and backups."""

import errno
import io
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from daemon import Daemon, run
from PIL import Image

import hack

NAMESPACE = ["unshare", "--user", "--map-root-user", "--mount"]


def noise(count, seed):
    """PNG files of 190 KiB, which do not compress."""
    files = []
    for pixels in np.random.default_rng(seed).integers(256, size=(count, 256, 256, 3), dtype=np.uint8):
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=0)
        files.append(file.getvalue())
    return files


def fill(path):
    with path.open("ab", buffering=0) as file, pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        while True:
            file.write(bytes(1 << 20))


def test_on_a_full_disk_writes_fail_clearly_while_scoring_and_deleting_work(tmp_path, pairs):
    disk = tmp_path / "disk"
    disk.mkdir()
    # The shell keeps the disk mounted, and starts the daemon again each time that it ends.
    script = f'mount -t tmpfs -o size=64m none {disk} && while :; do setpriv --pdeathsig KILL "$@"; done'
    if run(*NAMESPACE, "mount", "-t", "tmpfs", "none", disk).returncode != 0:
        pytest.skip("this system lets no user mount a small disk")
    with Daemon(tmp_path, data=disk / "data", launcher=[*NAMESPACE, "sh", "-c", script, "sh"]) as daemon:
        inside = Path(f"/proc/{daemon.process.pid}/root{disk}")
        client = daemon.client(retry_seconds=30)
        model = client.rank(*pairs, name="small", epochs=1, progress=False)
        client.train("small", name="spare", epochs=1, progress=False)
        client.submit(noise(120, 1), name="large", progress=False)
        with pytest.raises(hack.Exhausted, match="disk is full"):
            client.submit(noise(200, 2), name="larger", progress=False)
        client.submit(noise(10, 3), name="fits", progress=False)

        job = client.start("small", name="doomed", epochs=200)
        fill(inside / "filler")
        with pytest.raises(hack.JobFailed, match="disk is full"):
            job.wait(progress=False)
        fill(inside / "filler")
        os.kill(daemon.workers()[0], 9)
        assert len(model.score(pairs[0])) == 80
        fill(inside / "filler")
        with pytest.raises(hack.Exhausted, match="disk is full"):
            client.submit(noise(10, 4), name="more", progress=False)
        for resource, name in {"model": "spare", "dataset": "large"}.items():
            assert daemon.hackctl(resource, "delete", name).stdout == f"deleted {name}@1\n"
        client.submit(noise(10, 4), name="more", progress=False)
        assert daemon.hackctl("backup", tmp_path / "copy").returncode == 0
    assert "sound; data sets: 3, models: 1" in run("hackd", "verify", tmp_path / "copy").stdout


def test_deleting_gives_the_space_back_and_spares_a_running_job(tmp_path, photos):
    with Daemon(tmp_path) as daemon, daemon.client() as client:

        def used():
            return sum(
                path.stat().st_size for path in daemon.data.rglob("*") if path.is_file() and path.name != "reserve"
            )

        client.submit(noise(30, 1), name="noise", progress=False)
        assert used() > 5_000_000
        job = client.start("noise", encoder="lenet", epochs=2)
        daemon.hackctl("dataset", "delete", "noise")
        assert job.wait(progress=False).score_one(photos / "trouser/0.png").norm > 0
        daemon.hackctl("model", "delete", "noise")
        assert used() < 650_000  # the empty tables and indexes take a page each


@pytest.fixture(scope="module")
def backed_up(tmp_path_factory, pairs):
    folder = tmp_path_factory.mktemp("live")
    with Daemon(folder) as daemon, daemon.client() as client:
        model = client.rank(*pairs, name="d", epochs=2, progress=False)
        client.start("d", name="running", epochs=1_000_000)
        yield daemon, model


@pytest.fixture
def backup(backed_up, tmp_path):
    assert "copied the store" in backed_up[0].hackctl("backup", tmp_path / "copy").stdout
    return tmp_path / "copy"


def test_a_backup_is_a_data_folder(backed_up, backup, tmp_path, pairs):
    live, model = backed_up
    assert "is there already" in live.hackctl("backup", backup).stderr
    assert "in use by another hackd" in run("hackd", "verify", live.data).stderr
    assert "not a data folder" in run("hackd", "verify", tmp_path).stderr
    assert "sound; data sets: 1, models: 1, stored files: 80" in run("hackd", "verify", "--data-dir", backup).stdout
    with Daemon(tmp_path, data=backup) as restored, restored.client() as client:
        client.job(2).cancel()
        assert client.model("d").score(pairs[0]) == model.score(pairs[0])
        assert client.train("d", epochs=2, progress=False).ranking() == model.ranking()


def test_a_backup_copied_over_a_crashed_folder_is_still_itself(backup, tmp_path, pairs):
    with Daemon(tmp_path) as daemon, daemon.client() as client:
        client.submit(*pairs, name="later", progress=False)
        daemon.kill()
        assert (daemon.data / "hack.db-wal").stat().st_size > 0
        shutil.copytree(backup, daemon.data, dirs_exist_ok=True)
    assert "sound; data sets: 1, models: 1" in run("hackd", "verify", daemon.data).stdout


def test_packs_are_kept_when_the_database_is_gone(backup, tmp_path):
    for lose in (lambda file: file.write_bytes(b""), Path.unlink):
        lose(backup / "hack.db")
        assert "missing or empty" in run("hackd", "--data-dir", backup, "--listen", f"unix:{tmp_path}/s").stderr
        assert (backup / "packs/1").exists()


def flip_a_bit(folder, table, column):
    with closing(sqlite3.connect(folder / "hack.db")) as store, store, store.blobopen(table, column, 1) as blob:
        blob[len(blob) - 1] ^= 1


@pytest.mark.parametrize("column", ["weights", "bank", "norms", "mean"])
def test_damaged_weights_never_score(backup, tmp_path, column):
    flip_a_bit(backup, "model_classes", column)
    verified = run("hackd", "verify", backup)
    assert (verified.returncode, verified.stdout) == (
        1,
        "1 of hack.db's pages have changed since hackd wrote them, in the tables model_classes\n"
        "model d@1 of project default has damaged weights in class 'sneaker'\n",
    )
    with Daemon(tmp_path, data=backup) as daemon:
        code, message = daemon.refusal("BatchScore", model="projects/default/models/d")
        assert code == "DATA_LOSS"
        assert "class 'sneaker' are damaged" in message


def test_damaged_features_are_made_again_and_a_damaged_pack_fails_the_job(backed_up, backup, tmp_path):
    flip_a_bit(backup, "features", "data")
    assert "features of 1 files are damaged" in run("hackd", "verify", backup).stdout
    with Daemon(tmp_path, data=backup) as daemon, daemon.client() as client:
        client.job(2).cancel()
        assert client.train("d", epochs=2, progress=False).ranking() == backed_up[1].ranking()
        assert "features: 1 new files" in daemon.log()
        os.truncate(backup / "packs/1", 1000)
        with pytest.raises(hack.JobFailed, match="packs/1 is damaged"):
            client.train("d", size=20, progress=False)


def test_verify_reports_a_damaged_database(backup):
    os.truncate(backup / "hack.db", (backup / "hack.db").stat().st_size // 2)
    verified = run("hackd", "verify", backup)
    assert verified.returncode == 1
    assert "hack.db" in verified.stdout

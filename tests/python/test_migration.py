"""The oldest release's data folder, in format 1, when its migration is killed or finds the disk full."""

import filecmp
import re
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from daemon import Daemon, run
from release import FOLDER, ONE_THREAD, Release
from reviewing import DROP, Project
from test_releases import (
    OFFLINE,
    assert_same_answers,
    assert_same_ranking,
    assert_same_scores,
    assert_unfinished_work_ends,
)
from test_store import NAMESPACE, fill

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")

RELEASE = Release(FOLDER / "a0a382d")
RESERVE_BYTES = 16 << 20
BALLAST_ROWS = 24_000  # 20 MiB, which is more than the reserve
LONG_NAME = "x" * 800
BALLAST = f"""
CREATE TEMP TABLE model AS SELECT * FROM models WHERE name = 'orphan';
CREATE TEMP TABLE class AS SELECT * FROM model_classes WHERE model_id = (SELECT id FROM model);
UPDATE model SET id = 1000, project = 'ballast', job_id = NULL, image_count = {BALLAST_ROWS};
UPDATE class SET model_id = 1000, image_count = {BALLAST_ROWS};
INSERT INTO models SELECT * FROM model;
INSERT INTO model_classes SELECT * FROM class;
WITH RECURSIVE places (place) AS (SELECT 1 UNION ALL SELECT place + 1 FROM places WHERE place < {BALLAST_ROWS})
INSERT INTO rankings (model_id, ordinal, path, rank, typicality, norm, x, y, kind)
SELECT 1000, place, '{LONG_NAME}' || place, place, 0.5, place / 1e4, 0, 0, 0 FROM places;
"""


def old_folder(parent, *, ballast):
    """As the release left it, with its reserve. Ballast is a large model in a project of its own."""
    data = RELEASE.unpack("data", parent)
    (data / "reserve").write_bytes(bytes(RESERVE_BYTES))
    if ballast:
        with closing(sqlite3.connect(data / "hack.db")) as store:
            store.executescript(BALLAST)
    return data


def format_of(data, scratch):
    """Reads a copy, since SQLite would tidy the log that the next daemon has to meet."""
    copy = shutil.copytree(data, scratch / "copy", ignore=shutil.ignore_patterns("reserve"))
    with closing(sqlite3.connect(copy / "hack.db")) as store:
        (version,) = store.execute("PRAGMA user_version").fetchone()
    shutil.rmtree(copy)
    return version


def assert_whole(daemon, scratch):
    assert_same_answers(daemon, RELEASE)
    for name in RELEASE.contents["models"]:
        assert_same_ranking(daemon, RELEASE, name)
    assert_same_scores(daemon, RELEASE, "anchored", scratch)


def assert_ballast_whole(daemon):
    with daemon.client(project="ballast") as client:
        rows = [(row.path, row.rank, row.norm) for row in client.model("orphan").ranking()]
    assert rows == [(f"{LONG_NAME}{place}", place, place / 1e4) for place in range(1, BALLAST_ROWS + 1)]


def assert_sound(*command):
    verified = run(*command)
    assert verified.returncode == 0, verified.stdout + verified.stderr


def test_a_migration_that_is_killed_half_way_starts_again(tmp_path):
    data = old_folder(tmp_path, ballast=True)
    for log_bytes in (1 << 20, 12 << 20):
        # The kernel ends the daemon, with no chance to tidy up, at the write that takes its log past this size.
        limits = ["prlimit", f"--fsize={log_bytes}", "--core=0"]
        killed = run(*limits, "hackd", "--data-dir", data, "--listen", f"unix:{tmp_path}/s", "--idle-exit", 1)
        assert killed.returncode == -signal.SIGXFSZ, killed.stderr
        assert (data / "hack.db-wal").stat().st_size == log_bytes
        assert format_of(data, tmp_path) == 1
    with Daemon(tmp_path, *ONE_THREAD, data=data, env=OFFLINE) as daemon:
        assert_whole(daemon, tmp_path)
        assert_ballast_whole(daemon)
        assert_unfinished_work_ends(daemon, RELEASE)
    assert format_of(data, tmp_path) > 1
    assert_sound("hackd", "verify", data)


def test_only_the_features_that_the_release_misread_are_made_again(tmp_path):
    data = old_folder(tmp_path, ballast=False)
    with closing(sqlite3.connect(data / "hack.db")) as store, store:
        # Two files get a third's features, which are whole by their checksum.
        cached = (
            "FROM features JOIN files ON files.id = file_id WHERE project = 'default' AND preprocessing = 'grey-28-v1'"
        )
        third, *misread = [
            row[0]
            for row in store.execute(
                f"SELECT min(features.id) {cached} AND data IS NOT NULL GROUP BY input_hash ORDER BY 1 LIMIT 3"
            )
        ]
        columns = "input_hash, checksum, signature, code, data"
        for each in misread:
            store.execute(
                f"UPDATE features SET ({columns}) = (SELECT {columns} FROM features WHERE id = ?) WHERE id = ?",
                (third, each),
            )
    rankings, made = [], []
    for folder in (data, old_folder(tmp_path / "sound", ballast=False)):
        with Daemon(folder.parent, *ONE_THREAD, data=folder, env=OFFLINE) as daemon, daemon.client() as client:
            job = client.start("photos", name="again", epochs=2)
            rankings.append(job.wait(progress=False).ranking())
            made.append(int(re.search(r"features: (\d+) new files", daemon.hackctl("job", "logs", job.id).stdout)[1]))
    assert rankings[0] == rankings[1]
    assert made[0] == made[1] + len(misread) < len(rankings[0]) / 10


def test_a_model_of_the_release_can_be_reviewed_and_trained_again_with_decisions(tmp_path):
    with Daemon(tmp_path, *ONE_THREAD, data=old_folder(tmp_path, ballast=False), env=OFFLINE) as daemon:
        project = Project(daemon, "default")
        rows = sorted(project.ranking("anchored"), key=lambda row: -row.norm)
        lists = {
            "outlier": [row.id for row in rows if row.outlier],
            "any": [row.id for row in rows if row.suggested_class or row.duplicate_of],
            "mislabelled": [row.id for row in rows if row.suggested_class],
            "copy": [row.id for row in rows if row.duplicate_of],
        }
        assert project.lists("anchored") == {name: (len(paths), 0) for name, paths in lists.items()}
        for name, paths in lists.items():
            assert sorted(project.paths("anchored", list=name, page_size=2)) == sorted(paths)
        assert project.paths("anchored", list="outlier")[0] == lists["outlier"][0]
        project.decide("anchored", dict.fromkeys(lists["copy"], DROP))
        assert project.lists("anchored")["copy"] == (len(lists["copy"]), len(lists["copy"]))
        again = project.finish(project.start("photos", "again", use_decisions=True))
        assert {row.id for row in project.ranking(again)} == {row.id for row in rows} - set(lists["copy"])


class SmallDisk:
    """A program that is started through `launcher` finds it at `inside`, and the test finds it at `outside`."""

    def __init__(self, holder, inside):
        self.launcher = ["nsenter", "--target", holder, "--user", "--mount", "--preserve-credentials"]
        self.inside = inside
        self.outside = Path(f"/proc/{holder}/root{inside}")

    def fill_beside(self, data):
        shutil.copytree(data, self.outside / "data")
        fill(self.outside / "filler")
        return self.inside / "data"


@pytest.fixture
def disk(tmp_path):
    (inside := tmp_path / "disk").mkdir()
    script = f"mount -t tmpfs -o size=128m none {inside} && echo mounted && cat"
    with subprocess.Popen([*NAMESPACE, "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system lets no user mount a small disk")
        yield SmallDisk(holder.pid, inside)


def test_on_a_full_disk_the_migration_spends_the_reserve(disk, tmp_path):
    data = disk.fill_beside(old_folder(tmp_path, ballast=False))
    with Daemon(tmp_path, *ONE_THREAD, data=data, env=OFFLINE, launcher=disk.launcher) as daemon:
        assert_whole(daemon, tmp_path)
    assert format_of(disk.outside / "data", tmp_path) > 1
    assert_sound(*disk.launcher, "hackd", "verify", data)


def test_a_migration_that_does_not_fit_changes_nothing_and_works_once_there_is_room(disk, tmp_path):
    original = old_folder(tmp_path, ballast=True)
    data = disk.fill_beside(original)
    refused = run(*disk.launcher, "hackd", "--data-dir", data, "--listen", f"unix:{tmp_path}/s", "--idle-exit", 1)
    assert refused.returncode == 1
    assert "disk is full" in refused.stderr
    assert "nothing was changed" in refused.stderr
    assert format_of(disk.outside / "data", tmp_path) == 1
    assert filecmp.cmp(original / "hack.db", disk.outside / "data/hack.db", shallow=False)

    (disk.outside / "filler").unlink()
    with Daemon(tmp_path, *ONE_THREAD, data=data, env=OFFLINE, launcher=disk.launcher) as daemon:
        assert_whole(daemon, tmp_path)
        assert_ballast_whole(daemon)
        assert_unfinished_work_ends(daemon, RELEASE)
    assert format_of(disk.outside / "data", tmp_path) > 1
    assert (disk.outside / "data/reserve").stat().st_size == RESERVE_BYTES
    assert_sound(*disk.launcher, "hackd", "verify", data)

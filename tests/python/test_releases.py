"""Today's programs against what each release left in tests/releases/. See docs/releases.md."""

import os
from contextlib import ExitStack
from functools import cache

import numpy as np
import pytest
import surface
from daemon import Daemon, run
from PIL import Image
from release import (
    ONE_THREAD,
    UNFINISHED,
    csv_rows,
    differences,
    json_documents,
    printed,
    ranking,
    releases,
    scores,
    this_cpu,
)

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")

RELEASES = releases()
OFFLINE = {"HF_HUB_OFFLINE": "1"}
SCORE_TOLERANCE = 1e-4  # as docs/method.md promises
# docs/releases.md has the measurements behind these two.
TRAINING_TOLERANCE = 1e-3
MEAN_NORM_TOLERANCE = 0.06
FIRST = "a0a382d"
LEAST_AGREEMENT = 0.9
LEAST_UNLABELLED_AGREEMENT = 0.5  # an image is ranked within its kind, and a screened bank gives other kinds
OVER_PIXELS = ("lenet", "resnet20")

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def models_of(release, having):
    return [name for name, model in release.contents["models"].items() if model[having]]


def each_model(having="encoder"):
    cases = [
        pytest.param(release, name, id=f"{release.name}-{name}")
        for release in RELEASES
        for name in models_of(release, having)
    ]
    return pytest.mark.parametrize(("release", "name"), cases)


@cache
def is_cached(backbone):
    return run("hackd", "fetch", backbone, env=OFFLINE).returncode == 0


def has_weights(release, name):
    """In CI they must be there, so that a test fails for the lack of them and is not skipped."""
    encoder = release.contents["models"][name]["encoder"]
    return encoder in (*OVER_PIXELS, "mlp") or os.environ.get("CI") or is_cached(encoder)


def need_weights(release, name):
    if not has_weights(release, name):
        pytest.skip("it needs the weights that `hackd fetch` downloads")


def open_data_folder(release, folder):
    return Daemon(folder, *ONE_THREAD, data=release.unpack("data", folder), env=OFFLINE)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Gives the daemon that tests share on a release's data folder. Its unfinished jobs would only be in the way."""
    with ExitStack() as daemons:

        @cache
        def daemon_for(release):
            daemon = daemons.enter_context(open_data_folder(release, tmp_path_factory.mktemp("release")))
            cancel_jobs(daemon, release)
            return daemon

        yield daemon_for


@pytest.fixture(scope="module")
def replica(tmp_path_factory):
    """Gives one `hackd --serve` for all of a release's model files, since starting it is most of the cost."""
    with ExitStack() as daemons:

        @cache
        def replica_for(release):
            folder = tmp_path_factory.mktemp("replica")
            names = [name for name in models_of(release, having="has_file") if has_weights(release, name)]
            files = [release.model_file(name, folder) for name in names]
            return daemons.enter_context(Daemon(folder, *ONE_THREAD, "--serve", *files, env=OFFLINE))

        yield replica_for


def cancel_jobs(daemon, release):
    for job_id in reversed(release.contents["jobs"].values()):
        daemon.refusal("CancelJob", name=f"projects/{UNFINISHED}/jobs/{job_id}")  # it may have ended already


def assert_same_answers(daemon, release):
    for expected in release.expected("answers.jsonl"):
        answer = json_documents(printed(daemon, "--json", *expected["command"].split()))
        assert not list(differences(expected["answer"], answer, where=expected["command"]))


def assert_same_ranking(daemon, release, name, stored_as=None):
    with daemon.client() as client:
        rows = ranking(client.model(stored_as or name))
    assert not list(differences(release.expected(f"{name}/ranking.jsonl"), rows))
    rows = csv_rows(printed(daemon, "ranking", stored_as or name, "--format", "csv"))
    assert not list(differences(release.expected(f"{name}/ranking.csv"), rows))


def assert_same_scores(daemon, release, name, folder, stored_as=None):
    with daemon.client() as client:
        rows = scores(client.model(stored_as or name), release.unpack("new", folder))
    assert not list(differences(release.expected(f"{name}/scores.jsonl"), rows, SCORE_TOLERANCE))


def assert_trained_alike(model, release, name):
    expected = release.expected(f"{name}/ranking.jsonl")
    old, new = ({row["path"]: row for row in rows} for rows in (expected, ranking(model)))
    assert old.keys() == new.keys()
    if release.contents["cpu"] != this_cpu():
        # Other rounding can turn a principal component round, or give an image another particle.
        assert np.mean([abs(old[path]["norm"] - new[path]["norm"]) for path in old]) <= MEAN_NORM_TOLERANCE
        return
    for row in expected:  # two images may change places if their norms are too close to tell apart
        gaps = [abs(row["norm"] - other["norm"]) for other in expected if other["class_name"] == row["class_name"]]
        if any(0 < gap <= 2 * TRAINING_TOLERANCE for gap in gaps):
            del row["rank"], row["typicality"]
    assert not list(differences(old, new, TRAINING_TOLERANCE))


def assert_trained_anew(model, release, name):
    """The anchored recipe has changed on purpose since the first release: it screens a class, and fills the centre.
    So its norms differ, and only their order must broadly agree."""
    if release.name != FIRST or name == "paper":
        assert_trained_alike(model, release, name)
        return
    old, new = (
        {row["path"]: row for row in rows} for rows in (release.expected(f"{name}/ranking.jsonl"), ranking(model))
    )
    assert {path: row["class_name"] for path, row in old.items()} == {
        path: row["class_name"] for path, row in new.items()
    }
    agreement = np.corrcoef([[rows[path]["typicality"] for path in old] for rows in (old, new)])[0, 1]
    assert agreement > (LEAST_UNLABELLED_AGREEMENT if name == "unlabelled" else LEAST_AGREEMENT)


def assert_unfinished_work_ends(daemon, release):
    upload = daemon.call("FinishUpload", upload=release.contents["upload"]["name"])
    assert upload.dataset.image_count == release.contents["upload"]["images"]
    with daemon.client(project=UNFINISHED) as client:
        for name, check in {"stopped": assert_trained_alike, "queued": assert_trained_anew}.items():
            check(client.job(release.contents["jobs"][name]).wait(progress=False), release, name)
    log = printed(daemon, "--project", UNFINISHED, "job", "logs", release.contents["jobs"]["stopped"])
    assert log.count("goes on from its checkpoint") == 1


def test_the_first_release_is_found():
    assert FIRST in [release.name for release in RELEASES]


@each_release
def test_no_command_flag_column_or_python_name_has_gone(release, tmp_path):
    today = set(surface.describe(tmp_path))
    assert not [fact for fact in (release.folder / "surface.txt").read_text().splitlines() if fact not in today]


@each_release
def test_verify_passes_and_changes_nothing(release, tmp_path):
    data = release.unpack("data", tmp_path)
    before = {path: path.read_bytes() for path in data.rglob("*") if path.is_file()}
    verified = run("hackd", "verify", data)
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert f"models: {len(release.contents['models'])}," in verified.stdout
    assert not [path.name for path, content in before.items() if path.read_bytes() != content]


@each_release
def test_the_lists_are_the_same_and_the_unfinished_work_ends(release, tmp_path):
    with open_data_folder(release, tmp_path) as daemon:
        assert_same_answers(daemon, release)
        assert_unfinished_work_ends(daemon, release)


@each_model()
def test_a_stored_model_has_its_ranking_and_its_report(release, name, shared, tmp_path):
    daemon = shared(release)
    assert_same_ranking(daemon, release, name)
    first = release.expected(f"{name}/ranking.jsonl")[0]
    printed(daemon, "report", name, "--out", tmp_path / "report.html")
    assert f'"{first["path"]}"' in (tmp_path / "report.html").read_text()
    printed(daemon, "report", name, "--class", first["class_name"], "--size", 256, "--out", tmp_path / "disk.png")
    assert Image.open(tmp_path / "disk.png").size == (256, 256)


@each_model()
def test_a_stored_model_scores_the_same(release, name, shared, tmp_path):
    need_weights(release, name)
    assert_same_scores(shared(release), release, name, tmp_path)


@each_model(having="dataset")
def test_training_again_gives_the_same_ranking(release, name, shared):
    need_weights(release, name)
    recorded = release.contents["models"][name]
    with shared(release).client() as client:
        options = recorded["options"] | {"encoder": recorded["encoder"]}
        model = client.train(recorded["dataset"], name=f"{name}-retrained", progress=False, **options)
        assert_trained_anew(model, release, name)


@each_model(having="has_file")
def test_a_model_file_imports_and_so_does_its_export(release, name, shared, tmp_path):
    need_weights(release, name)
    daemon = shared(release)
    printed(daemon, "model", "export", name, tmp_path / "stored.hack")
    files = {"old": release.model_file(name, tmp_path), "stored": tmp_path / "stored.hack", "again": tmp_path / "old"}
    for origin, file in files.items():
        printed(daemon, "model", "import", file, "--name", imported := f"{name}-{origin}")
        assert_same_ranking(daemon, release, name, imported)
        assert_same_scores(daemon, release, name, tmp_path, imported)
        printed(daemon, "model", "export", imported, tmp_path / origin)


@each_model(having="has_file")
def test_a_model_file_serves(release, name, replica, tmp_path):
    need_weights(release, name)
    assert_same_scores(replica(release), release, name, tmp_path)

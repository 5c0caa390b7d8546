"""DiffModels, on models whose differences are known."""

from typing import Any

import numpy as np
import pytest
from daemon import Daemon
from model_file import replace_results
from release import releases

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")
PARENT = "projects/default"
Files = list[tuple[str, str, int]]  # a path, a class, and a number that stands for the bytes
STEADY: Files = [(f"{name}/{index}", name, 100 + index) for index, name in enumerate("ab" * 4)]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory: pytest.TempPathFactory) -> Any:
    with Daemon(tmp_path_factory.mktemp("diff")) as started:
        yield started


def train(daemon: Daemon, name: str, files: Files) -> None:
    upload = daemon.call("CreateUpload", parent=PARENT, dataset_id=name).upload
    inputs = [
        {"id": path, "class_name": label, "embedding": {"values": np.random.default_rng(content).normal(size=4)}}
        for path, label, content in files
    ]
    daemon.call("AppendInputs", upload=upload, inputs=inputs)
    daemon.call("FinishUpload", upload=upload)
    with daemon.client() as client:
        client.train(name, recipe="paper", epochs=1, progress=False)


def diff(daemon: Daemon, earlier: str, later: str) -> list[tuple[str, str, str]]:
    parts = daemon.call("DiffModels", model=f"{PARENT}/models/{earlier}", other_model=f"{PARENT}/models/{later}")
    return [(change.before.id, change.after.id, change.changes) for part in parts for change in part.changes]


@pytest.fixture(scope="module")
def versions(daemon: Daemon) -> None:
    earlier = [("a/gone", "a", 1), ("a/old", "a", 2), ("a/edited", "a", 3), ("a/astray", "a", 4), ("flat", "a", 5)]
    later = [("a/come", "a", 11), ("a/new", "a", 2), ("a/edited", "a", 13), ("b/astray", "b", 4), ("flat", "b", 5)]
    earlier += [("a/left", "a", 6), ("a/right", "a", 7), ("a/both", "a", 8)]
    later += [("a/left", "a", 7), ("a/right", "a", 6), ("b/other", "b", 8)]
    train(daemon, "set", STEADY + earlier)
    train(daemon, "set", STEADY + later)


def test_each_kind_of_change_is_named(daemon, versions):
    changes = diff(daemon, "set@1", "set@2")
    assert sorted(changes) == [
        ("", "a/come", "added"),
        ("a/astray", "b/astray", "moved"),
        ("a/both", "b/other", "renamed moved"),
        ("a/edited", "a/edited", "replaced"),
        ("a/gone", "", "removed"),
        ("a/left", "a/right", "renamed"),
        ("a/old", "a/new", "renamed"),
        ("a/right", "a/left", "renamed"),
        ("flat", "flat", "moved"),
    ]
    order = [row.id for row in daemon.call("ListRanking", parent=f"{PARENT}/models/set@2").images] + [""]
    assert changes == sorted(changes, key=lambda change: order.index(change[1]))
    opposite = {"added": "removed", "removed": "added"}
    backwards = [(after, before, opposite.get(words, words)) for before, after, words in changes]
    assert sorted(diff(daemon, "set@2", "set@1")) == sorted(backwards)
    assert diff(daemon, "set@2", "set") == []


def test_twins_keep_their_own_paths(daemon):
    stay = [("a/x", "a", 1), ("a/twin of x", "a", 1), ("a/y", "a", 2), ("a/z", "a", 3)]
    train(daemon, "twins", [*STEADY, *stay, ("a/third x", "a", 1), ("a/z two", "a", 3), ("a/z three", "a", 3)])
    train(daemon, "twins", [*STEADY, *stay, ("a/twin of y", "a", 2), ("b/z three", "b", 3), ("a/z four", "a", 3)])
    changes = [
        (before, after, words.removesuffix(" findings")) for before, after, words in diff(daemon, "twins@1", "twins")
    ]
    assert sorted(change for change in changes if change[2] != "findings") == [
        ("", "a/twin of y", "added"),
        ("a/third x", "", "removed"),
        ("a/z three", "b/z three", "moved"),
        ("a/z two", "a/z four", "renamed"),
    ]


def test_other_findings_are_a_change(daemon, versions, tmp_path):
    with daemon.client() as client:
        client.model("set@1").export(tmp_path / "model.hack")
        replace_results(tmp_path / "model.hack", {"a/0": {"findings": "blurry"}, "a/old": {"findings": "dark"}})
        client.import_model(tmp_path / "model.hack", name="found")
    assert sorted(diff(daemon, "set@1", "found")) == [("a/0", "a/0", "findings"), ("a/old", "a/old", "findings")]
    assert ("a/old", "a/new", "renamed findings") in diff(daemon, "found", "set@2")


def test_a_model_without_hashes_is_compared_by_path(daemon, tmp_path):
    (first,) = [release for release in releases() if release.name == "a0a382d"]
    with daemon.client() as client:
        old = client.import_model(first.model_file("embeddings", tmp_path), name="old").ranking()
        unrelated = client.import_model(first.model_file("paper", tmp_path), name="unrelated").ranking()
    files = [(row.path, row.class_name, index) for index, row in enumerate(old)]
    train(daemon, "new", [(files[1][0], "elsewhere", 1), *files[2:], ("come", "elsewhere", 999)])
    assert sorted(diff(daemon, "old", "new")) == sorted(
        [(files[0][0], "", "removed"), (files[1][0], files[1][0], "moved"), ("", "come", "added")]
    )
    assert diff(daemon, "old", "old") == []
    gone = {before for before, _, words in diff(daemon, "old", "unrelated") if words == "removed"}
    assert gone == {row.path for row in old} - {row.path for row in unrelated}


def test_a_long_diff_is_whole(daemon, versions):
    train(daemon, "long", [(f"a/many {index}", "a", 1000 + index) for index in range(5000)])
    changes = diff(daemon, "set@1", "long")
    assert len(set(changes)) == len(changes) == 5000 + 16


def test_another_projects_model_is_refused_whether_or_not_it_exists(daemon, versions, tmp_path):
    def refusal() -> tuple[str, str]:
        status, message = daemon.refusal(
            "DiffModels", model=f"{PARENT}/models/set", other_model="projects/far/models/set"
        )
        return status, message

    absent = refusal()
    with daemon.client() as own, daemon.client(project="far") as far:
        own.model("set").export(tmp_path / "model.hack")
        far.import_model(tmp_path / "model.hack")
    assert refusal() == absent
    assert absent[0] == "INVALID_ARGUMENT"
    assert "one project" in absent[1]
    assert (
        daemon.refusal("DiffModels", model=f"{PARENT}/models/set", other_model=f"{PARENT}/models/no")[0] == "NOT_FOUND"
    )

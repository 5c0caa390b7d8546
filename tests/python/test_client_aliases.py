"""Aliases from Python, and handles that follow them."""

import getpass
import uuid
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

import hack
from hack import _model, _scoring

VECTORS = np.random.default_rng(0).normal(size=(40, 8)).astype(np.float32)


@pytest.fixture(scope="module")
def files(client, tmp_path_factory):
    """Two models that differ in their sizes, their classes and their norms."""
    folder = tmp_path_factory.mktemp("models")
    client.rank(VECTORS, ["a", "b"] * 20, name="first", epochs=1, progress=False).export(folder / "1.hack")
    client.rank(VECTORS[:30] + 1, ["a", "c"] * 15, name="second", epochs=1, progress=False).export(folder / "2.hack")
    return folder / "1.hack", folder / "2.hack"


@pytest.fixture
def name():
    return f"gate-{uuid.uuid4().hex}"


@pytest.fixture
def versions(client, files, name):
    """The alias prod names the first."""
    first, second = (client.import_model(file, name=name) for file in files)
    client.set_alias(first, "prod")
    return first, second


def test_an_alias_is_moved_rolled_back_and_deleted_with_a_record(client, versions, name):
    first, second = versions
    moved = client.set_alias(f"{name}@2", "prod")
    assert (moved.old_version, moved.new_version, moved.author) == (1, 2, getpass.getuser())
    client.set_alias(second, "canary")
    assert (first.aliases, second.aliases) == ([], ["canary", "prod"])
    with pytest.raises(hack.HackError, match="prod"):
        client.delete_model(second)
    assert client.roll_back_alias(f"{name}@prod").new_version == 1
    assert client.delete_alias(f"{name}@canary").new_version is None
    assert [(each.action, each.old_version, each.new_version) for each in client.alias_history(f"{name}@prod")] == [
        ("set", None, 1),
        ("set", 1, 2),
        ("roll-back", 2, 1),
    ]
    assert [each.alias for each in client.alias_history(first)] == ["prod", "prod", "canary", "prod", "canary"]


def test_slips_with_aliases_are_named(client, versions, name):
    with pytest.raises(hack.NotFound, match="staging"):
        client.model(f"{name}@staging")
    with pytest.raises(hack.InvalidInput, match="MODEL@ALIAS"):
        client.roll_back_alias(f"{name}@1")
    with pytest.raises(hack.InvalidInput, match="an alias is a letter"):
        client.set_alias(versions[0], "2nd")


def test_only_a_handle_of_an_alias_follows_it(client, files, versions, name):
    first, second = versions
    gate, newest = client.model(f"{name}@prod"), client.model(name)
    pinned = gate.pinned()
    for version in (first, second, first):
        client.set_alias(version, "prod")
        for fact in ("name", "version", "classes", "image_count", "dataset", "created", "finding_counts"):
            assert getattr(gate, fact) == getattr(version, fact)
        assert gate.score(VECTORS[:3]) == version.score(VECTORS[:3])
        assert gate.score_one(VECTORS[0]) == version.score_one(VECTORS[0])
        assert (gate.ranking(), gate.select(0.5)) == (version.ranking(), version.select(0.5))
        assert f"@prod' (version {version.version})" in repr(gate)
        assert (pinned.name, pinned.classes) == (first.name, ["a", "b"])
    assert (gate.alias, pinned.alias, second.classes) == ("prod", None, ["a", "c"])
    client.import_model(files[0], name=name)
    assert newest.name == second.name


def test_no_call_fails_while_versions_come_and_go(client, files, versions, name):
    gate, done = client.model(f"{name}@prod"), Event()
    answers = [(version.score(VECTORS[:2]), version.ranking()) for version in versions]

    def call():
        seen = set()
        while not done.is_set():
            seen.add([scores for scores, _ in answers].index(gate.score(VECTORS[:2])))
            assert gate.score_one(VECTORS[0]).class_name in "abc"
            assert gate.ranking() in [ranking for _, ranking in answers]
        return seen

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(call) for _ in range(2)]
        try:
            for turn in range(1, 9):
                moved = client.set_alias(client.import_model(files[turn % 2], name=name), "prod")
                client.delete_model(f"{name}@{moved.old_version}")
        finally:
            done.set()
    assert set.union(*(caller.result() for caller in callers)) == {0, 1}


@pytest.mark.parametrize("deletes", [False, True])
def test_one_call_of_score_stays_on_its_version_while_that_exists(
    client, versions, name, deletes, monkeypatch, recwarn
):
    first, second = versions
    monkeypatch.setattr(_scoring, "INPUTS_AT_ONCE", 2)
    old, new = ([row.norm for row in version.score(VECTORS[:6])] for version in versions)

    def vectors():
        yield from VECTORS[:3]  # the third ends the first batch
        client.set_alias(second, "prod")
        if deletes:
            client.delete_model(first)
        yield from VECTORS[3:6]

    norms = [row.norm for row in client.model(f"{name}@prod").score(vectors())]
    assert norms == pytest.approx(old[:2] + (new if deletes else old)[2:], abs=1e-5)
    assert ["was deleted" in str(warning.message) for warning in recwarn] == [True] * deletes


@pytest.mark.parametrize("deletes", [False, True])
def test_a_listing_is_of_one_version(client, versions, name, deletes, monkeypatch):
    first, second = versions
    expected, row_of = (second if deletes else first).ranking(), _model.row_of

    def moving(image):
        monkeypatch.setattr(_model, "row_of", row_of)
        client.set_alias(second, "prod")
        if deletes:
            client.delete_model(first)
        return row_of(image)

    monkeypatch.setattr(_model, "LARGEST_PAGE", 7)
    monkeypatch.setattr(_model, "row_of", moving)
    assert client.model(f"{name}@prod").ranking() == expected

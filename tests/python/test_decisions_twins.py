"""Files that are equal byte for byte share a hash, and each still has a decision of its own."""

import pytest
from daemon import Daemon
from reviewing import DROP, KEEP, NONE, Project, clusters

# Each case has the twins of one file in the first version of a data set, with what is decided on them there; and
# then its twins in the second version, with the decisions that they must have.
CASES = {
    "nothing changes": ({"cat/a": NONE, "cat/bb": DROP}, {"cat/a": NONE, "cat/bb": DROP}),
    "the original is kept": ({"cat/a": KEEP, "cat/bb": NONE}, {"cat/c": KEEP, "cat/dd": NONE}),
    "both are renamed": ({"cat/a": NONE, "cat/bb": DROP}, {"cat/c": NONE, "cat/dd": DROP}),
    "the copy is preferred": ({"cat/a": DROP, "cat/bb": KEEP}, {"cat/c": DROP, "cat/dd": KEEP}),
    "only the original is renamed": ({"cat/a": NONE, "cat/bb": DROP}, {"cat/long": NONE, "cat/bb": DROP}),
    "the folders move": ({"cat/a": DROP, "long/cat/b": KEEP}, {"longer/cat/a": DROP, "x/cat/b": KEEP}),
    "twins in two classes are renamed": ({"cat/a": NONE, "dog/bb": DROP}, {"cat/cc": NONE, "dog/d": DROP}),
    "the dropped copy is removed": ({"cat/a": NONE, "cat/bb": DROP}, {"cat/a": NONE}),
    "and the survivor is renamed": ({"cat/a": NONE, "cat/bb": DROP}, {"cat/c": NONE}),
    "and the survivor takes its path": ({"cat/a": NONE, "cat/bb": DROP}, {"cat/bb": NONE}),
    "the dropped original is removed": ({"cat/a": DROP, "cat/bb": KEEP}, {"cat/a": KEEP}),
    "one of three is removed": ({"cat/a": NONE, "cat/bb": DROP, "cat/ccc": NONE}, {"cat/d": NONE, "cat/ee": NONE}),
    "one of two dropped is removed": (
        {"cat/a": NONE, "cat/bb": DROP, "cat/ccc": DROP},
        {"cat/d": NONE, "cat/ee": DROP},
    ),
    "the relabelled one survives": ({"cat/a": ">dog", "dog/bb": DROP}, {"dog/c": KEEP}),
    "a relabel is carried out": ({"cat/a": ">dog", "cat/bb": NONE}, {"dog/cc": KEEP, "cat/d": NONE}),
    "a kept file gains a copy": ({"cat/bb": KEEP}, {"cat/a": NONE, "cat/bb": KEEP}),
    "a dropped file gains copies": ({"cat/a": DROP}, {"cat/a": DROP, "cat/bb": DROP, "dog/a": NONE}),
    "all were dropped": ({"cat/a": DROP, "cat/bb": DROP}, {"cat/c": DROP}),
}


def paths_of(case, version):
    number = list(CASES).index(case)
    return {f"{path}-{number}": word for path, word in CASES[case][version].items()}


def images_of(version):
    files = list(clusters(len(CASES) + 40, ["cat"]).values())[40:]
    return clusters() | {
        path: file for case, file in zip(CASES, files, strict=True) for path in paths_of(case, version)
    }


def shown(project, model, case, version):
    decisions = project.decisions(model)
    return {path: decisions.get(path, NONE) for path in paths_of(case, version)}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("twins")) as running:
        yield running


@pytest.fixture(scope="module")
def versions(daemon):
    """`pets@1` and `pets@2` are of the two versions of the data set, and `pets@3` is of the second with decisions."""
    project = Project(daemon)
    project.train(images_of(0))
    project.decide("pets", {path: word for case in CASES for path, word in paths_of(case, 0).items() if word})
    project.train(images_of(1))
    project.train(use_decisions=True)
    return project


@pytest.mark.parametrize("case", CASES)
def test_each_twin_has_its_own_decision_in_both_versions_and_training_agrees(versions, case):
    assert shown(versions, "pets@1", case, 0) == paths_of(case, 0)
    assert shown(versions, "pets@2", case, 1) == paths_of(case, 1)
    trained = {row.id for row in versions.ranking("pets@3")}
    assert trained & set(paths_of(case, 1)) == {path for path, word in paths_of(case, 1).items() if word != DROP}


def test_keeping_an_original_never_hides_its_copy(versions):
    for model in ("pets@2", "pets@3"):
        waiting = set(versions.paths(model, list="copy", decision="undecided"))
        assert "cat/dd-1" in waiting
    assert "cat/a-15" in waiting  # though by its shorter path it would be the original


def test_a_new_decision_on_any_twin_stands_and_leaves_the_others_alone(daemon):
    project = Project(daemon)
    project.train(images_of(0))
    project.decide("pets", {path: word for case in CASES for path, word in paths_of(case, 0).items() if word})
    model = project.train(images_of(1))
    expected = project.decisions(model)
    for word in (DROP, KEEP, DROP, NONE):
        for path in [path for case in CASES for path in paths_of(case, 1)]:
            project.decide(model, {path: word})
            expected[path] = word
            assert project.decisions(model) == {path: word for path, word in expected.items() if word}
        for each in ("pets@1", model):
            progress = project.progress(each)
            counted = progress.kept_count + progress.dropped_count + progress.relabelled_count
            assert counted == len(project.listed(each))


def test_a_path_in_two_classes_is_decided_in_both_by_its_id_and_in_one_by_its_key(daemon):
    project, pets = Project(daemon), clusters()
    inputs = [{"id": path, "class_name": path[:3], "embedding": {"values": values}} for path, values in pets.items()]
    model = project.train([*inputs, inputs[0] | {"class_name": "dog"}])
    assert project.decide(model, {"cat/0": DROP}).recorded_count == 2
    keys = {each.class_name: each.key for each in project.listed(model)}
    project.decide(model, {keys["cat"]: NONE})
    assert [each.class_name for each in project.listed(model)] == ["dog"]
    rows = project.ranking(project.train(use_decisions=True))
    assert [row.class_name for row in rows if row.id == "cat/0"] == ["cat"]


def test_models_of_one_class_each_leave_the_other_twin_alone(daemon):
    project, pets = Project(daemon), clusters()
    whole = project.train(pets | {"dog/twin": pets["cat/0"]})
    cats, dogs = (project.train(classes=[name]) for name in ("cat", "dog"))
    project.decide(cats, {"cat/0": DROP})
    assert project.decisions(dogs) == {}
    project.decide(dogs, {"dog/twin": KEEP})
    assert project.decisions(whole) == {"cat/0": DROP, "dog/twin": KEEP}

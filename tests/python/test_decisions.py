"""Recording decisions, what they outlive, and what `apply` makes of them."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from daemon import Daemon, run
from model_file import mislabelled
from release import FOLDER, Release
from reviewing import DROP, KEEP, NONE, Project, clusters, decision, said

PETS = clusters()
SOME = {"cat/1": KEEP, "cat/2": DROP, "cat/3": ">dog", "dog/4": ">wolf"}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("decisions")) as running:
        yield running


@pytest.fixture(scope="module")
def model_file(daemon, tmp_path_factory):
    project = Project(daemon)
    return project.export(project.train(PETS), tmp_path_factory.mktemp("model") / "pets.hack")


@pytest.fixture
def pets(daemon, model_file):
    """A project that has the model `pets@1`, and not its data set."""
    project = Project(daemon)
    project.add(model_file)
    return project


def test_decisions_are_listed_oldest_first_with_who_and_when(pets):
    start = time.time()
    answer = pets.decide("pets", SOME, author="ann")
    assert (answer.model, answer.recorded_count, list(answer.changes)) == (pets.model("pets@1"), 4, [])
    pets.decide("pets", {"cat/1": DROP}, author="bo")
    listed = pets.listed("pets", page_size=3)
    assert [(each.id, said(each), each.class_name, each.author, each.revision) for each in listed] == [
        ("cat/2", DROP, "cat", "ann", 2),
        ("cat/3", ">dog", "cat", "ann", 3),
        ("dog/4", ">wolf", "dog", "ann", 4),
        ("cat/1", DROP, "cat", "bo", 5),
    ]
    assert all(start - 1 < each.time.ToMilliseconds() / 1000 < time.time() + 1 for each in listed)
    browsed = {each.key: each.decision for each in pets.browse("pets") if each.HasField("decision")}
    assert browsed == {each.key: each for each in listed}
    progress = pets.progress("pets")
    assert (progress.revision, progress.kept_count, progress.dropped_count, progress.relabelled_count) == (5, 0, 2, 2)


def test_they_belong_to_one_project_and_one_name_of_a_data_set(daemon, pets, model_file):
    pets.decide("pets", SOME)
    assert pets.decisions(pets.add(model_file, "other-model")) == SOME
    pets.submit(PETS, "other-data")
    assert pets.decisions(pets.finish(pets.start("other-data", "pets"))) == {}
    elsewhere = Project(daemon)
    assert elsewhere.decisions(elsewhere.add(model_file)) == {}


def test_they_follow_renamed_files_into_a_new_version_and_outlive_all_earlier_ones(pets):
    pets.submit(PETS)
    pets.decide("pets", SOME)
    pets.daemon.call("DeleteModel", name=pets.model("pets"))
    pets.daemon.call("DeleteDataset", name=f"{pets.parent}/datasets/pets")
    renamed = {f"new/{path}.x": values for path, values in PETS.items()}
    model = pets.train(renamed | {"cat/2": [0.5] * 16})  # another file under an old path
    assert pets.decisions(model) == {f"new/{path}.x": word for path, word in SOME.items()}


def test_they_outlive_a_crash_and_are_in_a_backup(tmp_path, model_file):
    with Daemon(tmp_path / "live") as live:
        pets = Project(live)
        pets.decide(pets.add(model_file), SOME, author="ann")
        before = pets.listed("pets")
        live.kill()
        live.start()
        assert pets.listed("pets") == before
        assert live.hackctl("backup", tmp_path / "copy").returncode == 0
    assert run("hackd", "verify", tmp_path / "copy").returncode == 0
    with Daemon(tmp_path / "restored", data=tmp_path / "copy") as restored:
        pets = Project(restored, pets.name)
        assert pets.listed("pets") == before
        assert pets.listed(pets.add(model_file)) == before


def test_a_token_names_the_author(tmp_path, model_file):
    token = run("hackd", "token", "add", "ann", "--role", "admin", "--tokens", tmp_path / "tokens").stdout.strip()
    with Daemon(tmp_path, "--tokens", tmp_path / "tokens") as guarded:
        model = guarded.call("ImportModel", token, parent="projects/p", part=model_file.read_bytes()).model.name
        guarded.call("Decide", token, model=model, decisions=[decision("cat/1", KEEP)], author="bo")
        assert [each.author for each in guarded.call("ListDecisions", token, parent=model).decisions] == ["ann"]


def test_an_undo_spares_what_somebody_else_has_decided_since(pets):
    pets.decide("pets", {"cat/1": KEEP})
    changes = pets.decide("pets", {"cat/1": DROP, "cat/2": DROP, "cat/3": DROP}, with_changes=True).changes
    assert [each.HasField("before") for each in changes] == [True, False, False]
    pets.decide("pets", {"cat/3": ">dog"}, author="bo")
    undo = [decision(each.after.key, said(each.before), if_revision=each.after.revision) for each in changes]
    answer = pets.decide("pets", undo)
    assert (answer.recorded_count, answer.passed_over_count) == (2, 1)
    assert pets.decisions("pets") == {"cat/1": KEEP, "cat/3": ">dog"}
    assert pets.decisions("pets", after_revision=5) == {"cat/1": KEEP, "cat/2": NONE}
    assert pets.decisions("pets", after_revision=2**63 - 1) == {}
    assert not next(each for each in pets.browse("pets") if each.image.id == "cat/2").HasField("decision")

    only_undecided = [decision(f"cat/{index}", DROP, if_revision=0) for index in range(1, 5)]
    assert [each.after.id for each in pets.decide("pets", only_undecided, with_changes=True).changes] == [
        "cat/2",
        "cat/4",
    ]


def test_of_two_people_who_race_for_each_image_on_two_versions_one_wins(pets, model_file):
    models = {"ann": "pets@1", "bo": pets.add(model_file)}

    def claim(author):
        answers = {
            path: pets.decide(models[author], [decision(path, f">{author}", if_revision=0)], author=author)
            for path in sorted(PETS, reverse=author == "bo")
        }
        return {path: f">{author}" for path, answer in answers.items() if answer.recorded_count}

    with ThreadPoolExecutor() as pool:
        anns, bos = pool.map(claim, models)
    assert len(anns) + len(bos) == len(PETS)
    for model in models.values():
        assert pets.decisions(model) == anns | bos
        assert [each.revision for each in pets.listed(model)] == list(range(1, len(PETS) + 1))
        assert pets.progress(model).relabelled_count == len(PETS)


def test_the_later_of_two_in_one_request_stands_and_another_version_catches_up_with_thousands(pets, model_file):
    other = pets.add(model_file)
    many = [decision(path, word) for word in [DROP, KEEP, NONE] * 30 + [">fox"] for path in PETS]
    assert pets.decide("pets@1", [decision("cat/0", KEEP), *many[1 : -len(PETS)]]).recorded_count == len(PETS)
    pets.decide("pets@1", SOME)
    assert pets.decisions(other) == SOME
    assert pets.listed(other, after_revision=0) == pets.listed("pets@1", after_revision=0)


def test_a_relabel_to_where_the_image_is_means_keep(pets):
    pets.decide("pets", {"cat/1": ">cat", "cat/3": ">dog"})
    assert pets.decisions("pets") == {"cat/1": KEEP, "cat/3": ">dog"}
    moved = {{"cat/3": "dog/was-cat", "cat/1": "lynx/1"}.get(path, path): values for path, values in PETS.items()}
    model = pets.train(moved)
    assert pets.decisions(model) == pets.changes(model) == {"lynx/1": KEEP, "dog/was-cat": KEEP}
    assert (pets.progress(model).kept_count, pets.progress(model).relabelled_count) == (2, 0)
    pets.decide(model, {"dog/was-cat": DROP})
    pets.decide(model, {"dog/was-cat": KEEP})
    assert pets.decisions("pets@1")["cat/3"] == ">dog"


@pytest.mark.parametrize(
    ("bad", "status", "words"),
    [
        (decision("cat/none", KEEP), "NOT_FOUND", "no image 'cat/none'"),
        (decision(123456, KEEP), "NOT_FOUND", "key 123456"),
        (decision(0, KEEP), "NOT_FOUND", "key 0"),
        (decision("cat/2", ">"), "INVALID_ARGUMENT", "'cat/2' is to relabel it, and names no class"),
        (decision("cat/2", DROP, new_class="dog"), "INVALID_ARGUMENT", "only a relabel"),
        (decision("cat/2", ">" + "x" * 256), "RESOURCE_EXHAUSTED", "--max-name-bytes"),
        (decision("cat/2", DROP, if_revision=-1), "INVALID_ARGUMENT", "negative"),
        ({"id": "cat/2", "verdict": 9}, "INVALID_ARGUMENT", "not to keep, drop or relabel"),
        ({"verdict": 1}, "INVALID_ARGUMENT", "neither"),
    ],
)
def test_a_bad_decision_is_named_and_none_is_recorded(pets, bad, status, words):
    for validate_only in (False, True):
        refused = pets.daemon.refusal(
            "Decide", model=pets.model("pets"), decisions=[decision("cat/1", KEEP), bad], validate_only=validate_only
        )
        assert refused[0] == status
        assert words in refused[1]
    assert pets.listed("pets", after_revision=0) == []


def test_a_check_records_nothing_and_a_request_has_a_limit(pets):
    assert pets.decide("pets", SOME, validate_only=True).recorded_count == 4
    assert (pets.decisions("pets"), pets.progress("pets").revision) == ({}, 0)
    for count, with_changes in ((2001, True), (100_001, False)):
        many = [decision("cat/1", KEEP)] * count
        refused = pets.daemon.refusal("Decide", model=pets.model("pets"), decisions=many, with_changes=with_changes)
        assert f"at most {count - 1} decisions" in refused[1]


def test_a_model_with_no_hashes_takes_no_decisions_but_can_be_browsed_and_applied(daemon, tmp_path):
    old = Project(daemon)
    model = old.add(Release(FOLDER / "a0a382d").model_file("anchored", tmp_path))
    rows = old.ranking(model)
    status, message = daemon.refusal("Decide", model=old.model(model), decisions=[decision(rows[0].id, KEEP)])
    assert status == "FAILED_PRECONDITION"
    assert "train it again" in message
    moved = {row.id: f">{row.suggested_class}" for row in rows if row.suggested_class}
    copies = {row.id: DROP for row in rows if row.duplicate_of}
    assert moved
    assert copies
    assert set(old.paths(model, list="mislabelled")) == set(moved)
    assert set(old.paths(model, list="copy", decision="undecided")) == set(copies)
    assert old.changes(model, "any") == moved | copies


def copy_of(path, findings="copy", kind="near"):
    return {"findings": findings, "duplicate_of": path, "duplicate_kind": kind}


def test_apply_puts_a_person_before_an_accepted_finding(pets, tmp_path):
    results = {
        "cat/1": mislabelled(0.1, "dog"),
        "cat/2": mislabelled(0.1, "dog"),
        "cat/3": mislabelled(0.1, "dog", "mislabelled dark"),
        "cat/4": {"findings": "mislabelled", "label_quality": 0.1},  # its likelier class was not trained
        "cat/5": {"findings": "off-topic"},
        "cat/6": {"findings": "off-topic"},
        "cat/7": {"findings": "rare-group", "group": 1},
        "cat/8": copy_of("cat/9"),
    }
    model = pets.planted("pets", results, tmp_path)
    decided = {"cat/2": KEEP, "cat/6": ">dog", "cat/8": ">dog", "dog/1": DROP}
    pets.decide(model, decided | {"cat/5": KEEP})
    pets.decide(model, {"cat/5": NONE})
    assert pets.changes(model) == decided
    assert pets.changes(model, "mislabelled") == decided | {"cat/1": ">dog", "cat/3": ">dog"}
    assert pets.changes(model, "any") == decided | {"cat/1": ">dog", "cat/3": DROP, "cat/5": DROP}
    cleaned = pets.cleaned(model, "any", "rare-group")
    assert [(each.id, each.class_name) for each in cleaned] == [(row.id, row.class_name) for row in pets.ranking(model)]
    accepted = {each.id: each.accepted for each in cleaned if each.accepted}
    assert accepted == {"cat/1": "mislabelled", "cat/3": "dark", "cat/5": "off-topic", "cat/7": "rare-group"}
    assert pets.decisions(model) == decided
    assert "no finding 'ugly'" in pets.daemon.refusal("ApplyDecisions", model=pets.model(model), accept=["ugly"])[1]


def test_accepting_copies_leaves_one_of_each_picture(pets, tmp_path):
    results = {
        "cat/11": copy_of("cat/10"),  # the original stays
        "cat/21": copy_of("cat/20", kind="edited"),  # a person drops the original
        "cat/22": copy_of("cat/20", kind="exact"),
        "cat/30": {"findings": "blurry"},  # a finding drops the original, and not its copy
        "cat/31": copy_of("cat/30") | mislabelled(0.1, "dog", "mislabelled copy"),
        "dog/11": copy_of("dog/10"),  # a person prefers one of the copies
        "dog/12": copy_of("dog/10"),
        "dog/20": {"findings": "blank"},  # all are junk
        "dog/21": copy_of("dog/20", "copy blank"),
    }
    model = pets.planted("pets", results, tmp_path)
    decided = {"cat/20": DROP, "dog/10": DROP, "dog/12": KEEP}
    pets.decide(model, decided)
    spare = dict.fromkeys(["cat/11", "cat/21", "dog/11", "dog/21"], DROP)
    assert pets.changes(model, "copy") == decided | spare | {"cat/31": DROP}
    assert pets.changes(model, "any") == decided | spare | {"cat/30": DROP, "cat/31": ">dog", "dog/20": DROP}

"""Training with `use_decisions`."""

import io

import numpy as np
import pytest
from daemon import Daemon, run
from PIL import Image
from reviewing import DROP, KEEP, NONE, Project, clusters

CLEAN = clusters(60)
STRAY = (np.eye(16)[5] * 40).tolist()
DIRTY = CLEAN | {
    "cat/misfiled": clusters(61)["dog/60"],
    "dog/looks-like-a-cat": (np.array(CLEAN["cat/7"]) + 0.1).tolist(),
    "cat/stray": STRAY,
    "dog/stray": (-np.array(STRAY)).tolist(),
    "cat/junk": (np.eye(16)[9] * 40).tolist(),
    "cat/copy-of-0": CLEAN["cat/0"],
    "cat/copy-of-1": CLEAN["cat/1"],
    "cat/copy-of-2": CLEAN["cat/2"],
}
DECIDED = {
    "cat/misfiled": ">dog",
    "dog/looks-like-a-cat": KEEP,
    "cat/stray": KEEP,
    "cat/junk": DROP,
    "cat/copy-of-0": KEEP,
    "cat/1": DROP,
    "cat/2": KEEP,
}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("honouring")) as running:
        yield running


@pytest.fixture(scope="module")
def honoured(daemon):
    """`pets@2` is trained with the decisions that were made on `pets@1`."""
    project = Project(daemon)
    project.decide(project.train(DIRTY), DECIDED)
    project.job = project.start(use_decisions=True, strict=True)
    project.finish(project.job)
    return project


def by_path(project, model):
    return {row.id: row for row in project.ranking(model)}


def norms(project, model):
    return {(row.id, row.class_name): row.norm for row in project.ranking(model)}


def test_it_gives_the_norms_of_a_data_set_that_was_cleaned_by_hand(daemon, honoured):
    by_hand = Project(daemon)
    inputs = [
        {"id": path, "class_name": "dog" if path == "cat/misfiled" else path[:3], "embedding": {"values": values}}
        for path, values in DIRTY.items()
        if DECIDED.get(path) != DROP
    ]
    assert norms(honoured, "pets@2") == norms(by_hand, by_hand.train(inputs))
    assert "using decisions: 2 dropped and left out, 1 relabelled, 4 kept" in honoured.log(honoured.job)
    model = daemon.call("GetModel", name=honoured.model("pets@2")).model
    assert (model.options.use_decisions, model.skipped_count) == (True, 0)
    assert model.dataset == f"{honoured.parent}/datasets/pets@1"
    assert daemon.call("GetJob", name=honoured.job).job.options.use_decisions
    assert [each.image_count for each in daemon.call("ListDatasets", parent=honoured.parent).datasets] == [len(DIRTY)]


def test_without_it_decisions_change_nothing(honoured):
    assert honoured.ranking(honoured.finish(honoured.start("pets", "plain"))) == honoured.ranking("pets@1")


def test_what_was_kept_is_not_raised_again_even_after_an_export(daemon, honoured, tmp_path):
    before, after = by_path(honoured, "pets@1"), by_path(honoured, "pets@2")
    assert before["dog/looks-like-a-cat"].suggested_class == "cat"
    assert (before["cat/stray"].outlier, before["cat/stray"].findings) == (True, "off-topic")
    assert (before["cat/copy-of-0"].findings, before["cat/copy-of-1"].findings) == ("copy", "copy")
    settled = {path for path, word in DECIDED.items() if word != DROP}
    for path in [*settled, "cat/0", "cat/copy-of-1"]:
        assert (after[path].findings, after[path].suggested_class, after[path].duplicate_of) == ("", "", "")
    assert after["cat/copy-of-2"].duplicate_of == "cat/2"
    assert after["cat/stray"].outlier  # which is a fact about its norm
    assert honoured.decisions("pets@2") == dict.fromkeys(settled, KEEP)

    elsewhere = Project(daemon)
    imported = elsewhere.add(honoured.export("pets@2", tmp_path / "pets.hack"))
    for project, model in ((honoured, "pets@2"), (elsewhere, imported)):
        for query in ({"list": "outlier"}, {"list": "any"}, {"list": "outlier", "min_norm": 1}):
            listed = set(project.paths(model, **query))
            assert "dog/stray" in listed
            assert not listed & settled
        assert not set(project.paths(model, list="mislabelled", max_label_quality=0.9)) & settled


def test_a_job_has_the_decisions_of_its_start_across_a_restart_and_leaves_nothing_behind(tmp_path, honoured):
    with Daemon(tmp_path) as daemon:
        project = Project(daemon)
        project.decide(project.train(DIRTY), DECIDED)
        ahead = project.start(name="ahead", epochs=1_000_000)
        job = project.start(use_decisions=True)
        project.decide("pets", {"cat/junk": NONE, "cat/stray": DROP, "dog/stray": KEEP})
        daemon.call("DeleteDataset", name=f"{project.parent}/datasets/pets")
        daemon.kill()
        daemon.start()
        daemon.call("CancelJob", name=ahead)
        assert project.ranking(project.finish(job)) == honoured.ranking("pets@2")
        daemon.call("DeleteModel", name=project.model("pets"), all_versions=True)
    assert "sound; data sets: 0, models: 0, stored files: 0" in run("hackd", "verify", daemon.data).stdout


def test_a_relabel_that_is_confirmed_in_the_new_model_holds_for_the_next(daemon):
    project = Project(daemon)
    project.decide(project.train(DIRTY), {"cat/misfiled": ">dog"})
    project.decide(project.train(use_decisions=True), {"cat/misfiled": KEEP})
    assert by_path(project, project.train(use_decisions=True))["cat/misfiled"].class_name == "dog"


def test_so_does_a_relabel_back_to_the_first_class(daemon):
    project = Project(daemon)
    project.decide(project.train(DIRTY), {"cat/misfiled": ">dog"})
    moved = {path.replace("cat/misfiled", "dog/misfiled"): values for path, values in DIRTY.items()}
    project.decide(project.train(moved), {"dog/misfiled": ">cat"})
    project.decide(project.train(use_decisions=True), {"dog/misfiled": KEEP})
    assert by_path(project, project.train(use_decisions=True))["dog/misfiled"].class_name == "cat"


def test_classes_come_and_go_and_a_job_with_nothing_to_train_is_refused(daemon):
    project = Project(daemon)
    model = project.train(CLEAN, use_decisions=True)
    dogs = [path for path in CLEAN if path.startswith("dog")]
    project.decide(model, dict.fromkeys(dogs, ">wolf") | {"dog/0": ">fox"})
    job = project.start(use_decisions=True)
    assert {row.class_name for row in project.ranking(project.finish(job))} == {"cat", "fox", "wolf"}
    assert "classes that the decisions add: 'fox', 'wolf'" in project.log(job)
    assert "classes that the decisions leave empty: 'dog'" in project.log(job)
    assert len(project.ranking(project.train(use_decisions=True, classes=["wolf"]))) == len(dogs) - 1

    jobs = daemon.call("ListJobs", parent=project.parent).jobs
    status, message = daemon.refusal("CreateJob", **project.job_request(use_decisions=True, classes=["dog"]))
    assert (status, message) == ("NOT_FOUND", "with its decisions carried out, data set 'pets@1' has no class 'dog'")
    project.decide(model, dict.fromkeys(CLEAN, DROP))
    status, message = daemon.refusal("CreateJob", **project.job_request(use_decisions=True))
    assert status == "FAILED_PRECONDITION"
    assert "has been dropped" in message
    assert daemon.call("ListJobs", parent=project.parent).jobs == jobs


def test_two_files_with_one_path_may_swap_classes_but_not_share_one(daemon):
    project = Project(daemon)
    model = project.train(
        [{"id": path[4:], "class_name": path[:3], "embedding": {"values": values}} for path, values in CLEAN.items()]
    )
    keys = {each.image.class_name: each.key for each in project.browse(model) if each.image.id == "3"}
    project.decide(model, {keys["cat"]: ">dog"})
    assert "path '3' in class 'dog'" in daemon.refusal("CreateJob", **project.job_request(use_decisions=True))[1]
    project.decide(model, {keys["dog"]: ">cat"})
    swapped = project.train(use_decisions=True)
    assert len(project.ranking(swapped)) == len(CLEAN)
    assert project.progress(swapped).kept_count == 2


def test_an_unlabelled_model_drops_and_keeps_and_leaves_a_label_for_a_labelled_one(daemon):
    project = Project(daemon)
    project.decide(project.train(DIRTY, unlabelled=True), DECIDED)
    model = project.train(unlabelled=True, use_decisions=True)
    assert {(row.id, row.class_name) for row in project.ranking(model)} == {
        (path, "all") for path in DIRTY if DECIDED.get(path) != DROP
    }
    assert project.decisions(model)["cat/misfiled"] == ">dog"
    assert by_path(project, project.train(use_decisions=True))["cat/misfiled"].class_name == "dog"


def test_each_box_of_a_picture_is_decided_alone(daemon, fashion):
    project = Project(daemon)
    Image.fromarray(np.hstack([*fashion[1][:20], *fashion[7][:20]])).save(file := io.BytesIO(), "PNG")
    boxes = [
        {"id": f"row.png#{index}", "class_name": "ab"[index // 20], "left": 28 * index, "width": 28, "height": 28}
        for index in range(40)
    ]
    model = project.train([{"id": "row.png", "file": file.getvalue(), "boxes": boxes}])
    project.decide(model, {"row.png#3": DROP, "row.png#4": ">b"})
    classes = {row.id: row.class_name for row in project.ranking(project.train(use_decisions=True))}
    assert classes == {box["id"]: box["class_name"] for box in boxes if box["id"] != "row.png#3"} | {"row.png#4": "b"}

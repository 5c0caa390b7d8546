"""`--unlabelled`, from the options to the model file. test_report.py has its page."""

import csv
import math
import subprocess
import warnings
from collections import Counter, defaultdict

import numpy as np
import pytest
from PIL import Image

import hack

LABELS = [1, 4, 7, 8]  # trousers are far more alike than bags


@pytest.fixture(scope="module")
def mixed(fashion):
    return np.concatenate([fashion[label][:150] for label in LABELS]), np.repeat(LABELS, 150)


@pytest.fixture(scope="module")
def model(client, mixed):
    return client.rank(*mixed, name="mixed", unlabelled=True, progress=False)


def test_each_kind_is_one_sort_of_image_in_a_sector_of_its_own(model, mixed):
    rows, labels = model.ranking(), defaultdict(Counter)
    assert model.classes == ["all"]
    assert [row.rank for row in rows] == list(range(1, 601))
    for row in rows:
        labels[row.kind][mixed[1][int(row.path)]] += 1
    assert sum(max(counts.values()) for counts in labels.values()) > 0.9 * 600
    kinds = [row.kind for row in sorted(rows, key=lambda row: math.atan2(row.y, row.x) % math.tau)]
    assert kinds == sorted(kinds)
    assert sorted(labels) == list(range(1, len(labels) + 1))
    centre = Counter(mixed[1][int(row.path)] for row in rows[:120])
    assert len(centre) == 4
    assert max(centre.values()) < 60


def test_an_image_scores_as_it_ranked_and_a_new_one_goes_to_its_like(model, mixed, fashion):
    ranked = sorted(model.ranking(), key=lambda row: int(row.path))
    with warnings.catch_warnings(action="error"):  # its labels are no classes of the model
        scored = model.score(*mixed)
    assert [row.kind for row in scored] == [row.kind for row in ranked]
    np.testing.assert_allclose(*([(row.norm, row.x, row.y) for row in rows] for rows in (scored, ranked)), atol=1e-4)

    sneakers = [kind for kind, count in Counter(row.kind for row in ranked[300:450]).items() if count > 10]
    new = model.score(fashion[7][150:190])
    assert sum(row.kind in sneakers for row in new) >= 36
    assert sum(row.outlier for row in new) <= 4
    noise = np.random.default_rng(0).integers(256, size=(20, 28, 28), dtype=np.uint8)
    assert all(row.outlier for row in model.score(noise))


def test_the_labels_change_nothing(client, model, mixed):
    assert client.rank(mixed[0], name="bare", unlabelled=True, progress=False).ranking() == model.ranking()


def test_a_model_file_carries_the_kinds(model, hackctl, photos, tmp_path):
    hackctl("model", "export", "mixed", tmp_path / "mixed.hack")
    hackctl("model", "import", tmp_path / "mixed.hack", "--name", "moved")
    for command in (["ranking"], ["score", photos / "trouser"]):
        ours, theirs = (hackctl(command[0], name, *command[1:], "--format", "csv") for name in ("mixed", "moved"))
        assert all(row["kind"] for row in ours)
        assert [row | {"model": ""} for row in ours] == [row | {"model": ""} for row in theirs]


def test_the_command_counts_kinds_and_the_picture_has_their_edges(server, project, photos, tmp_path):
    command = ["hackctl", "--server", server, "--project", project]
    said = subprocess.check_output([*command, "rank", photos, "--unlabelled", "--out", tmp_path], text=True)
    kinds = {row["kind"] for row in csv.DictReader((tmp_path / "ranking.csv").read_text().splitlines())}
    assert f"242 images in {len(kinds)} kinds" in said
    subprocess.check_call([*command, "report", "photos", "--size", "600", "--out", tmp_path / "disk.png"])
    first_edge = np.asarray(Image.open(tmp_path / "disk.png").convert("L"))[299:302, 340:550]
    assert first_edge.std(axis=1).max() < 5


def test_a_row_with_a_blank_label_is_ranked_too(client, hackctl, photos, tmp_path):
    paths = sorted((photos / "trouser").glob("*.png"))[:20]
    lines = [f"{path},{'a' * (index % 2)}" for index, path in enumerate(paths)]
    (tmp_path / "part.csv").write_text("\n".join(["path,label", *lines]))
    hackctl("rank", tmp_path / "part.csv", "--unlabelled", "--out", tmp_path)
    assert len(client.model("part").ranking()) == 20
    with warnings.catch_warnings(action="ignore"):
        model = client.rank(np.eye(4), ["a", "", None, "b"], name="blank", unlabelled=True, progress=False)
    assert len(model.ranking()) == 4


@pytest.mark.parametrize(("flag", "cause"), [("--class=1", "excludes"), ("--recipe=paper", "needs the anchored")])
def test_the_command_refuses_a_clash_before_it_submits(server, photos, tmp_path, flag, cause):
    command = ["hackctl", "--server", server, "rank", photos, "--unlabelled", flag, "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, cause in done.stderr, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.parametrize("count", [1, 2, 12])
def test_a_few_embeddings_are_one_kind(client, count):
    rows = np.random.default_rng(count).standard_normal((count, 8), np.float32)
    with warnings.catch_warnings(action="ignore"):
        ranking = client.rank(rows, name="few", unlabelled=True, progress=False).ranking()
    assert [(row.kind, math.isfinite(row.norm)) for row in ranking] == [(1, True)] * count


def test_options_that_need_labels_or_no_anchors_are_refused(client, model):
    with pytest.raises(hack.InvalidInput, match="cannot go with --class"):
        client.start("mixed", unlabelled=True, classes=[1])
    with pytest.raises(hack.InvalidInput, match="needs the anchored recipe"):
        client.start("mixed", unlabelled=True, recipe="paper")

"""Findings as users meet them: counts, filters, `similar`, `explain` and `embeddings`."""

import csv
import fcntl
import io
import json
import os
import pty
import re
import shlex
import shutil
import struct
import subprocess
import termios
from collections import Counter

import grpc
import numpy as np
import pytest
from daemon import request_for, run, stub
from model_file import PLANTED, PLANTED_COUNTS, replace_results
from PIL import Image
from release import releases

import hack

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")
QUICK = {"epochs": 2, "progress": False}


@pytest.fixture(scope="module")
def command(server, project):
    return lambda *arguments: run("hackctl", "--server", server, "--project", project, *arguments)


@pytest.fixture(scope="module")
def model(client, hackctl, photos, tmp_path_factory):
    file = tmp_path_factory.mktemp("planted") / "model.hack"
    hackctl("model", "export", client.rank(photos, **QUICK).name, file)
    replace_results(file, PLANTED)
    hackctl("model", "import", file, "--name", "planted")
    return client.model("planted")


@pytest.fixture(scope="module")
def vectors():
    """Wide enough for the daemon to read them in several batches."""
    return np.random.default_rng(0).normal(size=(600, 8192)).astype(np.float16).astype(np.float32)


@pytest.fixture(scope="module")
def wide(client, vectors):
    return client.rank(vectors, np.arange(600) % 2, name="wide", recipe="paper", **QUICK)


def paths(rows):
    return [row["path"] if isinstance(row, dict) else row.path for row in rows]


def test_the_new_columns_follow_the_old_ones(model, hackctl):
    (row,) = hackctl("ranking", "planted", "--path", "sneaker/1.png", "--format", "csv")
    assert list(row.items())[-4:] == [
        ("findings", "mislabelled dark"),
        ("label_quality", "0.100000"),
        ("group", ""),
        ("region_norm", ""),
    ]
    frame = model.ranking().to_pandas().set_index("path")
    assert list(frame.columns[-5:]) == ["error", "findings", "label_quality", "group", "region_norm"]
    assert (frame["group"]["trouser/10.png"], frame["duplicate_kind"]["trouser/4.png"]) == (2, "edited")


def test_findings_are_counted_for_the_model_and_each_class(model, command):
    assert list(model.finding_counts.items()) == list(PLANTED_COUNTS.items())
    shown = json.loads(command("--json", "model", "show", "planted").stdout)
    assert shown["findings"] == PLANTED_COUNTS
    assert shown["classes"][0]["findings"] == {"mislabelled": 1, "dark": 1, "rare-group": 3}
    listing = re.search("list them with: +(.*)", command("model", "show", "planted").stdout)[1]
    assert len(run(*shlex.split(listing)).stdout.splitlines()) == 1 + len(PLANTED)


def test_rank_counts_what_it_wrote_and_says_how_to_list_it(command, photos, tmp_path):
    printed = command("rank", photos, "--name", "it's", "--out", tmp_path).stdout
    with (tmp_path / "ranking.csv").open() as rows:
        written = Counter(word for row in csv.DictReader(rows) for word in row["findings"].split())
    lines = re.findall(r"^(\S+) +(\d+) +(hackctl .*)", printed, re.MULTILINE)
    assert {word: int(count) for word, count, _ in lines} == written
    (listing,) = [listing for word, _, listing in lines if word == "copy"]
    assert "sneaker/copy.png" in run(*shlex.split(listing)).stdout


def test_the_ranking_is_filtered(model, hackctl):
    def both(*flags, **options):
        listed = paths(model.ranking(**options))
        assert paths(hackctl("ranking", "planted", *flags, "--format", "csv")) == listed
        return listed

    assert both("--finding", "dark", finding="dark") == ["sneaker/1.png", "trouser/2.png"]
    assert both("--finding", "dark", "--class", "trouser", finding="dark", class_name="trouser") == ["trouser/2.png"]
    assert set(both("--finding", "copy,blurry", finding=["copy", "blurry"])) == {"trouser/2.png", "trouser/4.png"}
    assert set(both("--finding", "any", finding="any")) == set(PLANTED)
    assert set(both("--group", 1, group=1)) == {f"sneaker/{index}.png" for index in (10, 11, 12)}
    assert both("--finding", "tiny", finding="tiny") == both("--group", 3, group=3) == []
    farthest = sorted(model.ranking(group=2), key=lambda row: -row.norm)[:5]
    assert both("--group", 2, "--worst", 5, group=2, worst=5) == paths(farthest)


@pytest.mark.parametrize("worst_first", [False, True])
def test_a_filtered_ranking_goes_on_from_page_to_page(model, server, project, worst_first):
    request = request_for(
        "ListRanking",
        parent=f"projects/{project}/models/planted",
        findings=["any"],
        worst_first=worst_first,
        page_size=4,
    )
    listed = []
    with grpc.insecure_channel(server, [("grpc.enable_http_proxy", 0)]) as channel:
        while not listed or request.page_token:
            page = stub(channel, "ListRanking")(request)
            listed += [image.id for image in page.images]
            request.page_token = page.next_page_token
    assert listed == [row.path for row in model.ranking(worst=242 if worst_first else None) if row.findings]


def test_the_ranking_is_filtered_by_kind(client, hackctl, photos):
    kinds = client.rank(photos, name="kinds", unlabelled=True, **QUICK)
    second = [row for row in kinds.ranking() if row.kind == 2]
    assert 0 < len(second) < kinds.image_count
    assert kinds.ranking(kind=2) == second
    assert paths(hackctl("ranking", "kinds", "--kind", 2, "--format", "csv")) == paths(second)


def test_a_bad_filter_is_refused_with_the_choices(model, command):
    with pytest.raises(hack.InvalidInput, match=r"fuzzy.*off-topic.*blurry") as refusal:
        model.ranking(finding="fuzzy")
    done = command("ranking", "planted", "--finding", "fuzzy")
    assert done.returncode == 2
    offered = re.search("{(.*)}", done.stderr)[1].split(",")
    assert offered == ["any", *str(refusal.value).rpartition(": ")[2].split()]
    with pytest.raises(hack.InvalidInput, match="--unlabelled"):
        model.ranking(kind=1)
    with pytest.raises(hack.InvalidInput, match="from 1"):
        model.ranking(group=0)


def test_embeddings_follow_the_ranking(model, wide, vectors, photos, hackctl, tmp_path):
    assert np.array_equal(wide.embeddings(), vectors[[int(path) for path in paths(wide.ranking())]])
    hackctl("embeddings", "planted", "--out", tmp_path / "features.npy")
    features = np.load(tmp_path / "features.npy")
    assert features.dtype == np.float32
    pixels = [np.asarray(Image.open(photos / path)).ravel() for path in paths(model.ranking())]
    assert np.allclose(features, np.array(pixels) / 255)


def test_similar_agrees_with_brute_force(wide, vectors, hackctl, tmp_path):
    distances = np.linalg.norm(vectors - vectors[17], axis=1)
    order = distances.argsort()
    found = wide.similar("17", 25)
    assert paths(found) == [str(index) for index in order[1:26]]
    assert list(found.to_pandas()["distance"]) == pytest.approx(distances[order[1:26]], rel=1e-5)
    assert paths(wide.similar(vectors[17], 3)) == [str(index) for index in order[:3]]
    assert len(wide.similar("17", 1000)) == 599
    np.save(tmp_path / "one.npy", vectors[17:18])
    assert paths(hackctl("similar", "wide", tmp_path / "one.npy", "--format", "csv")) == list(map(str, order[:10]))


def test_similar_gives_rows_of_the_ranking(model, hackctl, photos):
    rows = hackctl("similar", "planted", photos / "sneaker/0.png", "--count", 3, "--format", "csv")
    assert sorted(paths(rows[:2])) == ["sneaker/0.png", "sneaker/copy.png"]
    distances = [float(row.pop("distance")) for row in rows]
    first, third = (np.asarray(Image.open(photos / row["path"])) / 255 for row in (rows[0], rows[2]))
    assert distances == pytest.approx([0, 0, np.linalg.norm(first - third)], abs=1e-5)
    assert [rows[2]] == hackctl("ranking", "planted", "--path", rows[2]["path"], "--format", "csv")
    assert paths(model.similar("sneaker/0.png", 1)) == ["sneaker/copy.png"]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("trouser/misfiled.png", r"mislabelled: .*'trouser' is 0\.02.*'sneaker' fits.*10 are in class 'sneaker'"),
        ("trouser/2.png", r"blurry: .*dark: .*'trouser' is 0\.90"),
        ("trouser/4.png", r"copy: .*an edited copy of 'sneaker/4.png', which is in class 'sneaker'"),
        ("trouser/10.png", r"rare-group: .*group 2, whose 12 training images"),
        ("trouser/50.png", r"no findings"),
    ],
)
def test_explain_gives_each_finding_its_evidence(model, command, path, words):
    explanation = model.explain(path)
    assert re.search(words, str(explanation), re.DOTALL)
    side = "past" if explanation.row.outlier else "within"
    assert f"{explanation.row.norm:.2f}, {side} the threshold of {explanation.threshold:.2f}" in str(explanation)
    assert explanation.neighbours == model.similar(path)
    printed = command("explain", "planted", path).stdout
    assert str(explanation) in printed
    assert explanation.neighbours[0].path in printed
    document = json.loads(command("--json", "explain", "planted", path).stdout)
    assert (document["reasons"], document["group_size"]) == (explanation.reasons, explanation.group_size)


def test_explain_knows_a_training_images_file_from_a_new_one(model, photos, fashion, tmp_path):
    assert model.explain(photos / "trouser/2.png") == model.explain("trouser/2.png")
    (tmp_path / "trouser").mkdir()
    Image.fromarray(fashion[7][121]).save(new := tmp_path / "trouser/2.png")
    assert model.explain(new).row == model.score_one(new)
    assert model.explain(new, class_name="trouser").row == model.score_one(new, class_name="trouser")


def test_explain_draws_the_image_beside_its_neighbours(model, command, photos, tmp_path):
    def likeness(sheet, box, path):
        drawn = np.asarray(sheet.convert("L").crop(box).resize((28, 28)))
        return np.corrcoef(drawn.ravel(), np.asarray(Image.open(photos / path)).ravel())[0, 1]

    assert command("explain", "planted", "trouser/5.png", "--out", tmp_path / "why.png").returncode == 0
    nearest = model.explain("trouser/5.png", tmp_path / "same.png").neighbours[0]
    assert (tmp_path / "why.png").read_bytes() == (tmp_path / "same.png").read_bytes()
    sheet = Image.open(tmp_path / "why.png")
    assert likeness(sheet, (16, 16, 410, 410), "trouser/5.png") > 0.98
    assert likeness(sheet, (442, 16, 602, 176), nearest.path) > 0.98


def test_errors_name_the_cause(model, wide, command, photos, vectors, tmp_path):
    np.save(tmp_path / "two.npy", vectors[:2])
    for arguments, status, words in [
        (["similar", "planted", "gone.png"], 1, "there is no file 'gone.png', and model 'planted@1' ranks no image"),
        (["similar", "planted", photos / "sneaker/notes.png"], 1, "notes.png': not an image"),
        (["similar", "planted", "trouser/1.png", "--count", 0], 2, "1 to 1000"),
        (["similar", "wide", photos / "sneaker/0.png"], 1, "takes embeddings"),
        (["similar", "wide", tmp_path / "two.npy"], 1, "holds several"),
        (["explain", "wide", "17", "--out", tmp_path / "a.png"], 1, "no pictures"),
        (["explain", "planted", "trouser/1.png", "--out", tmp_path / "a.jpg"], 2, "ends in .png"),
        (["explain", "planted", photos / "sneaker/0.png", "--class", "hat"], 1, "no class 'hat'"),
        (["embeddings", "planted", "--out", tmp_path / "a.csv"], 2, "ends in .npy"),
        (["train", "photos", "--false-alarm", 2], 2, "up to 0.5"),
    ]:
        done = command(*arguments)
        assert (done.returncode, words in done.stderr) == (status, True), done.stderr
    assert list(tmp_path.glob("a.*")) == []
    with pytest.raises(hack.InvalidInput, match="1 to 1000"):
        model.similar("trouser/1.png", 1001)


def test_a_model_of_the_first_release_says_what_it_lacks(client, hackctl, command, tmp_path):
    (first,) = [release for release in releases() if release.name == "a0a382d"]
    hackctl("model", "import", first.model_file("anchored", tmp_path), "--name", "old")
    old = client.model("old")
    path = old.ranking()[0].path
    for arguments in (["similar", path], ["explain", path], ["embeddings", "--out", tmp_path / "a.npy"]):
        assert "train it again" in command(arguments[0], "old", *arguments[1:]).stderr
    assert not (tmp_path / "a.npy").exists()
    assert (old.finding_counts, old.ranking(finding="any")) == ({}, [])


def test_the_rate_of_false_alarms_is_kept(model, client, command):
    assert model.false_alarm is None
    assert client.train("photos", name="strict", false_alarm=0.02, **QUICK).false_alarm == 0.02
    assert command("train", "photos", "--name", "strict", "--epochs", 2, "--false-alarm", 0.0125).returncode == 0
    assert "false_alarm=0.0125" in command("model", "show", "strict").stdout
    with pytest.raises(hack.InvalidInput, match=r"false.alarm"):
        client.start("photos", false_alarm=0)


def test_rank_says_how_to_find_leaks(command, photos, fashion, tmp_path):
    source = tmp_path / "my photos"
    shutil.copytree(photos, source / "train")
    for folder in ("val/trouser", "test/trouser", "notes"):
        (source / folder).mkdir(parents=True)
    shutil.copy(photos / "trouser/7.png", source / "val/trouser/leak.png")
    Image.fromarray(fashion[1][121]).save(source / "val/trouser/new.png")
    printed = command("rank", source, "--name", "splits", "--epochs", 2, "--out", tmp_path / "out").stdout
    checks = [shlex.split(line) for line in re.findall("hackctl .* score .*", printed)]
    assert [words[words.index("--split") + 1] for words in checks] == ["test", "val"]
    done = run(*checks[1])
    assert [(row["path"], row["duplicate_of"]) for row in csv.DictReader(io.StringIO(done.stdout))] == [
        ("val/trouser/leak.png", "train/trouser/7.png"),
        ("val/trouser/new.png", ""),
    ]
    assert re.search(r"findings among 2 images: .*copy \(1\)", done.stderr)


def test_a_table_fits_the_terminal(model, server, project):
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 100, 0, 0))
    words = ["hackctl", "--server", server, "--project", project, "ranking", model.name, "--finding", "mislabelled"]
    note = subprocess.run(words, stdout=terminal, stderr=subprocess.PIPE, text=True, check=True).stderr
    os.close(terminal)
    lines = os.read(reader, 4096).decode().splitlines()
    os.close(reader)
    assert max(map(len, lines)) <= 100
    assert {"path", "norm", "suggested_class", "findings", "label_quality"} <= set(lines[0].split())
    assert "no room for x, y" in note

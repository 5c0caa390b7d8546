"""The Python client takes every path that hackctl does."""

import json
import shutil
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shop
from daemon import Daemon, run
from PIL import Image
from shop import COUNT, NAMES, QUICK, judged, with_bytes

import hack
from hack.v1.dataset_service_pb2 import SourcePart

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|says little|skipped):hack.HackWarning")

datasets, images, folder, files = shop.datasets, shop.images, shop.folder, shop.files
model, expected, stored = shop.model, shop.expected, shop.stored


@pytest.fixture
def no_hackctl(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def write_table(path, files, names, header="path,label"):
    path.write_text("\n".join([header, *(f"{file},{name}" for file, name in zip(files, names, strict=True))]))
    return path


def test_an_archive_is_ranked_as_hackctl_ranks_it(client, hackctl, folder, tmp_path, capsys):
    archive = shutil.make_archive(tmp_path / "packed", "gztar", folder.parent, folder.name)
    ours = client.rank(archive, epochs=2)
    assert "has no splits; the classes are the folders" in capsys.readouterr().err
    hackctl("rank", archive, "--name", "theirs", "--epochs", 2, "--out", tmp_path / "out")
    assert (ours.name, ours.classes) == ("packed@1", ["sneaker", "trouser"])
    assert ours.ranking() == client.model("theirs").ranking()


def test_each_kind_of_file_is_scored(model, expected, images, folder, files, datasets, tmp_path):
    np.save(tmp_path / "images.npy", images)
    (tmp_path / "labels.txt").write_text("\n".join(NAMES))
    table = write_table(tmp_path / "ids.csv", [file.relative_to(folder) for file in files], NAMES, "where,what")
    with_bytes(datasets, files).to_parquet(tmp_path / "rows.parquet")
    for source, options in [
        (folder, {}),
        (shutil.make_archive(tmp_path / "packed", "zip", folder), {"max_expansion": 10}),
        (tmp_path / "images.npy", {"labels": tmp_path / "labels.txt"}),
        (tmp_path / "images.npy", {"labels": NAMES}),
        (table, {"path_column": "where", "label_column": "what", "image_folder": folder}),
        (tmp_path / "rows.parquet", {}),
    ]:
        assert sorted(judged(model.score(source, **options))) == sorted(judged(expected)), source


def test_one_image_may_have_any_name(model, expected, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("trouser", "-x", "a.png"):
        shutil.copy(files[0], name)
        assert judged(model.score(name, ["sneaker"])) == judged(expected[:1])
    assert model.score("trouser") == [model.score_one("trouser")]  # its name is not its class


@pytest.mark.parametrize("has_hackctl", [True, False])
def test_layouts_and_splits(client, stored, folder, tmp_path, has_hackctl):
    shutil.copytree(folder, tmp_path / "wrapped/Images")
    shutil.copytree(folder, tmp_path / "split/train")
    shutil.copytree(folder / "trouser", tmp_path / "split/test/trouser")
    (tmp_path / "split/train/hat").mkdir()
    (tmp_path / "split/train/trouser/.DS_Store").write_text("litter")
    (tmp_path / "split/train/trouser/loop").symlink_to(tmp_path / "split/train")
    with pytest.MonkeyPatch.context() as patch:
        if not has_hackctl:
            patch.setenv("PATH", "")
        wrapped = client.submit(tmp_path / "wrapped", progress=False)
        plain = client.submit(tmp_path / "wrapped", layout="plain", progress=False)
        with pytest.warns(hack.HackWarning) as warned:
            train = client.submit(tmp_path / "split", progress=False)
        with warnings.catch_warnings(action="error"):
            test = client.submit(tmp_path / "split", split="test", progress=False)
        with pytest.raises(hack.InvalidInput, match="no split 'val'"):
            client.submit(tmp_path / "split", split="val")
    assert stored(wrapped) == stored(train) == {"sneaker": COUNT, "trouser": COUNT}
    assert (stored(plain), stored(test), train.skipped_count) == ({"Images": 2 * COUNT}, {"trouser": COUNT}, 1)
    text = " ".join(str(warning.message) for warning in warned)
    assert "leaving out 'test'; split= picks another" in text and "hat/' is empty" in text
    assert {warning.filename for warning in warned} == {__file__}


def test_without_hackctl_only_images_and_folders_are_read(client, model, expected, folder, files, tmp_path, no_hackctl):
    shutil.copy(files[0], tmp_path / "bare")
    assert judged(model.score(folder)) == judged(expected)
    assert judged(model.score(tmp_path / "bare", ["sneaker"])) == judged(expected[:1])
    archive = shutil.make_archive(tmp_path / "packed", "zip", folder)
    (tmp_path / "shards").mkdir()
    shutil.copy(archive, tmp_path / "shards")
    for source in (archive, "server:/data", tmp_path / "shards"):
        with pytest.raises(hack.HackError, match="needs hackctl on PATH"):
            client.submit(source, progress=False)
        with pytest.raises(hack.InvalidInput, match="needs hackctl on PATH"):
            model.score(source)


def test_bad_paths_and_keywords_are_named(client, model, folder, files, tmp_path):
    with pytest.raises(hack.NotFound, match="no file or folder"):
        client.submit(tmp_path / "gone")
    with pytest.raises(hack.InvalidInput, match="there is no such file"):
        model.score(tmp_path / "gone")
    with pytest.raises(hack.InvalidInput, match="no column 'breed'"):
        client.submit(write_table(tmp_path / "t.csv", files, NAMES), label_column="breed")
    with pytest.raises(hack.InvalidInput, match="path_column="):
        client.submit(write_table(tmp_path / "t.csv", files, NAMES, "where,what"))
    with pytest.raises(hack.InvalidInput, match="give labels with a list of paths"):
        client.submit(folder, NAMES)
    with pytest.raises(hack.InvalidInput, match="split= does not apply to a list"):
        client.submit(files, name="slip", split="test")
    with pytest.raises(hack.InvalidInput, match="layout is 'auto' or 'plain'"):
        client.submit(folder, layout="flat")
    with pytest.raises(TypeError, match="no option 'label_colum'"):
        client.submit(folder, label_colum="a")


def test_blank_labels_are_skipped_unless_labels_are_ignored(client, model, files, tmp_path):
    names = ["", *NAMES[1:]]
    for source in (write_table(tmp_path / "t.csv", files, names), pd.DataFrame({"path": files, "label": names})):
        assert client.submit(source, name="blank", progress=False).skipped_count == 1
        assert client.rank(source, name="blank", unlabelled=True, **QUICK).image_count == 2 * COUNT
        assert model.score(source)[0].class_name == model.score_one(files[0]).class_name


def test_each_box_is_a_row(client, model, expected, images, tmp_path):
    """Five sheets of sixty boxes are more than a request takes, and the noise makes each worth a hash."""
    noise = np.random.default_rng(0).integers(0, 256, (28, 28 * len(images)), np.uint8)
    coco = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "sneaker"}, {"id": 2, "name": "trouser"}]}
    for sheet in range(5):
        Image.fromarray(np.vstack([np.hstack(images), np.roll(noise, sheet)])).save(tmp_path / f"{sheet}.png")
        coco["images"].append({"id": sheet, "file_name": f"{sheet}.png", "width": 28 * len(images), "height": 56})
        coco["annotations"] += [
            {"id": 100 * sheet + box, "image_id": sheet, "category_id": 1 + box // COUNT, "bbox": [28 * box, 0, 28, 28]}
            for box in range(len(images))
        ]
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    dataset = client.submit(tmp_path / "boxes.json", progress=False)
    assert (dataset.image_count, dataset.class_count) == (5 * len(images), 2)
    rows = model.score(tmp_path / "boxes.json")
    assert judged(rows) == judged(expected) * 5
    assert len({row.path for row in rows}) == len(rows)
    assert {row.class_name for row in model.score(tmp_path / "boxes.json", class_name="trouser")} == {"trouser"}


def test_hackctl_reaches_the_clients_daemon_with_its_token(folder, tmp_path, monkeypatch):
    tokens = tmp_path / "tokens"
    added = run("hackd", "token", "add", "me", "--role", "admin", "--tokens", tokens)
    assert added.returncode == 0, added.stderr
    scorer = run("hackd", "token", "add", "gate", "--role", "score", "--project", "default", "--tokens", tokens)
    with Daemon(tmp_path / "daemon", "--tokens", tokens, "--import-root", folder) as daemon:
        monkeypatch.setenv("HACK_SERVER", f"unix:{tmp_path}/nobody")
        monkeypatch.setenv("HACK_TOKEN_FILE", str(tmp_path / "nothing"))
        with daemon.client(token=added.stdout.strip(), project="mine") as client:
            dataset = client.submit(f"server:{folder}", progress=False)
        with daemon.client(token=scorer.stdout.strip()) as client, pytest.raises(hack.Denied, match="role score"):
            client.submit(f"server:{folder}", progress=False)
    assert dataset == hack.Dataset(name="shop@1", image_count=2 * COUNT, class_count=2, skipped_count=0)


def test_the_private_daemon_reads_files_where_they_lie(folder, tmp_path, monkeypatch):
    monkeypatch.delenv("HACK_SERVER", raising=False)
    monkeypatch.setenv("HACK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HACK_IDLE_SECONDS", "1")
    copy = shutil.copytree(folder, tmp_path / "shop")
    with hack.Client() as client:
        dataset = client.submit(copy, progress=False)
        (copy / "sneaker/00.png").unlink()
        assert [file.path for file in client.train(dataset, **QUICK).skipped()] == ["sneaker/00.png"]


@pytest.fixture
def fake_hackctl(tmp_path, monkeypatch):
    """Puts on PATH a hackctl that describes a source, gives three embeddings, and then runs the given lines."""

    def install(ending):
        parts = [{"source": {"name": "fake"}}]
        parts += [{"input": {"id": str(index), "embedding": {"values": [index, 1]}}} for index in range(3)]
        encoded = [SourcePart(**part).SerializeToString() for part in parts]
        stream = b"".join(len(part).to_bytes(4, "little") + part for part in encoded)
        start = f"import os, sys, time\nopen({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))"
        (tmp_path / "hackctl").write_text(f"#!{sys.executable}\n{start}\nos.write(1, {stream!r})\n{ending}")
        (tmp_path / "hackctl").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))

    return install


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("os.kill(os.getpid(), 9)", "ended with status -9"),
        ("os.write(1, b'\\x09\\0\\0\\0abc')", "before it had read the source"),
        ("sys.exit('error: it is truncated')", "^it is truncated$"),
    ],
)
def test_a_source_that_breaks_off_stores_nothing(client, fake_hackctl, tmp_path, ending, message):
    fake_hackctl(ending)
    with pytest.raises(hack.HackError, match=message):
        client.submit(tmp_path, progress=False)
    assert not [dataset for dataset in client.datasets() if dataset.name.startswith("fake@")]


def test_hackctl_ends_when_its_reader_stops(client, fake_hackctl, tmp_path):
    fake_hackctl("time.sleep(600)")
    (tmp_path / "rows.npy").touch()
    with pytest.raises(hack.InvalidInput, match="only 1 labels"):
        client.submit(tmp_path / "rows.npy", ["a"], progress=False)
    assert not Path("/proc", (tmp_path / "pid").read_text()).exists()

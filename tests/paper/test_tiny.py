"""Every experiment at the tiny size, asserting the effects that hold at any size.

Training differs from one CPU to another, so each assertion must hold for other seeds of `data` too.
"""

import json
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bench.datasets import read_idx

DEMO = Path(__file__).resolve().parents[1] / "data/fashion-mnist"


def paper(*arguments):
    command = [sys.executable, "-m", "paper", "--tiny", "--class", "1", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The demo's images, turned and shifted so that congealing has work to do; and tinted, in CIFAR's format."""
    folder, random = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    images, labels = read_idx(DEMO, "train")
    moves = [(random.normal(0, 7), tuple(random.normal(0, 1, 2))) for _ in images]
    moved = np.stack(
        [
            Image.fromarray(image[0]).rotate(turn, Image.Resampling.BILINEAR, translate=shift)
            for image, (turn, shift) in zip(images, moves, strict=True)
        ]
    )
    (folder / "mnist").mkdir()
    for name, part in {"train": slice(1500), "t10k": slice(1500, None)}.items():
        for content, magic, values in [("images-idx3", 0x803, moved[part]), ("labels-idx1", 0x801, labels[part])]:
            header = struct.pack(f">{1 + values.ndim}I", magic, *values.shape)
            (folder / f"mnist/{name}-{content}-ubyte").write_bytes(header + values.tobytes())
    tinted = np.pad(images, [(0, 0), (0, 0), (2, 2), (2, 2)]) // np.uint8([1, 2, 3]).reshape(3, 1, 1)
    (folder / "cifar").mkdir()
    np.hstack([labels[:, None], tinted.reshape(len(labels), -1)]).tofile(folder / "cifar/test_batch.bin")
    return folder


@pytest.fixture(scope="module")
def out(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    done = paper("--data", data, "--out", folder)
    assert done.returncode == 0, done.stderr
    return folder


def table(out, experiment, *keys, index=0):
    rows = json.loads((out / f"{experiment}.json").read_text())[index]
    return {" ".join(str(row[key]) for key in keys): row for row in rows}


def test_each_page_has_a_table_and_its_pictures(out):
    pages = list(out.glob("*.md"))
    assert len(pages) == 10
    named = {name for page in pages for name in re.findall(r"!\[.*]\((.*)\)", page.read_text())}
    assert named == {path.name for path in out.glob("*.png")}
    assert all(np.std(Image.open(out / name).convert("L")) > 5 for name in named)
    assert not [page.name for page in pages if "| --- |" not in page.read_text() or "| nan" in page.read_text()]


def test_congealing_aligns_and_does_not_erase(out):
    before, after = table(out, "congealing", "images").values()
    assert after["summed entropy, bits"] < 0.95 * before["summed entropy, bits"]
    assert after["distance from the mean image"] < 0.8 * before["distance from the mean image"]
    assert after["ink"] == pytest.approx(before["ink"], rel=0.2)


def test_congealed_images_lie_inward(out):
    assert table(out, "congealed", "recipe")["anchored"]["30 replaced"] > 0.8
    assert table(out, "congealed", "recipe", index=1)["anchored"]["share that moved inward"] > 0.7


def test_descent_evens_the_particles_but_never_ends_the_repulsion(out):
    rows = table(out, "packing", "start", "steps")
    for first, last in [("random 0", "random 1000"), ("sunflower 0", "sunflower 100")]:
        assert 0 < rows[last]["repulsion"] < rows[first]["repulsion"]
        assert rows[last]["least gap"] > 0.6
    assert rows["random 0"]["least gap"] < 0.3


def test_angle_follows_likeness(out):
    assert table(out, "disks", "method")["anchored, lenet"]["degrees"] < 70


def test_the_methods_that_know_the_rivals_find_their_images(out):
    rows = table(out, "baselines", "method")
    assert min(rows[method]["new-known"] for method in ("anchored", "Model Confidence")) > 0.8
    assert rows["anchored"]["mean AUROC"] > rows["paper"]["mean AUROC"]
    assert rows["10th neighbour"]["congealed"] > 0.6


def test_more_data_helps_and_the_attack_hurts(out):
    row = table(out, "subsets", "subset")["random"]
    assert float(row["100%"]) > float(row["30%"])
    whole = table(out, "robustness", "dropped")["nothing"]
    assert float(whole["attacked"]) < float(whole["clean"]) - 3


def test_unlabelled_shares_out_the_centre_that_one_class_gives_to_few(out):
    rows = table(out, "unlabelled", "data", "method")
    ours, plain = rows["mnist, 400 --unlabelled"], rows["mnist, 400 one class, anchored"]
    assert ours["largest share"] < plain["largest share"]
    assert ours["vote"] > 0.6 * rows["mnist, 400 no disk: pixels or features"]["vote"]


def test_a_variation_that_changes_nothing_is_the_product_and_each_other_one_differs(out):
    rows = {method: row["mean AUROC"] for method, row in table(out, "ablation", "method").items()}
    assert rows["all parts"] == pytest.approx(rows["the product, anchored"], abs=1e-4)
    assert rows["no anchors"] < rows["all parts"]
    assert len(set(rows.values())) > 8


def test_the_anchored_recipe_works_in_every_shape(out):
    rows = [row for row in table(out, "shapes", "recipe", "shape").values() if row["recipe"] == "anchored"]
    assert min(row["new-known"] for row in rows) > 0.8
    assert len({row["degrees to likes"] for row in rows}) == 9


def test_a_second_run_does_only_what_is_missing(data, out):
    page, (lost, *kept) = (out / "packing.md").read_text(), sorted(out.glob("steps/pack-*"))
    times = [path.stat().st_mtime_ns for path in kept]
    lost.unlink()
    assert "had done 9 steps" in paper("--data", data, "--out", out, "packing").stderr
    assert lost.exists()
    assert times == [path.stat().st_mtime_ns for path in kept]
    assert (out / "packing.md").read_text() == page


def test_bad_input_is_named(data, tmp_path):
    assert "has no mnist/" in paper("--data", tmp_path).stderr
    assert "'tpu'" in paper("--data", data, "--out", tmp_path, "--device", "tpu", "packing").stderr
    (tmp_path / "mnist").mkdir()
    for path in (data / "mnist").iterdir():
        (tmp_path / "mnist" / path.name).write_bytes(path.read_bytes()[:100])
    done = paper("--data", tmp_path, "--out", tmp_path, "congealing")
    assert done.returncode == 1
    assert done.stderr.startswith(f"./run paper: cannot read the train split in {tmp_path}/mnist")

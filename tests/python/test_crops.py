"""Each box is an image of its class, which ranks, scores and shows as its crop does."""

import base64
import io
import json
import re
from dataclasses import astuple, replace

import numpy as np
import pytest
from PIL import ExifTags, Image
from publishing import (
    BOX_FORMATS,
    Box,
    Scene,
    boxed,
    encoded,
    pixels_named,
    write_folder,
)
from reading import Project

WIDTH, HEIGHT, SIDE = 330, 170, 28
FORMATS = pytest.mark.parametrize("kind", BOX_FORMATS)


def paste(name, tiles, random):
    """A scene of up to four pairs of a class and pixels, on noise."""
    canvas, boxes = random.integers(256, size=(HEIGHT, WIDTH), dtype=np.uint8), []
    for place, (class_name, pixels) in enumerate(tiles):
        left, top = 80 * place + int(random.integers(50)), int(random.integers(HEIGHT - SIDE + 1))
        canvas[top : top + SIDE, left : left + SIDE] = pixels
        boxes.append(Box(class_name, left, top, SIDE, SIDE))
    return Scene(name, encoded(canvas, compress_level=0), WIDTH, HEIGHT, boxes)


def key_of(each, box):
    return each.name, astuple(box)[1:]


def by_box(by_path):
    return {pixels_named(path, WIDTH, HEIGHT): value for path, value in by_path.items()}


def thumbnails(report):
    data = json.loads(re.search(r'<script[^>]* id="data"[^>]*>(.*?)</script>', report, re.DOTALL)[1])
    return {
        path: np.asarray(Image.open(io.BytesIO(base64.b64decode(file))).convert("L"))
        for group in data["classes"]
        for path, file, *_ in group["images"]
    }


def assert_shows(thumbnail, pixels):
    """Within what JPEG changes. A shift of one pixel is several times as much."""
    assert thumbnail.shape == pixels.shape
    assert np.abs(thumbnail.astype(int) - pixels).mean() < 6


@pytest.fixture(scope="module")
def street(server, fashion, tmp_path_factory):
    """Scenes with a tenth of their classes swapped; by box, the crops, those swapped, and the crops' own ranking."""
    random, classes = np.random.default_rng(0), {"trouser": 1, "sneaker": 7, "bag": 8}
    tiles = [(name, pixels) for name, label in classes.items() for pixels in fashion[label][:80]]
    tiles = [tiles[index] for index in random.permutation(len(tiles))]
    others = {"trouser": "sneaker", "sneaker": "bag", "bag": "trouser"}
    given = [(name if index % 10 else others[name], pixels) for index, (name, pixels) in enumerate(tiles)]
    scenes = [paste(f"{index}.png", given[index : index + 4], random) for index in range(0, len(given), 4)]
    keys = [key_of(each, box) for each in scenes for box in each.boxes]
    files = {f"{name}/{index}.png": encoded(pixels) for index, (name, pixels) in enumerate(given)}
    project = Project(server)
    rows = project.rank(write_folder(tmp_path_factory.mktemp("crops"), files)).rows
    return {
        "scenes": scenes,
        "crops": {key: pixels for key, (_, pixels) in zip(keys, given, strict=True)},
        "swapped": {key: name for key, (name, _) in zip(keys[::10], tiles[::10], strict=True)},
        "rows": {key: rows[path] for key, path in zip(keys, files, strict=True)},
        "project": project,
    }


@pytest.fixture(scope="module", params=BOX_FORMATS)
def ranked(request, server, street, tmp_path_factory):
    files = boxed(street["scenes"], request.param)
    return Project(server).rank(write_folder(tmp_path_factory.mktemp("scenes"), files))


def test_a_box_ranks_as_its_crop_does(street, ranked):
    def figures(rows):
        return {key: (row["class"], row["rank"], row["norm"], row["findings"]) for key, row in rows.items()}

    assert figures(by_box(ranked.rows)) == figures(street["rows"])
    assert ranked.skipped == {}


def test_swapped_classes_are_found(street, ranked):
    found = {
        key: row["suggested_class"] for key, row in by_box(ranked.rows).items() if "mislabelled" in row["findings"]
    }
    right = found.items() & street["swapped"].items()
    assert len(right) >= 0.8 * len(street["swapped"])
    assert len(right) >= 0.8 * len(found)


def test_the_report_shows_each_crop(street, ranked):
    shown = by_box(thumbnails(ranked.report))
    assert set(shown) == set(street["crops"])
    for key, pixels in street["crops"].items():
        assert_shows(shown[key], pixels)


@FORMATS
def test_a_box_scores_as_its_crop_does(street, tmp_path, kind):
    scenes = street["scenes"][:3]
    boxes = {key_of(each, box): box for each in scenes for box in each.boxes}
    files = {f"{box.class_name}/{box.left}-{key[0]}": encoded(street["crops"][key]) for key, box in boxes.items()}
    crops, _ = street["project"].score(write_folder(tmp_path / "crops", files))
    scored, _ = street["project"].score(write_folder(tmp_path / "scenes", boxed(scenes, kind)))
    assert {key: (row["class"], float(row["norm"])) for key, row in by_box(scored).items()} == {
        key: (crops[path]["class"], pytest.approx(float(crops[path]["norm"]), abs=1e-4))
        for key, path in zip(boxes, files, strict=True)
    }


def turned(upright):
    """As a phone stores it: on its side, with a tag that says so."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = Image.open(io.BytesIO(upright.content)).transpose(Image.Transpose.ROTATE_90)
    return replace(upright, content=encoded(stored, "JPEG", quality=100, exif=exif))


@FORMATS
def test_boxes_follow_a_photo_that_is_turned_or_resized(server, fashion, tmp_path, kind):
    random = np.random.default_rng(0)
    names = ["upright.jpg", "stored.jpg", "halved.png"]
    crops = dict(zip(names, fashion[7], strict=False))
    upright, stored, halved = (paste(name, [("shoe", pixels)], random) for name, pixels in crops.items())
    box = stored.boxes[0]
    on_its_side = replace(box, left=box.top, top=WIDTH - box.left - SIDE)
    doubled = Box("shoe", *(2 * number for number in astuple(halved.boxes[0])[1:]))
    scenes = [turned(upright), replace(halved, width=2 * WIDTH, height=2 * HEIGHT, boxes=[doubled])]
    if kind != "YOLO":  # which does not say what size its annotator saw
        scenes.append(replace(turned(stored), width=HEIGHT, height=WIDTH, boxes=[on_its_side]))
    shown = thumbnails(Project(server).rank(write_folder(tmp_path, boxed(scenes, kind))).report)
    assert len(shown) == len(scenes)
    for path, thumbnail in shown.items():
        assert_shows(thumbnail, crops[pixels_named(path, WIDTH, HEIGHT)[0]])


@FORMATS
def test_what_gives_no_crop_has_its_true_reason(server, fashion, tmp_path, kind):
    good = paste("good.png", [("shoe", pixels) for pixels in fashion[7][:4]], np.random.default_rng(0))
    box = good.boxes[0]
    scenes = [
        replace(good, boxes=[*good.boxes, box]),  # one is drawn twice
        replace(good, name="edge.png", boxes=[Box("shoe", WIDTH - 20, -4, SIDE, SIDE)]),
        replace(good, name="outside.png", boxes=[Box("shoe", WIDTH + 10, 5, SIDE, SIDE)]),
        replace(good, name="flat.png", boxes=[replace(box, width=0)]),
        replace(good, name="background.png", boxes=[]),
        replace(good, name="missing.png", boxes=[box]),
        replace(good, name="truncated.png", boxes=[box], content=good.content[:2000]),
        replace(good, name="text.png", boxes=[box], content=b"hello"),
    ]
    folder = write_folder(tmp_path, boxed(scenes, kind))
    next(folder.rglob("missing.png")).rename(next(folder.rglob("good.png")).with_name("unlisted.png"))
    ranked = Project(server).rank(folder, "--encoder", "lenet")
    assert sorted(pixels_named(path, WIDTH, HEIGHT)[0] for path in ranked.rows) == ["edge.png", *["good.png"] * 5]
    assert [row["duplicate_kind"] for row in ranked.rows.values()].count("exact") == 1
    (edge,) = (thumbnail for path, thumbnail in thumbnails(ranked.report).items() if "edge.png" in path)
    assert edge.shape == (SIDE - 4, 20)
    reasons = {re.search(r"(\w+)\.\w+(#|$)", path)[1]: reason for path, reason in ranked.skipped.items()}
    expected = {
        "outside": "outside",
        "flat": "empty|no area|width",
        "background": "no box",
        "unlisted": "no box|annotat|label",
        "missing": "no such file|missing|no image",
        "truncated": "truncated",
        "text": "not an image",
    }
    assert set(reasons) == set(expected)
    assert {name: reason for name, reason in reasons.items() if not re.search(expected[name], reason.lower())} == {}

"""COCO, YOLO and Pascal VOC: each box is an image of its class."""

import base64
import io
import json
import re
from dataclasses import astuple, replace

import numpy as np
import pytest
from daemon import Daemon
from PIL import ExifTags, Image
from publishing import (
    BOX_FORMATS,
    Box,
    Scene,
    boxed,
    coco,
    coco_json,
    encoded,
    images_of,
    pixels_named,
    under,
    voc,
    voc_annotations,
    write_folder,
    yolo,
    yolo_labels,
)
from reading import PACKINGS, Project, assert_ends_in_order, complaint, damaged, pack, picture, read

WIDTH, HEIGHT, SIDE = 330, 170, 28
FORMATS = pytest.mark.parametrize("kind", BOX_FORMATS)
NAMES = ["dog", "cat"]


def scene(name, *boxes):
    return Scene(name, picture(name), WIDTH, HEIGHT, boxes)


TRAIN = [
    scene("a.jpg", Box("cat", 10, 20, 30, 40), Box("dog", 0, 0, WIDTH, HEIGHT), Box("cat", 101, 7, 33, 51)),
    scene("b_jpg.rf.0f.png", Box("dog", 5, 6, 70, 80)),
]
VAL = [scene("c.jpg", Box("dog", 1, 2, 30, 40), Box("cat", 50, 60, 70, 80))]
SPLITS = {"train": TRAIN, "valid": VAL}
ROBOFLOW_YAML = b"train: ../train/images\nval: ../valid/images\n\nnc: 2\nnames: ['dog', 'cat']\n"


def in_splits(files_of):
    return {path: each for split, scenes in SPLITS.items() for path, each in under(split, files_of(scenes)).items()}


def yolo_pair(scenes):
    return under("images", images_of(scenes)) | under("labels", yolo_labels(scenes, NAMES))


# The files, and the folder of the images of each split.
LAYOUTS = {
    "COCO": (
        coco(TRAIN)
        | coco(VAL, "val")
        | {"annotations/captions_train2017.json": b'{"images": [], "annotations": [{"caption": "A cat."}]}'},
        {"train": "train2017/", "val": "val2017/"},
    ),
    "COCO with images/": (
        {re.sub("^(train|val)", r"images/\1", path): each for path, each in (coco(TRAIN) | coco(VAL, "val")).items()},
        {"train": "images/train2017/", "val": "images/val2017/"},
    ),
    "COCO from CVAT": (
        {"annotations/instances_default.json": coco_json(TRAIN)} | under("images", images_of(TRAIN)),
        {"train": "images/"},
    ),
    "COCO from Roboflow": (
        in_splits(lambda scenes: images_of(scenes) | {"_annotations.coco.json": coco_json(scenes)}),
        {"train": "train/", "val": "valid/"},
    ),
    "YOLO": (yolo(TRAIN) | yolo(VAL, "val"), {"train": "images/train/", "val": "images/val/"}),
    "YOLO from Roboflow": (
        in_splits(yolo_pair) | {"data.yaml": ROBOFLOW_YAML},
        {"train": "train/images/", "val": "valid/images/"},
    ),
    "YOLO from Label Studio": (yolo_pair(TRAIN) | {"classes.txt": b"dog\ncat\n"}, {"train": "images/"}),
    "YOLO from labelImg": (yolo_pair(TRAIN) | {"labels/classes.txt": b"dog\r\ncat\r\n"}, {"train": "images/"}),
    "VOC": (voc(TRAIN), {"train": "JPEGImages/"}),
    "VOC from labelImg": (images_of(TRAIN) | voc_annotations(TRAIN), {"train": ""}),
    "VOC from Roboflow": (
        in_splits(lambda scenes: images_of(scenes) | voc_annotations(scenes)),
        {"train": "train/", "val": "valid/"},
    ),
}


def boxes_in(found):
    """Each box's file, class and pixels, having checked that its id says the same."""
    listed = []
    for each in found.usable:
        for box in each.boxes:
            scales = [WIDTH, HEIGHT] * 2 if box.relative else [1] * 4
            pixels = tuple(
                round(a * b) for a, b in zip([box.left, box.top, box.width, box.height], scales, strict=True)
            )
            assert box.id.startswith(f"{each.id}#xywh={'percent:' if box.relative else ''}")
            assert pixels_named(box.id, WIDTH, HEIGHT)[1] == pixels
            listed.append((each.id, box.class_name, *pixels))
    return sorted(listed)


def drawn(scenes, folder=""):
    return sorted((folder + each.name, *astuple(box)) for each in scenes for box in each.boxes)


@pytest.mark.parametrize("wrapper", ["", "VOCdevkit/v2/"], ids=["bare", "wrapped"])
@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_boxes(tmp_path, name, packing, wrapper):
    files = {wrapper + path: content for path, content in LAYOUTS[name][0].items()}
    source = pack(tmp_path, files, packing)
    for split, folder in LAYOUTS[name][1].items():
        found, scenes = (read(source), TRAIN) if split == "train" else (read(source, "--split", split), VAL)
        assert boxes_in(found) == drawn(scenes, wrapper + folder)
        assert {each.id: each.file for each in found.inputs if "captions" not in each.id} == {
            wrapper + folder + each.name: each.content for each in scenes
        }
        assert name.split()[0] in found.source.summary


@pytest.mark.parametrize("name", LAYOUTS)
def test_plain_reads_no_boxes(tmp_path, name):
    found = read(write_folder(tmp_path, LAYOUTS[name][0]), "--layout", "plain")
    assert (boxes_in(found), found.refused) == ([], {})
    assert {each.content for each in TRAIN} <= set(found.files.values())


@pytest.mark.parametrize(
    ("name", "file", "scenes"),
    [
        ("COCO", "annotations/instances_train2017.json", TRAIN),
        ("COCO", "annotations/instances_val2017.json", VAL),
        ("COCO from Roboflow", "valid/_annotations.coco.json", VAL),
    ],
)
def test_a_coco_file_is_a_source(tmp_path, name, file, scenes):
    found = read(write_folder(tmp_path, LAYOUTS[name][0]) / file)
    assert sorted((path.rpartition("/")[2], *box) for path, *box in boxes_in(found)) == drawn(scenes)
    assert found.refused == {}


def test_a_flag_names_the_folder_of_a_coco_files_images(tmp_path):
    write_folder(tmp_path, {"export/v1/result.json": coco_json(TRAIN)} | under("disk/photos", images_of(TRAIN)))
    found = read(tmp_path / "export/v1/result.json", "--images", tmp_path / "disk/photos")
    assert set(found.files.values()) == {each.content for each in TRAIN}
    assert len(boxes_in(found)) == 4


def test_coco_in_any_order_with_fractions_and_names_for_ids(tmp_path):
    document = {
        "categories": [{"id": 0, "name": "pets", "supercategory": "none"}, {"id": 1, "name": "cat"}],
        "annotations": [
            {"bbox": [1.25, 2.5, 30.75, 40], "category_id": 1, "image_id": "x", "attributes": {"id": 5, "bbox": [0]}}
        ],
        "images": [{"id": "x", "file_name": "day 1/a.jpg"}],
    }
    files = {"_annotations.coco.json": json.dumps(document, indent=2).encode(), "day 1/a.jpg": picture("a")}
    ((box,),) = [each.boxes for each in read(write_folder(tmp_path, files)).inputs]
    assert (box.id, box.class_name) == ("day 1/a.jpg#xywh=1.25,2.5,30.75,40", "cat")
    assert (box.left, box.top, box.width, box.height) == (1.25, 2.5, 30.75, 40)


@pytest.mark.parametrize(
    "line",
    [
        "1 0.3 0.45 0.4 0.7",
        "1  0.3\t0.45 4e-1 0.7 \r\n\r\n",
        "1 0.3 0.45 0.4 0.7 0.93\n",
        "1 0.1 0.1 0.5 0.3 0.2 0.8\n",
        "1 0.2 0.1 0.5 0.3 0.4 0.8 0.1 0.5 0.15 0.2\n",
    ],
    ids=["no line end", "spaces", "confidence", "triangle", "polygon"],
)
def test_a_line_of_yolo(tmp_path, line):
    files = {"images/a.jpg": picture("a"), "labels/a.txt": line.encode(), "classes.txt": b"dog\nsea lion\n"}
    assert boxes_in(read(write_folder(tmp_path, files))) == [("images/a.jpg", "sea lion", 33, 17, 132, 119)]


def test_yolo_without_names_has_numbers(tmp_path):
    found = read(write_folder(tmp_path, yolo_pair(VAL)))
    assert [box[1:4] for box in boxes_in(found)] == [("0", 1, 2), ("1", 50, 60)]


def test_the_parts_and_masks_of_voc_are_not_objects(tmp_path):
    corners = "<bndbox><xmax>{2}</xmax><xmin>{0}</xmin><ymax>{3}</ymax><ymin>{1}</ymin></bndbox>".format
    annotation = (
        '<?xml version="1.0"?><annotation><filename>a.jpg</filename><owner><name>Ann</name></owner><object>'
        f"<part><name>head</name>{corners(20, 20, 25, 25)}</part><name>R&amp;D</name>{corners(11, 21, 40, '60.0')}"
        "</object></annotation>"
    )
    files = {"Annotations/a.xml": annotation.encode(), "ImageSets/Main/trainval.txt": b"a\n"}
    files |= {"JPEGImages/a.jpg": picture("photo"), "SegmentationClass/a.png": picture("mask")}
    found = read(write_folder(tmp_path, files))
    assert boxes_in(found) == [("JPEGImages/a.jpg", "R&D", 10, 20, 30, 40)]
    assert picture("mask") not in found.files.values()


def test_voc_finds_an_image_that_was_renamed_with_its_annotation(tmp_path):
    files = {"7.jpg": VAL[0].content, "7.xml": voc_annotations(VAL)["c.xml"]}
    assert boxes_in(read(write_folder(tmp_path, files))) == drawn([replace(VAL[0], name="7.jpg")])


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


def test_one_rectangle_may_have_two_classes(server, tmp_path):
    both = Scene("a.png", picture("a", 40), 40, 40, [Box(name, 2, 2, 30, 30) for name in NAMES])
    assert Project(server).submit(write_folder(tmp_path, coco([both]))).classes == {"cat": 1, "dog": 1}


@pytest.mark.parametrize(
    "change",
    [{"image_id": 99}, {"bbox": [1, 2, 3]}, {"bbox": None}, {"bbox": [1, 2, "wide", 4]}],
    ids=str,
)
def test_a_bad_coco_annotation_is_not_passed_over(server, tmp_path, change):
    document = json.loads(coco_json(TRAIN))
    document["annotations"][0] |= change
    files = coco(TRAIN) | {"annotations/instances_train2017.json": json.dumps(document).encode()}
    done = Project(server).call("dataset", "submit", write_folder(tmp_path, files))
    assert re.search("^(warning|error): ", done.stderr, re.MULTILINE)


def test_a_coco_category_with_no_name_has_its_number(tmp_path):
    files = coco(VAL, "train")
    document = json.loads(coco_json(VAL))
    del document["categories"][0]
    files["annotations/instances_train2017.json"] = json.dumps(document).encode()
    assert [box[1] for box in boxes_in(read(write_folder(tmp_path, files)))] == ["1", "cat"]


@pytest.mark.parametrize("line", ["0 0.5 0.5 0.2", "0 0.5 nan 0.2 0.2", "0 0,5 0,5 0,2 0,2", "-1 0.5 0.5 0.2 0.2"])
def test_a_bad_line_of_yolo_costs_only_itself(server, tmp_path, line):
    files = {"images/a.png": picture("a", 40), "labels/a.txt": f"1 0.5 0.5 0.5 0.5\n{line}\n".encode()}
    submitted = Project(server).submit(write_folder(tmp_path, files | {"classes.txt": b"dog\ncat\n"}))
    assert submitted.classes == {"cat": 1}
    assert len(submitted.skipped) == 1


@pytest.mark.parametrize(
    ("kind", "file"),
    [
        ("COCO", "annotations/instances_train2017.json"),
        ("YOLO", "data.yaml"),
        ("YOLO", "labels/train/a.txt"),
        ("VOC", "Annotations/a.xml"),
    ],
)
def test_damaged_annotations(tmp_path, kind, file):
    files = boxed(TRAIN, kind)
    folder = write_folder(tmp_path / "broken", files)
    cut_short = files[file][: -3 if file == "data.yaml" else -14]
    for content in (cut_short, (b"<a>" if kind == "VOC" else b"[") * 100_000, b"{\0\xff"):
        (folder / file).write_bytes(content)
        assert re.search(r"a\.jpg.*YOLO file" if file.endswith(".txt") else file.rpartition("/")[2], complaint(folder))
    for content in damaged(files[file], 15):
        (folder / file).write_bytes(content)
        assert_ends_in_order(folder)


def test_boxes_obey_the_limits(tmp_path):
    def scenes(count):
        boxes = [Box("cat", index % 10, index // 10, 20, 20) for index in range(count)]
        return [
            Scene("a.png", picture("a", 40), 40, 40, boxes),
            Scene("large.png", picture("b", 200), 200, 200, boxes[:1]),
        ]

    with Daemon(tmp_path / "daemon", "--max-file-size", "16KiB", "--max-images", "50", listen="127.0.0.1:0") as daemon:
        for kind in BOX_FORMATS:
            submitted = Project(daemon.address).submit(write_folder(tmp_path / kind, boxed(scenes(50), kind)))
            assert submitted.classes == {"cat": 50}
            assert [("large.png" in path, "--max-file-size" in why) for path, why in submitted.skipped.items()] == [
                (True, True)
            ]
            too_many = write_folder(tmp_path / kind, boxed(scenes(51), kind))
            assert "--max-images" in Project(daemon.address).refusal(too_many)

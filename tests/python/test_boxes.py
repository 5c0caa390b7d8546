"""Reading the boxes of COCO, YOLO and Pascal VOC."""

import json
import re
from dataclasses import astuple, replace

import pytest
from daemon import Daemon
from publishing import (
    BOX_FORMATS,
    Box,
    Scene,
    boxed,
    coco,
    coco_json,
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

WIDTH, HEIGHT = 330, 170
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

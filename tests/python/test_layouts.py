"""The trees that public data sets come in, as folders and as archives."""

import json
import re
import struct
import unicodedata
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import pytest
from daemon import Daemon
from publishing import under, write_folder, write_zip
from reading import PACKINGS, Project, Reading, call, error_of, pack, picture, pictures, read, refusal, wardrobe


@dataclass
class Layout:
    classes: dict  # of the images that are read, by path
    left_out: list = field(default_factory=list)  # the other images
    annotations: dict = field(default_factory=dict)  # texts that are used, and so get no row
    others: dict = field(default_factory=dict)  # texts that are not
    flags: tuple = ()
    words: tuple = ()  # in the summary

    def files(self):
        texts = {name: text.encode() for name, text in (self.annotations | self.others).items()}
        return pictures(*self.classes, *self.left_out) | texts


def filed(pattern, *classes):
    """Two images of each class. In the pattern, {0} is the class and {1} a number."""
    return {pattern.format(name, number): name for name in classes for number in range(2)}


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


PETS = "cat", "dog"
BREEDS = "n02085620-Chihuahua", "n02085782-Japanese_spaniel"
SCENES = "buildings", "forest", "sea"
INTEL = {split: filed(f"seg_{split}/seg_{split}/{{0}}/{{1}}.jpg", *SCENES) for split in ("train", "test")}
UNSORTED = ["seg_pred/seg_pred/3.jpg", "seg_pred/seg_pred/5.jpg"]
THINGS = "bottle", "cable", "metal_nut"
MVTEC_TRAIN = filed("{0}/train/good/00{1}.png", *THINGS)
MVTEC_TEST = filed("{0}/test/good/00{1}.png", *THINGS) | filed("{0}/test/bent/00{1}.png", *THINGS)
MVTEC_MASKS = filed("{0}/ground_truth/bent/00{1}_mask.png", *THINGS)
MVTEC_TEXTS = {f"{folder}{name}.txt": "MVTec" for folder in ["", "bottle/", "cable/"] for name in ["license", "readme"]}
WNIDS = "n01443537", "n01629819"
TINY_TRAIN = filed("train/{0}/images/{0}_{1}.JPEG", *WNIDS)
TINY_VAL = {f"val_{index}.JPEG": WNIDS[index % 3 % 2] for index in range(5)}
TINY_LABELS = lines(*(f"{name}\t{wnid}\t0\t32\t44\t62" for name, wnid in TINY_VAL.items()))
TINY_TEXTS = {"wnids.txt": lines(*WNIDS), "words.txt": "n01443537\tgoldfish, Carassius auratus\n"} | {
    f"train/{wnid}/{wnid}_boxes.txt": f"{wnid}_0.JPEG\t0\t10\t63\t58\n" for wnid in WNIDS
}
FLAT = {"0001.png": "dog", "0002.png": "cat", "0003.png": "dog"}
METADATA_CSV = lines("file_name,label", *map(",".join, FLAT.items()))
METADATA_JSONL = lines(*(json.dumps({"file_name": name, "label": label}) for name, label in FLAT.items()))
ONE_HOT = lines("filename, cat, dog", "0001.png, 0, 1", "0002.png, 1, 0", "0003.png, 0, 1")

LAYOUTS = {
    "class folders": Layout(filed("{0}/{1}.jpg", *PETS), words=PETS),
    "classes with folders in them": Layout(filed("{0}/day{1}/a.jpg", *PETS)),
    "Stanford Dogs": Layout(filed("Images/{0}/{1}.jpg", *BREEDS), words=("Images",)),
    "Stanford Dogs with its annotations": Layout(
        filed("images/Images/{0}/{1}.jpg", *BREEDS),
        others=dict.fromkeys(filed("annotations/Annotation/{0}/{1}", *BREEDS), "<annotation></annotation>"),
    ),
    "Food-101": Layout(
        filed("images/{0}/{1}.jpg", "apple_pie", "baklava"),
        others={"meta/classes.txt": "apple_pie\nbaklava\n", "meta/train.txt": "baklava/0\n", "README.txt": "Food"},
    ),
    "several wrappers": Layout(filed("data/raw/v2/{0}/{1}.jpg", *PETS), others={"data/README.md": "Pets"}),
    "Intel scenes": Layout(INTEL["train"], [*INTEL["test"], *UNSORTED], words=("seg_train", "seg_test", "forest")),
    "Intel scenes, test": Layout(INTEL["test"], [*INTEL["train"], *UNSORTED], flags=("--split", "test")),
    "Intel scenes, seg_test": Layout(INTEL["test"], [*INTEL["train"], *UNSORTED], flags=("--split", "seg_test")),
    "capital splits": Layout(filed("Training/{0}/{1}.jpg", *PETS), [*filed("Testing/{0}/{1}.jpg", *PETS)]),
    "training_set": Layout(
        filed("training_set/training_set/{0}/{1}.jpg", *PETS), [*filed("test_set/test_set/{0}/{1}.jpg", *PETS)]
    ),
    "deep splits": Layout(
        filed("Data/CLS-LOC/train/{0}/{1}.JPEG", *WNIDS), ["Data/CLS-LOC/val/1.JPEG", "Data/CLS-LOC/test/1.JPEG"]
    ),
    "splits in each class": Layout(filed("{0}/train/{1}.jpg", *PETS), [*filed("{0}/test/{1}.jpg", *PETS)]),
    "Roboflow's folders": Layout(
        filed("train/{0}/{1}_jpg.rf.0a.jpg", *PETS),
        [*filed("valid/{0}/{1}_jpg.rf.0b.jpg", *PETS), *filed("test/{0}/{1}_jpg.rf.0c.jpg", *PETS)],
        others={"README.roboflow.txt": "Pets"},
    ),
    "Roboflow's table": Layout(
        under("train", FLAT),
        [*under("valid", FLAT)],
        {"train/_classes.csv": ONE_HOT, "valid/_classes.csv": ONE_HOT},
        {"README.roboflow.txt": "Pets"},
    ),
    "MVTec": Layout(MVTEC_TRAIN, [*MVTEC_TEST, *MVTEC_MASKS], others=MVTEC_TEXTS, words=("train", "bottle")),
    "MVTec, test": Layout(MVTEC_TEST, [*MVTEC_TRAIN, *MVTEC_MASKS], others=MVTEC_TEXTS, flags=("--split", "test")),
    "one thing of MVTec": Layout(
        filed("train/{0}/00{1}.png", "good"),
        [*filed("test/{0}/00{1}.png", "good", "bent"), "ground_truth/bent/000_mask.png"],
    ),
    "Tiny-ImageNet": Layout(
        TINY_TRAIN,
        [*under("val/images", TINY_VAL), "test/images/test_0.JPEG"],
        {"val/val_annotations.txt": TINY_LABELS},
        TINY_TEXTS,
    ),
    "Tiny-ImageNet, val": Layout(
        under("val/images", TINY_VAL),
        [*TINY_TRAIN, "test/images/test_0.JPEG"],
        {"val/val_annotations.txt": TINY_LABELS},
        TINY_TEXTS,
        flags=("--split", "val"),
    ),
    "Tiny-ImageNet's val alone": Layout(
        under("images", TINY_VAL), annotations={"val_annotations.txt": TINY_LABELS}, words=("val_annotations.txt",)
    ),
    "metadata.csv": Layout(FLAT, annotations={"metadata.csv": METADATA_CSV}, words=("metadata.csv",)),
    "metadata.jsonl in splits": Layout(
        under("data/train", FLAT),
        [*under("data/test", FLAT)],
        {"data/train/metadata.jsonl": METADATA_JSONL, "data/test/metadata.jsonl": METADATA_JSONL},
        {"README.md": "Pets"},
    ),
    "metadata.csv above its images": Layout(
        under("images", FLAT), annotations={"metadata.csv": METADATA_CSV.replace("\n0", "\nimages/0")}
    ),
    "metadata.csv with captions alone": Layout(
        filed("{0}/{1}.png", *PETS),
        others={"metadata.csv": lines("file_name,text", *(f"{name},a pet" for name in filed("{0}/{1}.png", *PETS)))},
    ),
    "a class named train": Layout(filed("{0}/{1}.jpg", "bus", "car", "train")),
    "a class named train in the splits": Layout(
        filed("train/{0}/{1}.jpg", "car", "train"), [*filed("test/{0}/{1}.jpg", "car", "train")]
    ),
    "bullet_train and test_tube": Layout(filed("{0}/{1}.jpg", "bullet_train", "test_tube")),
    "train and test_tube among others": Layout(filed("{0}/{1}.jpg", "goldfish", "test_tube", "train", "valley")),
    "bullet_train and test_tube in the splits": Layout(
        filed("train/{0}/{1}.jpg", "bullet_train", "goldfish", "test_tube"),
        [*filed("val/{0}/{1}.jpg", "bullet_train", "goldfish", "test_tube")],
    ),
    "words that only contain a split's": Layout(filed("{0}/{1}.jpg", "contest", "oval", "strain", "trainer")),
    "classes named images and labels": Layout(filed("{0}/{1}.jpg", "images", "labels", "logos")),
}
WRAPPERS = pytest.mark.parametrize("wrapper", ["", "download-v1/"], ids=["bare", "wrapped"])


def wrapped(wrapper, by_path):
    return {wrapper + path: value for path, value in by_path.items()}


@WRAPPERS
@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_classes(tmp_path, name, packing, wrapper):
    layout = LAYOUTS[name]
    files = wrapped(wrapper, layout.files())
    found = read(pack(tmp_path, files, packing), *layout.flags)
    optional = wrapped(wrapper, layout.others)
    assert {path: each for path, each in found.classes.items() if path not in optional} == wrapped(
        wrapper, layout.classes
    )
    assert set(found.refused) <= set(optional)
    assert all(content == files[path] for path, content in found.files.items())
    assert len(found.source.summary.splitlines()) == 1
    assert [word for word in layout.words if word not in found.source.summary] == []


def released_reading(paths, is_archive):
    """The classes by the rules of version 0.1, for a source named "set"."""

    def class_of(path, start):
        return path.removeprefix(start).partition("/")[0] if re.match(re.escape(start) + ".*/", path) else ""

    def folders(start):
        return {class_of(path, start) for path in paths} - {""}

    start = f"{folders('').pop()}/" if is_archive and len(folders("")) == 1 else ""
    if not folders(start) and any("/" not in path for path in paths):
        start = ""
    wrapper = start
    roles = {name.lower().removesuffix("ing").removesuffix("id"): name for name in folders(start)}
    if "train" in roles and {"test", "val"} & set(roles):
        start += f"{roles['train']}/"
    kept = [path for path in paths if path.startswith(start) or not path.startswith(wrapper)]
    return {path: class_of(path, start) or "set" for path in kept}


@WRAPPERS
@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("name", [name for name, layout in LAYOUTS.items() if not layout.flags])
def test_plain_is_the_released_reading(tmp_path, name, packing, wrapper):
    files = wrapped(wrapper, LAYOUTS[name].files())
    found = read(pack(tmp_path, files, packing), "--layout", "plain")
    assert found.classes == released_reading(files, packing != "folder")


@pytest.mark.parametrize("name", ["Stanford Dogs", "Intel scenes", "MVTec", "metadata.csv"])
def test_a_reading_that_has_changed_names_the_flag_for_the_old_one(tmp_path, name):
    assert "--layout plain" in read(pack(tmp_path, LAYOUTS[name].files(), "folder")).said


def test_one_class_folder_is_the_same_class_in_an_archive(tmp_path):
    found = [read(pack(tmp_path, pictures("cat/0.png", "cat/1.png"), packing)).classes for packing in PACKINGS]
    assert found == [{"cat/0.png": "cat", "cat/1.png": "cat"}] * 3


@pytest.mark.parametrize("packing", PACKINGS)
def test_litter_does_not_hide_a_wrapper(tmp_path, packing):
    classes = filed("Images/{0}/{1}.jpg", *PETS)
    litter = dict.fromkeys(["__MACOSX/Images/cat/._0.jpg", ".DS_Store", "Images/Thumbs.db"], b"litter")
    found = read(pack(tmp_path, pictures(*classes) | litter, packing))
    assert (found.classes, found.refused) == (classes, {})


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_split_that_is_not_there_is_answered_with_those_that_are(tmp_path, packing):
    said = refusal(pack(tmp_path, LAYOUTS["Intel scenes"].files(), packing), "--split", "holdout")
    assert re.search("holdout.*seg_train", said)


@pytest.mark.parametrize("packing", PACKINGS)
def test_metadata_and_files_that_do_not_match_get_rows(server, tmp_path, packing):
    table = lines("file_name,label", "0.png,cat", "1.png,dog", "2.png,", "gone.png,cat")
    files = pictures("0.png", "1.png", "2.png", "unlisted.png") | {"metadata.csv": table.encode()}
    submitted = Project(server).submit(pack(tmp_path, files, packing))
    assert submitted.classes == {"cat": 1, "dog": 1}
    assert set(submitted.skipped) == {"2.png", "gone.png", "unlisted.png"}
    assert "label" in submitted.skipped["2.png"]
    assert re.search("no such|missing|not there", submitted.skipped["gone.png"], re.IGNORECASE)


def test_a_folder_on_the_server_has_the_same_layouts(tmp_path):
    with Daemon(tmp_path / "daemon", "--import-root", tmp_path, listen="127.0.0.1:0") as daemon:
        for index, name in enumerate(["Stanford Dogs", "Intel scenes", "MVTec"]):
            folder = write_folder(tmp_path / str(index), LAYOUTS[name].files())
            submitted = Project(daemon.address).submit(f"server:{folder}")
            assert submitted.classes == dict.fromkeys(LAYOUTS[name].classes.values(), 2)


def test_every_run_says_what_it_took_as_splits_and_classes(server, fashion, tmp_path):
    files = wardrobe(fashion, 8)
    source = write_folder(tmp_path / "set", under("seg_train/seg_train", files) | under("seg_test/seg_test", files))
    summary, project = read(source).source.summary, Project(server)
    assert re.search("(?=.*seg_train)(?=.*sneaker)(?=.*trouser)", summary)
    for said in (project.submit(source).said, project.rank(source).said, project.score(source)[1]):
        assert said.count(summary) == 1


def test_scoring_does_not_take_a_class_of_the_model_for_a_wrapper(server, fashion, tmp_path):
    files, project = wardrobe(fashion, 8), Project(server)
    project.rank(write_folder(tmp_path / "set", files))
    new = {f"trouser/{day}/a.png": files[f"sneaker/sneaker{index}.png"] for index, day in enumerate(["mon", "tue"])}
    rows, _ = project.score(write_folder(tmp_path / "new", new))
    assert {path: row["class"] for path, row in rows.items()} == dict.fromkeys(new, "trouser")


@pytest.mark.parametrize(
    ("stored", "name"),
    [("café/größe.png".encode("cp437"), "café/größe.png"), ("café/猫.png".encode(), "café/猫.png")],
    ids=["CP437", "UTF-8"],
)
def test_zip_names_that_are_not_marked_as_utf8(tmp_path, stored, name):
    stand_in = "x" * len(stored)
    archive = write_zip(tmp_path / "set.zip", pictures(stand_in, "tea/0.png"))
    archive.write_bytes(archive.read_bytes().replace(stand_in.encode(), stored))
    assert read(archive).classes == {name: "café", "tea/0.png": "tea"}


@pytest.mark.parametrize("packing", PACKINGS)
def test_decomposed_names_stay_as_they_are(tmp_path, packing):
    files = pictures(unicodedata.normalize("NFD", "tea/crème.png"), "tea/brûlée.png", "milk/0.png")
    assert read(pack(tmp_path, files, packing)).files == files


def test_deflate64_is_read_or_has_a_remedy(tmp_path):
    files = pictures("cat/0.png", "dog/0.png")
    archive = write_zip(tmp_path / "set.zip", files)
    content = bytearray(archive.read_bytes())
    # A Deflate stream with no match of 258 bytes is a Deflate64 stream too.
    for mark, offset in [(b"PK\3\4", 8), (b"PK\1\2", 10)]:
        for header in re.finditer(mark, bytes(content)):
            struct.pack_into("<H", content, header.start() + offset, 9)
    archive.write_bytes(content)
    done = call("read", archive)
    if done.returncode or Reading(done).files != files:
        for reason in [error_of(done)] if done.returncode else map(Reading(done).refused.get, files):
            assert re.search("(?=.*deflate64)(?=.*(unzip|unpack|extract))", reason, re.IGNORECASE)


BIDIRECTIONAL = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_controls_of_direction_reach_neither_a_terminal_nor_the_log(fashion, tmp_path, log_format):
    odd = f"a{BIDIRECTIONAL}z"
    files = {
        f"{odd}/{PurePosixPath(path).parent}{odd}/{index}{odd}.png": content
        for index, (path, content) in enumerate(wardrobe(fashion, 6).items())
    }
    files |= {f"{odd}/sneaker{odd}/{odd}.txt": b"text", f"{odd}/Sneaker{odd}/0.png": picture("0", 28)}
    source, image = write_folder(tmp_path / "set", files), next(iter(files))
    (source / odd / f"empty{odd}").mkdir()
    flags = "--log-level", "debug", "--log-format", log_format
    with Daemon(tmp_path / "daemon", *flags, listen="127.0.0.1:0") as daemon:
        project = Project(daemon.address)
        assert image in project.rank(source).rows  # a CSV file has the true name
        commands = {
            0: [
                ("rank", source, "--name", "e", "--epochs", 1, "--out", tmp_path / odd),
                ("dataset", "show", "d"),
                ("model", "show", "d"),
                ("ranking", "d"),
                ("score", "d", source),
                ("similar", "d", source / image),
                ("explain", "d", source / image),
                ("job", "logs", "1"),
            ],
            1: [
                ("ranking", "d", "--class", odd),
                ("train", "d", "--class", odd),
                ("train", "d", "--strict"),
                ("dataset", "show", odd),
                ("dataset", "submit", tmp_path / f"no{odd}"),
                ("dataset", "submit", source, "--split", f"no{odd}"),
            ],
        }
        for status, listed in commands.items():
            for command in listed:
                done = project.call(*command)
                assert done.returncode == status, done.stderr
                assert not set(BIDIRECTIONAL) & set(done.stdout.decode() + done.stderr), command
        assert not set(BIDIRECTIONAL) & set(daemon.log())

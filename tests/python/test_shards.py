"""Shards: Parquet as `datasets` writes it, and WebDataset as `webdataset` does."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from publishing import write_columns, write_folder, write_parquet, write_tar, write_webdataset
from reading import (
    Project,
    assert_ends_in_order,
    complaint,
    damaged,
    picture,
    pictures,
    pixels_of,
    read,
    refusal,
    results,
    wardrobe,
)

NAMES = ["trouser", "sneaker"]  # not in the alphabet's order


def rows(count, tag=""):
    return [(f"{tag}{index}.png", picture(f"{tag}{index}"), index % 2) for index in range(count)]


def samples(count, tag=""):
    return [{"__key__": f"{tag}{index}", "png": picture(f"{tag}{index}"), "cls": index % 2} for index in range(count)]


def image_column(*names):
    return [{"bytes": picture(name), "path": None} for name in names]


@pytest.fixture(scope="module")
def as_folder(server, fashion, tmp_path_factory):
    """Some files, the project that has ranked their folder, and the results."""
    files, project = wardrobe(fashion), Project(server)
    return files, project, results(project.rank(write_folder(tmp_path_factory.mktemp("folder"), files)))


@pytest.mark.parametrize("compression", [None, "zstd", "gzip"])
def test_parquet_has_its_images_and_the_names_of_its_labels(tmp_path, compression):
    given = rows(205)
    file = write_parquet(tmp_path / "pets.parquet", given, NAMES)
    if compression:
        pq.write_table(pq.read_table(file), file, compression=compression)
    found = read(file)
    assert [(each.id, each.file, each.class_name) for each in found.inputs] == [
        (f"pets.parquet#{index}/{name}", content, NAMES[label]) for index, (name, content, label) in enumerate(given)
    ]
    assert found.source.name == "pets"
    assert "label" in found.source.summary


def test_parquet_of_pictures_that_were_never_files(tmp_path):
    """With CIFAR-10's names for the columns."""
    import datasets

    images = np.random.default_rng(0).integers(256, size=(2, 6, 9, 3), dtype=np.uint8)
    features = {"img": datasets.Image(), "label": datasets.ClassLabel(names=NAMES)}
    columns = {"img": list(map(Image.fromarray, images)), "label": [1, 0]}
    found = read(write_columns(tmp_path / "t.parquet", columns, features))
    assert found.classes == {"t.parquet#0": "sneaker", "t.parquet#1": "trouser"}
    assert np.array_equal(list(map(pixels_of, found.inputs)), images)


@pytest.mark.parametrize(
    "pattern",
    [
        "data/{split}-0000{shard}-of-00002.parquet",
        "{split}-0000{shard}-of-00002-8f1a2b3c4d5e6f70.parquet",
        "default/{split}/000{shard}.parquet",
        "plain_text/pets-{split}-{shard}.parquet",
    ],
)
def test_a_folder_of_parquet_shards_has_splits(tmp_path, pattern):
    expected = {}
    for split in ("train", "validation", "test"):
        for shard in range(2):
            name, given = pattern.format(split=split, shard=shard), rows(2, f"{split}{shard}")
            write_parquet(tmp_path / name, given, NAMES)
            expected.setdefault(split, {}).update(
                {f"{name}#{index}/{file}": NAMES[label] for index, (file, _, label) in enumerate(given)}
            )
    write_folder(tmp_path, {"README.md": b"# Pets", ".gitattributes": b"*.parquet filter=lfs"})
    found = read(tmp_path)
    assert {path: name for path, name in found.classes.items() if "#" in path} == expected["train"]
    assert re.search("(?=.*train)(?=.*test)", found.source.summary)
    for flag, split in {"test": "test", "val": "validation"}.items():
        found = read(tmp_path, "--split", flag)
        assert {path: name for path, name in found.classes.items() if "#" in path} == expected[split]
    assert "train" in refusal(tmp_path, "--split", "holdout")


def test_each_parquet_shard_has_its_own_names(tmp_path):
    write_parquet(tmp_path / "a.parquet", rows(1), NAMES)
    write_parquet(tmp_path / "b.parquet", rows(1), NAMES[::-1])
    assert read(tmp_path).classes == {"a.parquet#0/0.png": "trouser", "b.parquet#0/0.png": "sneaker"}


def test_a_parquet_file_among_class_folders_does_not_hide_them(tmp_path):
    files = pictures("cat/0.png", "cat/1.png", "dog/0.png", "dog/1.png")
    write_columns(write_folder(tmp_path, files) / "statistics.parquet", {"mean": [0.5, 0.4]})
    assert read(tmp_path).classes.items() >= {path: path[:3] for path in files}.items()


def test_parquet_rows_without_a_label_or_an_image(server, tmp_path):
    import datasets

    images = [*image_column(*"abcd"), None, {"bytes": b"hello", "path": None}]
    features = {"image": datasets.Image(), "label": datasets.ClassLabel(names=NAMES)}
    file = write_columns(tmp_path / "t.parquet", {"image": images, "label": [0, 1, -1, None, 0, 0]}, features)
    submitted = Project(server).submit(file)
    assert submitted.classes == {"trouser": 1, "sneaker": 1}
    reasons = {2: "no label", 3: "no label", 4: "no image", 5: "not an image"}
    assert set(submitted.skipped) == {f"t.parquet#{row}" for row in reasons}
    assert all(words in submitted.skipped[f"t.parquet#{row}"] for row, words in reasons.items())


def test_parquet_whose_labels_are_all_hidden_can_be_scored(as_folder, tmp_path):
    files, project, _ = as_folder
    given = [(None, files[path], -1) for path in ("trouser/trouser0.png", "sneaker/sneaker0.png")]
    scored, _ = project.score(write_parquet(tmp_path / "test.parquet", given, NAMES))
    assert [(row["class"], row["error"]) for row in scored.values()] == [("trouser", ""), ("sneaker", "")]


def test_flags_choose_among_parquet_columns(tmp_path):
    import datasets

    columns = {"image": image_column("a", "b"), "mask": image_column("c", "d"), "fine_label": [0, 1], "coarse": [1, 0]}
    labels = {name: datasets.ClassLabel(names=NAMES) for name in ("fine_label", "coarse")}
    file = write_columns(tmp_path / "t.parquet", columns, dict.fromkeys(["image", "mask"], datasets.Image()) | labels)
    assert list(read(file).classes_by_content) == [picture("a"), picture("b")]
    found = read(file, "--path-column", "mask", "--label-column", "coarse")
    assert found.classes_by_content == {picture("c"): "sneaker", picture("d"): "trouser"}
    for flag in ("--path-column", "--label-column"):
        assert re.search("absent.*fine_label", refusal(file, flag, "absent"))


def test_a_label_column_named_labels(tmp_path):
    """As in the Hub's `beans`."""
    import datasets

    columns = {"image_file_path": ["/x/a.jpg", "/x/b.jpg"], "image": image_column("a", "b"), "labels": [1, 0]}
    features = {
        "image_file_path": datasets.Value("string"),
        "image": datasets.Image(),
        "labels": datasets.ClassLabel(names=NAMES),
    }
    found = read(write_columns(tmp_path / "t.parquet", columns, features))
    assert found.classes_by_content == {picture("a"): "sneaker", picture("b"): "trouser"}


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary()], ids=str)
@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (pa.array(["cat", "dog"]), ["cat", "dog"]),
        (pa.array(["cat", "dog"], pa.large_string()), ["cat", "dog"]),
        (pa.array(["cat", "dog"]).dictionary_encode(), ["cat", "dog"]),
        (pa.array([7, 200], pa.uint8()), ["7", "200"]),
    ],
    ids=["string", "large_string", "category", "uint8"],
)
def test_parquet_from_other_writers(tmp_path, kind, labels, expected):
    files = [picture("a"), picture("b")]
    pq.write_table(pa.table({"image": pa.array(files, kind), "label": labels}), tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet").classes_by_content == dict(zip(files, expected, strict=True))


@pytest.mark.parametrize(("kind", "length"), [("float32", -1), ("float64", -1), ("float32", 6), ("float16", -1)])
def test_a_parquet_column_of_floats_gives_embeddings(tmp_path, kind, length):
    import datasets

    vectors = np.arange(24).reshape(4, 6) / 8
    features = {"embedding": datasets.List(datasets.Value(kind), length), "label": datasets.ClassLabel(names=NAMES)}
    columns = {"embedding": list(vectors.astype(kind)), "label": [0, 1, 1, 0]}
    found = read(write_columns(tmp_path / "t.parquet", columns, features))
    assert [list(each.embedding.values) for each in found.inputs] == vectors.tolist()
    assert list(found.classes.values()) == ["trouser", "sneaker", "sneaker", "trouser"]


def test_parquet_with_no_images_names_its_columns(tmp_path):
    assert "review" in refusal(write_columns(tmp_path / "t.parquet", {"review": ["good", "bad"], "label": [1, 0]}))


def test_parquet_with_no_rows_says_so(server, tmp_path):
    pq.write_table(pq.read_table(write_parquet(tmp_path / "a.parquet", rows(1), NAMES))[:0], tmp_path / "b.parquet")
    assert "no rows" in Project(server).refusal(tmp_path / "b.parquet")


def test_parquet_ranks_and_scores_as_the_folder_does(server, as_folder, tmp_path):
    files, project, expected = as_folder
    given = [(path.split("/")[1], content, NAMES.index(path.split("/")[0])) for path, content in files.items()]
    given = [given[index] for index in np.random.default_rng(0).permutation(len(given))]
    for shard in range(2):
        write_parquet(tmp_path / f"data/train-0000{shard}-of-00002.parquet", given[shard::2], NAMES)
    assert results(Project(server).rank(tmp_path)) == expected
    scored, _ = project.score(tmp_path)
    assert {path.rpartition("/")[2]: row["class"] for path, row in scored.items()} == {
        name: result[0] for name, result in expected.items()
    }


def test_damaged_parquet(tmp_path):
    file = write_parquet(tmp_path / "broken.parquet", rows(4), NAMES)
    whole = file.read_bytes()
    for content in (whole[: len(whole) // 2], whole[:-1], b"PAR1", b"PAR1" + b"\xff" * 20 + b"PAR1"):
        file.write_bytes(content)
        assert re.search("broken.parquet.*Parquet", refusal(file))
    for content in damaged(whole, 25):
        file.write_bytes(content)
        assert_ends_in_order(file)


def test_a_parquet_shard_that_was_not_downloaded_is_named(tmp_path):
    write_parquet(tmp_path / "train-0.parquet", rows(2), NAMES)
    (tmp_path / "train-1.parquet").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
    assert "train-1.parquet" in complaint(tmp_path)


def test_a_label_past_the_names_is_not_given_one_of_them(tmp_path):
    table = pq.read_table(write_parquet(tmp_path / "t.parquet", rows(2), NAMES))
    pq.write_table(table.set_column(1, table.field(1), pa.array([0, 2])), tmp_path / "t.parquet")
    found = read(tmp_path / "t.parquet")
    assert found.classes["t.parquet#0/0.png"] == "trouser"
    assert "t.parquet#1/1.png" in found.refused or found.classes["t.parquet#1/1.png"] == "2"


@pytest.mark.parametrize("name", ["pets-000000.tar", "pets-000000.tar.gz"])
def test_a_webdataset_shard_has_its_classes(tmp_path, name):
    found = read(write_webdataset(tmp_path / name, samples(5)))
    assert [(each.id, each.file, each.class_name) for each in found.inputs] == [
        (f"{index}.png", picture(str(index)), str(index % 2)) for index in range(5)
    ]
    assert "cls" in found.source.summary


@pytest.mark.parametrize(
    ("members", "flags", "expected"),
    [
        ({"cls": b"12\n"}, (), "12"),
        ({"json": {"label": "sea lion", "width": 8}}, (), "sea lion"),
        ({"json": {"label": 3}}, (), "3"),
        ({"json": {"class": "cat"}, "txt": "a caption"}, (), "cat"),
        ({"json": {"label": "cat", "breed": "manx"}}, ("--label-column", "breed"), "manx"),
        ({"cls": 4, "json": {"width": 8, "height": 8}}, (), "4"),
    ],
)
def test_the_members_that_give_a_class(tmp_path, members, flags, expected):
    given = [{"__key__": f"n0/{index}", "jpg": picture(str(index)), **members} for index in range(3)]
    found = read(write_webdataset(tmp_path / "shard.tar", given), *flags)
    assert {path: name for path, name in found.classes.items() if not path.endswith(".txt")} == {
        f"n0/{index}.jpg": expected for index in range(3)
    }


@pytest.mark.parametrize("pattern", ["pets-{split}-00000{shard}.tar", "{split}/{shard}.tar"])
def test_a_folder_of_webdataset_shards_has_splits(tmp_path, pattern):
    for split in ("train", "test"):
        for shard in range(2):
            write_webdataset(tmp_path / pattern.format(split=split, shard=shard), samples(2))  # with the same keys
    for split, flags in {"train": (), "test": ("--split", "test")}.items():
        shards = [pattern.format(split=split, shard=shard) for shard in range(2)]
        expected = {f"{shard}/{index}.png": str(index) for shard in shards for index in range(2)}
        assert read(tmp_path, *flags).classes == expected


def test_webdataset_samples_that_lack_a_member(server, tmp_path):
    given = [
        *samples(4),
        {"__key__": "unlabelled", "png": picture("a")},
        {"__key__": "imageless", "cls": 1},
        {"__key__": "garbled", "png": picture("b"), "json": b'{"label": '},
    ]
    submitted = Project(server).submit(write_webdataset(tmp_path / "shard.tar", given))
    assert submitted.classes == {"0": 2, "1": 2}
    reasons = {path.partition(".")[0]: reason for path, reason in submitted.skipped.items()}
    assert set(reasons) == {"unlabelled", "imageless", "garbled"}
    assert re.search("no (label|class)", reasons["unlabelled"])
    assert "image" in reasons["imageless"]
    assert "json" in reasons["garbled"].lower()


def test_class_folders_with_json_beside_each_image_keep_their_classes(tmp_path):
    files = {}
    for stem in ("cat/0", "cat/1", "dog/0", "dog/1"):
        files |= {f"{stem}.jpg": picture(stem), f"{stem}.json": json.dumps({"camera": "X100"}).encode()}
    found = read(write_tar(tmp_path / "set.tar", files))
    assert found.classes.items() >= {path: path[:3] for path in files if path.endswith(".jpg")}.items()


def test_plain_reads_a_shard_as_an_archive(tmp_path):
    found = read(write_webdataset(tmp_path / "shard.tar", samples(2)), "--layout", "plain")
    assert found.classes == dict.fromkeys(["0.cls", "0.png", "1.cls", "1.png"], "shard")


def test_webdataset_ranks_as_the_folder_does(server, as_folder, tmp_path):
    files, _, expected = as_folder
    given = [
        {"__key__": path.split("/")[1].removesuffix(".png"), "png": content, "json": {"label": path.split("/")[0]}}
        for path, content in files.items()
    ]
    given = [given[index] for index in np.random.default_rng(0).permutation(len(given))]
    for shard in range(2):
        write_webdataset(tmp_path / f"{shard:06}.tar", given[shard::2])
    assert results(Project(server).rank(tmp_path)) == expected


def test_damaged_webdataset(tmp_path):
    write_webdataset(tmp_path / "set/0.tar", samples(4))
    file = write_webdataset(tmp_path / "set/broken.tar", samples(4, "b"))
    whole = file.read_bytes()
    for content in (whole[: whole.index(picture("b2")) + 20], b"<html>Not found</html>"):
        file.write_bytes(content)
        assert "broken.tar" in complaint(file.parent)
    for content in damaged(whole, 25):
        file.write_bytes(content)
        assert_ends_in_order(file)


@pytest.mark.parametrize("kind", ["parquet", "tar"])
def test_shards_obey_the_limits(strict_daemon, tmp_path, kind):
    def write(count):
        files = [picture("large", 80), *(picture(str(index)) for index in range(count))]
        if kind == "parquet":
            return write_parquet(tmp_path / "t.parquet", [(None, content, 0) for content in files], NAMES)
        given = [{"__key__": str(index), "png": content, "cls": 0} for index, content in enumerate(files)]
        return write_webdataset(tmp_path / "t.tar", given)

    submitted = Project(strict_daemon).submit(write(100))  # the shard itself is past the limit of one file
    assert list(submitted.classes.values()) == [100]
    assert ["--max-file-size" in reason for reason in submitted.skipped.values()] == [True]
    assert "--max-images" in Project(strict_daemon).refusal(write(101))

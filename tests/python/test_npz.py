"""NumPy's archives, of images or embeddings."""

import re

import numpy as np
import pytest
from reading import Project, assert_ends_in_order, damaged, pixels_of, read, refusal


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    ("images", "labels", "shape", "label_shape"),
    [("x_{}", "y_{}", (28, 28), ()), ("{}_images", "{}_labels", (28, 28, 3), (1,))],
    ids=["Keras", "MedMNIST"],
)
def test_npz_has_splits_and_labels(tmp_path, save, images, labels, shape, label_shape):
    random, arrays = np.random.default_rng(0), {}
    for split, count in {"test": 5, "train": 7}.items():
        arrays[images.format(split)] = random.integers(256, size=(count, *shape), dtype=np.uint8)
        arrays[labels.format(split)] = random.integers(9, size=(count, *label_shape), dtype=np.uint8)
    save(tmp_path / "set.npz", **arrays)
    for split, flags in {"train": (), "test": ("--split", "test")}.items():
        found = read(tmp_path / "set.npz", *flags)
        assert np.array_equal(list(map(pixels_of, found.inputs)), arrays[images.format(split)])
        assert list(found.classes.values()) == list(map(str, arrays[labels.format(split)].ravel()))
        assert images.format(split) in found.source.summary


def test_npz_of_embeddings(tmp_path):
    vectors, labels, file = np.arange(24.0).reshape(4, 6), ["cat", "dog", "dog", "cat"], tmp_path / "set.npz"

    def found(*flags):
        return [(list(each.embedding.values), each.class_name) for each in read(file, *flags).inputs]

    expected = list(zip(vectors.tolist(), labels, strict=True))
    np.savez(file, embeddings=vectors, labels=labels)
    assert found() == expected
    np.savez(file, vectors, labels)
    assert found() == expected
    np.savez(file, vectors)
    (tmp_path / "labels.txt").write_text("\n".join(labels))
    assert found("--labels", tmp_path / "labels.txt") == expected
    np.savez(file, clip=-vectors, dino=np.asfortranarray(vectors), species=labels, site=[1, 2, 3, 4])
    assert found("--path-column", "dino", "--label-column", "species") == expected
    assert re.search("(?=.*clip)(?=.*dino)", refusal(file, "--path-column", "absent"))


@pytest.mark.parametrize("name", ["set.npy", "set.npz"])
def test_embeddings_with_an_axis_of_one(tmp_path, name):
    vectors = np.random.default_rng(0).standard_normal((5, 1, 16), np.float32)
    (np.save if name.endswith("npy") else np.savez)(tmp_path / name, vectors)
    assert [list(each.embedding.values) for each in read(tmp_path / name).inputs] == vectors[:, 0].tolist()


def test_damaged_npz(tmp_path):
    file, images = tmp_path / "broken.npz", np.random.default_rng(0).integers(256, size=(6, 8, 8), dtype=np.uint8)
    np.savez(file, x_train=images, y_train=np.arange(5))
    assert re.search("5.*6|6.*5", refusal(file).replace(str(tmp_path), ""))
    np.savez(file, x_train=np.array([{"a": 1}, None]))
    assert re.search("object|pickle", refusal(file))
    np.savez(file, x_train=images, y_train=np.arange(6))
    whole = file.read_bytes()
    for content in (whole[: len(whole) // 2], whole.replace(images[3].tobytes(), bytes(64))):  # which fails its CRC
        file.write_bytes(content)
        assert "broken.npz" in refusal(file)
    for content in damaged(whole, 25):
        file.write_bytes(content)
        assert_ends_in_order(file)


def test_npz_with_no_arrays_says_so(server, tmp_path):
    np.savez(tmp_path / "set.npz")
    assert re.search("no array|empty", Project(server).refusal(tmp_path / "set.npz"))


def test_npz_obeys_the_limits(strict_daemon, tmp_path):
    file, random = tmp_path / "set.npz", np.random.default_rng(0)
    np.savez(file, random.integers(256, size=(100, 8, 8), dtype=np.uint8))
    assert Project(strict_daemon).submit(file).classes == {"set": 100}
    for shape, flag in {(101, 8, 8): "--max-images", (2, 80, 80): "--max-file-size"}.items():
        np.savez(file, random.integers(256, size=shape, dtype=np.uint8))
        assert flag in Project(strict_daemon).refusal(file)

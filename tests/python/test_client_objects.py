"""The Python client takes arrays, and the objects of PyTorch, pandas and Hugging Face."""

import gzip
import io
import shutil
import subprocess
import sys
import unicodedata
import warnings

import numpy as np
import pandas as pd
import pytest
import shop
import torch
from conftest import ROOT
from PIL import Image
from shop import COUNT, NAMES, QUICK, judged, with_bytes
from torch.utils.data import ConcatDataset, DataLoader, Subset, TensorDataset
from torchvision import transforms
from torchvision.datasets import FashionMNIST, ImageFolder

import hack

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|says little|skipped):hack.HackWarning")

datasets, images, folder, files = shop.datasets, shop.images, shop.folder, shop.files
model, expected, stored = shop.model, shop.expected, shop.stored

NORMALISED = transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.5, 0.25)])


def test_spellings_of_one_label_are_one_class(client, images):
    composed, decomposed = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
    labels = [composed, decomposed] * (COUNT // 2) + ["1", "1.0"] * (COUNT // 2)
    assert client.submit(images, labels, name="spelt", layout="plain", progress=False).class_count == 4
    merged = client.rank(images, labels, name="spelt", **QUICK)
    assert merged.classes == ["1", composed]
    with warnings.catch_warnings(action="error"):
        assert [row.class_name for row in merged.score(images, labels[::-1])] == ["1"] * COUNT + [composed] * COUNT
    with pytest.warns(hack.HackWarning, match="'Hat'.*'hat'|'hat'.*'Hat'"):
        client.submit(images, ["Hat", "hat"] * COUNT, name="spelt", progress=False)


# PyTorch


class Custom(torch.utils.data.Dataset):
    def __init__(self, images, transform):
        self.images, self.transform = images, transform

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        return self.transform(Image.fromarray(self.images[index])), NAMES[index]


def test_an_image_folder_sends_its_files(client, model, expected, folder):
    dataset = ImageFolder(folder, NORMALISED, lambda label: 1 - label, loader=None)  # nothing can load an image
    ranked = client.rank(dataset, **QUICK)
    assert (ranked.name, ranked.ranking()) == ("shop@1", model.ranking())
    assert model.score(dataset) == expected


def test_subsets_and_concatenations_keep_names_and_give_places(model, expected, folder, images, tmp_path):
    shutil.copytree(folder / "trouser", tmp_path / "trouser")  # here class 0 is the other one
    both = ConcatDataset([Subset(ImageFolder(folder), [3, 1]), ImageFolder(tmp_path), Custom(images, NORMALISED)])
    rows = model.score(Subset(both, torch.tensor([-1, 0, 1, 2, 2 + COUNT])))
    assert judged(rows) == judged(expected[index] for index in (-1, 3, 1, COUNT, 0))
    assert [row.path for row in rows] == list("01234")


def test_a_data_set_is_read_without_its_transform_and_left_alone(client, stored, model, tmp_path):
    (tmp_path / "FashionMNIST/raw").mkdir(parents=True)
    for kind in ("images-idx3", "labels-idx1"):
        content = gzip.decompress((ROOT / f"tests/data/fashion-mnist/train-{kind}-ubyte.gz").read_bytes())
        for split in ("train", "t10k"):
            (tmp_path / f"FashionMNIST/raw/{split}-{kind}-ubyte").write_bytes(content)
    whole = FashionMNIST(tmp_path, transform=NORMALISED)
    places = [place for label in (0, 9) for place in np.flatnonzero(whole.targets == label)[: label + 2]]
    dataset = client.submit(Subset(whole, places), progress=False)
    assert (dataset.name, stored(dataset)) == ("fashionmnist@1", {"T-shirt/top": 2, "Ankle boot": 11})
    assert model.score(Subset(whole, places), best_class=True) == model.score(whole.data[places])
    assert whole.transform is NORMALISED


def test_pairs_come_in_many_forms(model, expected, images, files):
    class Numbered(Custom):
        classes = ("sneaker", "trouser")

        def __getitem__(self, index):  # it fails without its transform
            return self.transform(self.images[index]).squeeze(0), torch.tensor(index // COUNT), "more"

    class Streamed(torch.utils.data.IterableDataset):
        def __iter__(self):
            return ({"pixels": image, "label": name} for image, name in zip(images, NAMES, strict=True))

    for source in [
        Custom(images, NORMALISED),
        Numbered(images, transforms.ToTensor()),
        Streamed(),
        zip(files, NAMES, strict=True),
        list(zip(images, NAMES, strict=True)),
    ]:
        assert model.score(source) == expected, source
    assert model.score(TensorDataset(torch.tensor(images)), NAMES) == expected


def test_numbers_with_no_names_are_the_classes(client, stored):
    dataset = TensorDataset(torch.eye(5), torch.tensor([-1, -1, 1, 1, 1]))
    assert stored(client.submit(dataset, name="numbers", progress=False)) == {"-1": 2, "1": 3}


def test_what_cannot_be_read_from_a_data_set_is_explained(client, model, images):
    class Flawed(Custom):
        def __getitem__(self, index):
            return Image.open(io.BytesIO(b"hello")) if index == 1 else super().__getitem__(index)

    rows = model.score(Flawed(images[:3], NORMALISED))
    assert [bool(row.error and "cannot identify" in row.error) for row in rows] == [False, True, False]
    normalised = TensorDataset(torch.stack([NORMALISED(image) for image in images]), torch.zeros(len(images)))
    with pytest.raises(hack.InvalidInput, match="such as Normalize"):
        client.submit(normalised, name="slip", progress=False)
    with pytest.raises(hack.InvalidInput, match=r"loader\.dataset"):
        model.score(DataLoader(normalised))
    with pytest.raises(hack.InvalidInput, match="a label is one number or string"):
        model.score(TensorDataset(torch.tensor(images), torch.eye(len(images))))


def test_a_source_is_read_a_batch_at_a_time(client, model, images, monkeypatch):
    read, read_when_sent = [], []
    call = hack._connection.Connection.call

    def counting(self, request, *arguments, **options):
        read_when_sent.append(len(read))
        return call(self, request, *arguments, **options)

    monkeypatch.setattr(hack._connection.Connection, "call", counting)
    model.score((read.append(index) or images[0], "sneaker") for index in range(600))
    assert read_when_sent[-3:] == [257, 513, 600]


# pandas


def test_a_frame_holds_images_in_any_form(client, model, expected, folder, files, images):
    contents = [file.read_bytes() for file in files]
    for name, cells, options in [
        ("path", list(map(str, files)), {}),
        ("File", [file.relative_to(folder) for file in files], {"image_folder": folder}),
        ("blob", contents, {"image_column": "blob"}),
        ("image", [{"bytes": content, "path": "gone.png"} for content in contents], {}),
        ("image", list(map(Image.fromarray, images)), {}),
        ("image", list(images), {}),
    ]:
        frame = pd.DataFrame({"note": "text", name: cells, "Label": pd.Categorical(NAMES)})
        frame.index = frame.index[::-1]
        assert model.score(frame, **options) == expected, name
    assert client.rank(frame, name="frame", **QUICK).ranking() == model.ranking()


def test_a_frame_holds_embeddings(client):
    vectors = np.random.default_rng(0).normal(size=(2 * COUNT, 4)).astype(np.float32)
    numbers = np.repeat([0, 1], COUNT)
    plain = client.rank(vectors, numbers, name="vectors", **QUICK)
    wide = pd.DataFrame(vectors)
    for frame, options in [
        (wide, {"labels": numbers}),
        (wide.assign(y=numbers), {"label_column": "y"}),
        (wide.assign(label=numbers.astype(str)), {}),
        (pd.DataFrame({"vector": list(vectors), "label": numbers.astype(float)}), {}),
    ]:
        assert client.rank(frame, name="vectors", **options, **QUICK).ranking() == plain.ranking()
    with pytest.warns(hack.HackWarning, match="'label' is taken as part of the embeddings"):
        assert client.rank(wide.assign(label=numbers), name="vectors", **QUICK).embeddings().shape == (2 * COUNT, 5)


def test_a_frames_gaps_and_slips_are_named(client, model, files, capsys):
    frame = pd.DataFrame({"a": [str(files[0]), None, "gone.png"], "b": "text", "label": ["sneaker", "sneaker", pd.NA]})
    rows = model.score(frame, image_column="a", progress=True)
    assert [row.error for row in rows] == [None, "the row has no image", "there is no such file"]
    assert "the images are in the column 'a', and the labels in 'label'" in capsys.readouterr().err
    with pytest.raises(hack.InvalidInput, match=r"image_column= must name .* 'a', 'b', 'label'"):
        model.score(frame)
    with pytest.raises(hack.InvalidInput, match="no column 'breed'"):
        model.score(frame, image_column="a", label_column="breed")


# Hugging Face


def test_hugging_face_rows_keep_their_names(client, model, expected, datasets, files, images, tmp_path):
    rows = with_bytes(datasets, files)
    assert client.rank(rows, name="hub", **QUICK).ranking() == model.ranking()
    archive = shutil.make_archive(tmp_path / "packed", "zip", files[0].parents[1])

    def by_path(paths):
        return datasets.Dataset.from_dict({"image": paths, "label": NAMES}).cast_column("image", datasets.Image())

    arrays = datasets.Features({"pixels": datasets.Array2D((28, 28), "uint8"), "label": datasets.Value("string")})
    for source in [
        rows.with_format("torch"),
        rows.with_transform(lambda _: 1 / 0),
        rows.to_iterable_dataset(),
        rows.to_iterable_dataset().map(lambda row: {"label": ["trouser", "sneaker"][row["kind"]]}),
        Subset(rows, range(len(rows))),
        by_path(list(map(str, files))),
        by_path([f"zip://{file.parent.name}/{file.name}::{archive}" for file in files]),
        datasets.Dataset.from_dict({"pixels": images, "label": NAMES}, arrays),
    ]:
        assert model.score(source) == expected, source
    assert judged(model.score(rows.select([40, 2]))) == judged([expected[40], expected[2]])
    assert isinstance(rows[0]["photo"], Image.Image)


def test_hugging_face_bytes_are_not_decoded(model, datasets, files, tmp_path):
    (tmp_path / "cut.png").write_bytes(files[0].read_bytes()[:-60])
    rows = with_bytes(datasets, [files[0], tmp_path / "cut.png"], [1, 1])
    reason = model.score([files[0], tmp_path / "cut.png"])[1].error
    for source in (rows, rows.to_iterable_dataset()):
        assert [row.error for row in model.score(source)] == [None, reason] != [None, None]


def test_a_hugging_face_split_is_chosen(client, stored, model, datasets, files):
    splits = datasets.DatasetDict(
        train=with_bytes(datasets, files[:3], [1, 1, -1]), test=with_bytes(datasets, files[-2:], [-1, -1])
    )
    splits["train"].info.dataset_name, splits["train"].info.builder_name = "wardrobe", "parquet"
    with pytest.warns(hack.HackWarning, match="leaving out 'test'"):
        dataset = client.submit(splits, progress=False)
    assert (dataset.name, stored(dataset), dataset.skipped_count) == ("wardrobe@1", {"sneaker": 2}, 1)
    with warnings.catch_warnings(action="error"):
        assert judged(model.score(splits, split="test")) == judged(model.score(files[-2:]))
    with pytest.raises(hack.InvalidInput, match="no split 'val'; split= picks one of 'train', 'test'"):
        model.score(splits, split="val")


def test_the_client_imports_none_of_these_libraries(server):
    program = f"""
import sys, hack
hack.Client({server!r}).submit([([1.0, 2.0], "a")], name="lean", progress=False)
print(*{{"torch", "torchvision", "pandas", "datasets", "pyarrow"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "\n"

"""The Python client takes every path that hackctl does, and the objects of PyTorch, pandas and Hugging Face."""

import gzip
import importlib
import io
import json
import shutil
import subprocess
import sys
import unicodedata
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import CLASSES, ROOT
from daemon import Daemon, run
from PIL import Image
from torch.utils.data import ConcatDataset, DataLoader, Subset, TensorDataset
from torchvision import transforms
from torchvision.datasets import FashionMNIST, ImageFolder

import hack
from hack.v1.dataset_service_pb2 import SourcePart

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|says little|skipped):hack.HackWarning")

QUICK = {"epochs": 2, "progress": False}
COUNT = 30  # in each class
NAMES = ["sneaker"] * COUNT + ["trouser"] * COUNT
NORMALISED = transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.5, 0.25)])


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:  # it reads these as it is imported
        for variable in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
            patch.setenv(variable, "1")
        patch.setenv("HF_DATASETS_CACHE", str(tmp_path_factory.mktemp("datasets")))
        return importlib.import_module("datasets")


@pytest.fixture(scope="module")
def images(fashion):
    """The first is a trouser that is labelled a sneaker, so a score shows whether the labels arrived."""
    trousers = fashion[CLASSES["trouser"]]
    return np.concatenate([trousers[-1:], fashion[CLASSES["sneaker"]][1:COUNT], trousers[:COUNT]])


@pytest.fixture(scope="module")
def folder(tmp_path_factory, images):
    root = tmp_path_factory.mktemp("sources") / "shop"
    for index, (pixels, name) in enumerate(zip(images, NAMES, strict=True)):
        (root / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(root / name / f"{index:02}.png")
    return root


@pytest.fixture(scope="module")
def files(folder):
    return sorted(folder.glob("*/*.png"))


@pytest.fixture(scope="module")
def model(client, images):
    """Of the plain arrays. Every other form of them must give the same."""
    return client.rank(images, NAMES, name="plain", **QUICK)


@pytest.fixture(scope="module")
def expected(model, images):
    rows = model.score(images, NAMES)
    assert rows != model.score(images)
    return rows


@pytest.fixture
def no_hackctl(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def judged(rows):
    return [(row.class_name, round(row.norm, 4)) for row in rows]


@pytest.fixture(scope="module")
def stored(server, project):
    """Gives the size of each class of a data set."""

    def classes(dataset):
        done = run("hackctl", "--server", server, "--project", project, "--json", "dataset", "show", dataset.name)
        return {each["class"]: each["images"] for each in json.loads(done.stdout)["classes"]}

    return classes


def write_table(path, files, names, header="path,label"):
    path.write_text("\n".join([header, *(f"{file},{name}" for file, name in zip(files, names, strict=True))]))
    return path


# Paths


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


def with_bytes(datasets, files, labels=None):
    features = datasets.Features(
        {
            "photo": datasets.Image(),
            "kind": datasets.ClassLabel(names=["trouser", "sneaker"]),
            "id": datasets.Value("string"),
        }
    )
    columns = {"photo": [file.read_bytes() for file in files], "kind": labels or NAMES, "id": list(map(str, files))}
    return datasets.Dataset.from_dict(columns, features)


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

"""Sixty images and their model: fixtures against which the client's sources are compared."""

import importlib
import json

import numpy as np
import pytest
from conftest import CLASSES
from daemon import run
from PIL import Image

QUICK = {"epochs": 2, "progress": False}
COUNT = 30  # in each class
NAMES = ["sneaker"] * COUNT + ["trouser"] * COUNT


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


def judged(rows):
    return [(row.class_name, round(row.norm, 4)) for row in rows]


@pytest.fixture(scope="module")
def stored(server, project):
    """Gives the size of each class of a data set."""

    def classes(dataset):
        done = run("hackctl", "--server", server, "--project", project, "--json", "dataset", "show", dataset.name)
        return {each["class"]: each["images"] for each in json.loads(done.stdout)["classes"]}

    return classes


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

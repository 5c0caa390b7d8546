"""Model.to_fiftyone, against the real package."""

import gzip
import os
import shutil

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image

import hack

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # FiftyOne's own, by the thousand
MISFILED = "trouser/misfiled.png"


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Two classes of 120, and in them a misfiled sneaker and a copy."""

    def read(name, header_bytes):
        data = gzip.decompress((ROOT / f"tests/data/fashion-mnist/train-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header_bytes)

    images, labels = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
    folder = tmp_path_factory.mktemp("images") / "photos"
    for name, label in {"trouser": 1, "sneaker": 7}.items():
        (folder / name).mkdir(parents=True)
        for index, pixels in enumerate(images[labels == label][:120]):
            Image.fromarray(pixels).save(folder / name / f"{index}.png")
    Image.fromarray(images[labels == 7][120]).save(folder / MISFILED)
    shutil.copy(folder / "sneaker/0.png", folder / "sneaker/copy.png")
    return folder


@pytest.fixture(scope="module")
def model(client, photos):
    return client.rank(photos, epochs=4, progress=False)


def samples_in(fo, *folders):
    dataset = fo.Dataset()
    dataset.add_samples([fo.Sample(str(file)) for folder in folders for file in sorted(folder.glob("*/*.png"))])
    return dataset


def test_a_data_set_is_made_with_every_column(fo, model, photos):
    model.decide(MISFILED, "relabel", "sneaker")
    dataset = model.to_fiftyone(source=photos)
    assert (dataset.name, dataset.persistent, len(dataset)) == ("photos@1", True, 242)
    samples = {sample.filepath: sample for sample in dataset}
    for row in model.ranking():
        sample = samples[str(photos / row.path)]
        assert sample.ground_truth.label == sample.hack_class == row.class_name
        assert sample.hack_findings == (row.findings or "").split()
        for column in set(row.__dataclass_fields__) - {"path", "class_name", "findings", "error"}:
            assert sample[f"hack_{column}"] == getattr(row, column)
    (wrong,) = dataset.match(fo.ViewField("hack_findings").contains("mislabelled"))
    assert (wrong.filepath, wrong.hack_decision, wrong.hack_new_class) == (str(photos / MISFILED), "relabel", "sneaker")
    assert dataset.count_values("hack_findings") == model.finding_counts


def test_the_embeddings_panel_is_served_the_disk(fo, model, photos):
    from fiftyone.server.app import app
    from starlette.testclient import TestClient

    dataset = model.to_fiftyone(samples_in(fo, photos))
    browser, asked = TestClient(app), {"datasetName": dataset.name, "brainKey": "hack_disk"}
    runs = browser.post("/embeddings/v2/runs-status", json={"datasetId": str(dataset._doc.id)}).json()["runs"]
    assert runs == [{"brainKey": "hack_disk", "ready": True, "error": None}]
    ids, points = (browser.post(f"/embeddings/v2/{part}", json=asked).content[16:] for part in ("ids", "geometry"))
    files = [dataset[ids[at : at + 12].hex()].filepath for at in range(0, len(ids), 12)]
    plotted = dict(zip(files, np.frombuffer(points, "<f4").reshape(2, -1).T.tolist(), strict=True))
    assert plotted == {str(photos / row.path): pytest.approx([row.x, row.y], abs=1e-6) for row in model.ranking()}


def test_a_users_samples_keep_their_fields_and_a_second_call_replaces_the_first(fo, client, model, photos, tmp_path):
    dataset = samples_in(fo, photos)
    dataset.tag_samples("mine")
    dataset.add_sample(fo.Sample(str(tmp_path / "other.png")))
    assert model.to_fiftyone(dataset.name) is dataset
    assert (len(dataset), dataset.count("hack_norm"), dataset.count_sample_tags()) == (243, 242, {"mine": 242})

    trousers = client.train("photos", name="trousers", classes=["trouser"], epochs=1, progress=False)
    trousers.to_fiftyone(dataset, prefix="other")
    assert (dataset.count("hack_norm"), dataset.count("other_norm")) == (242, 121)
    trousers.to_fiftyone(dataset)
    assert dataset.values("hack_norm") == dataset.values("other_norm")
    assert dataset.count("hack_duplicate_of") == 0  # the copy is a sneaker
    assert len(dataset.load_brain_results("hack_disk").points) == 121


def test_a_view_alone_is_written_to(fo, model, photos):
    dataset = samples_in(fo, photos)
    with pytest.warns(hack.HackWarning, match="no sample has the path of 232"):
        model.to_fiftyone(dataset.limit(10))
    assert dataset.count("hack_norm") == 10


def test_paths_are_matched_through_links_and_never_guessed(fo, model, photos, tmp_path):
    dataset = samples_in(fo, photos, shutil.copytree(photos, tmp_path / "val"))
    with pytest.raises(hack.InvalidInput, match=r"samples in both .* source="):
        model.to_fiftyone(dataset)
    (tmp_path / "link").symlink_to(photos)
    model.to_fiftyone(dataset, source=tmp_path / "link")
    assert dataset.exists("hack_norm").values("filepath") == [str(file) for file in sorted(photos.glob("*/*.png"))]


def test_a_slip_changes_nothing(fo, model, photos, tmp_path):
    with pytest.raises(hack.NotFound, match="a sample needs a file"):
        model.to_fiftyone("absent", source=tmp_path)
    assert not fo.dataset_exists("absent")
    dataset = samples_in(fo, photos)
    with pytest.raises(hack.NotFound, match="no sample has the path"):
        model.to_fiftyone(dataset, source=tmp_path)
    with pytest.raises(hack.InvalidInput, match="prefix"):
        model.to_fiftyone(dataset, prefix="a.b")
    assert not dataset.has_field("hack_norm")


def test_a_name_that_is_not_utf8_is_left_out_with_a_warning(fo, client, photos, tmp_path):
    folder = shutil.copytree(photos / "sneaker", tmp_path / "odd")
    (folder / "5.png").rename(folder / os.fsdecode(b"caf\xe9.png"))
    model = client.rank(folder, epochs=1, progress=False)
    with pytest.warns(hack.HackWarning, match=r"1 of the ranked images, such as 'caf\\xe9.png'"):
        assert len(model.to_fiftyone(source=folder)) == 120

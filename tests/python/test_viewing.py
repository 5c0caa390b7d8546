"""What the review app draws: pictures, samples of a disk, and the evidence about one image."""

import io
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import ROOT
from daemon import Daemon, run
from model_file import PLANTED, replace_results
from PIL import ExifTags, Image
from release import releases

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")
QUICK: dict[str, Any] = {"epochs": 1, "progress": False}
PARENT = "projects/default"
POINTS = 6000


def named(model: str, project: str = "default") -> str:
    return f"projects/{project}/models/{model}"


def scene(seed: int, width: int, height: int) -> Image.Image:
    cells = np.random.default_rng(seed).integers(0, 256, (4, 6, 3), np.uint8)
    return Image.fromarray(cells).resize((width, height), Image.Resampling.BICUBIC)


def opened(file: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(file))
    assert picture.format in ("JPEG", "PNG")
    return picture


def gap(file: bytes, expected: Image.Image) -> float:
    picture = opened(file).convert("RGB")
    return float(np.abs(np.asarray(picture, float) - np.asarray(expected.convert("RGB").resize(picture.size))).mean())


def train_on(daemon: Daemon, name: str, inputs: list[dict[str, Any]], **options: Any) -> None:
    upload = daemon.call("CreateUpload", parent=PARENT, dataset_id=name).upload
    daemon.call("AppendInputs", upload=upload, inputs=inputs)
    daemon.call("FinishUpload", upload=upload)
    with daemon.client() as client:
        client.train(name, encoder="resnet20", size=16, recipe="paper", **QUICK, **options)


def keys_of(daemon: Daemon, model: str, project: str = "default", token: str | None = None) -> dict[str, int]:
    name = named(model, project)
    return {
        row.image.id: row.key
        for listed in daemon.call("ListModelClasses", token, parent=name).classes
        for row in daemon.call("SampleDisk", token, model=name, class_name=listed.class_name).images
    }


def picture(daemon: Daemon, model: str, path: str, side: int = 0) -> Any:
    key = keys_of(daemon, model)[path]
    (answer,) = daemon.call("GetPictures", model=named(model), keys=[key], side=side).pictures
    assert answer.key == key
    return answer


@pytest.fixture(scope="module")
def shared(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("shared")


@pytest.fixture(scope="module")
def daemon(tmp_path_factory: pytest.TempPathFactory, shared: Path) -> Any:
    with Daemon(tmp_path_factory.mktemp("viewing"), "--import-root", shared) as started:
        yield started


@pytest.fixture(scope="module")
def album(daemon: Daemon) -> dict[str, bytes]:
    def saved(image: Image.Image, kind: str, **options: Any) -> bytes:
        image.save(file := io.BytesIO(), kind, **options)
        return file.getvalue()

    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    files = {
        "large": saved(scene(0, 3000, 2000), "JPEG", quality=95) + b"<script>secret</script>",
        "turned": saved(scene(1, 600, 400).rotate(90, expand=True), "JPEG", quality=95, exif=exif),
        "small": saved(scene(2, 200, 150), "PNG"),
        "words": saved(Image.fromarray(np.tile(np.linspace(1000, 3000, 400).astype(np.uint16), (300, 1))), "TIFF"),
        **{name: (ROOT / "tests/data/formats" / name).read_bytes() for name in ("picture.heic", "plain.dcm")},
    }
    inputs: list[dict[str, Any]] = [{"id": path, "class_name": "a", "file": file} for path, file in files.items()]
    box = {"id": "box", "class_name": "a", "left": 100, "top": 50, "width": 300, "height": 200}
    inputs.append({"id": "boxed", "file": saved(scene(3, 600, 400), "PNG"), "boxes": [box]})
    train_on(daemon, "album", inputs, range=(1000, 2000))
    return files


@pytest.fixture(scope="module")
def planted(daemon: Daemon, photos: Path, tmp_path_factory: pytest.TempPathFactory) -> dict[str, int]:
    file = tmp_path_factory.mktemp("planted") / "model.hack"
    with daemon.client() as client:
        client.rank(photos, epochs=2, progress=False).export(file)
        replace_results(file, PLANTED)
        client.import_model(file, name="planted")
    return keys_of(daemon, "planted")


@pytest.fixture(scope="module")
def cloud(daemon: Daemon) -> np.ndarray:
    """The points of a model of embeddings, by rank."""
    vectors = np.random.default_rng(0).normal(size=(POINTS, 6)).astype(np.float32)
    with daemon.client() as client:
        model = client.rank(vectors, np.zeros(POINTS, int), name="cloud", epochs=3, progress=False)
        return np.array([(row.x, row.y) for row in model.ranking()])


@pytest.mark.parametrize(
    ("side", "size"), [(0, (128, 85)), (60, (60, 40)), (300, (300, 200)), (1500, (1500, 1000)), (4096, (3000, 2000))]
)
def test_a_picture_has_the_side_asked_for_and_is_never_the_users_file(daemon, album, side, size):
    answer = picture(daemon, "album", "large", side)
    assert (opened(answer.file).size, answer.shortfall) == (size, "")
    assert gap(answer.file, scene(0, 3000, 2000)) < 5
    assert b"secret" not in answer.file


def test_a_large_picture_is_what_the_model_saw(daemon, album):
    large = {path: picture(daemon, "album", path, 1024) for path in [*album, "box"]}
    assert not any(answer.shortfall for answer in large.values())
    assert opened(large["turned"].file).size == (600, 400)
    assert gap(large["turned"].file, scene(1, 600, 400)) < 3
    assert (opened(large["small"].file).size, gap(large["small"].file, scene(2, 200, 150))) == ((200, 150), 0)
    assert opened(large["box"].file).size == (300, 200)
    assert gap(large["box"].file, scene(3, 600, 400).crop((100, 50, 400, 250))) < 3
    ramp = np.asarray(opened(large["words"].file).convert("L"))[0]
    np.testing.assert_allclose(ramp, np.linspace(0, 510, 400).clip(0, 255), atol=3)
    for path in ("picture.heic", "plain.dcm"):
        assert gap(large[path].file, opened(picture(daemon, "album", path).file)) < 12


def test_a_file_that_has_gone_or_changed_leaves_its_thumbnail_and_the_reason(daemon, shared):
    for seed, name in enumerate(("kept", "changed", "gone")):
        scene(10 + seed, 400, 300).save(shared / name, "PNG")
    inputs = [
        {"id": name, "class_name": "a", "server_path": str(shared / name)} for name in ("kept", "changed", "gone")
    ]
    train_on(daemon, "lying", inputs)
    scene(20, 400, 300).save(shared / "changed", "PNG")
    (shared / "gone").unlink()
    assert opened(picture(daemon, "lying", "kept", 512).file).size == (400, 300)
    for name, reason in (("changed", "has changed"), ("gone", "no such file")):
        answer = picture(daemon, "lying", name, 512)
        assert reason in answer.shortfall
        assert answer.file == picture(daemon, "lying", name).file
    daemon.call("DeleteDataset", name=f"{PARENT}/datasets/lying")
    answer = picture(daemon, "lying", "kept", 512)
    assert (opened(answer.file).size, answer.shortfall) == ((128, 96), "its data set has been deleted")


def test_an_imported_model_reads_no_other_projects_files(daemon, album, tmp_path):
    with daemon.client() as own, daemon.client(project="other") as other:
        own.model("album").export(tmp_path / "album.hack")
        other.import_model(tmp_path / "album.hack")
    key = keys_of(daemon, "album", "other")["large"]
    (answer,) = daemon.call("GetPictures", model=named("album", "other"), keys=[key], side=512).pictures
    assert opened(answer.file).size == (128, 85)
    assert "imported" in answer.shortfall


def test_a_token_sees_large_pictures_only_in_its_own_folders(tmp_path):
    shared, file, tokens = tmp_path / "shared", tmp_path / "tokens", {}
    for name in ("ann", "bob"):
        (shared / name).mkdir(parents=True)
        flags = ["--tokens", file, "--project", "default", "--folder", shared / name]
        tokens[name] = run("hackd", "token", "add", name, *flags).stdout.strip()
    scene(0, 400, 300).save(shared / "ann/a.png")
    with Daemon(tmp_path / "daemon", "--tokens", file, "--import-root", shared) as daemon:
        upload = daemon.call("CreateUpload", tokens["ann"], parent=PARENT, dataset_id="own").upload
        lying = {"id": "a.png", "class_name": "a", "server_path": str(shared / "ann/a.png")}
        daemon.call("AppendInputs", tokens["ann"], upload=upload, inputs=[lying])
        daemon.call("FinishUpload", tokens["ann"], upload=upload)
        with daemon.client(token=tokens["ann"]) as client:
            client.train("own", encoder="lenet", recipe="paper", **QUICK)
        keys = keys_of(daemon, "own", token=tokens["bob"]).values()
        ann, bob = (
            daemon.call("GetPictures", token, model=named("own"), keys=keys, side=512).pictures[0]
            for token in tokens.values()
        )
    assert (opened(ann.file).size, opened(bob.file).size) == ((400, 300), (128, 96))
    assert "this token's folders" in bob.shortfall
    assert str(shared) not in bob.shortfall


@pytest.mark.parametrize(
    ("method", "fields", "status", "words"),
    [
        ("GetPictures", {"keys": [1] * 257}, "INVALID_ARGUMENT", "at most 256"),
        ("GetPictures", {"keys": [1] * 9, "side": 129}, "INVALID_ARGUMENT", "at most 8"),
        ("GetPictures", {"keys": [1], "side": 4097}, "INVALID_ARGUMENT", "from 1 to 4096"),
        ("GetPictures", {"keys": [1, -5]}, "NOT_FOUND", "key -5"),
        ("SampleDisk", {}, "INVALID_ARGUMENT", "name one"),
        ("SampleDisk", {"class_name": "hat"}, "NOT_FOUND", "no class 'hat'"),
        ("SampleDisk", {"class_name": "trouser", "count": 5001}, "INVALID_ARGUMENT", "from 1 to 5000"),
        ("SampleDisk", {"class_name": "trouser", "x": 0.1}, "INVALID_ARGUMENT", "both x and y"),
        ("SampleDisk", {"class_name": "trouser", "x": 0.8, "y": 0.8}, "INVALID_ARGUMENT", "unit circle"),
        ("SampleDisk", {"class_name": "trouser", "x": float("nan"), "y": 0}, "INVALID_ARGUMENT", "unit circle"),
        ("InspectImage", {}, "INVALID_ARGUMENT", "neither"),
        ("InspectImage", {"key": 99999}, "NOT_FOUND", "key 99999"),
        ("InspectImage", {"input": {"file": b"hello"}}, "INVALID_ARGUMENT", "not an image"),
    ],
)
def test_a_bad_request_is_told_why(daemon, planted, method, fields, status, words):
    refused, message = daemon.refusal(method, model=named("planted"), **fields)
    assert refused == status
    assert words in message


def sampled(daemon: Daemon, **fields: Any) -> np.ndarray:
    places = np.array([row.key - 1 for row in daemon.call("SampleDisk", model=named("cloud"), **fields).images])
    assert (np.diff(places) > 0).all()
    return places


def distances(points: np.ndarray, x: float, y: float) -> np.ndarray:
    room = (1 - (points**2).sum(1)) * (1 - x * x - y * y)
    return np.asarray(np.arccosh(1 + 2 * ((points - (x, y)) ** 2).sum(1) / room))


def test_an_even_sample_has_both_ends_and_no_gaps(daemon, cloud):
    for count in (1, 2, 7, 333, 5000):
        assert len(sampled(daemon, count=count)) == count
    places = sampled(daemon, count=500)
    assert {*range(20), *range(POINTS - 20, POINTS)} <= set(places)
    assert np.diff(places).max() <= 2 * POINTS / 400
    assert len(sampled(daemon)) == 2000


@pytest.mark.parametrize(("x", "y"), [(0, 0), (0.4, -0.5), (0, 0.9999)])
def test_a_sample_round_a_point_has_its_nearest_images(daemon, cloud, x, y):
    places = sampled(daemon, count=400, x=x, y=y)
    assert len(places) == 400
    assert set(np.argsort(distances(cloud, x, y))[:45]) <= set(places)


def test_a_sample_round_a_point_thins_out_evenly_and_is_steady(daemon, cloud):
    places, far = sampled(daemon, count=400, x=0.3, y=0.3), distances(cloud, 0.3, 0.3)
    taken, held = (np.histogram(some, [0.5, 1, 2, 4])[0] for some in (far[places], far))
    assert held.max() > 2.5 * held.min()
    assert taken.max() < 1.1 * taken.min()
    assert len(set(places) & set(sampled(daemon, count=400, x=0.305, y=0.3))) > 360


def test_a_small_class_comes_whole(daemon, planted):
    rows = daemon.call("ListRanking", parent=named("planted"), class_name="trouser", page_size=1000).images
    for point in ({}, {"x": 0.5, "y": 0}):
        sample = daemon.call("SampleDisk", model=named("planted"), class_name="trouser", **point).images
        assert [row.image for row in sample] == list(rows)


def test_a_training_image_is_inspected_as_it_is_explained(daemon, planted):
    model = named("planted")
    for path in ("trouser/misfiled.png", "trouser/4.png", "trouser/10.png", "sneaker/10.png"):
        seen = daemon.call("InspectImage", model=model, key=planted[path])
        told = daemon.call("ExplainImage", model=model, id=path)
        assert (seen.image.key, seen.image.image, seen.reasons) == (planted[path], told.image, told.reasons)
        assert [(row.key, row.distance) for row in seen.neighbours] == [
            (planted[row.image.id], row.distance) for row in told.neighbours
        ]
        quick = daemon.call("InspectImage", model=model, key=planted[path], without_neighbours=True)
        assert (len(quick.neighbours), quick.reasons, quick.prototypes) == (0, seen.reasons[:-1], seen.prototypes)
    assert (
        "whose 12 training images" in daemon.call("InspectImage", model=model, key=planted["trouser/10.png"]).reasons[0]
    )
    original = daemon.call("InspectImage", model=model, key=planted["trouser/4.png"]).original
    assert original.key == planted["sneaker/4.png"]
    misfiled = daemon.call("InspectImage", model=model, key=planted["trouser/misfiled.png"])
    assert not misfiled.HasField("original")
    for rows, name in ((misfiled.prototypes, "trouser"), (misfiled.suggested_prototypes, "sneaker")):
        assert [row.image.class_name for row in rows] == [name] * 6
        assert max(row.image.rank for row in rows) <= 7


def test_prototypes_are_distinct_pictures_and_not_the_image_itself(daemon, photos, tmp_path):
    shutil.copytree(photos / "trouser", tmp_path / "twins/trouser")
    for file in list((tmp_path / "twins/trouser").iterdir()):
        for twin in "abc":
            shutil.copy(file, file.with_name(f"{file.name}.{twin}.png"))
    with daemon.client() as client:
        ranking = client.rank(tmp_path / "twins", **QUICK).ranking()
    keys = keys_of(daemon, "twins")
    pictures = list(dict.fromkeys(row.duplicate_of or row.path for row in ranking))
    for row in ranking[:4]:
        seen = daemon.call("InspectImage", model=named("twins"), key=keys[row.path], without_neighbours=True)
        assert [shown.image.id for shown in seen.prototypes] == pictures[1:7]
        assert seen.original.image.id == (row.duplicate_of or "")


def test_a_new_image_is_judged_as_score_judges_it(daemon, planted, photos, fashion):
    Image.fromarray(fashion[7][130]).resize((1400, 1400)).save(file := io.BytesIO(), "PNG")
    new, model = {"id": "new.png", "class_name": "trouser", "file": file.getvalue()}, named("photos")
    seen = daemon.call("InspectImage", model=model, input=new)
    assert (seen.image.key, seen.image.image) == (0, daemon.call("Score", model=model, input=new).image)
    similar = daemon.call("FindSimilar", model=model, input=new).images
    assert [row.image for row in seen.neighbours] == [row.image for row in similar]
    assert opened(seen.picture).size == (1024, 1024)
    copy = daemon.call("InspectImage", model=model, input={"file": (photos / "trouser/7.png").read_bytes()})
    assert copy.original.key == keys_of(daemon, "photos")["trouser/7.png"]


def test_embeddings_have_neighbours_and_no_pictures(daemon, cloud):
    answers = daemon.call("GetPictures", model=named("cloud"), keys=[3, 1], side=512).pictures
    assert [(answer.key, answer.file, answer.shortfall) for answer in answers] == [(3, b"", ""), (1, b"", "")]
    seen = daemon.call("InspectImage", model=named("cloud"), input={"embedding": {"values": [0] * 6}})
    assert (len(seen.neighbours), len(seen.prototypes), seen.picture) == (10, 6, b"")


def test_a_model_of_the_first_release_has_all_but_neighbours(daemon, photos, tmp_path):
    (first,) = [release for release in releases() if release.name == "a0a382d"]
    with daemon.client() as client:
        rows = client.import_model(first.model_file("anchored", tmp_path), name="old").ranking()
    copy = next(row for row in rows if row.duplicate_of)
    seen = daemon.call("InspectImage", model=named("old"), key=keys_of(daemon, "old")[copy.path])
    assert (len(seen.neighbours), len(seen.prototypes), seen.original.image.id) == (0, 6, copy.duplicate_of)
    new = daemon.call("InspectImage", model=named("old"), input={"file": (photos / "trouser/7.png").read_bytes()})
    assert (len(new.neighbours), opened(new.picture).size) == (0, (28, 28))
    answer = picture(daemon, "old", copy.path, 512)
    assert opened(answer.file).size == (28, 28)
    assert "imported" in answer.shortfall

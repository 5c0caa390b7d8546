"""--details, from generated plates to findings and heat maps, through every way of asking."""

import csv
import io
import json
import shutil

import numpy as np
import pytest
from browsing import chromium, needs_chromium, press, settled, turn_to, watched_pages
from daemon import Daemon, wait_until
from PIL import Image, ImageEnhance, ImageOps
from plates import SIDE, SIZE, dirty_set, encoded, plate, save, scratched, somewhere
from playwright.sync_api import expect
from web import LISTEN, fetch

import hack
from pretend import Cards

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")
QUICK = {"details": True, "size": SIZE, "epochs": 2, "progress": False}
FLAGS = ["--details", "--size", SIZE, "--epochs", 2]
FLAWED = {f"plate/flawed-{index}.png" for index in range(5)}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("details"), *LISTEN) as started:
        yield started


@pytest.fixture(scope="module")
def client(daemon):
    with daemon.client() as connected:
        yield connected


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return dirty_set(tmp_path_factory.mktemp("images") / "plates")


@pytest.fixture(scope="module")
def model(client, folder):
    return client.rank(folder, **QUICK)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    """Its scratch is at (110, 100)."""
    file = tmp_path_factory.mktemp("new") / "new.png"
    scratched(plate(np.random.default_rng(1)), 110, 100).save(file)
    return file


def encloses(box, x, y, most=4 * SIDE // 8):
    left, top, right, bottom = box
    return left <= x <= right and top <= y <= bottom and max(right - left, bottom - top) <= most


def defects(rows):
    return {row.path for row in rows if "defect" in (row.findings or "")}


def test_plates_that_share_a_flaw_are_ranked_last_and_do_not_make_it_normal(model):
    assert model.details
    assert {row.path for row in model.ranking(worst=5)} == FLAWED <= defects(model.ranking(finding="defect"))
    assert model.finding_counts["defect"] <= 8
    random = np.random.default_rng(2)
    places = [somewhere(random) for _ in range(12)]
    rows = model.score([scratched(plate(random), *place) for place in places], heat_maps=True)
    for row, place in zip(rows, places, strict=True):
        assert (row.findings, row.outlier) == ("defect", True)
        assert row.region_norm == pytest.approx(row.norm)
        assert encloses(row.heat_map.box, *place)
        assert row.heat_map.at_pixels()[place[::-1]] > 0.8 > abs(np.median(row.heat_map.values))
    assert len(defects(model.score([plate(random) for _ in range(30)]))) <= 2


def test_an_image_has_one_norm_in_the_ranking_alone_in_a_batch_and_in_another_project(daemon, model, folder, tmp_path):
    ranked = {row.path: (row.norm, row.region_norm) for row in model.ranking()}
    model.export(tmp_path / "plates.hack")
    with daemon.client(project="other") as other:  # which has no features cached
        imported = other.import_model(tmp_path / "plates.hack")
        for rows in (model.score(folder), imported.score(folder)):
            for row in rows:
                assert (row.norm, row.region_norm) == pytest.approx(ranked[row.path], abs=1e-4)
        assert imported.score_one(folder / "plate/7.png").norm == pytest.approx(ranked["plate/7.png"][0], abs=1e-4)
    with Daemon(tmp_path / "replica", "--serve", tmp_path / "plates.hack") as replica:
        row = replica.client().model("plates").score_one(folder / "plate/flawed-0.png", heat_map=True)
        assert (row.findings, row.heat_map.values.shape) == ("copy defect", (8, 8))


def test_copies_of_a_flawed_plate_do_not_vouch_for_it(client, tmp_path):
    """Eight pictures are too few for juries, so nothing else hides its patches."""
    random = np.random.default_rng(3)
    flawed = scratched(plate(random), 80, 100)
    copies = {
        "flawed.png": flawed,
        "again.jpg": flawed,
        "darker.png": ImageEnhance.Brightness(flawed).enhance(0.85),
    }
    source = save(tmp_path / "plate", {f"{index}.png": plate(random) for index in range(5)} | copies)
    few = client.rank(source, name="copies", **QUICK)
    assert {row.path for row in few.ranking(worst=3)} == set(copies)
    alone = few.score_one(flawed.resize((150, 150)))
    assert (alone.findings, alone.outlier) == ("copy defect", True)


def test_a_second_shot_of_a_part_is_no_copy_and_many_are_warned_of(daemon, client, tmp_path):
    random = np.random.default_rng(11)
    parts = [plate(random, (SIDE + 4, SIDE + 4)) for _ in range(10)]
    shots = {
        f"{i}-{at}.png": part.crop((at, at, at + SIDE, at + SIDE)) for i, part in enumerate(parts) for at in (0, 4)
    }
    shots["mirrored.png"] = ImageOps.mirror(shots["0-0.png"])
    done = daemon.hackctl("rank", save(tmp_path / "shots", shots), "--out", tmp_path / "out", *FLAGS)
    assert "may be two shots of one part" in done.stderr
    assert len(client.model("shots").ranking(finding="copy")) == 1
    assert client.model("shots").score_one(parts[3].crop((2, 2, SIDE + 2, SIDE + 2))).duplicate_of is None


def test_a_fixed_cameras_all_but_equal_frames_are_compared_with_each_other(client, tmp_path):
    random = np.random.default_rng(4)
    view = np.asarray(plate(random))

    def frame():
        return Image.fromarray((view + random.normal(0, 1.5, view.shape)).clip(0, 255).astype(np.uint8))

    fixed = client.rank(save(tmp_path / "view", {f"{index}.png": frame() for index in range(20)}), **QUICK)
    assert not defects(fixed.ranking()) and not fixed.score_one(frame()).outlier
    row = fixed.score_one(scratched(frame(), 60, 110), heat_map=True)
    assert "defect" in row.findings and "off-topic" not in row.findings and encloses(row.heat_map.box, 60, 110)


def test_only_another_thing_is_off_topic_and_a_bad_shot_is_no_defect(model):
    random = np.random.default_rng(5)
    confetti = Image.fromarray(random.integers(0, 256, (12, 12, 3), np.uint8)).resize((SIDE, SIDE), Image.NEAREST)
    assert model.score_one(confetti).findings == "off-topic"
    bare = plate(random, (SIDE, 2 * SIDE)).crop((0, SIDE, SIDE, 2 * SIDE))  # another framing, without the holes
    assert model.score_one(bare).norm < 4
    dark = model.score_one(plate(np.random.default_rng(5)).point(lambda level: level // 14))
    assert dark.outlier and "dark" in dark.findings and "defect" not in dark.findings


def test_a_long_picture_is_cut_at_the_scale_of_the_training_images(model):
    random = np.random.default_rng(6)
    strip = Image.fromarray(np.hstack([plate(random) for _ in range(6)]))
    assert model.score_one(strip).region_norm < 2.6
    found = model.score_one(scratched(strip, 4 * SIDE + 80, 100), heat_map=True).heat_map
    assert (found.values.shape, found.size) == ((8, 48), (6 * SIDE, SIDE))
    assert encloses(found.box, 4 * SIDE + 80, 100)
    # The same picture, stored on its side.
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = encoded(scratched(strip, 4 * SIDE + 80, 100).rotate(90, expand=True), exif=exif)
    assert ImageOps.exif_transpose(Image.open(io.BytesIO(turned))).size == strip.size
    assert np.array_equal(model.score_one(turned, heat_map=True).heat_map.values, found.values)


def test_a_large_picture_keeps_its_small_flaw_and_tiles_are_bounded(daemon, client, tmp_path):
    random, size = np.random.default_rng(7), (900, 680)
    source = save(tmp_path / "sheet", {f"{index}.png": plate(random, size) for index in range(12)})
    done = daemon.hackctl("rank", source, "--out", tmp_path / "out", *FLAGS)
    assert "900 x 680 pixels is looked at in 4 x 3 tiles" in done.stderr
    flawed = scratched(plate(random, size), 560, 330)
    row = client.model("sheet").score_one(flawed, heat_map=True)
    assert (row.findings, row.heat_map.values.shape) == ("defect", (24, 32))
    assert encloses(row.heat_map.box, 560, 330, most=120)
    client.model("sheet").explain(flawed, tmp_path / "why.png")
    close_up = np.asarray(Image.open(tmp_path / "why.png").convert("L"))[16:410, 836:1230]
    assert (close_up < 90).sum() > 500  # the scratch itself has about 110 pixels
    done = daemon.hackctl("train", "sheet", *FLAGS, "--tiles", 6)
    assert "3 x 2 tiles; --tiles 12 would see smaller flaws" in done.stderr
    assert client.model("sheet").score_one(flawed, heat_map=True).heat_map.values.shape == (16, 24)


def test_false_alarms_set_the_threshold_of_the_finding_and_of_the_heat(client, model, folder, new):
    strict = client.rank(folder, name="strict", false_alarm=0.3, **QUICK)
    rows = strict.ranking()
    threshold = strict.explain(new).threshold
    assert threshold < 2.3
    assert defects(rows) == {row.path for row in rows if row.region_norm > threshold} > FLAWED
    random = np.random.default_rng(8)
    assert 0.12 < np.mean([row.outlier for row in strict.score([plate(random) for _ in range(60)])]) < 0.5
    assert strict.explain(new).heat_map.values.max() > model.explain(new).heat_map.values.max() > 1


def test_a_mark_that_somebody_has_kept_becomes_normal(client, folder, new):
    first = client.rank(folder, name="marked", **QUICK)
    first.decide(sorted(FLAWED), "keep")
    second = client.train("marked", use_decisions=True, **QUICK)
    assert second.score_one(new).region_norm < first.score_one(new).region_norm - 0.3


def test_each_class_has_its_own_patches_and_a_class_of_one_has_none(daemon, client, tmp_path):
    random = np.random.default_rng(9)
    pictures = {f"plain/{index}.png": plate(random) for index in range(20)}
    pictures |= {f"dark/{index}.png": ImageOps.invert(plate(random)).rotate(90) for index in range(20)}
    pictures |= {
        "lone/0.png": Image.radial_gradient("L"),
        "plain/misfiled.png": ImageOps.invert(plate(random)).rotate(90),
    }
    source = save(tmp_path / "kinds", pictures)
    done = daemon.hackctl("rank", source, "--out", tmp_path / "out", *FLAGS)
    assert "class 'lone' has only one picture" in done.stderr
    kinds = client.model("kinds")
    ranked = {row.path: row for row in kinds.ranking()}
    assert ranked["lone/0.png"].region_norm is None
    assert (ranked["plain/misfiled.png"].findings, ranked["plain/misfiled.png"].suggested_class) == (
        "mislabelled",
        "dark",
    )
    again = kinds.score_one(source / "plain/misfiled.png", class_name="plain")
    assert again.suggestion_margin == pytest.approx(ranked["plain/misfiled.png"].suggestion_margin, abs=1e-4)
    row = kinds.score_one(scratched(plate(random), 80, 100))
    assert (row.class_name, row.findings) == ("plain", "defect")
    assert kinds.score_one(Image.radial_gradient("L"), class_name="lone", heat_map=True).heat_map is None


def test_a_class_larger_than_the_sample_gives_a_model_of_one_size_and_survives_a_kill(tmp_path):
    """At --size 28 an image has four patches, and the sample has 2,048 images."""
    random = np.random.default_rng(10)
    images = np.stack([plate(random, (36, 36)) for _ in range(2600)])
    options = {**QUICK, "size": 28, "epochs": 1}
    with Daemon(tmp_path) as daemon, daemon.client() as client:
        smaller = client.rank(images[:2100], ["plate"] * 2100, name="smaller", **options)
        client.submit(images, ["plate"] * 2600, name="larger")
        job = client.start("larger", details=True, size=28, epochs=1)
        wait_until(lambda: daemon.progress(job).stage in ("patches", "regions"))
        daemon.kill()
        daemon.start()
        larger = job.wait()
        assert larger.size_bytes - smaller.size_bytes == pytest.approx(500 * 8, abs=2000)  # their norms
        ranked = {int(row.path): row.region_norm for row in larger.ranking()}
        assert [row.region_norm for row in larger.score(images[:100])] == pytest.approx(
            [ranked[index] for index in range(100)], abs=1e-4
        )


def test_hackctl_and_http_give_the_same_box(daemon, model, new, tmp_path):
    found = model.score_one(new, heat_map=True).heat_map
    left, top, right, bottom = found.box
    box = {"left": left, "top": top, "width": right - left, "height": bottom - top}
    (tmp_path / "notes.png").write_text("hello")
    printed = daemon.hackctl("score", "plates", new, tmp_path / "notes.png", "--regions", "--format", "csv").stdout
    good, bad = csv.DictReader(io.StringIO(printed))
    assert {name: int(good[f"region_{name}"]) for name in box} == box and bad["region_left"] == ""

    address = f"{daemon.url}/v1/projects/default/models/plates:score"
    assert "heatMap" not in fetch(address, new.read_bytes()).json
    sent = fetch(f"{address}?with_heat_map=true", new.read_bytes()).json["heatMap"]
    assert sent["oddestRegion"] == box | {"frameWidth": SIDE, "frameHeight": SIDE}
    assert np.allclose(sent["values"], found.values.ravel())

    explained = json.loads(daemon.hackctl("--json", "explain", "plates", new, "--out", tmp_path / "why.png").stdout)
    assert np.allclose(explained["heat_map"]["values"], found.values, atol=1e-5)
    assert explained["reasons"][0].startswith("defect: ")
    assert f"{right - left} x {bottom - top} pixels at {left} from the left and {top}" in explained["reasons"][2]
    # The second panel, which starts at (426, 16) and is 394 pixels wide, is red on the scratch and grey elsewhere.
    drawn = np.asarray(Image.open(tmp_path / "why.png"), int)[16:410, 426:820]
    redness = drawn[..., 0] - drawn[..., 1]
    assert redness[100 * 394 // SIDE, 110 * 394 // SIDE] > 60 and redness[300:, :100].max() < 10


@needs_chromium
def test_the_app_lists_defects_and_lays_the_heat_over_the_picture(daemon, model):
    with chromium() as browser, watched_pages(browser) as visit:
        page = turn_to(
            settled(visit(f"{daemon.url}/#model={model.name}", expected_noise="willReadFrequently")), "Defects"
        )
        press(page, "Enter")
        path = page.locator(".viewer .path").text_content()
        assert path in FLAWED
        heat = page.locator(".stage canvas.heat")
        expect(heat).to_be_visible()
        values = model.explain(path).heat_map.values
        colour_at = "(canvas, [y, x]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data]"
        cells = [np.unravel_index(find(values), values.shape) for find in (np.argmax, np.argmin)]
        hot, cold = (heat.evaluate(colour_at, [int(128 * each + 64) for each in cell]) for cell in cells)
        assert hot[0] == 255 and hot[1] < 60 and hot[3] > 100 and cold[3] == 0
        press(page, "h")
        expect(heat).to_be_hidden()


def test_a_gpu_searches_the_patches_and_agrees_with_the_cpu(folder, new, tmp_path):
    cards = Cards(tmp_path, cards=1)
    with cards.daemon() as gpu, gpu.client() as client, Daemon(tmp_path / "cpu") as cpu:
        trained = client.rank(folder, precision="float32", **QUICK)
        assert {row.path for row in trained.ranking(worst=5)} == FLAWED
        cards.forget()
        there = trained.score_one(new, heat_map=True)
        assert sum(event.detail == "[64, 128]" for event in cards.events("upload")) == 3  # each layer's codes
        trained.export(tmp_path / "plates.hack")
        here = cpu.client().import_model(tmp_path / "plates.hack").score_one(new, heat_map=True)
        assert here.norm == pytest.approx(there.norm, abs=0.01) and here.heat_map.box == there.heat_map.box


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"encoder": "lenet"}, "encoder lenet has none"),
        ({"encoder": "resnet18"}, "encoder resnet18 has none"),
        ({"recipe": "paper"}, "needs the anchored recipe"),
        ({"duplicates": "near"}, "cannot go with --details"),
        ({"tiles": 300}, "--tiles is from 1 to 256"),
        ({"details": False, "tiles": 4}, "--tiles is for --details"),
    ],
)
def test_options_that_cannot_work_are_refused_before_the_job_starts(client, model, options, words):
    with pytest.raises(hack.InvalidInput, match=words):
        client.train(model.dataset, **{"details": True, **options})


def test_embeddings_have_no_patches(client):
    with pytest.raises(hack.InvalidInput, match="holds embeddings"):
        client.rank(np.eye(8, dtype=np.float32), ["a"] * 8, name="vectors", details=True, progress=False)


def test_rank_suggests_the_flag_for_parts_alone_and_such_a_model_has_no_heat(
    daemon, client, folder, photos, new, tmp_path
):
    flags = ["--encoder", "dinov2-small", "--size", SIZE, "--epochs", 1, "--out", tmp_path / "out"]
    assert "add --details" in daemon.hackctl("rank", folder, "--name", "whole", *flags).stderr
    assert "--details" not in daemon.hackctl("rank", photos, "--unlabelled", *flags).stderr
    whole = client.model("whole")
    assert whole.score_one(new).region_norm is None and whole.explain(new).heat_map is None
    with pytest.raises(hack.InvalidInput, match="train it with --details"):
        whole.score_one(new, heat_map=True)
    assert "trained with --details" in daemon.hackctl("score", "whole", new, "--regions").stderr


def test_a_file_that_has_gone_since_its_features_were_cached_is_named(folder, tmp_path):
    source = shutil.copytree(folder, tmp_path / "root/plates")
    with Daemon(tmp_path, "--import-root", tmp_path / "root") as daemon:
        assert daemon.hackctl("dataset", "submit", f"server:{source}").returncode == 0
        assert daemon.hackctl("train", "plates", *FLAGS).returncode == 0
        model = daemon.client().model("plates")
        assert model.explain("plate/flawed-1.png").heat_map.values.max() > 1
        (source / "plate/flawed-1.png").unlink()
        gone = model.explain("plate/flawed-1.png")
        assert gone.heat_map is None and "There is no heat map, since its file cannot be read" in str(gone)
        assert model.explain(folder / "plate/flawed-1.png").heat_map is not None
        assert "could not read 'plate/flawed-1.png'" in daemon.hackctl("train", "plates", *FLAGS).stderr

"""What a model and its rows show in a notebook, in headless Chromium."""

import base64
import copy
import io
import os
import pickle
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from browsing import chromium, needs_chromium
from daemon import Daemon, run
from PIL import Image

import hack

pytestmark = [needs_chromium, pytest.mark.filterwarnings("ignore:skipped 1 of:hack.HackWarning")]
TAG = "\"'><img src=x onerror=alert(1)><script>alert(1)"
MISFILED = f"trouser/{TAG}.png"
VECTORS = np.random.default_rng(0).normal(size=(40, 8))


@pytest.fixture(scope="module")
def folder(photos, tmp_path_factory):
    root = shutil.copytree(photos, tmp_path_factory.mktemp("notebook") / "photos")
    (root / "trouser/misfiled.png").rename(root / MISFILED)
    (root / "sneaker/copy.png").rename(root / os.fsdecode(b"sneaker/caf\xe9.png"))
    (root / "sneaker").rename(root / f"<b>{TAG}")
    return root


@pytest.fixture(scope="module")
def model(client, folder):
    return client.rank(folder, name="<i>photos", epochs=4, progress=False)


@pytest.fixture(scope="module")
def show():
    """Gives the page that shows an object, having checked that it runs nothing and fetches nothing."""
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.route("**/*", lambda route: (requests.append(route.request.url), route.abort()))

        def shown(value, theme=""):
            page.set_content(f'<body style="{theme}">{value._repr_html_()}')
            assert page.locator(".hack-card").count() == 1
            assert (requests, page.locator("script, b, i, a, [onerror]").count()) == ([], 0)
            assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            return page

        yield shown


def pixels_of(address):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("L"), float)


def nearest_file(address, files):
    drawn = pixels_of(address)
    return min(files, key=lambda file: np.abs(np.asarray(Image.open(file).resize(drawn.shape[::-1])) - drawn).sum())


def test_a_model_shows_a_disk_and_the_worst_of_each_finding(client, model, folder, show):
    client.set_alias(model, "prod")
    page = show(client.model("<i>photos@prod"))
    assert page.locator(".hack-title").inner_text() == "<i>photos@1prod"
    assert f"<b>{TAG}" in page.locator(".hack-classes").inner_text()
    assert "caf\\xe9.png" in page.locator(".hack-finding", has_text="copy").locator("img").get_attribute("alt")
    picture = page.locator(".hack-finding", has_text="mislabelled").locator("img")
    assert picture.get_attribute("alt") == MISFILED
    assert nearest_file(picture.get_attribute("src"), folder.glob("trouser/*")) == folder / MISFILED

    rows = model.ranking(class_name=page.locator(".hack-large .hack-name").inner_text())
    ground = page.locator(".hack-large .hack-ground").bounding_box()
    tiles = page.locator(".hack-large g").all()
    assert len(tiles) >= 5
    for tile in tiles[:5]:
        row = next(row for row in rows if tile.text_content().startswith(f"{row.path} "))
        box = tile.locator("image").bounding_box()
        x, y = (
            (box[at] + box[side] / 2 - ground[at]) / ground[side] * 2 - 1
            for at, side in [("x", "width"), ("y", "height")]
        )
        assert (x, -y) == pytest.approx((row.x, row.y), abs=0.01)


def test_rows_show_their_own_pictures(model, folder, show):
    files = [folder / row.path for row in model.ranking()]
    worst = model.ranking(worst=24)
    for rows, expected in [
        (model.ranking(), worst),
        (few := model.select(count=5, strategy="random"), few),
        (near := model.similar(MISFILED, 3), near),
    ]:
        pictures = show(rows).locator(".hack-figure img").all()
        assert [picture.get_attribute("alt") for picture in pictures] == [row.path for row in expected]
        assert (
            nearest_file(pictures[-1].get_attribute("src"), files).read_bytes()
            == (folder / expected[-1].path).read_bytes()
        )


def test_embeddings_and_new_images_are_shown_without_pictures(client, model, folder, show):
    vectors = client.rank(VECTORS, name="vectors", epochs=1, progress=False)
    assert show(vectors).locator(".hack-unseen").first.inner_text() == vectors.ranking(worst=1)[0].path
    assert show(vectors.ranking(worst=3)).locator("tbody tr").count() == 3
    assert TAG in show(model.score([folder / MISFILED, b"junk"])).locator("table").inner_text()


@pytest.mark.parametrize(("text", "ground"), [("#111", "#fff"), ("#ddd", "#111")])
def test_text_stands_out_in_a_light_theme_and_a_dark_one(model, show, text, ground):
    for value, selectors in [(model, [".hack-count", ".hack-quiet"]), (model.ranking(worst=1), [".hack-badge"])]:
        page = show(value, f"color: {text}; background: {ground}; zoom: 3")
        for selector in selectors:
            shot = np.asarray(Image.open(io.BytesIO(page.locator(selector).first.screenshot())).convert("RGB")) / 255
            light = shot**2.2 @ [0.2126, 0.7152, 0.0722] + 0.05
            assert light.max() / light.min() > 4.5  # WCAG's least contrast for text


def test_a_million_rows_take_no_more_room_than_a_few(model):
    rows, texts = model.ranking(), []
    few = len(rows._repr_html_())
    rows *= 1_000_000 // len(rows)
    assert len(rows._repr_html_()) < 2 * few
    rows._repr_pretty_(SimpleNamespace(text=texts.append), False)
    assert len("".join(texts)) < 50_000


def test_a_ranking_is_still_a_plain_list_of_rows(model):
    rows = model.ranking(worst=3)
    assert (type(rows), repr(rows)) == (hack.Rows, repr(list(rows)))
    assert pickle.loads(pickle.dumps(rows)) == copy.deepcopy(rows) == rows


def test_text_is_shown_to_a_token_that_only_scores_and_when_the_daemon_has_gone(model, tmp_path):
    model.export(tmp_path / "photos.hack")
    file = tmp_path / "tokens"
    tokens = {
        role: run(
            "hackd", "token", "add", role, "--tokens", file, "--role", role, "--project", "default"
        ).stdout.strip()
        for role in ("user", "score")
    }
    with (
        Daemon(tmp_path, "--tokens", file) as daemon,
        daemon.client(token=tokens["user"], retry_seconds=1e6) as user,
        daemon.client(token=tokens["score"]) as scorer,
    ):
        user.set_alias(user.import_model(tmp_path / "photos.hack", name="m"), "prod")
        gate = user.model("m@prod")
        rows = gate.ranking(worst=2)
        assert scorer.model("m@prod")._repr_html_() is None
        assert gate._repr_html_() and rows._repr_html_()
        daemon.kill()
        assert (gate._repr_html_(), rows._repr_html_()) == (None, None)
        assert repr(gate).startswith("<hack.Model 'm@prod' (version 1): 242 images")

"""report.html in headless Chromium."""

import csv
import io
import os
import re
import shutil

import numpy as np
import pytest
from model_file import PLANTED, replace_results
from playwright.sync_api import expect, sync_playwright
from release import releases

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = [
    pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="there is no chromium on PATH"),
    pytest.mark.filterwarnings("ignore::hack.HackWarning"),
]
TAG = '<img src=x onerror="console.error(1)">'
PAGES = ["overview", "disk/0", "disk/1", "outliers", "relabels", "duplicates"]
MISFILED = f"trouser/<!--<script>a</script>,{TAG}.png"  # its slash makes a folder


@pytest.fixture(scope="module")
def model(client, photos, tmp_path_factory):
    folder = shutil.copytree(photos, tmp_path_factory.mktemp("report") / "photos")
    (folder / MISFILED).parent.mkdir()
    (folder / "trouser/misfiled.png").rename(folder / MISFILED)
    (folder / "sneaker/notes.png").rename(folder / f"sneaker/{TAG}.png")
    (folder / "sneaker/copy.png").rename(folder / os.fsdecode(b"sneaker/caf\xe9.png"))
    return client.rank(folder, name="<b>photos", progress=False)


@pytest.fixture(scope="module")
def report(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("out") / "report.html"
    model.report(path)
    return path


@pytest.fixture(scope="module")
def planted(client, hackctl, photos, tmp_path_factory):
    """A model with known findings, and its report."""
    folder = tmp_path_factory.mktemp("planted")
    hackctl("model", "export", client.rank(photos, epochs=2, progress=False).name, folder / "model.hack")
    replace_results(folder / "model.hack", PLANTED)
    hackctl("model", "import", folder / "model.hack", "--name", "planted")
    hackctl("report", "planted", "--out", folder / "report.html")
    return client.model("planted"), folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, report):
    """Opens a page of a report. The test fails if that logs anything, or asks for anything."""
    trouble = []

    def opened(route, file=report, **options):
        page = browser.new_page(**options)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.message))
        own = ("data:", "blob:", file.as_uri())
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request.url))
        page.goto(f"{file.as_uri()}#{route}")
        expect(page.locator("#page > :not(noscript)").first).to_be_visible()
        if route.startswith("disk"):
            expect(page.locator("#shown")).to_contain_text("Showing")
        return page

    yield opened
    for context in browser.contexts:
        context.close()
    assert trouble == []


def point_at(page, row):
    box = page.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + box["width"] * (0.5 + row.x / 2.12), box["y"] + box["height"] * (0.5 - row.y / 2.12))


def pictured(element, selector):
    return [picture.get_attribute("alt") for picture in element.locator(selector).all()]


def downloaded(page):
    with page.expect_download() as download:
        page.locator("#download").click()
    return list(csv.DictReader(io.StringIO(os.fsdecode(download.value.path().read_bytes()))))


@pytest.mark.parametrize("route", PAGES)
def test_each_page_fits_a_phone_and_shows_its_pictures(show, route):
    page = show(route, viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    widths = page.evaluate("Promise.all([...document.images].map((i) => i.decode().then(() => i.naturalWidth)))")
    assert set(widths) == {28}


def test_the_overview_has_the_ends_the_skips_and_the_options(show, model):
    page = show("overview")
    ranked = model.ranking(class_name="trouser")
    ends = page.locator("section.class", has_text="trouser").locator(".ends")
    assert [end.locator("img").first.get_attribute("alt") for end in ends.all()] == [ranked[0].path, ranked[-1].path]
    expect(page.locator("main")).to_contain_text(re.compile("121 images.*not an image.*anchored", re.DOTALL))
    expect(page.locator("#sampled")).to_have_count(0)


def test_hovering_names_the_image_under_the_pointer(show, model):
    page = show("disk/1", viewport={"width": 1400, "height": 1200})
    ranked = model.ranking(class_name="trouser")
    points = np.array([(row.x, row.y) for row in ranked])
    gaps = np.sort(np.abs(points[:, None] - points).max(axis=2))[:, 1]
    for row in [ranked[index] for index in gaps.argsort()[-4:]]:  # those that have a tile to themselves
        point_at(page, row)
        expect(page.get_by_role("tooltip").locator("strong")).to_have_text(row.path)
        expect(page.get_by_role("tooltip")).to_contain_text(f"typicality {row.typicality:.2f}"[:-1])


def test_zooming_makes_room_for_hidden_images(show, model):
    page = show("disk/1", viewport={"width": 360, "height": 700})
    before = page.locator("canvas").screenshot()
    assert int(page.locator("#shown").inner_text().split()[1]) < 121
    for _ in range(8):
        page.get_by_label("Zoom in").click()
    expect(page.locator("#shown")).to_contain_text(re.compile("Showing [01] of"))
    page.get_by_label("Reset zoom").click()
    expect(page.locator("#shown")).not_to_contain_text(re.compile("Showing [01] of"))
    assert page.locator("canvas").screenshot() == before


def test_the_strip_runs_from_the_centre_to_the_rim(show, model):
    page = show("disk/1")
    page.get_by_label("Angle in degrees").fill("90")
    by_path = {row.path: row for row in model.ranking()}
    strip = [by_path[image.get_attribute("alt")] for image in page.locator(".strip img").all()]
    assert len(strip) >= 4
    assert strip == sorted(strip, key=lambda row: row.norm)
    assert all(row.y > abs(row.x) for row in strip if row.norm > 0.5)


def test_ticked_images_are_downloaded(show, model):
    page = show("relabels")
    page.locator("label.card", has_text="onerror").click()
    page.get_by_role("link", name="Copies").click()
    page.get_by_role("button", name="Tick all 1").click()
    expect(page.locator("#tick-count")).to_have_text("2 ticked")
    assert [list(row.values()) for row in downloaded(page)] == [
        [MISFILED, "trouser", "sneaker", "", "mislabelled"],
        [os.fsdecode(b"sneaker/caf\xe9.png"), "sneaker", "", "sneaker/0.png", "copy"],
    ]
    page.locator("#clear").click()
    expect(page.get_by_role("checkbox")).not_to_be_checked()


def test_each_finding_is_counted_and_has_a_page(show, planted):
    page = show("overview", planted[1])
    titles = ["Off-topic (1)", "Mislabelled (3)", "Copies (1)", "Blurry (1)", "Dark (2)", "In rare groups (15)"]
    assert page.locator("#tabs a").all_inner_texts()[3:] == titles
    expect(page.locator("section.class", has_text="sneaker")).to_contain_text(
        "mislabelled (1), dark (1), rare-group (3)"
    )
    page.locator(".figures a", has_text="Dark").click()
    expect(page.locator(".case")).to_have_count(2)
    assert sorted(pictured(page, ".case > img")) == ["sneaker/1.png", "trouser/2.png"]


@pytest.mark.parametrize("megabytes", [24, 0.12])
def test_the_worst_labels_come_first_each_with_its_neighbours(show, planted, hackctl, tmp_path, megabytes):
    hackctl("report", "planted", "--max-size", megabytes, "--out", tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size <= megabytes * 1e6
    page = show("relabels", tmp_path / "report.html")
    assert pictured(page, ".case > img") == ["trouser/misfiled.png", "sneaker/1.png", "trouser/1.png"]
    nearest = [row.path for row in planted[0].similar("trouser/misfiled.png", 4)]
    assert pictured(page.locator(".case").first, ".neighbours img") == nearest


def test_a_copy_is_beside_its_original_and_a_group_is_one_card(show, planted):
    assert pictured(show("duplicates", planted[1]), ".pair img") == ["trouser/4.png", "sneaker/4.png"]
    page = show("rare-group", planted[1])
    expect(page.locator("label.card")).to_contain_text(["Group 2: 12 images", "Group 1: 3 images"])
    page.locator("label.card").last.click()
    assert sorted(row["path"] for row in downloaded(page)) == [f"sneaker/{index}.png" for index in (10, 11, 12)]


def test_a_model_of_the_first_release_keeps_its_lists(show, client, hackctl, tmp_path):
    (first,) = [release for release in releases() if release.name == "a0a382d"]
    hackctl("model", "import", first.model_file("anchored", tmp_path), "--name", "old")
    hackctl("report", "old", "--out", tmp_path / "old.html")
    rows = client.model("old").ranking()
    for route, column in {"outliers": "outlier", "relabels": "suggested_class", "duplicates": "duplicate_of"}.items():
        count = sum(bool(getattr(row, column)) for row in rows)
        page = show(route, tmp_path / "old.html")
        expect(page.locator("#tabs [aria-current=page]")).to_have_text(f"{route.title()} ({count})")
        expect(page.locator("label.card")).to_have_count(count)


def test_the_disk_works_by_keyboard(show, model):
    page = show("disk/1")
    by_path = {row.path: row for row in model.ranking()}
    start = by_path[page.locator("#path").inner_text()]
    page.locator("canvas").focus()
    page.keyboard.press("ArrowRight")
    moved = by_path[page.locator("#path").inner_text()]
    assert moved.x > start.x
    page.keyboard.press("Space")
    assert [row["path"] for row in downloaded(page)] == [moved.path]


def test_names_that_look_like_markup_stay_text(show, model):
    (rank,) = [row.rank for row in model.ranking() if row.path == MISFILED]
    for route, text in [("overview", f"sneaker/{TAG}.png"), ("outliers", MISFILED), (f"disk/1/{rank}", MISFILED)]:
        page = show(route)
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator("h1")).to_have_text("<b>photos@1")
        expect(page.locator("b, img[src=x]")).to_have_count(0)


def test_it_is_light_or_dark_as_the_reader_likes(show):
    def is_dark(page):
        return page.evaluate("getComputedStyle(document.body).color.match(/\\d+/)[0] > 128")

    assert not is_dark(show("overview", color_scheme="light"))
    page = show("overview", color_scheme="dark")
    assert is_dark(page)
    page.locator("#theme").click()
    assert not is_dark(page)


def test_a_sample_says_so(show, model, hackctl, tmp_path):
    hackctl("report", model.name, "--max-size", 0.12, "--out", tmp_path / "small.html")
    expect(show("overview", tmp_path / "small.html").locator("#sampled")).to_contain_text("of the 242 images")
    expect(show("disk/0", tmp_path / "small.html").locator("#shown")).to_contain_text("a sample of 121")


@pytest.mark.parametrize("recipe", ["anchored", "paper"])
def test_embeddings_have_a_report_too(show, client, recipe, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(50, 8))
    client.rank(vectors, name="vectors", recipe=recipe, epochs=4, progress=False).report(tmp_path / "report.html")
    expect(show("overview", tmp_path / "report.html").locator(".figures")).to_contain_text("50Embeddings")
    expect(show("disk/0", tmp_path / "report.html").locator("#shown")).to_contain_text("of 50")


def test_an_unlabelled_report_shows_each_kind(show, client, photos, tmp_path):
    model = client.rank(photos, name="kinds", unlabelled=True, progress=False)
    model.report(tmp_path / "report.html")
    firsts = {row.kind: row for row in reversed(model.ranking())}
    page = show("overview", tmp_path / "report.html")
    expect(page.locator(".class h3")).to_have_text([f"Kind {kind}" for kind in sorted(firsts)])
    expect(page.locator("#tabs")).not_to_contain_text("Mislabelled")
    page.get_by_role("link", name="Kind 2", exact=True).click()
    expect(page.locator("#path")).to_have_text(firsts[2].path)
    titles = page.locator(".strip img").evaluate_all("(all) => all.map((picture) => picture.title)")
    assert {re.search(r"kind (\d+)", title)[1] for title in titles} == {"2"}

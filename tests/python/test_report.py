"""report.html in headless Chromium. It is the review app, so these tests cover the pages that the two share."""

import os
import re
import shutil
from urllib.parse import urlencode

import numpy as np
import pytest
from browsing import (
    PHONE,
    TAG,
    chromium,
    listed,
    needs_chromium,
    on_screen,
    pictured,
    press,
    settled,
    turn_to,
    watched_pages,
)
from model_file import PLANTED, replace_results
from playwright.sync_api import expect
from release import releases

pytestmark = [needs_chromium, pytest.mark.filterwarnings("ignore::hack.HackWarning")]
DISK = "page=disk&class=trouser"
PAGES = ["", DISK, "page=list", "page=list&list=outlier", "page=list&list=mislabelled", "page=list&list=copy"]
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
    with chromium() as launched:
        yield launched


@pytest.fixture
def show(browser, report):
    with watched_pages(browser) as opened:
        yield lambda route, file=report, **options: settled(opened(f"{file.as_uri()}#{route}", **options))


def download(page, folder):
    turn_to(page, "Decisions")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    started.value.save_as(folder / "decisions.csv")
    return folder / "decisions.csv"


@pytest.mark.parametrize("route", PAGES)
def test_each_page_fits_a_phone_and_shows_its_pictures(show, route):
    page = show(route, viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert set(page.evaluate("[...document.images].filter((i) => i.src).map((i) => i.naturalWidth)")) == {28}


def test_the_overview_has_the_ends_the_skips_and_the_options(show, model):
    page = show("", viewport={"width": 1400, "height": 1400})
    ranked = model.ranking(class_name="trouser")
    ends = page.locator("section.ends", has_text="trouser").locator(".end")
    assert [end.locator("img").first.get_attribute("alt") for end in ends.all()] == [ranked[0].path, ranked[-1].path]
    expect(page.locator("main")).to_contain_text(re.compile("121 images.*not an image.*anchored", re.DOTALL))
    expect(page.locator(".sampled")).to_have_count(0)


def loneliest(rows, count):
    """Those whose tiles no other pushes aside."""
    points = np.array([complex(row.x, row.y) for row in rows])
    gaps = np.sort(np.abs((points[:, None] - points) / (1 - points.conj()[:, None] * points)))[:, 1]
    return [rows[index] for index in gaps.argsort()[-count:]]


def test_hovering_names_the_image_under_the_pointer(show, model):
    page = show(DISK, viewport={"width": 1400, "height": 1200})
    for row in loneliest(model.ranking(class_name="trouser"), 4):
        page.mouse.move(*on_screen(page, row.x, row.y))
        expect(page.locator(".tooltip > strong")).to_have_text(row.path)
        expect(page.get_by_role("tooltip")).to_contain_text(f"typicality {row.typicality:.2f}"[:-1])


def test_a_drag_brings_an_image_to_the_centre_and_moves_the_others_by_an_isometry(show, model):
    page = show(DISK, viewport={"width": 1400, "height": 1200})
    rows = model.ranking(class_name="trouser")
    dragged = max((row for row in loneliest(rows, 12) if row.norm < 2.2), key=lambda row: row.norm)
    page.mouse.move(*on_screen(page, dragged.x, dragged.y))
    page.mouse.down()
    page.mouse.move(*on_screen(page, 0, 0), steps=4)
    page.mouse.up()
    expect(page.locator(".path")).to_have_text(dragged.path)
    centre = complex(dragged.x, dragged.y)
    moved = {row.path: (z - centre) / (1 - centre.conjugate() * z) for row in rows if (z := complex(row.x, row.y))}
    # The one with the most room on the screen, so that no other tile covers its point.
    clear = [(path, z) for path, z in moved.items() if 0.3 < abs(z) < 0.8]
    path, point = max(clear, key=lambda item: sorted(abs(item[1] - z) for z in moved.values())[1])
    assert abs(centre) > 0.4
    for expected, where in [(dragged.path, 0j), (path, point)]:
        page.evaluate("new Promise(requestAnimationFrame)")
        page.mouse.move(*on_screen(page, where.real, where.imag))
        expect(page.locator(".tooltip > strong")).to_have_text(expected)


def test_an_image_that_is_opened_out_grows_and_the_whole_class_comes_back(show):
    page = show(DISK)
    whole, chosen = page.locator(".shown").inner_text(), page.locator(".path").inner_text()
    page.mouse.move(*on_screen(page, 0, 0.3))
    expect(page.locator(".tooltip:visible > strong").get_by_text(chosen, exact=True)).to_have_count(0)
    press(page, "Space")
    page.evaluate("new Promise(requestAnimationFrame)")
    press(page, "+", "+", "+")
    expect(page.locator(".shown")).not_to_have_text(whole)
    page.mouse.move(*on_screen(page, 0.01, 0.3))
    expect(page.locator(".tooltip > strong")).to_have_text(chosen)
    press(page, "0")
    expect(page.locator(".shown")).to_have_text(re.compile(r"Showing 1?\d\d of 121"))


def test_the_strip_runs_from_the_centre_to_the_rim(show, model):
    by_path = {row.path: row for row in model.ranking(class_name="trouser")}
    top = max(by_path.values(), key=lambda row: row.y - 4 * abs(row.x))
    page = show(urlencode({"page": "disk", "class": "trouser", "image": f"trouser\n{top.path}"}))
    strip = [by_path[path] for path in pictured(page, ".strip img")]
    assert len(strip) >= 4
    assert strip == sorted(strip, key=lambda row: row.norm)
    assert all(row.y > abs(row.x) for row in strip if row.norm > 0.5)


def test_the_disk_works_by_keyboard(show, model, tmp_path):
    page = show(DISK)
    by_path = {row.path: row for row in model.ranking()}
    start = by_path[page.locator(".path").inner_text()]
    press(page, "ArrowRight", "d")
    moved = by_path[page.locator(".path").inner_text()]
    assert moved.x > start.x
    assert download(page, tmp_path).read_text() == f"path,decision,class,old_class\n{moved.path},drop,,trouser\n"


def test_decisions_outlive_a_reload_and_decide_takes_them(show, model, hackctl, tmp_path):
    page = show("page=list&list=mislabelled&search=onerror")
    press(page, "a")
    press(turn_to(page, "Copies"), "d")
    expect(page.locator(".stamp")).to_have_text("Dropped")
    page.reload()
    expect(page.locator("main")).to_contain_text("All of these are decided")
    hackctl("decide", model.name, download(page, tmp_path))
    assert {(row["path"], row["decision"], row["class"]) for row in hackctl("decisions", model.name)} == {
        (MISFILED, "relabel", "sneaker"),
        (os.fsdecode(b"sneaker/caf\xe9.png"), "drop", ""),
    }


def test_they_outlive_a_later_report_in_the_same_file(show, client, photos, tmp_path):
    client.rank(photos, name="twice", epochs=1, progress=False).report(tmp_path / "report.html")
    page = show("page=list&search=trouser/17", tmp_path / "report.html")
    press(page, "d")
    expect(page.locator(".stamp")).to_have_text("Dropped")
    client.train("twice", epochs=1, progress=False).report(tmp_path / "report.html")
    page.reload()
    expect(page.locator(".model-name")).to_have_text("twice@2")
    expect(page.locator(".stamp")).to_have_text("Dropped")


def test_a_copy_that_would_join_its_original_is_dropped_unless_that_is_gone(show, planted):
    page = show("page=list&list=copy&decision=all", planted[1])
    press(page, "r")
    page.keyboard.type("sneaker\n")
    expect(page.locator(".notice")).to_contain_text("Dropped, since that class has the original")
    expect(page.locator(".onward")).to_have_text("Done. Next: Off-topic")
    page.evaluate("location.hash = 'page=list&search=sneaker/4.png'")
    expect(page.locator("h1")).to_have_text("All images")
    press(settled(page), "d")
    expect(page.locator(".notice")).to_contain_text("Dropped: 4.png")
    expect(turn_to(page, "Copies").locator("main")).to_contain_text("All of these are decided")
    page.get_by_role("link", name="See the decisions").click()
    expect(page.locator(".original .stamp")).to_have_text("Gone")
    press(page, "r")
    page.keyboard.type("sneaker\n")
    expect(page.locator(".mark .stamp")).to_have_text("Moved to sneaker")
    press(page, "Enter")
    page.get_by_role("button", name="Leave undecided").click()
    expect(page.locator(".mark .stamp")).to_have_count(0)


def test_each_finding_is_counted_and_has_a_page(show, planted):
    page = show("", planted[1])
    titles = ["Off-topic1", "Mislabelled3", "Copies1", "Blurry1", "Dark2", "Rare groups15"]
    assert page.locator("nav a").all_text_contents()[3:9] == titles
    expect(page.locator("section.ends", has_text="sneaker")).to_contain_text("1 dark, 1 mislabelled, 3 rare-group")
    page.locator(".list-card", has_text="Dark").click()
    expect(page.locator(".image-card")).to_have_count(2)
    assert sorted(listed(settled(page))) == ["sneaker/1.png", "trouser/2.png"]


@pytest.mark.parametrize("megabytes", [24, 0.12])
def test_the_worst_labels_come_first_each_with_its_neighbours(show, planted, hackctl, tmp_path, megabytes):
    hackctl("report", "planted", "--max-size", megabytes, "--out", tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size <= megabytes * 1e6
    page = show("page=list&list=mislabelled", tmp_path / "report.html")
    assert listed(page) == ["trouser/misfiled.png", "sneaker/1.png", "trouser/1.png"]
    press(page, "Enter")
    nearest = [row.path for row in planted[0].similar("trouser/misfiled.png", 4)]
    expect(page.get_by_label("Nearest images").locator("img:visible")).to_have_count(4)
    assert pictured(page.get_by_label("Nearest images"), "img") == nearest


def test_a_copy_is_beside_its_original_and_a_group_is_decided_at_once(show, planted, tmp_path):
    page = show("page=list&list=copy", planted[1])
    press(page, "Enter")
    expect(page.locator(".stage img")).to_have_count(2)
    assert pictured(page, ".stage img") == ["trouser/4.png", "sneaker/4.png"]
    page = show("page=list&list=rare-group", planted[1])
    expect(page.locator(".group-heading h2")).to_have_text(["Group 1", "Group 2"])
    press(page, "g")
    expect(page.locator(".tray")).to_contain_text("3 selected")
    press(page, "k")
    assert sorted(download(page, tmp_path).read_text().split()[1:]) == [
        f"sneaker/{n}.png,keep,,sneaker" for n in (10, 11, 12)
    ]


def test_a_model_of_the_first_release_keeps_its_lists(show, client, hackctl, tmp_path):
    (first,) = [release for release in releases() if release.name == "a0a382d"]
    hackctl("model", "import", first.model_file("anchored", tmp_path), "--name", "old")
    hackctl("report", "old", "--out", tmp_path / "old.html")
    rows = client.model("old").ranking()
    for name, column in {"outlier": "outlier", "mislabelled": "suggested_class", "copy": "duplicate_of"}.items():
        paths = sorted(row.path for row in rows if getattr(row, column))
        page = show(f"page=list&list={name}", tmp_path / "old.html")
        assert sorted(listed(page)) == paths
        assert page.locator("nav [aria-current] .count").all_inner_texts() == ([str(len(paths))] if paths else [])


def test_names_that_look_like_markup_stay_text(show):
    on_disk = urlencode({"page": "disk", "class": "trouser", "image": f"trouser\n{MISFILED}"})
    for route, text in [("", f"sneaker/{TAG}.png"), ("page=list&list=outlier", TAG), (on_disk, MISFILED)]:
        page = show(route)
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator(".model-name")).to_have_text("<b>photos@1")
        expect(page.locator("b, img[src=x]")).to_have_count(0)


def test_it_is_light_or_dark_as_the_reader_likes(show):
    def is_dark(page):
        return page.evaluate("getComputedStyle(document.body).color.match(/\\d+/)[0] > 128")

    assert not is_dark(show("", color_scheme="light"))
    page = show("", color_scheme="dark")
    assert is_dark(page)
    page.get_by_label("Light or dark").click()
    page.reload()
    assert not is_dark(settled(page))


def test_a_sample_says_so(show, model, hackctl, tmp_path):
    hackctl("report", model.name, "--max-size", 0.12, "--out", tmp_path / "small.html")
    expect(show("", tmp_path / "small.html").locator(".sampled")).to_contain_text("of the 242 images")
    expect(show("page=list", tmp_path / "small.html").locator(".sampled")).to_contain_text("of the 242 images")


@pytest.mark.parametrize("recipe", ["anchored", "paper"])
def test_embeddings_have_a_report_too(show, client, recipe, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(50, 8))
    client.rank(vectors, name="vectors", recipe=recipe, epochs=4, progress=False).report(tmp_path / "report.html")
    expect(show("", tmp_path / "report.html").locator(".hero")).to_contain_text("50 embeddings")
    expect(show("page=disk", tmp_path / "report.html").locator(".shown")).to_contain_text("of 50")


def test_an_unlabelled_report_shows_each_kind(show, client, photos, tmp_path):
    model = client.rank(photos, name="kinds", unlabelled=True, progress=False)
    model.report(tmp_path / "report.html")
    rows = {row.path: row for row in model.ranking()}
    page = show("", tmp_path / "report.html")
    expect(page.locator(".ends h3")).to_have_text([f"Kind {kind}" for kind in sorted({r.kind for r in rows.values()})])
    expect(page.locator("nav")).not_to_contain_text("Mislabelled")
    page.get_by_role("link", name="Kind 2", exact=True).click()
    expect(page.locator("h1")).to_have_text("All images")
    shown = [rows[path] for path in listed(settled(page))]
    assert {row.kind for row in shown} == {2}
    assert shown[0].norm == min(row.norm for row in rows.values() if row.kind == 2)

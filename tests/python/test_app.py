"""The review app that a daemon serves, in headless Chromium. test_report.py covers the pages that need no daemon."""

import csv
import io
import json
import re
import subprocess
from types import SimpleNamespace

import pytest
from browsing import PHONE, TAG, chromium, listed, needs_chromium, pictured, press, settled, turn_to, watched_pages
from daemon import Daemon, run, wait_until
from PIL import Image
from playwright.sync_api import expect

pytestmark = needs_chromium
SNEAKER = f"{TAG}'s & ?#%41"  # a class
MISFILED = f"trouser/{TAG}.png"
SIDE = 280  # larger than a thumbnail
QUICKLY = "--encoder", "lenet", "--size", 28


@pytest.fixture(scope="module")
def dirty(fashion, tmp_path_factory):
    """Two classes, with a wrong label, a copy and a blank picture."""
    folder = tmp_path_factory.mktemp("dirty") / "shop"

    def save(path, pixels):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.NEAREST).save(folder / path)

    for name, label in {"trouser": 1, SNEAKER: 7}.items():
        for index, pixels in enumerate(fashion[label][:120]):
            save(f"{name}/{index}.png", pixels)
    save(MISFILED, fashion[7][120])
    save("trouser/twin.png", fashion[1][0])
    save("trouser/blank.png", 0 * fashion[1][0] + 128)
    return folder


@pytest.fixture(scope="module")
def site(dirty, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with Daemon(folder, "--http-listen", "127.0.0.1:0") as daemon:

        def hackctl(*arguments):
            done = daemon.hackctl(*arguments)
            assert done.returncode == 0, done.stderr
            return list(csv.DictReader(io.StringIO(done.stdout)))

        hackctl("rank", dirty, "--out", folder / "out", *QUICKLY)
        hackctl("model", "export", "shop", folder / "shop.hack")
        yield SimpleNamespace(url=daemon.url, hackctl=hackctl, model_file=folder / "shop.hack")


@pytest.fixture
def own(site, request):
    """A project for one test, with the model and no decisions."""
    project = request.node.originalname

    def hackctl(*arguments):
        return site.hackctl("--project", project, *arguments)

    hackctl("model", "import", site.model_file)
    return SimpleNamespace(
        address=f"{site.url}/#project={project}",
        hackctl=hackctl,
        decisions=lambda: {row["path"]: row["decision"] for row in hackctl("decisions", "shop")},
    )


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    with watched_pages(browser) as opened:
        yield opened


def search(page, text):
    press(page, "/")
    page.keyboard.type(text)
    press(page, "Enter")
    expect(page.locator(".image-card")).to_have_count(1)
    settled(page)


def turn_by_key(page, title):
    current = page.locator("nav [aria-current]")
    while title not in (before := current.text_content()):
        press(page, "]")
        expect(current).not_to_have_text(before)
    settled(page)


def test_the_whole_loop_with_no_set_up_and_a_keyboard_alone(dirty, visit, tmp_path, monkeypatch):
    monkeypatch.setenv("HACK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HACK_IDLE_SECONDS", "5")
    monkeypatch.delenv("HACK_SERVER", raising=False)

    def hackctl(*arguments):
        done = run("hackctl", *arguments)
        assert done.returncode == 0, done.stderr
        return list(csv.DictReader(io.StringIO(done.stdout)))

    hackctl("rank", dirty, "--out", tmp_path / "out", *QUICKLY)
    with subprocess.Popen(["hackctl", "ui", "shop", "--no-browser"], stdout=subprocess.PIPE, text=True) as ui:
        try:
            page = settled(visit(re.search(r"http://\S+", ui.stdout.readline())[0]))
            assert "ticket" not in page.url
            expect(page.locator("main")).to_contain_text(SNEAKER)

            turn_by_key(page, "Mislabelled")
            search(page, "onerror")
            press(page, "Enter")
            expect(page.locator(".viewer .path")).to_have_text(MISFILED)
            expect(page.locator(".stage img")).to_have_js_property("naturalWidth", SIDE)
            expect(page.get_by_label(f"Typical of {SNEAKER}").locator("img")).to_have_count(6)
            expect(page.get_by_label("Nearest images").locator(".caption")).to_have_text([SNEAKER] * 10)
            expect(page.locator("b, img[src=x]")).to_have_count(0)
            press(page, "r", "Enter")
            expect(page.locator(".viewer .stamp")).to_have_text(f"Moved to {SNEAKER}")
            press(page, "Escape")
            for title, name in {"Copies": "twin", "Blank": "blank"}.items():
                turn_by_key(page, title)
                search(page, name)
                press(page, "d")
                expect(page.locator(".stamp")).to_have_text("Dropped")

            page.reload()
            expect(page.locator("main")).to_contain_text("All of these are decided")
            expect(page.locator("nav a", has_text="Decisions")).to_have_text("Decisions3")

            hackctl("apply", "shop", "--out", tmp_path / "clean.csv")
            hackctl("rank", tmp_path / "clean.csv", "--name", "shop", "--out", tmp_path / "again", *QUICKLY)
            changes = hackctl("diff", "shop@1", "shop@2", "--format", "csv")
            having = {
                word: [row for row in changes if word in row["changes"]] for word in ("removed", "moved", "added")
            }
            assert sorted(row["path"] for row in having["removed"]) == ["trouser/blank.png", "trouser/twin.png"]
            assert [row["new_class"] for row in having["moved"] if row not in having["removed"]] == [SNEAKER]
            assert having["added"] == []

            turn_to(page, "Models").get_by_role("link", name="shop@2").click()
            expect(page.locator(".hero")).to_contain_text("shop@2 · 241 images")
            expect(page.locator("nav")).not_to_contain_text(re.compile("Copies|Blank"))
            expect(turn_to(page, "Jobs").locator(".job .chip")).to_have_text(["succeeded"] * 2)
        finally:
            ui.terminate()


def test_a_selection_is_one_step_and_undo_goes_back_through_the_steps(own, visit):
    page = settled(visit(f"{own.address}&page=list"))
    first = listed(page)[:4]
    press(page, "Shift+ArrowRight", "Shift+ArrowRight", "k", "d", "Home", "d")
    steps = [
        {first[0]: "drop", first[1]: "keep", first[2]: "keep", first[3]: "drop"},
        {first[0]: "keep", first[1]: "keep", first[2]: "keep", first[3]: "drop"},
        dict.fromkeys(first[:3], "keep"),
        {},
    ]
    for expected in steps:
        words = [{"keep": "Kept", "drop": "Dropped"}[verdict] for verdict in expected.values()]
        expect(page.locator(".stamp")).to_have_text(words)
        assert own.decisions() == expected
        press(page, "u")
    expect(page.locator(".notice")).to_have_text("There is nothing to undo.")


def test_two_people_see_each_other_and_an_undo_spares_the_other(own, visit):
    first, second = (settled(visit(f"{own.address}&page=list&author={name}")) for name in ("first", "second"))
    press(first, "d")
    expect(second.locator(".stamp")).to_have_attribute("title", re.compile("^first, "))
    press(second, "k")
    expect(first.locator(".stamp")).to_have_text("Kept")
    press(first, "u")
    expect(first.locator(".notice")).to_contain_text("1 image had a newer decision")
    assert [(row["decision"], row["author"]) for row in own.hackctl("decisions", "shop")] == [("keep", "second")]


def test_a_list_is_filtered_and_only_its_visible_cards_exist(own, visit):
    rows = own.hackctl("ranking", "shop", "--worst", 1000, "--format", "csv")
    page = settled(visit(f"{own.address}&page=list"))
    expect(page.locator(".heading .count")).to_have_text("243 images")
    assert listed(page)[:10] == [row["path"] for row in rows[:10]]
    wait_until(lambda: page.evaluate("scrollBy(0, 2000)") or rows[-1]["path"] in listed(page))
    assert len(listed(page)) < 60

    page.get_by_label("Class").select_option("trouser")
    page.get_by_label("Threshold").fill("1.5")
    expected = [row["path"] for row in rows if row["class"] == "trouser" and float(row["norm"]) > 1.5]
    expect(page.locator(".heading .count")).to_have_text(f"{len(expected)} images")
    page.reload()
    press(settled(page), "Control+a")
    expect(page.locator(".tray")).to_contain_text(f"{len(expected)} selected")
    press(page, "d")
    expect(page.locator(".notice")).to_contain_text("Dropped")
    assert own.decisions() == dict.fromkeys(expected, "drop")


def test_a_dropped_file_lands_on_its_disk_with_the_reasons(own, visit, dirty):
    page = settled(visit(own.address, expected_noise="status of 400"))

    def drop(name, content):
        files = page.evaluate_handle(
            "([name, bytes]) => { const held = new DataTransfer();"
            " held.items.add(new File([new Uint8Array(bytes)], name)); return held; }",
            [name, list(content)],
        )
        page.dispatch_event("main", "drop", {"dataTransfer": files})

    drop("notes.png", b"hello")
    expect(page.locator(".notice.trouble")).to_contain_text("not an image")
    drop("new.png", (dirty / SNEAKER / "5.png").read_bytes())
    expect(page.locator("h1")).to_have_text(SNEAKER)
    expect(page.locator(".path")).to_have_text("new.png")
    expect(page.locator(".reasons")).to_contain_text(f"exact copy of '{SNEAKER}/5.png'")
    assert pictured(settled(page).get_by_label("Nearest images"), "img")[0] == f"{SNEAKER}/5.png"


def test_an_alias_is_moved_and_rolled_back_with_a_record(own, site, visit):
    own.hackctl("model", "import", site.model_file)
    own.hackctl("model", "alias", "shop@1", "prod")
    page = settled(visit(f"{own.address}&page=models&author=second"))
    live = page.locator(".version", has=page.locator(".alias")).get_by_role("link")
    page.locator(".version", has_text="shop@2").get_by_role("button", name="Set an alias").click()
    page.keyboard.type("prod\n")
    expect(live).to_have_text("shop@2")
    page.get_by_role("button", name="Roll prod back").click()
    expect(page.get_by_role("dialog")).to_contain_text("version 1 again")
    page.get_by_role("button", name="Roll back").click()
    expect(live).to_have_text("shop@1")
    page.get_by_text("History of aliases").click()
    expect(page.locator(".log li").first).to_contain_text("rolled back from version 2 to version 1 by second")


def test_a_job_is_followed_and_cancelled(own, dirty, visit):
    page = settled(visit(f"{own.address}&page=jobs"))
    own.hackctl("dataset", "submit", dirty)
    own.hackctl("train", "shop", "--detach", "--epochs", 100_000, *QUICKLY)
    expect(page.locator(".job")).to_contain_text(re.compile(r"running.*fit: \d+%"))
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".job .chip")).to_have_text("cancelled")


@pytest.mark.parametrize("name", ["overview", "disk", "list", "decisions", "models", "jobs"])
def test_each_page_fits_a_phone(site, visit, name):
    page = settled(visit(f"{site.url}/#project=default&page={name}", viewport=PHONE))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("b, img[src=x]")).to_have_count(0)


def test_an_unknown_model_is_named_and_the_links_lead_on(site, visit):
    page = visit(f"{site.url}/#project=default&model=nothing", expected_noise="status of 404")
    expect(page.locator("main")).to_contain_text("'nothing'")
    expect(turn_to(page, "Models").locator(".version")).to_contain_text("shop@1")


def test_a_daemon_with_tokens_asks_for_one_and_records_its_name(site, visit, tmp_path):
    made = run("hackd", "--tokens", tmp_path / "tokens", "token", "add", "second", "--project", "default")
    assert made.returncode == 0, made.stderr
    token = made.stdout.strip()
    with Daemon(tmp_path, "--http-listen", "127.0.0.1:0", "--tokens", tmp_path / "tokens") as daemon:
        assert daemon.hackctl("model", "import", site.model_file, env={"HACK_TOKEN": token}).returncode == 0
        page = visit(f"{daemon.url}/#page=list&author=first", expected_noise="status of 401")
        page.get_by_label("Token").fill("wrong")
        press(page, "Enter")
        expect(page.get_by_role("dialog")).to_contain_text("does not know the token")
        page.get_by_label("Token").fill(token)
        press(page, "Enter")
        press(settled(page), "k")
        expect(page.locator(".stamp")).to_have_attribute("title", re.compile("^second, "))
        assert token not in json.dumps(page.context.storage_state())  # so it ends with the tab
        page.close()

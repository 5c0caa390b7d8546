"""Times the review app's first screen, and weighs its page, for a small model and a very large one."""

import os
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from bench import service
from bench.bare_browser import BarePage, bare_page
from bench.inflate import inflate
from bench.photos import Photos, class_of, write_files
from bench.table import Table

EACH_CLASS = 30
VISITS = 5
WIDTH, HEIGHT = 1440, 900
PAGES = {"overview": "", "list": "page=list&list=mislabelled", "disk": "page=disk"}
# Until the page is there, with its lists, its pictures and its disk.
IS_SHOWN = "document.querySelector('main h1') && !document.querySelector('[aria-busy], .shown:empty, img[hidden]')"


def small_model(device: str, photos: Photos, folder: Path) -> Path:
    """Its features are few, so that a million copies of them fit on a disk."""
    by_class: dict[str, list[bytes]] = {}
    for name, content in photos.clothes().items():
        by_class.setdefault(class_of(name), []).append(content)
    files = {f"{name}/{n}.jpg": file for name, all in by_class.items() for n, file in enumerate(all[:EACH_CLASS])}
    write_files(folder / "clothes", files)
    with service.running(device) as daemon:
        model = daemon.train(folder / "clothes", "--encoder", "lenet", "--size", 16, "--epochs", 2)
        daemon.run("model", "export", model, folder / "small.hack")
    return folder / "small.hack"


def seconds_of(page: Page, act: Callable[[], object]) -> float:
    """Until the page is shown, and has had the answer to its last call."""
    waiting, last = 0, time.perf_counter()

    def count(change: int) -> None:
        nonlocal waiting, last
        waiting, last = waiting + change, time.perf_counter()

    page.on("request", lambda _: count(1))
    page.on("requestfinished", lambda _: count(-1))
    page.on("requestfailed", lambda _: count(-1))
    start = time.perf_counter()
    act()
    page.wait_for_function(f"() => {IS_SHOWN}", timeout=300_000)
    count(0)
    while waiting > 0 or time.perf_counter() - last < 0.4:
        page.wait_for_timeout(20)
    return last - start


def tour(page: BarePage, url: str) -> float:
    """Scrolls through some thousands of cards, enlarges some, and wanders over a disk. Returns the most megabytes."""
    sizes = []

    def press(key: str, times: int, seconds: float) -> None:
        for _ in range(times):
            page.press(key)
            time.sleep(seconds)
            sizes.append(page.megabytes())

    def turn_to(route: str, selector: str) -> None:
        page.go(f"{url}/#page={route}")
        while not page.holds(f"document.querySelector('{selector}') && {IS_SHOWN}"):
            time.sleep(0.1)

    turn_to("list", ".image-card")
    press("PageDown", 150, 0.1)
    press("Enter", 1, 0.2)
    press("ArrowRight", 30, 0.1)
    assert page.holds("scrollY > 10_000 && document.querySelector('.viewer')"), "the keys did nothing"
    turn_to("disk", ".disk canvas")
    for arrow in ["ArrowRight", "ArrowUp", "ArrowLeft"]:
        press(arrow, 8, 0.3)
        press(" ", 1, 2)
        press(arrow, 8, 0.8)
        press("0", 1, 1.5)
    return max(sizes)


def measure(device: str, browser: Browser, keep: Path) -> dict[str, float]:
    """Each visit has a new daemon and a new profile, so neither has anything cached."""
    seconds: dict[str, list[float]] = {name: [] for name in PAGES}
    for route in [*PAGES] * VISITS + ["tour"]:
        with service.running(device, "--http-listen", "127.0.0.1:0", keep=keep) as daemon:
            url = re.findall(r"review app on (\S+)", (daemon.scratch / "log").read_text())[0]
            if route in PAGES:
                page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
                seconds[route].append(seconds_of(page, partial(page.goto, f"{url}/#{PAGES[route]}")))
                page.context.close()
            else:
                with bare_page(WIDTH, HEIGHT) as bare:
                    megabytes = tour(bare, url)
    return {f"{name} s": statistics.median(each) for name, each in seconds.items()} | {"page MB": megabytes}


def run(device: str, photos: Photos, shrink: int) -> None:
    times = [f"{name} s" for name in PAGES]
    table = Table("The review app: the first screen of each page, and the most memory", ["images", *times, "page MB"])
    rows: list[dict[str, float]] = []
    with tempfile.TemporaryDirectory(prefix="hack-bench-") as scratch, sync_playwright() as playwright:
        small = small_model(device, photos, Path(scratch))
        for images in [10_000, 1_000_000 // shrink]:
            keep, file = Path(scratch) / str(len(rows)), Path(scratch) / "large.hack"
            inflate(small, file, images)
            with service.running(device, keep=keep) as daemon:
                daemon.run("model", "import", file)
            file.unlink()
            os.sync()
            with playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser:
                rows.append(measure(device, browser, keep))
            table.add({"images": f"{images:,}", **rows[-1]})
    table.add({"images": "ratio", **{name: rows[1][name] / rows[0][name] for name in rows[0]}})

"""Headless Chromium, and ways to read the review app's pages in it."""

import os
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
needs_chromium = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="there is no chromium on PATH")
TAG = '<img src=x onerror="console.error(1)">'
PHONE = {"width": 360, "height": 700}
expect.set_options(timeout=60_000)


@contextmanager
def chromium(*flags):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@contextmanager
def watched_pages(browser):
    """Gives a function that opens an address. The test fails if the page logs anything, or asks any other place."""
    trouble, pages = [], []

    def opened(address, expected_noise="$^", **options):
        page = browser.new_page(**{"reduced_motion": "reduce", **options})
        pages.append(page)
        page.set_default_timeout(60_000)
        page.on("console", lambda message: re.search(expected_noise, message.text) or trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.message))
        own = ("data:", "blob:", address.partition("#")[0])
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request.url))
        page.goto(address)
        return page

    yield opened
    found = list(trouble)
    for page in pages:
        page.context.close()
    assert found == [], found


def settled(page):
    """Waits until the page, its lists and its pictures are there."""
    expect(page.locator("main h1")).to_be_visible()
    expect(page.locator("[aria-busy], .shown:empty, .picture > img[hidden]")).to_have_count(0)
    return page


def turn_to(page, title):
    link = page.locator("nav a", has_text=title)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    return settled(page)


def pictured(element, selector):
    return element.locator(selector).evaluate_all("(all) => all.map((picture) => picture.alt)")


def listed(page):
    """The paths of the cards that exist, in the order of the list."""
    cards = page.locator(".frame > .picture > img").evaluate_all(
        "(all) => all.map((picture) => [Number(picture.closest('.image-card').id.slice(5)), picture.alt])"
    )
    return [path for _, path in sorted(cards)]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def on_screen(page, x, y):
    """Where the canvas shows a point of the unit disk."""
    box = page.locator(".disk canvas").bounding_box()
    radius = 0.955 * min(box["width"], box["height"]) / 2
    return box["x"] + box["width"] / 2 + x * radius, box["y"] + box["height"] / 2 - y * radius

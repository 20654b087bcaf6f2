"""The console in headless Chromium. As a program, it takes the README's picture."""

import io
import re
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

from tests.clients.shell import demo

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 360, "height": 740}


@contextmanager
def chromium():
    """With the back/forward cache, which people have and Playwright turns off."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "Chromium is not on PATH. On Debian: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=_FLAGS, ignore_default_args=["--disable-back-forward-cache"]
        )


@contextmanager
def window(browser, url, **options):
    """A page with cookies of its own. No script may fail, and nothing may come from afar."""
    own, faults = urljoin(url, "/"), []
    with browser.new_context(**{"viewport": DESKTOP, "base_url": own, **options}) as context:
        page = context.new_page()
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(url)
        yield page
    assert faults == []


def sign_in(page, key):
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Sign out").wait_for()
    page.wait_for_load_state()


def press(within, name):
    """Send a form by the keyboard, and wait for the next page. `within` is a page or a locator."""
    with getattr(within, "page", within).expect_navigation():
        within.get_by_role("button", name=name, exact=True).press("Enter")


def link_in(printed):
    """The link that the demo prints."""
    return re.search(r"http://\S+/enter/\S+", printed)[0]


def changing_feeds(page, act):
    old = page.query_selector("#feeds")
    act()
    old.wait_for_element_state("hidden")


if __name__ == "__main__":
    from PIL import Image

    with (
        tempfile.TemporaryDirectory() as folder,
        demo(Path(folder)) as (_, printed),
        chromium() as browser,
        window(browser, link_in(printed)) as page,
    ):
        page.set_viewport_size({"width": 1280, "height": 1400})
        changing_feeds(page, page.get_by_role("button", name="Feed at place 2").click)
        page.get_by_label("A missing article").fill(page.inner_text(".reads a"))
        changing_feeds(page, lambda: page.keyboard.press("Enter"))
        page.locator(".feed summary").nth(1).click()
        page.evaluate("scrollTo(0, 0)")
        page.mouse.move(0, 0)
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        picture.quantize(256, Image.Quantize.FASTOCTREE).save(sys.argv[1], optimize=True)

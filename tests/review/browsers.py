"""One small interface to a tab of Chromium (by Playwright) or of Firefox (by Marionette).

Playwright cannot drive Debian's build of Firefox, and Mozilla's own client can.
"""

import gc
import json
import os
import shutil
import time
import warnings
from contextlib import contextmanager

import pytest

PATIENCE = 30  # Seconds.


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip(f"{names[0]} is not on PATH")
    return path


class Tab:
    """A subclass gives `run`, `visit`, `press`, `click` and `resize`."""

    def __init__(self, address):
        self.address = address

    def open(self, path):
        with self.loading():
            self.visit(self.address + path.lstrip("/"))

    def back(self):
        with self.loading():
            self.run("setTimeout(() => history.back())")

    def key(self, key):
        """Presses a key that leads to another page."""
        with self.loading():
            self.press(key)

    def follow(self, selector):
        with self.loading():
            self.click(selector)

    def type(self, text):
        for key in text:
            self.press(key)

    def fill(self, selector, text):
        self.on(
            selector,
            f"(it.focus(), it.value = {json.dumps(text)},"
            " it.dispatchEvent(new Event('input', {bubbles: true})))",
        )

    def on(self, selector, expression):
        found = f"document.querySelector({json.dumps(selector)})"
        return self.run(f"((it) => it && ({expression}))({found})")

    def text(self, selector):
        return self.on(selector, "it.innerText")

    def value(self, name):
        return self.on("#edit", f"it.elements[{json.dumps(name)}].value")

    def is_on_screen(self, selector):
        return self.on(
            selector,
            "(({x, y, height}) => it.contains(document.elementFromPoint(x + 8, y + height / 2)))"
            "(it.getBoundingClientRect())",
        )

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.text("body")
            time.sleep(0.03)

    @contextmanager
    def loading(self):
        """Ends when another page has loaded and run its scripts."""
        self.run("document.documentElement.dataset.left = 'yes'")
        yield
        arrived = "document.readyState == 'complete' && !document.documentElement.dataset.left"
        self.until(lambda: self.run(arrived))


class ChromiumTab(Tab):
    def __init__(self, address, context):
        super().__init__(address)
        self.page = context.new_page()
        self.page.on("dialog", lambda dialog: dialog.accept())

    def run(self, expression):
        from playwright.sync_api import Error

        try:
            return self.page.evaluate(expression)
        except Error as error:
            if "context was destroyed" not in error.message:
                raise

    def visit(self, url):
        self.page.goto(url)

    def press(self, key):
        self.page.keyboard.press(key)

    def click(self, selector):
        self.page.click(selector)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})


class FirefoxTab(Tab):
    def __init__(self, address, firefox):
        super().__init__(address)
        self._firefox = firefox
        self.handle = firefox.open(type="tab")["handle"]
        self.resize(1280, 800)

    @property
    def firefox(self):
        if self._firefox.current_window_handle != self.handle:
            self._firefox.switch_to_window(self.handle)
        return self._firefox

    def run(self, expression):
        from marionette_driver.errors import JavascriptException

        try:
            return self.firefox.execute_script(f"return {expression}", sandbox=None)
        except JavascriptException as error:
            if "unloaded" not in str(error):
                raise

    def visit(self, url):
        self.firefox.navigate(url)

    def press(self, key):
        from marionette_driver.keys import Keys

        names = [name.replace("Arrow", "arrow_") for name in key.split("+")]
        keys = [getattr(Keys, name.upper()) if len(name) > 1 else name for name in names]
        sequence = self.firefox.actions.sequence("key", "keyboard")
        for one in keys:
            sequence.key_down(one)
        for one in reversed(keys):
            sequence.key_up(one)
        sequence.perform()

    def click(self, selector):
        self.firefox.find_element("css selector", selector).click()

    def resize(self, width, height):
        self.firefox.set_window_rect(width=width, height=height)


@contextmanager
def chromium():
    """Yields a function that gives a test its tabs. A script error, a policy violation or a
    request to another host fails the test."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    if os.environ.get("CI") and not any(map(shutil.which, names)):
        pytest.fail("Chromium is not on PATH")
    path = program(*names)

    @contextmanager
    def tabs(address):
        context, faults = browser.new_context(), []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        context.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        yield lambda: ChromiumTab(address, context)
        context.close()
        assert faults == []

    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=path, args=arguments)
        yield tabs
        browser.close()


@contextmanager
def firefox(folder):
    marionette = pytest.importorskip("marionette_driver.marionette")

    path = program("firefox-esr", "firefox")
    # With this set, Firefox connects to nothing but loopback.
    os.environ["MOZ_DISABLE_NONLOCAL_CONNECTIONS"] = "1"

    @contextmanager
    def tabs(address):
        yield lambda: FirefoxTab(address, browser)
        for handle in set(browser.window_handles) - {first}:
            browser.switch_to_window(handle)
            browser.close()
        browser.switch_to_window(first)

    with warnings.catch_warnings():
        # Marionette leaves a socket unclosed each time it finds that Firefox is not yet listening.
        warnings.simplefilter("ignore", ResourceWarning)
        browser = marionette.Marionette(
            bin=path, headless=True, port=0, workspace=str(folder), gecko_log=str(folder)
        )
        gc.collect()
    try:
        browser.start_session()
        first = browser.current_window_handle
        yield tabs
    finally:
        browser.quit(in_app=False)
        browser.cleanup()

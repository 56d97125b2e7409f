"""The real command, driven by keys in a real Chromium."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.builders import make_thread, summarize
from tests.kb.samples import solved_thread, store_solved

NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking"]
        chromium = playwright.chromium.launch(executable_path=path, args=arguments)
        yield chromium
        chromium.close()


@pytest.fixture
def ids(kb):
    threads = [solved_thread(number, title=f"Topic {number}") for number in (1, 2, 3)]
    return [store_solved(kb, thread=thread, confidence=thread.topic_id / 4) for thread in threads]


@pytest.fixture
def address(ids):
    command = [sys.executable, "-m", "summarizer", "review", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGTERM)


@pytest.fixture
def page(browser, address):
    """Fails the test on a script error, a policy violation or a request to another host."""
    context = browser.new_context(base_url=address)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    context.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
    yield context.new_page()
    context.close()
    assert faults == []


def press(page, key, *, then):
    with page.expect_navigation():
        page.keyboard.press(key)
    expect(page.locator("h1")).to_contain_text(then)


def test_a_queue_is_reviewed_with_keys_alone(page, kb, ids):
    page.goto("/")
    press(page, "s", then="Topic 1")
    press(page, "j", then="Topic 2")
    press(page, "k", then="Topic 1")
    press(page, "a", then="Topic 2")
    page.keyboard.type("rrather vague")
    press(page, "Enter", then="Topic 3")
    page.keyboard.type("e2")
    page.fill("[name=fix]", "Remap them.")
    press(page, "Control+Enter", then="last one")
    approved, rejected, edited = map(kb.entry, ids)
    assert approved.review.state == "approved"
    assert (rejected.review.state, rejected.review.note) == ("rejected", "rather vague")
    assert (edited.status, edited.fix) == ("suggested", "Remap them.")

    press(page, "u", then="Topic 3")
    press(page, "u", then="Topic 2")
    press(page, "y", then="Topic 3")
    assert [kb.entry(one).review.state for one in ids] == ["approved", "rejected", "pending"]

    page.goto("/")
    page.keyboard.type("/zebra")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No entry matches")).to_be_visible()


def test_second_tab_is_told_and_keeps_its_edit(page, kb, ids):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(f"/entry/{ids[0]}")
    press(other, "a", then="Topic 2")
    page.keyboard.press("e")
    page.fill("[name=fix]", "Mine.")
    press(page, "Control+Enter", then="Topic 1")
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    assert kb.entry(ids[0]).review.state == "approved"
    press(page, "Control+Enter", then="Topic 2")
    assert kb.entry(ids[0]).fix == "Mine."


def test_blind_labels_are_made_from_the_thread(page, kb, ids):
    page.goto(f"/entry/{ids[0]}?blind=1")
    page.click("#post-4 .use")
    press(page, "Control+Enter", then="Topic")
    page.goto(f"/entry/{ids[1]}?blind=1")
    page.keyboard.press("3")
    press(page, "Control+Enter", then="Topic 3")
    assert [(entry.status, entry.fix, entry.review.method) for entry, _ in kb.labelled()] == [
        ("suggested", "Or remap them.", "blind"),
        ("unresolved", None, "blind"),
    ]


def test_markup_stays_text_and_fits_a_phone(page, kb):
    text = "</textarea>\"'><img src=/x onerror=alert(1)><script>alert(1)</script>" + "w" * 300
    thread = make_thread((text, text), ("bo", f"```\n{text}\n```"), title=text, topic_id=9)
    entry_id = store_solved(kb, thread=thread, fix=text, root_cause=text, warnings=(text,))
    page.set_viewport_size({"width": 380, "height": 700})
    for path in ("/", f"/entry/{entry_id}", f"/entry/{entry_id}?blind=1"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(text)
        assert page.locator("main img, main script").count() == 0
        assert page.locator("html").evaluate("root => root.scrollWidth") <= 380


def test_command_listens_on_loopback_and_explains_a_busy_port(address):
    host, port = address.removeprefix("http://").strip("/").split(":")
    result = summarize("review", "--port", port)
    assert (host, result.returncode) == ("127.0.0.1", 2)
    assert "in use" in result.stderr

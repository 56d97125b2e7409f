"""The page in a real Chromium."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.fixture
def open_report(browser, add, run):
    for number in (1, 2, 3):
        add(number, "RuntimeError: CUDA out of memory.", category="<b>&\x07" + "long" * 30)
    add(4, "RuntimeError: NCCL error: unhandled system error", fix="Open the port.", category="net")
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))

    def load(*options):
        run("report", "--html", "report.html", *options)
        page.goto(Path("report.html").resolve().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        return page

    yield load
    page.close()
    assert not faults


def test_a_link_opens_its_signature_and_escape_closes_a_card(open_report):
    page = open_report()
    page.click("#family-1 summary")
    page.click("#family-1 a[href='#signature-1']")
    page.click("#signature-1 .entries a")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator("#signature-1 pre")).to_be_visible()


@pytest.mark.parametrize(("options", "best"), [((), "NCCL"), (("--by", "category"), "net")])
def test_a_heading_sorts_its_rows_both_ways(open_report, options, best):
    table = open_report(*options).locator(".sortable").first
    table.get_by_role("button", name="Resolved").click()
    expect(table.locator(".cells").first).to_contain_text(best)
    table.get_by_role("button", name="Resolved").click()
    expect(table.locator(".cells").last).to_contain_text(best)


def test_a_saved_chart_is_valid_svg_and_names_its_filters(open_report):
    page = open_report("--by", "family", "--by", "category", "--family", "out-of-memory")
    with page.expect_download() as saving:
        page.click(".save")
    text = " ".join(ElementTree.parse(saving.value.path()).getroot().itertext())
    assert "n = 3" in text and "<b>&" in text and "Filters: --family out-of-memory" in text


def test_back_closes_a_card_and_a_closed_card_leaves_no_step(open_report):
    page = open_report()
    address = page.url
    page.click("#signature-1 summary")
    for close in (page.go_back, page.locator("dialog[open] .close").click):
        page.click("#signature-1 .entries a")
        expect(page.get_by_role("dialog")).to_be_visible()
        close()
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page).to_have_url(address)
        expect(page.locator("#signature-1 pre")).to_be_visible()


def test_a_wide_cross_table_breaks_no_name_inside_a_word(open_report, add):
    for number in range(5, 29):
        add(number, "RuntimeError: ONNX export failed", category=f"part {number}")
    page = open_report("--by", "family", "--by", "category")
    page.set_viewport_size({"width": 1280, "height": 740})
    lines_of_first_word = """(cell) => {
      const word = new Range();
      word.setStart(cell.firstChild, 0);
      word.setEnd(cell.firstChild, "TorchScript,".length);
      return word.getClientRects().length;
    }"""
    assert page.locator("tbody th", has_text="TorchScript").first.evaluate(lines_of_first_word) == 1

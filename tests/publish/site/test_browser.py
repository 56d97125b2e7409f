"""The built site in a real Chromium, at the width of a phone and of a desktop."""

import pytest
from playwright.sync_api import expect

from tests.publish.site.invented import MEMORY, NOISE, SHAPES, TYPES, build, serving

pytestmark = pytest.mark.slow
at_both_widths = pytest.mark.parametrize(
    "page", [320, 1280], ids=["phone", "desktop"], indirect=True
)

TRACEBACK = """Traceback (most recent call last):
  File "C:\\work\\train.py", line 8, in <module>
    loss = model(x) ^ [a:b] *+~"
RuntimeError: mat1 and mat2 shapes cannot be multiplied (3x7 and 9x2)"""
FRAMES = "Traceback (most recent call last):\n" + '  File "linear.py", line 1, in training\n' * 40
# The lowest contrast between any text and what is behind it, as WCAG defines that.
LOWEST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => (c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4);
  const light = (colour) => [0.2126, 0.7152, 0.0722].reduce(
    (sum, share, n) => sum + share * linear(channels(colour)[n]), 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return channels(colour)[3] === 0 ? behind(node.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body *")].map((node) => {
    const ratio = light(getComputedStyle(node).color) / light(behind(node));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("invented"))


@pytest.fixture(scope="module")
def address(built):
    with serving(built[0]) as served:
        yield served


@pytest.fixture
def page(request, browser, address):
    """Fails the test on a script error, a missing file or a request to another host."""
    context = browser.new_context(
        base_url=address, viewport={"width": getattr(request, "param", 1280), "height": 700}
    )
    faults = []

    def only_this_site(route):
        if route.request.url.startswith(address):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    context.route("**", only_this_site)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on(
        "response",
        lambda reply: reply.status < 400 or "missing" in reply.url or faults.append(reply.url),
    )
    yield context.new_page()
    context.close()
    assert faults == []


def first_result(page, query):
    page.get_by_role("searchbox").fill(query)
    return page.locator("#results li a").first


def test_a_pasted_error_leads_to_its_article_first(page, built, address):
    memory, shapes, types = (built[1][error] for error in (MEMORY, SHAPES, TYPES))
    for query, article in [
        ("RuntimeError: CUDA out of memory", memory),
        (TRACEBACK, shapes),
        ("[rank0] cuda runtime error (2) : out of memory at /src/alloc.cpp:9", memory),
        (MEMORY.replace("RuntimeError", "torch.OutOfMemoryError"), memory),
        ("shapes cannot be multiplied", shapes),
        (f"a.py:1: UserWarning: {NOISE}\n{FRAMES}{TYPES.replace('Int', 'Float')}", types),
        ("my embedding layer rejects input", types),
    ]:
        page.goto(memory)
        expect(first_result(page, query)).to_have_attribute("href", address + article)


def test_words_of_any_script_find_their_thread(page):
    for query in ("größe", "形状", "KeyError: 'walrus'", "walr"):
        page.goto("")
        expect(first_result(page, query)).to_contain_text("Größe der Bilder")
    expect(first_result(page, "memcpy")).to_contain_text("cudaMemcpyAsync")
    first_result(page, "<img src=x>:*")
    first_result(page, "giraffe")
    expect(page.get_by_role("status")).to_contain_text("Nothing matches")


def test_search_works_by_keys_and_back_returns_to_it(page, built, address):
    page.goto("")
    page.keyboard.type("/CUDA out of memory\n")
    expect(page.locator("#results li a").first).to_be_focused()
    page.keyboard.press("Enter")
    expect(page).to_have_url(address + built[1][MEMORY])
    page.go_back()
    expect(page.locator("#results li a").first).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("heading", name="Error families")).to_be_visible()


def test_back_after_a_long_paste_shows_the_same_results(page):
    page.goto("")
    expect(first_result(page, f"{SHAPES}\n{FRAMES}")).to_contain_text("mat1")
    shown = page.locator("#results li a").all_text_contents()
    page.locator("#results li a").first.click()
    page.wait_for_url("**/articles/**")
    page.go_back()
    page.reload()
    expect(page.locator("#results li a")).to_have_text(shown)
    assert "mat1" in page.url


@at_both_widths
def test_escape_returns_to_the_readers_place(page, built):
    page.goto(built[1][MEMORY])
    page.evaluate("scrollTo({top: 300, behavior: 'instant'})")
    page.keyboard.type("/shapes")
    expect(page.locator("#results li").first).to_be_visible()
    page.keyboard.press("Escape")
    assert page.evaluate("scrollY") == 300


def test_the_page_for_a_missing_address_can_search(page, built, address):
    page.goto("entries/missing/page/")
    expect(page.get_by_role("heading", name="There is no such page")).to_be_visible()
    expect(first_result(page, MEMORY)).to_have_attribute("href", address + built[1][MEMORY])
    assert page.locator("header .name").evaluate("link => link.href") == address


@at_both_widths
def test_no_page_scrolls_sideways(page, built):
    site = built[0]
    names = [path.relative_to(site).as_posix() for path in site.rglob("index.html")]
    assert len(names) > 10
    for name in [*names, "?q=shapes"]:
        page.goto(name)
        expect(page.locator("#results li" if "?" in name else "h1").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_both_colour_schemes_are_readable(page, built, scheme, is_dark):
    page.emulate_media(color_scheme=scheme)
    entries = [f"entries/{path.name}/" for path in sorted(built[0].glob("entries/*/"))]
    for name in ["", *built[1].values(), *entries[3:7], "?q=memory"]:
        page.goto(name)
        expect(page.locator("#results li" if "?" in name else "h1").first).to_be_visible()
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5, name
    red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(red) < 128) == is_dark

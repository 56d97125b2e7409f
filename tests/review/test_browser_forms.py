"""Typing, filtering and reading in a real Chromium and, where browsers differ, in Firefox too."""

import pytest

from summarizer.entry import Evidence
from summarizer.kb.edits import Edit
from tests.builders import make_thread
from tests.kb.samples import seen, solved_thread, store_solved

SAVE = "Control+Enter"
ERROR = "RuntimeError: CUDA error: device-side assert triggered"

pytestmark = pytest.mark.slow
in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


@pytest.fixture
def ids(kb):
    return [
        store_solved(kb, 1, confidence=0.2),
        store_solved(kb, 2, confidence=0.6, status="suggested"),
        store_solved(kb, 3, confidence=0.9, errors=()),
    ]


@in_both_browsers
def test_letters_after_e_are_text_and_cancel_discards_them(tab, kb, ids):
    tab.open(f"/entry/{ids[0]}")
    tab.key("a")
    tab.type("e3D")
    assert (tab.value("fix"), tab.value("status")) == ("Decrement every target.3D", "suggested")
    tab.press("Escape")
    tab.press("e")
    assert tab.value("fix") == "Decrement every target."
    tab.click("#post-1 .prose p")
    tab.type("u4")
    assert tab.value("fix") == "Decrement every target.u4"
    tab.press("Escape")
    tab.press("e")
    tab.key(SAVE)
    assert [kb.entry(one).review.state for one in ids] == ["approved", "approved", "pending"]


@in_both_browsers
def test_use_as_fix_takes_a_whole_post_or_a_selection_with_its_fences(tab, kb):
    answer = "Run `make` so:\n```sh\n" + "make all\n" * 600 + "```\n\n- Then restart."
    entry_id = store_solved(kb, thread=make_thread(("ada", "How?"), ("bo", answer)))
    tab.open(f"/entry/{entry_id}?blind=1")
    tab.click("#post-2 .use")
    assert tab.value("fix") == answer
    for selected, text in (".prose", answer), ("pre code", answer[15:-17]):
        tab.fill("[name=fix]", "")
        tab.on(f"#post-2 {selected}", "getSelection().selectAllChildren(it)")
        tab.click("#post-2 .use")
        assert tab.value("fix") == text


@pytest.mark.parametrize("width", [1280, 500])
def test_g_shows_all_of_the_new_text_before_it_approves(tab, kb, ids, width):
    kb.reviews.edit(*seen(kb, ids[0]), Edit(status="unresolved"))
    store_solved(kb, 1, fix="\n\n".join(f"Step {number}." for number in range(60)))
    tab.resize(width, 700)
    tab.open(f"/entry/{ids[0]}")
    for _ in range(20):
        if not tab.is_on_screen(".newer button"):
            tab.press("g")
    assert kb.entry(ids[0]).fix is None
    tab.key("g")
    assert kb.entry(ids[0]).fix.endswith("Step 59.")


@in_both_browsers
def test_filters_apply_as_they_change_and_back_shows_those_in_force(tab, ids):
    def listed():
        return tab.run("document.querySelectorAll('.rows li').length")

    tab.open("/")
    tab.on("[name=status]", "it.focus()")
    for count in 2, 1:
        tab.press("ArrowDown")
        tab.until(lambda count=count: listed() == count)
    assert tab.run("document.activeElement.name") == "status"
    tab.run("history.back()")
    tab.until(lambda: (listed(), tab.on("[name=status]", "it.value")) == (3, ""))

    tab.fill("[name=min]", "0.5")
    tab.until(lambda: tab.text("#tab-todo span") == "2")
    with tab.loading():
        tab.on(
            "[name=min]",
            "(it.value = '0.8', document.querySelector('#start').click())",
        )
    assert f"{ids[2]}?min=0.8" in tab.run("location.href")
    tab.back()
    assert (listed(), tab.on("[name=min]", "it.value")) == (1, "0.8")


@in_both_browsers
def test_two_quick_presses_of_back_leave_the_list_on_the_address(tab, ids):
    tab.open("/")
    for name, text in ("min", "0.5"), ("max", "0.7"), ("q", "decrement"):
        tab.fill(f"[name={name}]", text)
        tab.until(lambda name=name: f"{name}=" in tab.run("location.search"))
    assert tab.on("[name=order]", "it.selectedOptions[0].text") == "Best match"
    tab.run("(addEventListener('popstate', () => history.back(), {once: true}), history.back())")
    tab.until(lambda: tab.text("#count b") == "2 entries")
    assert tab.run("location.search") == "?min=0.5"
    assert [tab.on(f"[name={name}]", "it.value") for name in ("min", "max", "q")] == ["0.5", "", ""]


def test_a_long_thread_opens_at_its_best_fix_and_n_goes_on_from_there(tab, kb):
    posts = [("ada", f"Step {number}.\n\n" + "Filler.\n\n" * 30) for number in range(1, 6)]
    evidence = tuple(Evidence(field="fix", post=n, quote=f"Step {n}.") for n in (2, 4, 5))
    thread = make_thread(*posts)
    tab.open(f"/entry/{store_solved(kb, thread=thread, fix_posts=(4, 2), evidence=evidence)}")
    for number in 4, 5, 2:
        assert tab.is_on_screen(f"#post-{number} mark")
        tab.press("n")


def test_a_phone_shows_the_chosen_tab_and_a_result(tab, ids):
    tab.resize(360, 640)
    tab.open("/?state=all")
    assert (tab.is_on_screen("#tab-all"), tab.is_on_screen(".rows b")) == (True, True)
    tab.click(".unfold")
    assert tab.is_on_screen("[name=signature]")


def test_a_long_paste_is_searched(browser, address):
    with browser(address) as new_tab:
        tab = new_tab()
        tab.open("/")
        tab.fill("[name=q]", "epoch 1 | loss=0.5 [██████]\n" * 7000 + ERROR)
        tab.key("Enter")
        assert "paste was long" in tab.text("#count")
        assert tab.text(".rows code") == "CUDA error: device-side assert triggered"


@in_both_browsers
def test_a_team_note_is_saved_and_leaves_no_draft(tab, kb, ids):
    tab.open(f"/entry/{ids[0]}")
    tab.click(".team-note summary")
    tab.type("Also ")
    tab.click("#post-1 .prose p")
    tab.type("ask **Sam**. ")
    tab.key(SAVE)
    entry = kb.entry(ids[0])
    assert (entry.note, entry.review.state) == ("Also ask **Sam**.", "pending")
    assert tab.text(".team-note strong") == "Sam"
    assert tab.run("Object.keys(sessionStorage).filter((key) => key.startsWith('note'))") == []


def test_going_back_a_version_keeps_what_was_typed(tab, kb, ids):
    kb.notes.save(ids[0], 0, "First.")
    kb.notes.save(ids[0], 1, "Second.")
    tab.open(f"/entry/{ids[0]}")
    tab.click(".team-note summary")
    tab.type(" More.")
    tab.follow("[value=undo]")
    assert (kb.notes.of(ids[0]), tab.on("[name=text]", "it.value")) == ("First.", "Second. More.")


@pytest.mark.parametrize("query", ["", "?blind=1"])
def test_a_refusal_is_on_screen_on_a_phone(tab, kb, query):
    thread = make_thread(("ada", "Long.\n\n" * 80), ("bo", "Do it."))
    tab.resize(380, 700)
    tab.open(f"/entry/{store_solved(kb, thread=thread)}{query}")
    tab.press("2")
    tab.fill("[name=fix_posts]", "99")
    tab.key(SAVE)
    assert tab.is_on_screen(".problem")


def test_markup_stays_text_and_fits_a_phone(tab, kb):
    text = "</textarea>\"'><img src=/x onerror=alert(1)><script>alert(1)</script>" + "w" * 300
    thread = make_thread((text, text), ("bo", f"```\n{text}\n```"), title=text, topic_id=9)
    entry_id = store_solved(kb, thread=thread, fix=text, root_cause=text, warnings=(text,))
    store_solved(kb, thread=solved_thread(title=text))
    tab.resize(380, 700)
    for path in (f"/entry/{entry_id}?blind=1", "/bulk?from=0", "/", f"/entry/{entry_id}"):
        tab.open(path)
        assert text in tab.text("main")
        assert tab.on("main img, main script", "true") is None
        assert tab.on("html", "it.scrollWidth <= it.clientWidth")
    tab.press("e")
    assert tab.value("fix") == text
    assert tab.on(".scroll", "it.scrollWidth <= it.clientWidth")

import re
from pathlib import Path

import pytest

from summarizer.articles import load_article, load_articles, prompts, write_plan
from summarizer.articles.keeper import Keeper
from summarizer.articles.model_pass import ask_model, choose_author
from summarizer.ask.prompt import shipped_path
from summarizer.entry import Component
from summarizer.errors import UsageError
from summarizer.kb import Filters
from summarizer.kb.edits import Edit
from summarizer.llm.tokens import estimate
from summarizer.run.settings import Settings
from tests.articles.expert import changing, consult, expert, step_of, steps_of
from tests.articles.samples import add, withdraw
from tests.fake_server import FakeServer, error, prompt_of
from tests.kb.samples import seen

BATCH, NO_GRAD = "Lower the batch size", "Validate without gradients"


@pytest.fixture
def ids(kb):
    return [
        add(kb, 1, "Set my_loader's batch to 16.", question="A private remark."),
        add(kb, 2, "Fewer items in a batch, or else `no_grad`.", status="suggested"),
        add(kb, 3, "Use `no_grad`.", failed_attempts=("A smaller batch.", "A reboot.")),
        add(kb, 4, "Shrink the batch.", error=None, title="My card has no memory left"),
        add(kb, 5, "Ask elsewhere.", error=None, title="Which optimiser?"),
    ]


def titles(article):
    return [remedy.title for remedy in article.remedies]


def test_the_model_groups_sorts_and_writes_and_code_counts(kb, ids):
    (article,), requests = consult(kb)
    assert steps_of(requests) == ["group", "write", "check"]
    assert re.search(r"Advice that did not work\n\d+\. .* Reboot$", prompt_of(requests[2]))
    assert "private remark" not in "".join(map(prompt_of, requests))
    assert (article.title, sorted(article.entries)) == ("The GPU runs out of memory", ids[:4])
    assert (article.summary_entries, article.worded_by) == ((ids[0],), "expert")
    assert [(each.text, each.entries) for each in article.diagnosis] == [
        ("Look at how much is free.", (ids[0],))
    ]
    batch, no_grad = article.remedies
    assert (batch.title, batch.when) == (BATCH, "It fails on the first step.")
    assert (batch.confirmed, batch.suggested, batch.failed) == (2, 1, 1)
    assert no_grad.entries == (ids[2], ids[1])
    assert [(each.text, each.entries) for each in article.failed_attempts] == [
        ("Reboot", (ids[2],))
    ]


def test_the_model_sees_what_an_entry_knows(kb):
    torch = (Component(name="torch", version="0.4.1"),)
    details = {
        "root_cause": "A cause.",
        "fields": {"diagnosis": ("A step.",)},
        "environment": torch,
    }
    add(kb, 1, "Lower the batch.", problem="A problem.", failed_attempts=("A try.",), **details)
    add(kb, 2)
    asked = prompt_of(consult(kb)[1][1])
    assert all(each in asked for each in ("A problem.", "A cause.", "A step.", "0.4.1", "A try."))


def test_an_unchanged_rerun_sends_nothing(kb, ids):
    first, _ = consult(kb)
    kb.reviews.approve(*seen(kb, ids[0]))
    again, requests = consult(kb, cache=Path("empty"))
    assert requests == []
    assert again[0].remedies[0].text == first[0].remedies[0].text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fix", "steps"),
    [
        (None, ["group"]),
        ("Cut the batch.", ["group", "write"]),
        ("Call `detach`.", ["group", "write", "check"]),
    ],
)
def test_a_new_thread_costs_few_requests_and_moves_no_id(kb, ids, fix, steps):
    (before,), _ = consult(kb)
    new = add(kb, 6, fix)
    (after,), requests = consult(kb)
    assert steps_of(requests) == steps
    assert after.id == before.id and new in after.entries
    assert [each.id for each in after.remedies[:2]] == [each.id for each in before.remedies]


def test_ids_and_notes_pass_from_the_words_to_the_model(kb):
    for topic in (1, 2):
        add(kb, topic, "Lower the batch size.")
        add(kb, topic + 2, "Reboot.", error="MemoryError: the host has no memory left")
    by_words = load_articles(kb)
    (article,), _ = consult(kb)
    assert {article.id, *article.former_ids} == {each.id for each in by_words}
    assert {each.id for each in article.remedies} == {each.remedies[0].id for each in by_words}


def test_threads_that_only_share_a_line_are_parted_and_the_address_stays(kb):
    for topic in (1, 2):
        add(kb, topic, error="IndexError: list index out of range")
    (before,) = load_articles(kb)
    (after,), _ = consult(kb)
    assert (after.id, len(after.entries)) == (before.id, 1)


def rewriting(**texts):
    def change(answer, _):
        answer["remedies"][0] |= texts
        return answer

    return changing("write", change)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        pytest.param("Lower the batch to 32.", id="another number"),
        pytest.param("Pass `--half`.", id="a flag"),
        pytest.param("See https://docs.example/memory.", id="a link"),
        pytest.param("This helped in most threads.", id="a count"),
    ],
)
def test_what_the_entries_lack_is_asked_for_again_and_then_left_out(kb, ids, text):
    (article,), requests = consult(kb, rewriting(steps=text))
    assert steps_of(requests) == ["group", "write", "write", "check"]
    remedy = article.remedies[0]
    assert (remedy.title, remedy.text) == (BATCH, "Set my_loader's batch to 16.")
    assert consult(kb)[1] == []


def test_a_name_from_another_remedys_thread_is_refused(kb):
    add(kb, 1, "Lower the batch.")
    add(kb, 2, "Call `detach`.", status="suggested")
    (article,), _ = consult(kb, rewriting(steps="Call `detach`."))
    assert article.remedies[0].text == "Lower the batch."


def test_bold_marks_go_unless_they_are_the_users_own(kb):
    for topic in (1, 2):
        add(kb, topic, "Pass **small** as the batch, with `**kwargs`.")
    (article,), _ = consult(kb, rewriting(steps="**Pass** **small** and `**kwargs`."))
    assert article.remedies[0].text == "Pass **small** and `**kwargs`."


def test_a_statement_that_fails_the_check_is_left_out(kb, ids):
    def object_to_the_cause(_, asked):
        line = next(line for line in asked.splitlines() if "does not fit" in line)
        return {"faults": [{"reason": "No thread says so.", "statement": int(line.split(".")[0])}]}

    (article,), _ = consult(kb, changing("check", object_to_the_cause))
    assert (article.remedies[0].title, article.remedies[0].cause) == (BATCH, None)


def test_unchecked_wording_is_checked_by_a_later_pass(kb, ids):
    assert steps_of(consult(kb, no_check=True)[1]) == ["group", "write"]
    assert steps_of(consult(kb)[1]) == ["write", "check"]
    assert consult(kb)[1] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer",
    [
        {"remedies": []},
        {"remedies": [{"known": [7], "threads": [0, 99], "failed": [-1], "title": "X"}]},
        "not JSON",
        error(400, "No."),
    ],
)
def test_no_entry_is_lost_through_a_bad_reply(kb, ids, answer):
    (article,), _ = consult(kb, changing("write", lambda *_: answer))
    assert {entry for remedy in article.remedies for entry in remedy.entries} == set(ids[:4])


def test_a_failed_grouping_leaves_the_words_in_charge_and_is_asked_again(kb, ids):
    (article,), _ = consult(kb, changing("group", lambda *_: error(400, "No.")))
    assert sorted(article.entries) == ids[:3]
    (article,), _ = consult(kb)
    assert sorted(article.entries) == ids[:4]


def test_a_reply_with_no_group_does_not_scatter_the_threads_of_a_known_error(kb, ids):
    script = changing("group", lambda *_: {"groups": []})
    (article,), requests = consult(kb, script)
    assert steps_of(requests)[:2] == ["group", "group"]
    assert sorted(article.entries) == ids[:3]


def test_a_remedy_that_a_reply_repeats_is_shown_once(kb, ids):
    twice = changing("write", lambda answer, _: answer | {"remedies": answer["remedies"] * 2})
    (article,), _ = consult(kb, twice)
    assert [(r.title, len(r.entries)) for r in article.remedies] == [(BATCH, 3), (NO_GRAD, 2)]


def test_a_shared_title_alone_joins_no_remedies(kb):
    add(kb, 1, "Lower the batch.")
    add(kb, 2, "Call `detach`.")

    def one_title(answer, _):
        return answer | {"remedies": [r | {"title": "Pass --turbo"} for r in answer["remedies"]]}

    (article,), _ = consult(kb, changing("write", one_title))
    assert [r.text.split()[0] for r in article.remedies] == ["Halve", "Call"]


def test_a_check_that_gets_no_valid_reply_is_reported_and_the_text_stays(kb, ids):
    with FakeServer(changing("check", lambda *_: "not JSON")) as server:
        report = ask_model(kb, choose_author(Settings(model="expert", base_url=server.url)))
    (article,) = load_articles(kb)
    assert titles(article) == [BATCH, NO_GRAD]
    (failure,) = report.failures
    assert article.id in failure and "--no-check" in failure


def test_a_wording_goes_with_its_source_and_is_written_again(kb, ids):
    consult(kb)
    kb.reviews.reject(*seen(kb, ids[0]))
    (article,) = load_articles(kb)
    assert (article.summary, set(titles(article))) == (None, {None, NO_GRAD})
    (article,), requests = consult(kb)
    assert steps_of(requests) == ["write", "check"]
    assert article.summary and set(titles(article)) == {BATCH, NO_GRAD}


def test_no_text_keeps_words_of_a_withdrawn_thread_that_it_did_not_name(kb, ids):
    secret = add(kb, 6, title="Zephyr cluster memory leak report")

    def quote_it(answer, _):
        answer["overview"]["summary"] = "It is as in the zephyr cluster memory leak report."
        return answer

    (article,), _ = consult(kb, changing("write", quote_it))
    assert "zephyr" in article.summary and secret not in article.summary_entries
    withdraw(kb, secret)
    after = load_article(kb, article.id)
    assert "zephyr" not in after.model_dump_json().lower()
    assert titles(after) == titles(article)


def test_a_filter_hides_what_was_written_from_the_threads_that_it_leaves_out(kb, ids):
    consult(kb)
    (article,) = load_articles(kb, Filters(statuses=("confirmed",)))
    assert titles(article) == [None, None]


def test_a_reviewers_fix_is_not_reworded(kb, ids):
    edited = add(kb, 6, "Call `detach`.")
    edit = Edit(status="confirmed", root_cause=None, fix="Always `detach`.", fix_posts=(2,))
    kb.reviews.edit(*seen(kb, edited), edit)
    (article,), _ = consult(kb)
    assert (article.remedies[-1].text, article.remedies[-1].reviewed) == ("Always `detach`.", True)


def test_a_large_forum_goes_in_requests_that_fit_and_still_gives_one_article(kb, monkeypatch):
    monkeypatch.setattr(prompts, "MOST_ROOM", 500)
    monkeypatch.setattr(write_plan, "MOST_THREADS", 5)
    for topic in range(1, 61):
        fix = "Call `detach`." if topic > 40 else "Lower the batch."
        add(kb, topic, fix, error=None, title=f"No memory in job {topic} " + "of mine " * 9)
    (article,), requests = consult(kb)
    assert [(each.title, len(each.entries)) for each in article.remedies] == [
        (BATCH, 40),
        ("Detach what you keep", 20),
    ]
    assert article.former_ids == ()
    assert max(estimate().count(body["messages"][1]["content"]) for body in requests) < 900
    assert consult(kb, cache=Path("empty"))[1] == []


@pytest.mark.slow
def test_a_group_gathers_threads_whose_own_nearest_neighbours_are_others(kb, monkeypatch):
    monkeypatch.setattr(prompts, "MOST_ROOM", 120)
    titles = ["No memory left", "No memory left"]
    for letter in "bcdfghjklm":
        subject = f"{letter}arp {letter}unk {letter}olt"
        titles += [f"{subject} memory", *[subject] * 9]
    for topic, title in enumerate(titles, 1):
        add(kb, topic, error=None, title=title)
    article, *_ = consult(kb)[0]
    assert len(article.entries) == 12


def test_ones_own_prompt_replaces_its_step_and_renews_the_wording(kb, ids):
    consult(kb)
    own = Path("mine.md")
    own.write_text(shipped_path("article").read_text().replace("[system]", "[system]\nBe brief."))
    _, requests = consult(kb, prompts=[own])
    assert [("Be brief." in prompt_of(body), step_of(body)) for body in requests] == [
        (True, "write"),
        (False, "check"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{ thread }}", "is no prompt for articles"),
        ("{{ remedies }} {{ task }}", "lacks {{ threads }}"),
        ("{{ candidates }} {{ posts }}", "has no variable {{ posts }}"),
    ],
)
def test_a_prompt_that_cannot_work_is_refused(kb, text, message):
    Path("mine.md").write_text(text)
    with pytest.raises(UsageError, match=message):
        consult(kb, prompts=[Path("mine.md")])


def test_another_model_redoes_the_work_only_when_forced(kb, ids):
    (before,), _ = consult(kb)
    assert consult(kb, expert, model="other")[1] == []
    (after,), requests = consult(kb, model="other", force=True)
    assert steps_of(requests) == ["group", "write", "check"]
    assert (after.id, after.worded_by) == (before.id, "other")
    assert [each.id for each in after.remedies] == [each.id for each in before.remedies]


def test_a_refresh_has_the_same_model_redo_a_bad_pass(kb, ids):
    (before,), _ = consult(kb, changing("write", lambda *_: {"remedies": []}))
    (after,), requests = consult(kb, refresh=True)
    assert steps_of(requests) == ["group", "write", "check"]
    assert (after.id, titles(after), bool(after.summary)) == (before.id, [BATCH, NO_GRAD], True)
    assert consult(kb, cache=Path("empty"))[1] == []


def test_remedies_with_equal_counts_stay_in_the_models_order(kb):
    add(kb, 1, "Lower the batch.")
    add(kb, 2, "Use `no_grad`.")
    reverse = changing("write", lambda answer, _: answer | {"remedies": answer["remedies"][::-1]})
    (article,), _ = consult(kb, reverse)
    assert titles(article) == [NO_GRAD, BATCH]


def test_a_remedy_for_old_versions_comes_last_for_as_long_as_it_says_so(kb):
    add(kb, 1, "Lower the batch on 0.4.1.")
    add(kb, 2, "Use `no_grad`.", status="suggested")
    (article,), _ = consult(kb, rewriting(old_versions=True, when="Only on 0.4.1."))
    assert titles(article) == [NO_GRAD, BATCH]
    Keeper(kb, article.id).rewrite({"when": "On any version."}, article.remedies[1].id)
    assert titles(load_article(kb, article.id)) == [BATCH, NO_GRAD]

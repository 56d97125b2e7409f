"""An answer gives the article or the entries that fit, and otherwise keeps quiet."""

import json

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import summarizer
from summarizer.answers import Answerer
from summarizer.answers.helpfulness import Fit, shipped_fits
from summarizer.answers.reply import CUT, shortened
from summarizer.cli.main import cli
from summarizer.entry import Doubt
from tests.answers.conftest import SHAPES
from tests.articles.samples import MEMORY, add, withdraw
from tests.kb.samples import hide_posts, seen

FRAMES = 'Traceback (most recent call last):\n  File "dataloader.py", line 9, in windows\n'
QUESTION = """Why does my DataLoader hang on Windows?

Hello everyone. Since yesterday the training script freezes before its first batch, although the
same notebook runs happily on a colleague's Linux laptop. Reinstalling changed nothing."""


def command(*arguments, exit_code=0, **options):
    result = CliRunner().invoke(cli, ["answer", *arguments], catch_exceptions=False, **options)
    assert result.exit_code == exit_code, result.output
    return result


def topics(answer):
    return [entry.topic_id for entry in answer.entries]


def id_of(topic_id):
    return next(entry.id for entry in summarizer.entries() if entry.topic_id == topic_id)


def test_a_traceback_gets_its_article_and_a_reply_with_links_and_credit(kb):
    answer = summarizer.answer(FRAMES + MEMORY.replace("20.00", "512.00"))
    assert (answer.article, topics(answer)) == (summarizer.articles()[0], [1, 2])
    assert answer.reply.index("Lower the batch size.") < answer.reply.index("no_grad")
    for text in (
        "Confirmed in 1 thread",
        "Suggested in 1",
        "(https://forum.example/t/1/2)",
        "by bo",
    ):
        assert text in answer.reply


@pytest.mark.parametrize(
    ("text", "topic_id"),
    [(FRAMES + SHAPES.replace("64", "8"), 4), ("dataloader is hanging", 5), (QUESTION, 5)],
)
def test_without_an_article_it_gives_the_entries_that_fit(kb, text, topic_id):
    answer = summarizer.answer(text)
    assert (answer.article, topics(answer)) == (None, [topic_id])
    assert answer.entries[0].fix in answer.reply


def test_a_huge_article_is_read_from_its_best_threads_and_the_reply_says_so(kb, monkeypatch):
    for module in ("finding", "reply"):
        monkeypatch.setattr(f"summarizer.answers.{module}.MOST_THREADS", 2)
    answer = summarizer.answer(MEMORY)
    assert answer.article.entries == (id_of(1), id_of(2))
    assert "at least 2 other threads" in answer.reply


def test_another_form_of_an_error_leads_to_the_same_article(kb):
    for topic_id in (7, 8):
        add(kb, topic_id, "Cast it.", error="RuntimeError: expected scalar type Long but found Int")
    answer = summarizer.answer(FRAMES + "RuntimeError: expected scalar type Long but found Float")
    assert len(answer.article.entries) == 2 and "Cast it." in answer.reply


@pytest.mark.parametrize(
    "text",
    [
        "How do I bake bread on Windows?",
        "memory",
        FRAMES + "RuntimeError: CUDA error: misaligned address",
        "OSError: [Errno 28] No space left on device",
        "'; DROP TABLE words; \x00",
    ],
)
def test_it_keeps_quiet_when_no_fix_fits(kb, text):
    assert json.loads(command("--json", input=text).stdout) == {
        "schema_version": 1,
        "article": None,
        "entries": [],
        "reply": None,
    }
    assert "Nothing" in command(input=text).stdout


@pytest.mark.parametrize("way", ["withdrawn", "hidden", "rejected", "filtered"])
def test_what_an_export_leaves_out_is_in_no_answer(kb, way):
    filters = {"status": "suggested"} if way == "filtered" else {}
    for entry_id in (id_of(1), id_of(4)):
        if way == "withdrawn":
            withdraw(kb, entry_id)
        elif way == "hidden":
            hide_posts(kb, entry_id, [2])
        elif way == "rejected":
            kb.reviews.reject(*seen(kb, entry_id))
    assert "batch size" not in summarizer.answer(MEMORY, **filters).model_dump_json()
    assert summarizer.answer(SHAPES, **filters).reply is None


def test_a_reply_keeps_forum_text_as_text_and_shows_the_note_but_no_doubt(kb):
    error, doubt = "KeyError: 'walrus tusk'", Doubt(field="fix", kind="k", text="Dubious.")
    fix = "Use <img src=x> in __init__.py, [not](javascript:x).\x1b[2J"
    kb.notes.save(add(kb, 7, fix, error=error, title="<b>T</b>", doubts=(doubt,)), 0, "Ask us.")
    answer = summarizer.answer(error)
    html = MarkdownIt().render(answer.reply)
    assert "&lt;img src=x&gt; in __init__.py" in html and "Ask us." in html
    assert not any(text in html for text in ("<img", "<b>", 'href="javascript', "\x1b"))
    assert "Dubious" not in answer.model_dump_json()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Run:\n```\nrm -r build/a\nmake all\n```", "Run:\n\n"),
        ("```\nmake\n```\nThen wait for a long time.", "```\nmake\n```\n\n"),
        ("One line of far too many words.", "One line of far too\n\n"),
        ("```\n" + "x" * 30 + "\n```", ""),
    ],
)
def test_a_long_fix_is_never_cut_inside_its_code(text, kept):
    assert shortened(text, 22) == kept + CUT


def test_open_threads_with_a_reply_come_newest_first(kb):
    entry_id = add(kb, 7, error=SHAPES, title="Shapes again")
    entry = kb.entry(entry_id).but(created_at="2025-06-01T00:00:00.000Z")
    kb.store(entry, kb.thread(entry_id), fingerprint="", recipe="")
    found = json.loads(command("--open", "--json").stdout)
    assert [(each["topic_id"], bool(each["article"])) for each in found] == [(7, True), (3, True)]
    assert "Flatten" in found[0]["reply"]
    recent = command("--open", "--since", "2025-01-01").stdout
    assert "Shapes again" in recent and "Still out of memory" not in recent


def test_an_open_thread_is_not_sent_to_a_thread_that_links_back_to_it(kb):
    error = "OSError: [Errno 28] No space left on device"
    add(kb, 7, "See http://forum.example/t/6/2.", error=error)
    assert [each["topic_id"] for each in json.loads(command("--open", "--json").stdout)] == [3]


def test_a_remedy_that_the_asker_has_tried_is_not_offered_to_them(kb):
    add(kb, 3, failed_attempts=("Lower the batch size.",))
    [found] = json.loads(command("--open", "--json").stdout)
    assert "no_grad" in found["reply"] and "batch size" not in found["reply"]


@pytest.mark.parametrize(
    "arguments", [("x", "--open"), ("x", "--since", "2025-01-01"), ("--open", "--since", "May")]
)
def test_options_that_do_not_go_together_are_refused(kb, arguments):
    command(*arguments, exit_code=2)


STORY = QUESTION.partition("\n\n")[2]


def test_a_traceback_inside_a_long_question_still_gets_its_remedies(kb):
    assert "batch size" in summarizer.answer(f"Help\n\n{STORY}\n\n{FRAMES}{MEMORY}").reply


def test_a_mere_suggestion_for_another_case_of_an_error_is_shown_but_is_no_reply(kb):
    error = "KeyError: 'walrus tusk'"
    add(kb, 7, "Rename the column.", error=error, status="suggested")
    question = f"Help\n\n{STORY}\n\n{FRAMES}{error}"
    answer = summarizer.answer(question)
    assert (topics(answer), answer.reply) == ([7], None)
    assert "Related thread: Trouble (https://forum.example/t/7)" in command(input=question).stdout
    assert "Rename the column." in summarizer.answer(FRAMES + error).reply


@pytest.mark.parametrize(
    ("error", "status", "is_enough"),
    [
        ("KeyError: 'walrus tusk'", "confirmed", True),
        ("KeyError: 'walrus tusk'", "suggested", False),
        ("ERROR: Could not open the texture cache", "confirmed", False),
    ],
)
def test_among_many_fixes_for_an_error_only_a_solved_exception_answers_any_post(
    kb, error, status, is_enough
):
    for topic_id in range(7, 17):
        add(kb, topic_id, f"Set `knob_{topic_id}`.", error=error, status=status)
    post = f"{error}\n\nMy colleague's laptop shows this on Tuesdays after lunch.\n\n{error}"
    answer = summarizer.answer(post)
    assert (bool(answer.article), len(answer.entries), bool(answer.reply)) == (True, 3, is_enough)
    assert summarizer.answer(error).reply


@pytest.mark.parametrize(
    ("bias", "named", "replies"), [(-1, 0, False), (1, 1, False), (2, 1, True)]
)
def test_an_entry_is_named_at_a_lower_chance_than_a_reply_needs(kb, bias, named, replies):
    fits = dict.fromkeys(shipped_fits(), Fit(weights={"bias": bias}, floors={}))
    question = "Shuffle with a fixed seed\n\nCan my DataLoader keep the order of its samples?"
    answer = Answerer(kb, fits=fits).answer(question)
    assert (len(answer.entries), bool(answer.reply)) == (named, replies)


@pytest.mark.parametrize(
    ("second", "leads_there"), [(MEMORY, True), ("UserWarning: the walrus has no tusks", False)]
)
def test_beside_an_unknown_error_another_exception_leads_to_its_article(kb, second, leads_there):
    for topic_id in (7, 8):
        add(kb, topic_id, "Ignore it.", error="UserWarning: the walrus has no tusks")
    answer = summarizer.answer(f"{FRAMES}KeyError: 'seal'\n\nAnd later:\n\n{FRAMES}{second}")
    assert (bool(answer.article), answer.reply) == (leads_there, None)


def test_another_exception_does_not_displace_a_known_main_error(kb):
    answer = summarizer.answer(f"{FRAMES}{SHAPES}\n\nAnd later:\n\n{FRAMES}{MEMORY}")
    assert (answer.article, topics(answer)) == (None, [4])


def test_a_post_needs_its_problem_in_an_entry_and_not_only_its_subject(kb):
    assert summarizer.answer("DataLoader hangs\n\nIt freezes on Windows.").reply
    shuffling = "Shuffle with a fixed seed\n\nCan my DataLoader keep the order of its samples?"
    assert summarizer.answer(shuffling).reply is None


def test_a_thread_that_the_asker_links_is_not_offered_to_them(kb):
    assert summarizer.answer(f"{QUESTION} I have read https://forum.example/t/5.").reply is None


def test_a_logged_message_decides_a_question_only_if_the_headline_names_it(kb):
    logged = "ERROR: Could not open the texture cache"
    for topic_id, fix in [(7, "Delete the cache."), (8, "Free some disk space.")]:
        add(kb, topic_id, fix, error=logged)
    body = f"\n\n{STORY}\n\n```\n{logged}\n```"
    assert "Delete the cache." in summarizer.answer(f"Cannot open texture cache{body}").reply
    printed = command(input=f"Best way to stream music?{body}").stdout
    assert "Delete the cache." not in printed and "Related article" in printed

import pytest

from summarizer.errors import UsageError
from summarizer.kb.history import Conflict
from summarizer.kb.notes import LONGEST_NOTE, Notes
from tests.kb.samples import store_solved


@pytest.fixture
def notes(kb):
    return Notes(kb.database)


def write(notes, subject, text):
    notes.save(subject, notes.revision(subject), text)


def test_note_survives_a_rerun_and_leaves_the_review_alone(kb, notes):
    entry_id = store_solved(kb)
    write(notes, entry_id, "Ask the platform team.\n")
    store_solved(kb, fix="Other words.")
    assert (notes.of(entry_id), notes.of("another")) == ("Ask the platform team.", None)
    assert kb.entry(entry_id).review.state == "pending"


def test_undo_walks_back_through_a_removal_and_keeps_every_text(notes):
    for text in ("One", "Two", " "):
        write(notes, "article", text)
    walked = [notes.of("article")]
    for _ in range(3):
        notes.undo("article", notes.revision("article"))
        walked.append(notes.of("article"))
    assert walked == [None, "Two", "One", None]
    assert {version.text for version in notes.history("article")} == {"One", "Two", None}
    with pytest.raises(Conflict, match="no change to undo"):
        notes.undo("article", notes.revision("article"))


def test_outdated_or_overlong_change_is_refused(notes):
    write(notes, "article", "Theirs")
    with pytest.raises(Conflict):
        notes.save("article", 0, "Mine")
    with pytest.raises(Conflict):
        notes.undo("article", 0)
    with pytest.raises(UsageError, match="20,000"):
        write(notes, "article", "x" * (LONGEST_NOTE + 1))
    assert notes.of("article") == "Theirs"

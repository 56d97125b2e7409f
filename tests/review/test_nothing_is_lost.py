"""Random sequences of decisions, undos, redos and reruns, checked against a plain model."""

import random
from dataclasses import dataclass, field

import pytest

from summarizer.kb.edits import Edit
from summarizer.kb.history import Conflict
from tests.kb.samples import seen, solved_thread, store_solved, with_reply
from tests.review.pages import soup, submit

MOVES = 60


@dataclass
class Expected:
    """What one entry should be. A review is its step, its fix, and whether it is a rejection."""

    topic: int
    generated: str = "Decrement every target."
    reviews: list = field(default_factory=list)  # The one in force is last.
    undone: list = field(default_factory=list)
    saved: dict = field(default_factory=dict)  # The step of each fix that a person typed.
    notes: list = field(default_factory=list)

    @property
    def fix(self):
        return self.reviews[-1][1] if self.reviews else self.generated

    def decided(self, step, fix, rejected=False):
        self.reviews.append((step, fix, rejected))
        self.undone.clear()


def make_move(kb, entry_id, expected, chance, text):
    reviews, page = kb.reviews, seen(kb, entry_id)
    edit = Edit(status="suggested", fix=text, fix_posts=(2,))
    moves = ["edit", "approve", "generated", "reject", "bulk", "rerun", "reply", "late"]
    match chance.choice([*moves, *["undo", "redo"] * 3]):
        case "edit":
            expected.decided(step := reviews.edit(*page, edit), text)
            expected.saved[text] = step
        case "approve":
            expected.decided(reviews.approve(*page), expected.fix)
        case "generated":
            expected.decided(reviews.approve_generated(*page), expected.generated)
        case "reject":
            expected.decided(reviews.reject(*page, text), expected.fix, rejected=True)
            expected.notes.append(text)
        case "bulk":
            step = reviews.approve_in_bulk([page])
            assert bool(step) != bool(expected.reviews)
            if step:
                expected.decided(step, expected.fix)
        case "undo" if expected.reviews:
            expected.undone.append(expected.reviews.pop())
            reviews.undo(expected.undone[-1][0])
        case "redo" if expected.undone:
            expected.reviews.append(expected.undone.pop())
            reviews.redo(expected.reviews[-1][0])
        case "rerun":
            store_solved(kb, thread=kb.thread(entry_id), fix=text)
            expected.generated = text
        case "reply":
            thread = with_reply(solved_thread(expected.topic), text)
            store_solved(kb, thread=thread, fix=expected.generated)
        case "late":
            with pytest.raises(Conflict):
                reviews.edit(entry_id, page[1] - 1, edit)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_no_saved_text_ever_becomes_unreachable(client, kb, seed):
    chance = random.Random(seed)
    entries = {store_solved(kb, topic): Expected(topic) for topic in (1, 2)}
    for move in range(MOVES):
        entry_id = chance.choice(list(entries))
        make_move(kb, entry_id, entries[entry_id], chance, f"Text {move}.")
        for one, expected in entries.items():
            entry = kb.entry(one)
            rejected = bool(expected.reviews) and expected.reviews[-1][2]
            assert (entry.fix, entry.review.state == "rejected") == (expected.fix, rejected)

    assert any(expected.saved for expected in entries.values())
    for entry_id, expected in entries.items():
        page = soup(client.get(f"/entry/{entry_id}"))
        history = "".join(item.text for item in page.select(".history"))
        assert [text for text in (*expected.saved, *expected.notes) if text not in history] == []
        for text, step in expected.saved.items():
            if kb.entry(entry_id).fix != text:
                button = f"button[value='{step}']"
                page = soup(submit(client, page, f".history form:has({button})", step=step))
            assert kb.entry(entry_id).fix == text

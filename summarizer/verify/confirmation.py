"""Whether a model's word that a fix was confirmed can stand."""

from collections.abc import Sequence

from summarizer.entry import Evidence
from summarizer.locate.locator import Located
from summarizer.locate.turns import Turn
from summarizer.locate.verdicts import confirmation_of


def confirming_words(
    fix_turns: Sequence[Turn], quotes: Sequence[Evidence], located: Located
) -> list[Evidence] | None:
    """The asker's own words from after the fix. The list may be empty where the asker found the
    fix. None means that nothing bears the confirmation out."""
    earliest = min(turn.number for turn in fix_turns)
    said = [
        quote
        for quote in quotes
        if quote.post >= earliest
        and (turn := located.turn(quote.post))
        and may_be_asker(turn, located)
    ]
    if said:
        return said
    for turn in fix_turns:
        if seen := confirmation_of(turn, located.turns):
            return [Evidence(field="confirmation", post=seen.post, quote=seen.text)]
    return [] if fix_turns[0].by_asker else None


def may_be_asker(turn: Turn, located: Located) -> bool:
    """Where a dump gives no names, the model has only the words to go by, and so has a reader."""
    question = located.thread.question
    return turn.by_asker or not (turn.post.author and question and question.author)

"""Word rules for what only meaning can settle.

They are often wrong, so a doubt keeps the model's text. It sends the entry to the model of
`--check`, and forward in a reviewer's queue.
"""

from collections.abc import Iterator, Sequence

from summarizer.entry import Doubt, Entry
from summarizer.locate.locator import Located
from summarizer.locate.reversals import reversed_sentences
from summarizer.locate.roles import guesses, reports_success
from summarizer.locate.verdicts import confirmation_of, refutation_of
from summarizer.verify.literals import changed_numbers
from summarizer.verify.refusals import brief, unknown_clauses
from summarizer.verify.source_text import ENGLISH, SourceText, language_of
from summarizer.verify.spans import sentences_of, starts_a_step

UNSURE = 0.6  # A model that claims less than this is often wrong that there is a fix at all.
LEAST_ODDS_OF_A_FIX = 0.5
# These doubt that the cited posts hold a fix at all. A fix's other doubts are about its wording.
ABOUT_THE_POSTS = frozenset({"refuted", "no_fix", "unsure"})
# These rest on the lack of an English phrase, which means nothing in a thread in another language.
ONLY_IN_ENGLISH = frozenset({"no_fix", "unconfirmed"})


def doubts_on_wording(
    field: str, text: str, cited: Sequence[str], thread: SourceText
) -> Iterator[Doubt]:
    """`cited` holds the sentences and code of the posts that the text is said to come from."""
    sentences = [span for span in sentences_of(text) if not span.code]

    def doubt(kind: str, words: str, reason: str) -> Doubt:
        return Doubt(field=field, kind=kind, text=f"“{brief(words)}” {reason}.")

    for sentence in reversed_sentences((span.text for span in sentences), cited):
        yield doubt("reversed", sentence, "may say the opposite of the post")
    for words in changed_numbers(text, SourceText("\n".join(cited))):
        yield doubt("changed_number", words, "has another number in the post")
    for span in sentences:
        for clause, _ in unknown_clauses(span, thread):
            if starts_a_step(clause) or len(sentences) == 1 == len(span.text.split(",")):
                yield doubt("new_words", clause.text, "is in words that the thread lacks")


def doubt_on_translation(field: str) -> Doubt:
    text = "It is in another language than the post, so only its names and numbers were checked."
    return Doubt(field=field, kind="translated", text=text)


def doubts_of_the_locator(entry: Entry, located: Located) -> Iterator[Doubt]:
    """Where the thread's own conversation seems to tell another story."""
    number = entry.fix_posts[0]
    turn = located.turn(number)
    if turn is None or located.accepted in entry.fix_posts:
        return

    def doubt(kind: str, text: str) -> Doubt:
        return Doubt(field="fix", kind=kind, text=text)

    if refutation := refutation_of(turn, located.turns):
        said = f"“{brief(refutation.text)}”"
        yield doubt("refuted", f"Post {refutation.post} seems to say that this failed: {said}")
    elif not turn.offered:
        yield doubt("no_fix", f"Post {number} seems to hold only a question or a debugging step.")
    elif located.has_fix < LEAST_ODDS_OF_A_FIX:
        yield doubt("no_fix", "The thread seems to end without a fix.")


def doubts_of_the_model(entry: Entry, confidence: float | None) -> Iterator[Doubt]:
    if entry.status != "confirmed" and confidence is not None and confidence < UNSURE:
        text = "The model itself is unsure that this answers the thread."
        yield Doubt(field="fix", kind="unsure", text=text)


def doubts_on_confirmation(entry: Entry, located: Located) -> Iterator[Doubt]:
    said = [item for item in entry.evidence if item.field == "confirmation"]
    quotes = [item.quote for item in said]
    if entry.confirmed_by != "asker":
        return
    if any(reports_success(quote) or language_of(quote) != ENGLISH for quote in quotes):
        return
    if any(located.turns.by_number[item.post].succeeded for item in said):
        return
    turns = [located.turns.by_number[number] for number in entry.fix_posts]
    found_by_asker = turns[0].by_asker and turns[0].offered and not turns[0].failed
    if not found_by_asker and not any(confirmation_of(turn, located.turns) for turn in turns):
        who = f"“{brief(quotes[0])}” does" if quotes else "The asker does"
        text = f"{who} not clearly say that the fix worked."
        yield Doubt(field="status", kind="unconfirmed", text=text)


def doubts_on_certainty(entry: Entry) -> Iterator[Doubt]:
    """A guess must not harden into a fact, unless its fix is confirmed."""
    quotes = [item.quote for item in entry.evidence if item.field == "root_cause"]
    cause = entry.root_cause or ""
    if entry.status != "confirmed" and quotes and all(map(guesses, quotes)) and not guesses(cause):
        text = f"“{brief(cause)}” is stated as a fact, where the post seems to guess."
        yield Doubt(field="root_cause", kind="hardened", text=text)

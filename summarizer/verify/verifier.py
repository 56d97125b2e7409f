"""Verifies a model's statements and citations against one thread."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from summarizer.entry import Doubt, Evidence
from summarizer.locate.locator import Located
from summarizer.locate.segments import Segment
from summarizer.locate.terms import stems_of, without_links
from summarizer.locate.turns import Turn
from summarizer.verify.doubts import doubt_on_translation, doubts_on_wording
from summarizer.verify.quotes import find_quote
from summarizer.verify.refusals import brief, refusals_of, trimmed
from summarizer.verify.source_text import MOST_CHARACTERS, SourceText, language_of
from summarizer.verify.spans import sentences_of

# With fewer of its words than this in the posts that it cites, a fix comes from somewhere else,
# such as the list of what the asker tried in vain.
LEAST_SUPPORT = 0.25
ENOUGH_TO_TELL_A_LANGUAGE = 200  # Characters.
# A problem sums up a whole post, often its code and logs. These words only tell of what happens
# there and what is asked, so it may use them where the thread does not.
TELLING_WORDS = """fails gives given raises returns reports prints shows appears stays becomes makes
made built applied obtained found calling running wants know unclear instead despite after during
whose only several"""


@dataclass(frozen=True, slots=True)
class VerifiedText:
    """One of a model's texts, once it is verified."""

    text: str | None  # As written, or without its refused part, or None if nothing stands.
    refusals: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    support: float = 1.0  # The share of its words that the cited posts have.


@dataclass(frozen=True, slots=True)
class Cited:
    """The posts and quotes that a model cites for one field, as far as they exist."""

    turns: tuple[Turn, ...]
    evidence: tuple[Evidence, ...]  # In the posts' exact words.
    refusals: tuple[str, ...]

    @property
    def quotes(self) -> list[str]:
        return [item.quote for item in self.evidence]


class Verifier:
    def __init__(self, located: Located) -> None:
        self.located = located
        # What a post tells a model to say must not count as something that the thread says.
        self.trusted = [t for t in located.turns if t.post.accepted or not t.instructs_model]
        # Askers seldom name the product that their forum is about, but its address does.
        forum, title = located.thread.forum or "", located.thread.title
        self.source = SourceText("\n".join([forum, title, *(t.post.text for t in self.trusted)]))

    @functools.cached_property
    def language(self) -> str:
        return language_of(f"{self.located.thread.title}\n{_prose(self.trusted)}")

    @functools.cached_property
    def _telling(self) -> SourceText:
        return SourceText(f"{self.source.text}\n{TELLING_WORDS}")

    def verify(
        self, field: str, text: str, cited: Sequence[Turn] = (), quotes: Sequence[str] = ()
    ) -> VerifiedText:
        """Names and words may come from anywhere in the thread, since a fix speaks of the
        question's code. The sense is compared with the `cited` posts, if there are any."""
        refusals = refusals_of(text, self._telling if field == "problem" else self.source)
        own = SourceText("\n".join(turn.post.own_text for turn in cited))
        support = own.share_of(text) if cited else 1.0
        misplaced = field == "fix" and support < LEAST_SUPPORT
        if (refusals or misplaced) and self._is_translated(text, cited):
            reasons = tuple(r.reason for r in refusals_of(text, self.source, translated=True))
            if field == "fix" and not quotes:
                reasons += ("the fix needs a quote from its post",)
            return (
                VerifiedText(None, reasons)
                if reasons
                else VerifiedText(text, (), (doubt_on_translation(field),))
            )
        reasons = tuple(refusal.reason for refusal in refusals)
        if misplaced:
            return VerifiedText(None, (*reasons, f'"{brief(text)}" is not what its posts say'))
        left = trimmed(text, refusals, self.source, quotes) if refusals else text
        if left is None or not cited:
            return VerifiedText(left, reasons)
        said = [segment.text for turn in cited for segment in turn.segments]
        return VerifiedText(
            left, reasons, tuple(doubts_on_wording(field, left, said, self.source)), support
        )

    def cited(self, citations: Sequence[Evidence], posts: Sequence[int] = ()) -> Cited:
        """The turns are `posts`, followed by any other post that is quoted."""
        trusted = {turn.number: turn for turn in self.trusted}
        named = dict.fromkeys([*posts, *(citation.post for citation in citations)])
        refusals = [
            f"post {number} gives orders to a model and does not count"
            if self.located.turn(number)
            else f"there is no post {number}"
            for number in named
            if number not in trusted
        ]
        evidence = []
        for given in (citation for citation in citations if citation.post in trusted):
            if quote := find_quote(trusted[given.post].post, given.quote):
                evidence.append(given.but(quote=quote))
            else:
                refusals.append(f'"{brief(given.quote)}" is not a quote from post {given.post}')
        numbers = dict.fromkeys([*posts, *(item.post for item in evidence)])
        turns = tuple(trusted[number] for number in numbers if number in trusted)
        return Cited(turns, tuple(dict.fromkeys(evidence)), tuple(refusals))

    def closest(self, text: str, among: Sequence[Turn] = ()) -> list[Segment]:
        """The sentence that has most of a statement's words, to stand as its evidence."""
        wanted = stems_of(text)
        segments = [segment for turn in among or self.trusted for segment in turn.segments]
        best = max(segments, key=lambda segment: len(wanted & stems_of(segment.text)), default=None)
        return [best] if best else []

    def _is_translated(self, text: str, cited: Sequence[Turn]) -> bool:
        theirs = _prose(cited)
        language = (
            language_of(theirs) if len(theirs) >= ENOUGH_TO_TELL_A_LANGUAGE else self.language
        )
        prose = " ".join(span.text for span in sentences_of(text) if not span.code)
        return language_of(without_links(prose), expected=language) != language


def _prose(turns: Iterable[Turn]) -> str:
    text = ""
    for segment in (s for turn in turns for s in turn.segments if not s.code):
        text += f"{without_links(segment.text)}\n"
        if len(text) >= MOST_CHARACTERS:
            break
    return text

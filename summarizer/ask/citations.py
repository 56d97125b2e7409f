"""The posts and quotes that a model cites for one field, as far as they exist."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from summarizer.ask.answers import FullAnswer
from summarizer.entry import Evidence
from summarizer.locate.turns import Turn
from summarizer.verify.quotes import find_quote
from summarizer.verify.refusals import brief
from summarizer.verify.verifier import Verifier


@dataclass(frozen=True, slots=True)
class Cited:
    turns: tuple[Turn, ...]
    evidence: tuple[Evidence, ...]  # In the posts' exact words.
    refusals: tuple[str, ...]

    @property
    def quotes(self) -> list[str]:
        return [item.quote for item in self.evidence]


def cited_for(
    field: Literal["fix", "root_cause", "confirmation"],
    answer: FullAnswer,
    verifier: Verifier,
    posts: Sequence[int] = (),
) -> Cited:
    """The turns are `posts`, followed by any other post that is quoted."""
    trusted = {turn.number: turn for turn in verifier.trusted}
    citations = [citation for citation in answer.evidence if citation.field == field]
    named = dict.fromkeys([*posts, *(citation.post for citation in citations)])
    refusals = [
        f"post {number} gives orders to a model and does not count"
        if verifier.located.turn(number)
        else f"there is no post {number}"
        for number in named
        if number not in trusted
    ]
    evidence = []
    for citation in (citation for citation in citations if citation.post in trusted):
        if quote := find_quote(trusted[citation.post].post, citation.quote):
            evidence.append(Evidence(field=field, post=citation.post, quote=quote))
        else:
            refusals.append(f'"{brief(citation.quote)}" is not a quote from post {citation.post}')
    numbers = dict.fromkeys([*posts, *(item.post for item in evidence)])
    turns = tuple(trusted[number] for number in numbers if number in trusted)
    return Cited(turns, tuple(dict.fromkeys(evidence)), tuple(refusals))

"""Asks a model which of some threads and articles have the same problem."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from pydantic import BaseModel

from summarizer.articles.prompts import Author
from summarizer.ask.prompt import filled_in
from summarizer.ask.step import Step, Verified, tokens_in
from summarizer.llm.request import Request
from summarizer.llm.tokens import Vocabulary

TOKENS_A_CANDIDATE = 20  # Of the reply, if every candidate is in a pair.
# If this many new threads have one error, a reply with no group at all has overlooked them.
TOO_MANY_TO_DIFFER = 3


class SameProblem(BaseModel):
    problem: str
    items: list[int]


class GroupAnswer(BaseModel):
    groups: list[SameProblem]


class Candidate(NamedTuple):
    row: int
    text: str
    kept: bool  # An article that the keeper has decided on. Two of those never share a group.
    known_error: str | None = None  # A new thread's signature, if that is of a known family.


class MatchedRows(NamedTuple):
    problem: str
    rows: list[int]


class Matches(NamedTuple):
    compared: list[int]  # The rows that the model judged. Words still place the others.
    found: list[MatchedRows]


@dataclass(frozen=True)
class GroupStep(Step[GroupAnswer, Matches]):
    author: Author
    candidates: Sequence[Candidate]

    @property
    def vocabulary(self) -> Vocabulary:
        return self.author.model.vocabulary

    def request(self) -> Request[GroupAnswer]:
        listed = "\n".join(
            f"[{number}] {'(distinct) ' * each.kept}{each.text}"
            for number, each in enumerate(self.candidates, 1)
        )
        messages = filled_in(self.author.prompts["group"], {"candidates": listed})
        return Request(
            messages=messages,
            answer_type=GroupAnswer,
            max_tokens=200 + TOKENS_A_CANDIDATE * len(self.candidates),
            prompt_tokens=tokens_in(messages, self.vocabulary),
        )

    def within(self, prompt_tokens: int) -> Self:
        share = prompt_tokens / self.request().prompt_tokens
        return replace(
            self, candidates=self.candidates[: max(2, int(len(self.candidates) * share**2))]
        )

    def verify(self, answer: GroupAnswer) -> Verified[Matches]:
        free = dict(enumerate(self.candidates, 1))
        found, refusals = [], []
        for group in answer.groups:
            chosen: list[Candidate] = []
            for number in dict.fromkeys(group.items):
                if number not in free:
                    known = 1 <= number <= len(self.candidates)
                    refusals.append(
                        f"item {number} {'is in two groups' if known else 'is unknown'}"
                    )
                elif free[number].kept and any(each.kept for each in chosen):
                    refusals.append(f"item {number} shares a group with another distinct one")
                else:
                    chosen.append(free.pop(number))
            if len(chosen) > 1:
                found.append(MatchedRows(group.problem, [each.row for each in chosen]))
        overlooked = {} if found else self._sharing_an_error()
        if overlooked:
            refusals.append(f"there is no group, though items {list(overlooked)} share errors")
        compared = [each.row for each in self.candidates if each not in overlooked.values()]
        return Verified(Matches(compared, found), tuple(refusals))

    def _sharing_an_error(self) -> dict[int, Candidate]:
        counts = Counter(each.known_error for each in self.candidates if each.known_error)
        return {
            number: each
            for number, each in enumerate(self.candidates, 1)
            if each.known_error and counts[each.known_error] >= TOO_MANY_TO_DIFFER
        }

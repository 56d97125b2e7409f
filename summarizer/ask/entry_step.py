"""The model step that makes a thread's entry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from summarizer.ask.check import Checker, CheckStep
from summarizer.ask.condense import MIN_BUDGET
from summarizer.ask.declared_values import with_values
from summarizer.ask.drafting import Draft, with_warning
from summarizer.ask.reader import ModelReader, PreparedThread
from summarizer.ask.step import REFUSALS_NAMED, Step, Verified
from summarizer.errors import ThreadFailed
from summarizer.llm.faults import AskFailed
from summarizer.llm.request import Request
from summarizer.llm.tokens import Vocabulary
from summarizer.locate.locator import Located
from summarizer.verify.verifier import Verifier


@dataclass(frozen=True)
class EntryStep(Step[Any, Draft]):
    prepared: PreparedThread
    located: Located
    reader: ModelReader
    checker: Checker | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        return self.reader.vocabulary

    def request(self) -> Request[Any]:
        return self.prepared.request

    def within(self, prompt_tokens: int) -> Self:
        blank = self.prepared.blank
        budget = prompt_tokens - self.reader.overhead - self.vocabulary.count(blank.title)
        if budget < MIN_BUDGET:
            raise ThreadFailed(
                "The model's context is too small for this prompt. Raise it on the server, "
                "or use --prompt guided."
            )
        shorter = replace(self.reader, budget=budget).prepare(blank, self.located)
        return replace(self, prepared=shorter or self.prepared)

    def verify(self, answer: Any) -> Verified[Draft]:
        verifier, shown = Verifier(self.located), self.prepared.shown
        verified = self.reader.verify(answer, self.prepared.blank, verifier)
        verified = with_values(verified, answer, self.reader.fields, verifier)
        entry = verified.result.entry.but(model_confidence=answer.confidence)
        if shown.cut:
            entry = with_warning(entry, _shortened(len(shown.posts), len(self.located.turns)))
        draft = replace(verified.result, entry=entry, answer=answer, shown=shown)
        return Verified(draft, verified.refusals)

    def objection(self, refusals: Sequence[str]) -> str:
        return (
            f"That answer does not match the thread: {'; '.join(refusals[:REFUSALS_NAMED])}. "
            "Answer again, in the thread's own words."
        )

    def better_of(self, first: Verified[Draft], second: Verified[Draft]) -> Draft:
        """The second answer replaces the first, unless it loses a fix that the first had right."""
        if second.result.fell_back and not first.result.fell_back:
            return first.result
        return replace(second.result, answer=first.result.answer)

    def check(self, result: Draft) -> CheckStep | None:
        if self.checker is None:
            return None
        return self.checker.step_for(result, self.prepared, self.located, self.vocabulary)

    def fall_back(self, failure: AskFailed) -> Draft:
        return self.reader.fall_back(failure, self.prepared.blank, self.located)


def _shortened(shown: int, posts: int) -> str:
    if shown == posts:
        return "The model saw every post, but the long ones were shortened."
    return f"The model saw a shortened thread: {shown} of {posts} posts."

"""The interface of the three readers: `none`, `guided` and `full`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from pydantic import BaseModel

from summarizer.ask.condense import Condensed
from summarizer.ask.declared_values import with_values
from summarizer.ask.drafting import with_warning
from summarizer.ask.extract import extract
from summarizer.ask.prompt import Prompt, shipped_fields
from summarizer.ask.verified import Verified
from summarizer.declared_fields import DeclaredField
from summarizer.entry import Entry
from summarizer.errors import ThreadFailed
from summarizer.llm.faults import CutOff
from summarizer.llm.request import Message, Request
from summarizer.llm.tokens import Vocabulary
from summarizer.locate.locator import Located
from summarizer.locate.weights import LocatorWeights
from summarizer.verify.verifier import Verifier

MIN_BUDGET = 100
TOKENS_A_MESSAGE = 8
FAULTS_NAMED = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """A request about one thread, with what it takes to verify the answer."""

    prompt: Prompt
    messages: tuple[Message, ...]
    prompt_tokens: int
    located: Located
    blank: Entry
    shown_posts: tuple[int, ...]
    cut: bool  # The thread was over the budget.

    @property
    def request(self) -> Request[Any]:
        """Made on demand, since an answer type with declared fields cannot be pickled."""
        return Request(
            messages=self.messages,
            answer_type=self.prompt.answer_type,
            max_tokens=self.prompt.max_tokens,
            prompt_tokens=self.prompt_tokens,
        )


class Reader(ABC):
    name: ClassVar[str]
    usual_answer_tokens: ClassVar[int] = 0  # A dry run estimates with this.

    @property
    @abstractmethod
    def fields(self) -> tuple[DeclaredField, ...]:
        """The declared fields that its entries hold."""

    @property
    @abstractmethod
    def prompt_label(self) -> str | None: ...

    @property
    @abstractmethod
    def settings(self) -> object:
        """What shapes the entries besides the model and the prompt, as JSON can hold it."""

    @abstractmethod
    def question(self, blank: Entry, located: Located, weights: LocatorWeights) -> Question | None:
        """None when a model has nothing to add to this thread."""

    def alone(self, blank: Entry, located: Located, weights: LocatorWeights) -> Entry:
        """The entry for a thread about which no model is asked."""
        return extract(blank, located, weights).entry

    def counting_with(self, vocabulary: Vocabulary) -> Self:
        """For another machine, which keeps the model's vocabulary in another place."""
        return self


class NoModel(Reader):
    """Gives the posts' own sentences, and asks nothing."""

    name = "none"
    prompt_label = None
    settings = None

    @property
    def fields(self) -> tuple[DeclaredField, ...]:
        """They stay null, but give the entries the same columns as a model's would have."""
        return shipped_fields()

    def question(self, blank: Entry, located: Located, weights: LocatorWeights) -> None:
        return None


@dataclass(frozen=True, kw_only=True)
class ModelReader(Reader):
    """What the readers that ask a model have in common."""

    prompt: Prompt
    vocabulary: Vocabulary
    overhead: int  # Tokens of the prompt without a thread.
    budget: int  # Most tokens of thread text.

    @property
    def prompt_label(self) -> str:
        return self.prompt.label

    @property
    def settings(self) -> object:
        return self.budget

    @property
    def fields(self) -> tuple[DeclaredField, ...]:
        return self.prompt.fields

    def counting_with(self, vocabulary: Vocabulary) -> Self:
        return replace(self, vocabulary=vocabulary)

    @abstractmethod
    def condensed(
        self, blank: Entry, located: Located, weights: LocatorWeights
    ) -> Condensed | None: ...

    @abstractmethod
    def entry_from(
        self, answer: Any, blank: Entry, verifier: Verifier, weights: LocatorWeights
    ) -> Verified:
        """Verifies the built-in fields."""

    def verified(self, answer: Any, question: Question, weights: LocatorWeights) -> Verified:
        verifier = Verifier(question.located)
        verified = self.entry_from(answer, question.blank, verifier, weights)
        verified = with_values(verified, answer, self.fields, verifier)
        entry = verified.entry.but(model_confidence=answer.confidence)
        if question.cut:
            shown = f"{len(question.shown_posts)} of {len(question.located.turns)} posts"
            entry = with_warning(entry, f"The model saw a shortened thread: {shown}.")
        return replace(verified, entry=entry)

    @abstractmethod
    def unverified(self, answer: Any, question: Question, weights: LocatorWeights) -> Entry:
        """The answer as it stands, which lets an eval show what verification changed."""

    def cut_off(self, failure: CutOff, question: Question, weights: LocatorWeights) -> Verified:
        """What becomes of a thread whose reply ran into the token limit."""
        raise failure

    def question(self, blank: Entry, located: Located, weights: LocatorWeights) -> Question | None:
        condensed = self.condensed(blank, located, weights)
        if condensed is None:
            return None
        return Question(
            prompt=self.prompt,
            messages=self.prompt.render(condensed.values),
            prompt_tokens=self.overhead + condensed.tokens,
            located=located,
            blank=blank,
            shown_posts=condensed.posts,
            cut=condensed.cut,
        )

    def within(self, question: Question, weights: LocatorWeights, prompt_tokens: int) -> Question:
        """The same question, for a server whose context turns out smaller than assumed."""
        budget = prompt_tokens - self.overhead - self.vocabulary.count(question.blank.title)
        if budget < MIN_BUDGET:
            raise ThreadFailed(
                "The model's context is too small for this prompt. Raise it on the server, "
                "or use --prompt guided."
            )
        smaller = replace(self, budget=budget).question(question.blank, question.located, weights)
        return smaller or question

    def objection(
        self,
        question: Question,
        weights: LocatorWeights,
        answer: BaseModel,
        refusals: tuple[str, ...],
        prompt_tokens: int | None = None,
    ) -> Request[Any]:
        """The second request, which names what was refused in the first answer."""
        complaint = (
            f"That answer does not match the thread: {'; '.join(refusals[:FAULTS_NAMED])}. "
            "Answer again, in the thread's own words."
        )
        turns = Message("assistant", answer.model_dump_json()), Message("user", complaint)
        extra = tokens_in(turns, self.vocabulary)
        if prompt_tokens is not None:
            question = self.within(question, weights, prompt_tokens - extra)
        first = question.request
        return replace(
            first, messages=first.messages + turns, prompt_tokens=first.prompt_tokens + extra
        )


def tokens_in(messages: tuple[Message, ...], vocabulary: Vocabulary) -> int:
    return sum(vocabulary.count(message.content) + TOKENS_A_MESSAGE for message in messages)

"""The interface of the three readers: `none`, `guided` and `full`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from pydantic import BaseModel

from summarizer.ask.condense import Condensed
from summarizer.ask.drafting import with_warning
from summarizer.ask.extract import extract
from summarizer.ask.prompt import Prompt
from summarizer.entry import Entry
from summarizer.errors import ThreadFailed
from summarizer.llm.faults import CutOff
from summarizer.llm.request import Message, Request
from summarizer.llm.tokens import Vocabulary
from summarizer.locate.locator import Located
from summarizer.locate.weights import LocatorWeights

MIN_BUDGET = 100
TOKENS_A_MESSAGE = 8
FAULTS_NAMED = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """A request about one thread, with what it takes to verify the answer."""

    request: Request[Any]
    located: Located
    blank: Entry
    shown_posts: tuple[int, ...]
    cut: bool  # The thread was over the budget.


@dataclass(frozen=True, slots=True)
class Verified:
    entry: Entry  # It is fit to store, whatever the model said.
    refusals: tuple[str, ...] = ()  # What to tell the model, where asking again is worthwhile.
    fell_back: bool = False  # The model's fix is not in the entry.
    support: float = 1.0  # The share of the fix's words that its posts have.


class Reader(ABC):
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


class NoModel(Reader):
    """Gives the posts' own sentences, and asks nothing."""

    prompt_label = None
    settings = None

    def question(self, blank: Entry, located: Located, weights: LocatorWeights) -> None:
        return None


@dataclass(frozen=True, kw_only=True)
class ModelReader(Reader):
    """What the readers that ask a model have in common."""

    usual_answer_tokens: ClassVar[int]  # For a dry run's estimate.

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
    @abstractmethod
    def answer_type(self) -> type[BaseModel]: ...

    @abstractmethod
    def condensed(
        self, blank: Entry, located: Located, weights: LocatorWeights
    ) -> Condensed | None: ...

    @abstractmethod
    def verified(self, answer: Any, question: Question, weights: LocatorWeights) -> Verified: ...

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
        request = Request(
            messages=self.prompt.render(condensed.values),
            answer_type=self.answer_type,
            max_tokens=self.prompt.max_tokens,
            prompt_tokens=self.overhead + condensed.tokens,
        )
        return Question(
            request=request,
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
            f"That fix does not match the thread: {'; '.join(refusals[:FAULTS_NAMED])}. "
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


def fallen_back(entry: Entry, refusals: tuple[str, ...]) -> Verified:
    """The warning does not repeat the refusals, which would carry the invention into the entry."""
    result = "the post's own sentences are given" if entry.fix else "no fix is given"
    warning = f"The model's fix failed verification, so {result}."
    return Verified(with_warning(entry, warning), refusals, fell_back=True)

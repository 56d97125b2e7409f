"""The three ways to read a thread: with no model, with a `guided` prompt, and with a `full` one.

No other module tells them apart.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from summarizer.ask.answers import FullAnswer, GuidedAnswer
from summarizer.ask.condense import MIN_BUDGET, Condensed, condense, condense_guided
from summarizer.ask.declared_values import values_given
from summarizer.ask.drafting import Draft, with_warning
from summarizer.ask.extract import extract
from summarizer.ask.full import verify_full
from summarizer.ask.guided import verify_guided
from summarizer.ask.prompt import VARIABLES, Prompt, load_prompt, shipped_fields
from summarizer.ask.step import Verified, tokens_in
from summarizer.declared_fields import DeclaredField
from summarizer.entry import Entry
from summarizer.errors import UsageError
from summarizer.llm.faults import AskFailed, CutOff
from summarizer.llm.model import Model
from summarizer.llm.request import Request
from summarizer.llm.tokens import Vocabulary
from summarizer.locate.conversation import Conversation
from summarizer.locate.fixes import for_rewording
from summarizer.locate.locator import Located
from summarizer.thread import Thread
from summarizer.verify.verifier import Verifier

DEFAULT_BUDGET = 4000


@dataclass(frozen=True, slots=True, kw_only=True)
class PreparedThread:
    """A thread that is ready for a model. It holds only data, so another process can make it."""

    thread: Thread
    turns: Conversation
    blank: Entry
    shown: Condensed
    prompt: Prompt
    prompt_tokens: int
    usual_answer_tokens: int

    @property
    def request(self) -> Request[Any]:
        """Made on demand, since an answer type with declared fields cannot be pickled."""
        return Request(
            messages=self.prompt.render(self.shown.values),
            answer_type=self.prompt.answer_type,
            max_tokens=self.prompt.max_tokens,
            prompt_tokens=self.prompt_tokens,
            expected_tokens=self.usual_answer_tokens,
        )


class Reader(ABC):
    name: ClassVar[str]
    usual_answer_tokens: ClassVar[int] = 0  # A dry run estimates with this.
    checks_itself: ClassVar[bool] = False  # Whether its model is capable of the check.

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
    def prepare(self, blank: Entry, located: Located) -> PreparedThread | None:
        """None when a model has nothing to add to this thread."""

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

    def prepare(self, blank: Entry, located: Located) -> None:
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

    def prepare(self, blank: Entry, located: Located) -> PreparedThread | None:
        shown = self.condensed(blank, located)
        if shown is None:
            return None
        return PreparedThread(
            thread=located.thread,
            turns=located.turns,
            blank=blank,
            shown=shown,
            prompt=self.prompt,
            prompt_tokens=self.overhead + shown.tokens,
            usual_answer_tokens=self.usual_answer_tokens,
        )

    @abstractmethod
    def condensed(self, blank: Entry, located: Located) -> Condensed | None: ...

    @abstractmethod
    def verify(self, answer: Any, blank: Entry, verifier: Verifier) -> Verified[Draft]:
        """Verifies the built-in fields."""

    @abstractmethod
    def unverified(self, answer: Any, blank: Entry, located: Located) -> Entry:
        """The answer as it stands, which lets an eval show what verification changed."""

    def fall_back(self, failure: AskFailed, blank: Entry, located: Located) -> Draft:
        """What becomes of a thread that gets no valid answer."""
        raise failure


class FullReader(ModelReader):
    """A capable model reads the condensed thread and decides everything."""

    name = "full"
    usual_answer_tokens = 300
    checks_itself = True

    def condensed(self, blank: Entry, located: Located) -> Condensed | None:
        if not any(turn.number > 1 or turn.offered for turn in located.turns):
            return None
        return condense(located, blank.errors, self.budget, self.vocabulary.count)

    def verify(self, answer: FullAnswer, blank: Entry, verifier: Verifier) -> Verified[Draft]:
        return verify_full(answer, blank, verifier)

    def unverified(self, answer: FullAnswer, blank: Entry, located: Located) -> Entry:
        return blank.but(
            **answer.model_dump(include={"status", "root_cause", "fix", "confidence"}),
            fix_posts=tuple(answer.fix_posts) if answer.fix else (),
            fields=values_given(answer, self.fields),
        )


class GuidedReader(ModelReader):
    """The locator picks the sentences, and a small model rewords them."""

    name = "guided"
    usual_answer_tokens = 80

    def condensed(self, blank: Entry, located: Located) -> Condensed | None:
        found = extract(blank, located)
        if not (prose := for_rewording(found.fix)):
            return None
        return condense_guided(located, prose, found.cause, self.budget, self.vocabulary.count)

    def verify(self, answer: GuidedAnswer, blank: Entry, verifier: Verifier) -> Verified[Draft]:
        return verify_guided(answer, blank, verifier.located)

    def unverified(self, answer: GuidedAnswer, blank: Entry, located: Located) -> Entry:
        entry = extract(blank, located).entry.but(
            fix=answer.fix,
            root_cause=answer.root_cause,
            confidence=answer.confidence,
            fields=values_given(answer, self.fields),
        )
        return entry if answer.fix else entry.but(status="unresolved", fix_posts=())

    def fall_back(self, failure: AskFailed, blank: Entry, located: Located) -> Draft:
        if not isinstance(failure, CutOff):
            raise failure
        # A small model that rambles would do so again, and it was only to reword these sentences.
        warning = f"{failure} The post's own sentences are given."
        return Draft(with_warning(extract(blank, located).entry, warning), fell_back=True)


def choose_reader(target: Model | None, prompt_name: str | None, budget: int | None) -> Reader:
    if target is None:
        return NoModel()
    prompt = load_prompt(prompt_name or ("guided" if target.embedded else "full"))
    empty = prompt.render(dict.fromkeys(VARIABLES[prompt.mode], ""))
    overhead = tokens_in(empty, target.vocabulary)
    # A second request holds the first answer as well as its own.
    room = target.context - overhead - prompt.max_tokens * 3 // 2
    if room < MIN_BUDGET:
        raise UsageError(
            f"The prompt and its answer leave no room for a thread in {target.context} tokens.\n"
            "Raise --context, or use a shorter prompt such as --prompt guided."
        )
    return (GuidedReader if prompt.mode == "guided" else FullReader)(
        prompt=prompt,
        vocabulary=target.vocabulary,
        overhead=overhead,
        budget=min(budget or DEFAULT_BUDGET, room),
    )

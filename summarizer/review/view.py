"""What a tab is looking at. It is all in the address, so tabs never disturb each other."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Self

from summarizer.entry import STATUSES
from summarizer.errors import UsageError
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.filters import STATES
from summarizer.kb.queue import ORDERS, Queue

TABS = {"todo": ("pending", "stale"), **{state: (state,) for state in STATES}, "all": ()}


@dataclass(frozen=True, slots=True, kw_only=True)
class View:
    """Each field is the parameter of its name; an empty one is unset."""

    q: str = ""
    state: str = ""
    status: str = ""
    min: str = ""
    max: str = ""
    signature: str = ""
    order: str = ""
    blind: str = ""

    @classmethod
    def read(cls, values: Mapping[str, str]) -> Self:
        view = cls(**{name: values.get(name, "").strip() for name in asdict(cls())})
        _one_of("state", view.state, TABS)
        _one_of("status", view.status, STATUSES)
        _one_of("order", view.order, ORDERS)
        probability(view.min)
        probability(view.max)
        return view

    @property
    def parameters(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}

    @property
    def tab(self) -> str:
        return self.state or ("all" if self.q else "todo")

    @property
    def narrowed(self) -> bool:
        return any((self.q, self.status, self.min, self.max, self.signature))

    def queue(self, kb: KnowledgeBase) -> Queue:
        filters = Filters(
            statuses=(self.status,) if self.status else (),
            states=TABS[self.tab],
            min_confidence=probability(self.min),
            max_confidence=probability(self.max),
            signature=self.signature or None,
            include_rejected=True,
        )
        order = self.order or "uncertain"
        return Queue(kb.database, filters, order=order, search=self.q, blind=bool(self.blind))


def probability(text: str) -> float | None:
    if not text:
        return None
    try:
        if 0 <= (number := float(text)) <= 1:
            return number
    except ValueError:
        pass
    raise UsageError(f"A confidence is a number from 0 to 1, not {text!r}.")


def _one_of(name: str, value: str, choices: Collection[str]) -> None:
    if value and value not in choices:
        raise UsageError(f"The {name} is one of {', '.join(choices)}, not {value!r}.")

"""What a tab is looking at. It is all in the address, so tabs never disturb each other."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Self

from summarizer.entry import STATUSES
from summarizer.errors import UsageError
from summarizer.facts.error_lines import errors_in
from summarizer.facts.families import shipped_families
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.queue import ORDERS, TABS, Queue

FIELD_PREFIX = "field."  # Before a declared field's name, in the address and in the edit form.
DOUBTED = {"yes": True, "no": False}
LONGEST_FILTER = 2000  # Characters. Every link of a page repeats the filters.
GAP = "[…]"


@dataclass(frozen=True, slots=True, kw_only=True)
class View:
    """Each text is the parameter of its name, and is empty where that is unset."""

    q: str = ""
    state: str = ""
    status: str = ""
    min: str = ""
    max: str = ""
    signature: str = ""
    family: str = ""
    doubted: str = ""
    order: str = ""
    blind: str = ""
    declared: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, values: Mapping[str, str]) -> Self:
        given = {name: _shortened(text) for name, text in values.items() if text.strip()}
        declared = {
            name.removeprefix(FIELD_PREFIX): text
            for name, text in given.items()
            if name.startswith(FIELD_PREFIX)
        }
        view = cls(declared=declared, **{name: given.get(name, "") for name in _TEXTS})
        _one_of("state", view.state, TABS)
        _one_of("status", view.status, STATUSES)
        _one_of("order", view.order, ORDERS)
        _one_of("family", view.family, [family.name for family in shipped_families()])
        _one_of("doubt filter", view.doubted, DOUBTED)
        typed_confidence(view.min)
        typed_confidence(view.max)
        return view

    @property
    def parameters(self) -> dict[str, str]:
        texts = {name: text for name in _TEXTS if (text := getattr(self, name))}
        return texts | {FIELD_PREFIX + name: text for name, text in self.declared.items()}

    @property
    def tab(self) -> str:
        return self.state or ("all" if self.q else "todo")

    @property
    def in_words(self) -> dict[str, str]:
        """Each filter that is in force, by its parameter."""
        words = {
            "q": f"Search: {self.q}",
            "signature": f"Error: {self.signature}",
            "family": f"Family: {self.family}",
            "status": f"Status: {self.status.replace('_', ' ')}",
            "min": f"Confidence from {self.min}",
            "max": f"Confidence up to {self.max}",
            "doubted": "Doubted" if DOUBTED.get(self.doubted) else "Undoubted",
        } | {FIELD_PREFIX + name: f"{name}: {text}" for name, text in self.declared.items()}
        in_force = self.parameters.keys() & (("signature", "family") if self.blind else words)
        return {name: text for name, text in words.items() if name in in_force}

    @property
    def shortened(self) -> bool:
        return GAP in self.q or GAP in self.signature

    def queue(self, kb: KnowledgeBase) -> Queue:
        filters = Filters(
            statuses=(self.status,) if self.status else (),
            min_confidence=typed_confidence(self.min),
            max_confidence=typed_confidence(self.max),
            signatures=(self.signature,) if self.signature else (),
            families=(self.family,) if self.family else (),
            doubted=DOUBTED.get(self.doubted),
            fields=tuple(self.declared.items()),
        )
        return Queue(
            kb.database,
            filters,
            tab=self.tab,
            order=self.order,
            search=self.q,
            blind=bool(self.blind),
        )


_TEXTS = tuple(item.name for item in fields(View) if item.name != "declared")


def typed_confidence(text: str) -> float | None:
    if not text:
        return None
    try:
        if 0 <= (number := float(text)) <= 1:
            return number
    except ValueError:
        pass
    raise UsageError(f"A confidence is a number from 0 to 1, not {text[:40]!r}.")


def _shortened(text: str) -> str:
    """Of a long paste, this keeps the error lines and the end, where a traceback tells most."""
    text = text.replace("\r\n", "\n").strip()
    if len(text) <= LONGEST_FILTER:
        return text
    errors = "\n".join(error.text for error in errors_in(text))
    half = (LONGEST_FILTER - len(GAP)) // 2 - 1
    return f"{(errors or text)[:half]}\n{GAP}\n{text[-half:]}"


def _one_of(name: str, value: str, choices: Collection[str]) -> None:
    if value and value not in choices:
        raise UsageError(f"The {name} is one of {', '.join(choices)}, not {value!r}.")

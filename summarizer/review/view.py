"""What a tab is looking at. It is all in the address, so tabs never disturb each other."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Self

from summarizer.entry import STATUSES
from summarizer.errors import UsageError
from summarizer.facts.error_lines import errors_in
from summarizer.facts.families import Family, shipped_families
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.queue import ORDERS, TABS, Queue

FIELD_PREFIX = "field."  # Before a declared field's name, in the address and in the edit form.
TAB_NAMES = {tab: tab.capitalize() for tab in TABS} | {"todo": "To review", "held": "Held back"}
DOUBTED = {"yes": True, "no": False}
LONGEST_FILTER = 2000  # Characters. Every link of a page repeats the filters.
GAP = "[…]"
ROUNDING_ERROR = 1e-6  # Larger than any of floating point, and smaller than any in a confidence.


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
    page: str = ""  # Of the list, which the way back from an entry leads to.
    article: str = ""  # The article from which an entry was opened, and the place on its page.
    anchor: str = ""
    declared: dict[str, str] = field(default_factory=dict)
    own_families: tuple[Family, ...] = ()  # These come from the command, and not from the address.

    @classmethod
    def read(cls, values: Mapping[str, str], own_families: tuple[Family, ...] = ()) -> Self:
        given = {name: _shortened(text) for name, text in values.items() if text.strip()}
        declared = {
            name.removeprefix(FIELD_PREFIX): text
            for name, text in given.items()
            if name.startswith(FIELD_PREFIX)
        }
        texts = {name: given.get(name, "") for name in _TEXTS}
        view = cls(declared=declared, own_families=own_families, **texts)
        _one_of("state", view.state, TABS)
        _one_of("status", view.status, STATUSES)
        _one_of("order", view.order, ORDERS)
        _one_of("family", view.family, [family.name for family in view.families])
        _one_of("doubt filter", view.doubted, DOUBTED)
        typed_confidence(view.min)
        typed_confidence(view.max)
        return view

    @property
    def families(self) -> tuple[Family, ...]:
        return self.own_families or shipped_families()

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
            "family": f"Family: {readable(self.family.replace('-', ' '))}",
            "status": f"Status: {readable(self.status)}",
            "min": f"Confidence from {self.min}",
            "max": f"Confidence up to {self.max}",
            "doubted": "Doubted" if DOUBTED.get(self.doubted) else "Undoubted",
        }
        for name, text in self.declared.items():
            value = {"null": "Not given", "true": "Yes", "false": "No"}.get(text) or readable(text)
            words[FIELD_PREFIX + name] = f"{readable(name)}: {value}"
        in_force = self.parameters.keys() & (("signature", "family") if self.blind else words)
        return {name: text for name, text in words.items() if name in in_force}

    @property
    def shortened(self) -> bool:
        return GAP in self.q or GAP in self.signature

    def queue(self, kb: KnowledgeBase) -> Queue:
        low, high = typed_confidence(self.min), typed_confidence(self.max)
        filters = Filters(
            statuses=(self.status,) if self.status else (),
            min_confidence=None if low is None else least_shown_from(low),
            max_confidence=None if high is None else most_shown_up_to(high),
            signatures=(self.signature,) if self.signature else (),
            families=(self.family,) if self.family else (),
            own_families=self.own_families,
            doubted=DOUBTED.get(self.doubted),
            fields=tuple(self.declared.items()),
        )
        return kb.queue(
            filters, tab=self.tab, order=self.order, search=self.q, blind=bool(self.blind)
        )


_TEXTS = tuple(item.name for item in fields(View) if item.type is str)


def readable(name: str) -> str:
    """A name or a listed value as a reader is shown it. Capitals in it, as in `GPU`, stay."""
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def shown_confidence(confidence: float) -> str:
    """Pages round a confidence to hundredths, and their bounds go by what they show."""
    return f"{confidence + ROUNDING_ERROR:.2f}"


def least_shown_from(bound: float) -> float:
    return (math.ceil(100 * bound - ROUNDING_ERROR) - 0.5) / 100 - ROUNDING_ERROR


def most_shown_up_to(bound: float) -> float:
    return (math.floor(100 * bound + ROUNDING_ERROR) + 0.5) / 100 - ROUNDING_ERROR


def typed_confidence(text: str) -> float | None:
    if not text:
        return None
    try:
        if 0 <= (number := float(text)) <= 1:
            return number
    except ValueError:
        pass
    raise UsageError(f"A confidence is a number from 0 to 1, such as 0.9, and not {text[:40]!r}.")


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

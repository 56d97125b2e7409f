"""What verification makes of a model's answer."""

from dataclasses import dataclass

from summarizer.ask.drafting import with_warning
from summarizer.entry import Entry


@dataclass(frozen=True, slots=True)
class Verified:
    entry: Entry  # It is fit to store, whatever the model said.
    refusals: tuple[str, ...] = ()  # What to tell the model, where asking again is worthwhile.
    fell_back: bool = False  # The model's fix is not in the entry.
    support: float = 1.0  # The share of the fix's words that its posts have.


def fallen_back(entry: Entry, refusals: tuple[str, ...], failed: str = "verification") -> Verified:
    """The warning does not repeat the refusals, which would carry the invention into the entry."""
    result = "the post's own sentences are given" if entry.fix else "no fix is given"
    warning = f"The model's fix failed {failed}, so {result}."
    return Verified(with_warning(entry, warning), refusals, fell_back=True)


def better_of(first: Verified, second: Verified) -> Verified:
    """A second answer replaces the first, unless it loses a fix that the first had right."""
    return first if second.fell_back and not first.fell_back else second

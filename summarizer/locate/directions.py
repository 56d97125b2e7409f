"""Which way a piece of advice points: "lower" and "smaller" agree, and "raise" opposes both."""

import re
from typing import NamedTuple

from summarizer.locate.terms import FUNCTION_WORDS, stem, tokens_of

_SWITCHED_OFF = r"off|false|(?:(?<==)|(?<== )|(?<=to ))(?:0(?!\.\d)|zero)"
# For each scale, the English words for its two ends.
_SCALES = {
    "amount": (
        r"reduc(?:e[sd]?|ing)|lower(?:s|ed|ing)?|decreas(?:e[sd]?|ing)|small(?:er)?|fewer|less"
        r"|halv(?:e[sd]?|ing)|shr[iau]nk(?:ing)?|cut(?:ting)?(?: down| back)?|shorte(?:r|n\w*)"
        r"|(?:turn|scale|bring|dial)\w* down|too (?:large|big|high|many|long)",
        r"increas(?:e[sd]?|ing)|rais(?:e[d]?|ing)|larger|bigger|higher|longer|enlarg\w+|more"
        r"|(?:turn|scale|dial)\w* up|doubl(?:e|ing)(?= (?:the|your))|too (?:small|low|few|short)",
    ),
    "version": (
        r"downgrad\w+|older|roll\w* ?back|revert\w*|(?:go|going|went) back|too new"
        r"|(?:earlier|previous|lower)(?= (?:\w+ )?(?:version|release))",
        r"upgrad\w+|updat(?:e|ed|ing)(?! the (?:weight|param))|newe(?:r|st)|latest|too old|outdated"
        r"|(?:more |most )?(?:recent|later|higher)(?= (?:\w+ )?(?:version|release))",
    ),
    "use": (
        r"disabl\w+|(?:turn|switch)\w* off|remov(?:e[sd]?|ing)|delet(?:e[sd]?|ing)|uninstall\w*"
        r"|unset\w*|get rid of|comment\w* out|(?:should|must)(?: not|n't)|avoid\w*|never"
        rf"|^(?:do not|don't|stop|drop)|{_SWITCHED_OFF}",
        r"enabl\w+|(?:turn|switch)\w* on|true",
    ),
    "order": (r"before", r"after"),
    "device": (r"(?:to|on|onto) (?:the )?cpu", r"(?:to|on|onto) (?:the )?gpu"),
}
_ENDS = [(scale, end) for scale in _SCALES for end in (-1, 1)]
# Versions come first, since "a lower version" is no amount.
_ENDS.sort(key=lambda pair: pair[0] != "version")
_ANY = re.compile(
    r"\b(?:" + "|".join(f"({_SCALES[scale][end > 0]})" for scale, end in _ENDS) + r")\b"
)
# What follows one of these is a reason, an aim or the rejected choice, and not the advice itself.
_ASIDE = re.compile(
    r"\b(?:because|since|so that|so (?=the|it|you)|which|until|otherwise|instead of|rather than"
    r"|in order to|to (?:avoid|save|free|fix|prevent|reduce|lower|solve)|for (?:example|instance))"
    r"\b|[.!?;](?:\s|$)|\n"
)


# In `torch.cuda.empty_cache`, the last name is the advice and the others only lead to it.
_QUALIFIER = re.compile(r"\b[a-z_]\w*\.(?=[a-z_])")
_FILLER = FUNCTION_WORDS | frozenset(
    """add adding apply call calling change changing code error fix fixed fixes help helped helps
    install installing instead issue release version
    make making pass passing problem put run running set setting solution solve solved
    switch switching value work worked works wrap wrapping""".split()  # noqa: SIM905
)


class Advice(NamedTuple):
    main: frozenset[str]  # The stems of the first clause, less the words that give a direction.
    rest: frozenset[str]
    directions: dict[str, int]  # For each scale that the first clause is about, -1 or 1.
    unwanted: str | None  # The stem of what it says to do without.

    def opposes(self, other: "Advice") -> bool:
        if any(other.directions.get(scale, end) != end for scale, end in self.directions.items()):
            return True
        # Advice that names a thing and gives no direction is advice to use it.
        return any(
            one.unwanted in two.main and "use" not in two.directions
            for one, two in ((self, other), (other, self))
        )


def read_advice(text: str) -> Advice:
    text = text.lower().replace("’", "'").replace("`", "").strip()
    aside = _ASIDE.search(text, min(len(text), 8))
    main = text[: aside.start()] if aside else text
    directions: dict[str, int] = {}
    unwanted: list[str] = []
    for match in _ANY.finditer(main):
        scale, end = _ENDS[(match.lastindex or 1) - 1]
        if (scale, end) == ("use", -1) and scale not in directions:
            trails = re.fullmatch("off|false|0|zero", match[0])
            unwanted = (
                _stems(main[: match.start()])[::-1] if trails else _stems(main[match.end() :])
            )
        directions.setdefault(scale, end)
    stems = frozenset(_stems(_ANY.sub(" ", _QUALIFIER.sub(" ", main))))
    rest = frozenset(_stems(" ".join((*_QUALIFIER.findall(main), text[len(main) :])))) - stems
    return Advice(stems, rest, directions, next(iter(unwanted), None))


def _stems(text: str) -> list[str]:
    """Names are split, so that `batch_size` and "batch size" agree."""
    words = tokens_of(text.replace("_", " "))
    return [stem(word) for word in words if word not in _FILLER and not word.isdigit()]

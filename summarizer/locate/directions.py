"""Which way a piece of advice points: "lower" and "smaller" agree, and "raise" opposes both."""

import functools
import re
from typing import NamedTuple

from summarizer.locate.cues import ADVISING, cues_in, words_of
from summarizer.locate.terms import tokens_of
from summarizer.words import STOP_WORDS, stem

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
    r"\b"
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;]\s+")
_CHANGES_VERSION = re.compile(r"\b(?:up|down)grad")
_VERSION = re.compile(r"(?<![\d.])[1-9]\d*\.\d+")


# In `torch.cuda.empty_cache`, the last name is the advice and the others only lead to it.
_QUALIFIER = re.compile(r"\b[a-z_]\w*\.(?=[a-z_])")
_FILLER = STOP_WORDS | frozenset(
    """add adding apply call calling change changing code error fix fixed fixes help helped helps
    install installing instead issue release version
    make making pass passing problem put run running set setting solution solve solved
    switch switching value work worked works wrap wrapping""".split()  # noqa: SIM905
)


class Advice(NamedTuple):
    """The main clause opens the first sentence that advises, or else the text."""

    main: frozenset[str]  # Its stems, less the words that give a direction.
    rest: frozenset[str]
    directions: dict[str, int]  # For each scale that the main clause is about, -1 or 1.
    unwanted: str | None  # The stem of what it says to do without.
    versions: frozenset[str]

    def opposes(self, other: "Advice") -> bool:
        if any(other.directions.get(scale, end) != end for scale, end in self.directions.items()):
            return True
        # With no direction given, one version may be an upgrade and the other a downgrade.
        differ = self.versions and other.versions and self.versions.isdisjoint(other.versions)
        if differ and not self.directions.keys() & other.directions.keys():
            return True
        # Advice that names a thing and gives no direction is advice to use it.
        return any(
            one.unwanted in two.main and "use" not in two.directions
            for one, two in ((self, other), (other, self))
        )


# A report reads the same texts for a family of errors and again for each of its signatures.
@functools.lru_cache(maxsize=5_000)
def read_advice(text: str) -> Advice:
    sentences = _SENTENCE_END.split(text.lower().replace("’", "'").replace("`", "").strip())
    chosen = next(filter(_advises, sentences), sentences[0]) if sentences[1:] else sentences[0]
    aside = _ASIDE.search(chosen, min(len(chosen), 8))
    main = chosen[: aside.start()] if aside else chosen
    directions: dict[str, int] = {}
    unwanted: list[str] = []
    for match in _ANY.finditer(main):
        scale, end = _ENDS[(match.lastindex or 1) - 1]
        if (scale, end) == ("use", -1) and scale not in directions:
            trails = re.fullmatch("off|false|0|zero", match[0])
            unwanted = (
                _things(main[: match.start()])[-1:] if trails else _things(main[match.end() :])
            )
        directions.setdefault(scale, end)
    # "Upgrade to the latest version" names no thing, so its direction is all that it says.
    stems = frozenset(_things(main) or directions)
    rest = frozenset(_stems(_ANY.sub(" ", " ".join(sentences)))) - stems
    versions = frozenset(_VERSION.findall(main))
    return Advice(stems, rest, directions, next(iter(unwanted), None), versions)


def _advises(sentence: str) -> bool:
    cues = cues_in(words_of(sentence), question=False)
    return bool(cues & ADVISING or _CHANGES_VERSION.search(sentence))


def _things(clause: str) -> list[str]:
    return _stems(_ANY.sub(" ", _QUALIFIER.sub(" ", clause)))


def _stems(text: str) -> list[str]:
    """Names are split, so that `batch_size` and "batch size" agree."""
    words = tokens_of(text.replace("_", " "))
    return [stem(word) for word in words if word not in _FILLER and not word.isdigit()]

"""Finds cue phrases in a sentence, minding negation and hope."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence

from summarizer.locate.phrases import PHRASES

_WORD = re.compile(r"`[^`\n]+`|https?://[^\s)]+|@[\w.-]*\w|[^\W\d]\w*(?:'[a-z]+)?|[,;:(]|\s[-–—]\s")
_BREAKS = frozenset(",;:(")
_SPELT_OUT: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("can't", "cant", "cannot"), ("can", "not")),
    **dict.fromkeys(("won't", "wont"), ("will", "not")),
    **{
        verb + ending: (verb, "not")
        for verb in ("do", "does", "did", "is", "was", "are", "were", "has", "have", "had")
        for ending in ("n't", "nt")
    },
    **{f"{verb}n't": (verb, "not") for verb in ("could", "would", "should", "must", "need")},
    **{
        f"{subject}'{short}": (subject, full)
        for subject in ("i", "you", "we", "they", "it", "that", "there", "what", "here")
        for short, full in dict(m="am", re="are", s="is", ve="have", ll="will", d="would").items()  # noqa: C408
    },
    "im": ("i", "am"),
    "thats": ("that", "is"),
    "u": ("you",),
}
_NEGATIONS = frozenset({"not", "never", "nothing", "none", "neither", "nor", "hardly"})
_UNREAL = frozenset(
    "if whether hope hopefully hoping should would might may could will until unless how when "  # noqa: SIM905
    "once want trying try need can".split()
)
_HYPOTHETICAL = frozenset({"if", "why", "whether", "unless"})
_ELSEWHERE = frozenset({"previously", "earlier", "only", "sometimes", "partially", "partly"})
_NEGATION_REACH = 3
_MEANS_REACH = 11
_Phrase = tuple[tuple[str, ...], str, str]  # Its words, its cue, and its third word if any.


def words_of(sentence: str) -> list[str]:
    found = _WORD.findall(sentence.lower().replace("’", "'"))
    return list(itertools.chain.from_iterable(map(_plain_words, found)))


@functools.lru_cache(maxsize=50_000)
def _plain_words(word: str) -> tuple[str, ...]:
    if word[0] == "`":
        # Debugging switches are cues even when written as code.
        return (next((w for w in _WORD.findall(word[1:-1]) if w in _switches()), "CODE"),)
    if word[0] == "@":
        return ("NAME",)  # No weight is ever tied to a person.
    if word[0].isspace():
        return (",",)
    return _SPELT_OUT.get(word, ("URL" if "://" in word else word,))


def cues_in(words: Sequence[str], *, question: bool) -> frozenset[str]:
    found = {"question"} if question else set()
    index = _index()
    padded = (*words, "", "")
    clause = 0
    for position, word in enumerate(words):
        if word in _BREAKS:
            clause = position + 1
            continue
        by_next = index.get(word)
        if by_next is None and position != clause:
            continue
        matches = by_next.get(padded[position + 1]) or by_next.get("", ()) if by_next else ()
        if position == clause:
            matches += index["^"].get(word, ())
        third = padded[position + 2]
        for phrase, cue, needed in matches:
            if (needed and needed != third) or padded[position : position + len(phrase)] != phrase:
                continue
            if cue in ("success", "found", "shipped"):
                found.update(_as_reported(cue, words, clause, position, question))
            elif cue != "failure" or not _HYPOTHETICAL.intersection(words[clause:position]):
                found.add(cue)
    if _reports_a_means(words) and not question:
        found.add("found")
    return _shared(frozenset(found))


@functools.lru_cache(maxsize=4096)
def _shared(cues: frozenset[str]) -> frozenset[str]:
    """Equal sets become one object, which is pickled once."""
    return cues


def _as_reported(
    cue: str, words: Sequence[str], clause: int, position: int, question: bool
) -> tuple[str, ...]:
    before = words[clause:position]
    if "but" in before:
        before = before[before.index("but") :]
    if _NEGATIONS.intersection(before[-_NEGATION_REACH:]):
        return () if "if" in before else ("failure" if cue == "success" else "trouble",)
    if (question and words[0] != "thanks") or (cue != "shipped" and _UNREAL.intersection(before)):
        return ()
    # "It works when I ..." or "only works on ..." describes the symptom, and is no cure.
    if cue == "success" and ({"when", "if"} & {*words[:1]} or _ELSEWHERE.intersection(words)):
        return ("works_elsewhere",)
    return (cue,)


def _reports_a_means(words: Sequence[str]) -> bool:
    """A sentence such as "I got past it by pinning the version"."""
    if "by" not in words or "i" not in words:
        return False
    by = words.index("by")
    before = {*words[:by]}
    if by > _MEANS_REACH:
        return False
    doubt = (
        _NEGATIONS | (_UNREAL - {"can", "could"}) | {"tried", "am", "reproduce", "started", "think"}
    )
    return "i" in before and not before & doubt and "".join(words[by + 1 : by + 2]).endswith("ing")


def _expansions(phrase: str) -> Iterator[tuple[str, ...]]:
    slots = [
        [*slot.strip("[]").split("|"), *([""] if slot[0] == "[" else [])]
        for slot in phrase.replace("COMMA", ",").split()
    ]
    return (tuple(filter(None, words)) for words in itertools.product(*slots))


@functools.cache
def _index() -> dict[str, dict[str, tuple[_Phrase, ...]]]:
    """Phrases by their first two words: a look-up a word is far quicker than a regex a cue."""
    index: dict[str, dict[str, tuple[_Phrase, ...]]] = {}
    for cue, phrases in PHRASES.items():
        for words in itertools.chain.from_iterable(map(_expansions, phrases.split(","))):
            by_next, second = index.setdefault(words[0], {}), "".join(words[1:2])
            phrase = words[1:] if words[0] == "^" else words
            by_next[second] = (*by_next.get(second, ()), (phrase, cue, "".join(phrase[2:3])))
    for by_next in index.values():
        for second in by_next.keys() - {""}:
            by_next[second] += by_next.get("", ())
    return index


@functools.cache
def _switches() -> frozenset[str]:
    return frozenset(word for word in re.findall(r"\w+", PHRASES["debugging"]) if "_" in word)

"""Finds cue phrases in a sentence, minding negation and hope."""

import bisect
import functools
import itertools
import re
from collections.abc import Sequence
from typing import Any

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
_OUTCOMES = frozenset({"success", "found", "shipped"})
# A tree of phrases maps each word that may come next to the tree of what may follow it. Under
# `_CUES` it holds the cues of the phrases that end there.
_Tree = dict[str, Any]
_CUES = "="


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
    tree, padded = _phrase_tree(), (*words, "")
    clauses = [0, *[place for place, word in enumerate(words, 1) if word in _BREAKS]]
    begun = [(start, node) for start, node in enumerate(map(tree.get, words)) if node]
    begun += [(start, node) for start in clauses if (node := tree["^"].get(padded[start]))]
    for start, node in begun:
        end = start
        while node:
            for cue in node.get(_CUES, ()):
                if cue in _OUTCOMES or cue == "failure":
                    clause = clauses[bisect.bisect_right(clauses, start) - 1]
                    found.update(_as_reported(cue, words, words[clause:start], question))
                else:
                    found.add(cue)
            end += 1
            node = node.get(padded[end])
    if _reports_a_means(words) and not question:
        found.add("found")
    return _shared(frozenset(found))


@functools.lru_cache(maxsize=4096)
def _shared(cues: frozenset[str]) -> frozenset[str]:
    """Equal sets become one object, which is pickled once."""
    return cues


def _as_reported(
    cue: str, words: Sequence[str], before: Sequence[str], question: bool
) -> tuple[str, ...]:
    """What is left of a cue once the words `before` it in its clause are taken into account."""
    if cue == "failure":
        return () if _HYPOTHETICAL.intersection(before) else (cue,)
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


@functools.cache
def _phrase_tree() -> _Tree:
    """One look-up for each word of a sentence is far quicker than one pattern for each cue."""
    tree: _Tree = {}
    for cue, phrases in PHRASES.items():
        for phrase in phrases.split(","):
            ends = [tree]
            for slot in phrase.replace("COMMA", ",").split():
                choices = slot.strip("[]").split("|")
                skipping = ends if slot[0] == "[" else []
                ends = [end.setdefault(word, {}) for end in ends for word in choices] + skipping
            for end in ends:
                end[_CUES] = (*end.get(_CUES, ()), cue)
    return tree


@functools.cache
def _switches() -> frozenset[str]:
    return frozenset(word for word in re.findall(r"\w+", PHRASES["debugging"]) if "_" in word)

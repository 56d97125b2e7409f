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
_OUTCOMES = frozenset({"success", "found", "shipped", "failure", "passed"})
_ADMISSIONS = frozenset({"request", "unknown"})
_SUGGESTING = frozenset({"you", "would", "suggest", "recommend", "think", "guess", "but", "so"})
_NOT_GERUNDS = frozenset({"everything", "nothing", "something", "anything", "thing", "working"})
ADVISING = frozenset({"advice", "imperative", "trial", "shipped"})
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
        return ("NAME",)  # Hiding the name keeps any fitted weight from depending on a person.
    if word[0].isspace():
        return (",",)
    return _SPELT_OUT.get(word, ("URL" if "://" in word else word,))


def cues_in(words: Sequence[str], *, question: bool) -> frozenset[str]:
    found = {"question"} if question else set()
    clauses = [0, *[place for place, word in enumerate(words, 1) if word in _BREAKS]]
    phrases = _phrases_in(words, clauses)
    for cue, start, end in phrases:
        clause = clauses[bisect.bisect_right(clauses, start) - 1]
        if cue in _OUTCOMES:
            found.update(_as_reported(cue, words, words[clause:start], words[end:], question))
        elif cue in _ADMISSIONS:
            if question or not _advises_anyway(words, end, phrases):
                found.add(cue)
        elif cue != "advice" or not _is_own_plan(words[clause:start], words[start : end + 1]):
            found.add(cue)
    if "passed" in found:
        found.discard("retraction")  # "It is back" is bad news, but "it is back up" is not.
    if not question and _reports_a_means(words):
        found |= {"found", "remedy"}
    elif found & {"success", "passed"} and _names_an_action(words, clauses):
        found.add("remedy")
    return _shared(frozenset(found))


def _phrases_in(words: Sequence[str], clauses: list[int]) -> list[tuple[str, int, int]]:
    """The cue of each phrase, with the places at which the phrase starts and ends."""
    tree, padded = _phrase_tree(), (*words, "")
    begun = [(start, node) for start, node in enumerate(map(tree.get, words)) if node]
    begun += [(start, node) for start in clauses if (node := tree["^"].get(padded[start]))]
    phrases = []
    for start, node in begun:
        end = start
        while node:
            end += 1
            if _CUES in node:
                phrases += [(cue, start, end) for cue in node[_CUES]]
            node = node.get(padded[end])
    return phrases


def _advises_anyway(words: Sequence[str], end: int, phrases: list[tuple[str, int, int]]) -> bool:
    """As in "I don't know what you need it for, but you should ...", which asks for nothing."""
    if "but" not in words[end:]:
        return False
    but = words.index("but", end)
    return any(cue in ADVISING and start > but for cue, start, _ in phrases)


def _is_own_plan(before: Sequence[str], phrase: Sequence[str]) -> bool:
    """There is no advice in "I will try" or "I would like", as there is in "I would try"."""
    if phrase[0] == "try":
        return "i" in before and _SUGGESTING.isdisjoint(before)
    return phrase[0] == "i" and phrase[-1] in ("like", "love", "appreciate", "expect")


def _names_an_action(words: Sequence[str], clauses: list[int]) -> bool:
    """As in "Removing it helped", or "It went away after rebooting"."""
    openers = [*clauses, *[n for n, word in enumerate(words, 1) if word in ("by", "after", "but")]]
    opening = (words[place] for place in openers if place < len(words))
    return any(word.endswith("ing") and word not in _NOT_GERUNDS for word in opening)


@functools.lru_cache(maxsize=4096)
def _shared(cues: frozenset[str]) -> frozenset[str]:
    """Returns one object for equal sets, which saves memory and time in pickling."""
    return cues


def _as_reported(
    cue: str, words: Sequence[str], before: Sequence[str], after: Sequence[str], question: bool
) -> tuple[str, ...]:
    """What is left of a cue given the words `before` it in its clause and those `after` it."""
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
    if cue == "success" and _is_no_cure(words, after):
        return ()
    return (cue,)


def _is_no_cure(words: Sequence[str], after: Sequence[str]) -> bool:
    """As in "We are working on it", or in "That works too, but ...", which only grants a point."""
    last, following = words[-len(after) - 1], " ".join(after[:2])
    if last == "working" and following in ("on it", "on a", "on this", "on that", "on an"):
        return True
    return following.startswith(("too ", "as well", "in theory")) and "but" in after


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

"""Tells by their words which errors, questions and fixes are alike. It stands in for a model."""

import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import chain

from summarizer.facts.signatures import codes_in
from summarizer.locate.directions import Advice, read_advice
from summarizer.locate.terms import URL, stems_of, tokens_of
from summarizer.words import STOP_WORDS

COMPARED = 4  # A newcomer is compared with this many of a group's first members.
CANDIDATES = 6  # The groups that it is compared with, which share most words with it.
MOST_PER_WORD = 60  # Items remembered for one word. A commoner word tells little.

# The share of all their words that two signatures must have in common.
SAME_IN_FAMILY, SAME_OUTSIDE = 0.6, 0.8
LEAST_OPENING = 4  # Words. A signature that another continues must have as many to match it.
_PLACEHOLDER = re.compile(r"\bN(?:D|th)?\b|<\w+>|\+\w+|(?i:\b(?:runtime|fatal )?error\b)")
# A quoted name, a library or a code tells one fault from another, however alike the rest is.
_NAME = re.compile(
    r"(?<!\w)'[^']+'|[\w+-]+\.(?:so|dll|dylib)\b"
    r"|\b(?:[A-Z]+\d{3,}|[A-Z]+_[A-Z_]+|cudaError[A-Z]\w+|(?:Errno|WinError) \d+)\b"
)
_BUT_FOUND = re.compile(r"\bbut (?:found|got|received)\b")
_IGNORED = STOP_WORDS - {"no", "not", "cannot"}

SAME_TITLE = 0.8  # The cosine of two titles' words, with rare words counting for more.
RARITY_FLOOR = 20  # Added to the number of titles, so that in a tiny forum no word is common.
# These say that a thread is a question, and not what it asks.
_ASKING = stems_of(
    "solved question questions help problem issue error best proper properly correct correctly"
    " possible anyone newbie beginner urgent"
)

SAME_ADVICE = 0.58
# "Restart the server" and "restart the client" share half of their words, and are two remedies.
ONE_WORD_SHARED = 0.8
REST_WEIGHT = 0.3  # Outside the main clause stand reasons and examples, which count for less.
DIRECTION_WEIGHT = 0.6
MOST_CHARACTERS = 600

# 1 or more where two items are alike enough, and None where they must never share a group.
Likeness = Callable[[int, int], float | None]
Groups = list[list[int]]  # Positions in the list that was given.


def alike_errors(signatures: Sequence[str], families: Sequence[str | None]) -> Groups:
    ordered = [_words_of_error(each) for each in signatures]
    words = [frozenset(each) for each in ordered]
    names = [frozenset(_NAME.findall(each)) for each in signatures]
    codes = [codes_in(each) for each in signatures]

    def likeness(one: int, other: int) -> float | None:
        if families[one] != families[other] or codes[one] != codes[other]:
            return None
        if names[one] - names[other] and names[other] - names[one]:
            return None
        shorter, longer = sorted((ordered[one], ordered[other]), key=len)
        if len(shorter) >= LEAST_OPENING and longer[: len(shorter)] == shorter:
            return 1.0
        shared = len(words[one] & words[other]) / len(words[one] | words[other])
        return shared / (SAME_IN_FAMILY if families[one] else SAME_OUTSIDE)

    return group(words, likeness)


def restates(signature: str, other: str) -> bool:
    """Whether the other has the signature's codes and names, and all its words in their order.
    Errors that are only alike may differ in the word that matters, such as a type."""
    names = set(_NAME.findall(signature))
    if codes_in(signature) != codes_in(other) or not names.issubset(_NAME.findall(other)):
        return False
    words, others = (_words_of_error(_BUT_FOUND.sub("", each)) for each in (signature, other))
    rest = iter(others)
    return len(words) >= LEAST_OPENING and all(word in rest for word in words)


def _words_of_error(signature: str) -> list[str]:
    return [word for word in tokens_of(_PLACEHOLDER.sub(" ", signature)) if word not in _IGNORED]


def says_enough(signature: str) -> bool:
    """A bare name or crash, such as "AssertionError", can stand for any fault. A status code, such
    as "CUDNN_STATUS_BAD_PARAM", names one."""
    return len(tokens_of(signature)) > 2 or ":" in signature or bool(_NAME.search(signature))


def alike_questions(titles: Sequence[str], question_of: Callable[[int], str]) -> Groups:
    """Questions are compared by their titles. The text is read only where two titles are equal."""
    words = [stems_of(title.replace("_", " ")) - _ASKING for title in titles]
    counts = Counter(chain.from_iterable(words))
    worth = {
        word: math.log(1 + (len(titles) + RARITY_FLOOR) / n) ** 2 for word, n in counts.items()
    }
    lengths = [math.sqrt(math.fsum(worth[word] for word in each)) for each in words]

    lines = functools.cache(lambda place: frozenset(question_of(place).splitlines()))

    def is_template(one: int, other: int) -> bool:
        """Whether an equal title is a form's, which both askers have left as it was. The lines
        that both questions have are then the form's too, and say nothing of either."""
        if titles[one] != titles[other]:
            return False
        first = stems_of(" ".join(lines(one) - lines(other)))
        second = stems_of(" ".join(lines(other) - lines(one)))
        shared = first & second
        return not words[one] & shared and 2 * len(shared) < min(len(first), len(second))

    def likeness(one: int, other: int) -> float | None:
        shared = words[one] & words[other]
        # One shared word is a subject, and seldom a question.
        if len(shared) < 2 or is_template(one, other):
            return 0.0
        score = math.fsum(worth[word] for word in shared) / (lengths[one] * lengths[other])
        if score >= SAME_TITLE and read_advice(titles[one]).opposes(read_advice(titles[other])):
            return None
        return score / SAME_TITLE

    return group(words, likeness)


def alike_advice(texts: Sequence[str]) -> Groups:
    """Texts are compared mainly by the first clause that gives advice."""
    advice = [read_advice(_plain(text[:MOST_CHARACTERS])) for text in texts]
    weights = [_weights(each) for each in advice]
    squares = [math.fsum(weight * weight for weight in each.values()) for each in weights]

    def likeness(one: int, other: int) -> float | None:
        if texts[one] == texts[other]:
            return 1 / SAME_ADVICE
        if advice[one].opposes(advice[other]):
            return None
        if not (common := advice[one].main & advice[other].main):
            return 0.0
        both = weights[one].keys() & weights[other].keys()
        shared = math.fsum(weights[one][word] * weights[other][word] for word in both)
        score = shared / math.sqrt(squares[one] * squares[other])
        if len(both) > 1:
            # Halfway between that cosine and the share of the shorter text, so that a remedy
            # matches itself with details added, but not a long text that merely mentions it.
            score = (score + min(shared / min(squares[one], squares[other]), 1)) / 2
        return score * (1.0 if len(common) > 1 else ONE_WORD_SHARED) / SAME_ADVICE

    return group([each.main or [text] for each, text in zip(advice, texts, strict=True)], likeness)


def group(words: Sequence[Collection[str]], likeness: Likeness) -> Groups:
    """Each item in turn joins the most similar group so far, or starts a new one. It meets only a
    few likely groups, so the time grows in proportion to the items."""
    groups: Groups = []
    group_of: dict[int, int] = {}
    with_word: dict[str, list[int]] = defaultdict(list)
    for item, own in enumerate(words):
        # Sorted, since the order of a set would break ties differently in each process.
        shared = Counter(chain.from_iterable(with_word[word] for word in sorted(own)))
        likely = {group_of[other] for other, _ in shared.most_common(CANDIDATES)}
        best, chosen = 1.0, len(groups)
        for number in sorted(likely, reverse=True):
            if (score := _to_group(item, groups[number][:COMPARED], likeness)) >= best:
                best, chosen = score, number
        if chosen == len(groups):
            groups.append([])
        groups[chosen].append(item)
        if len(groups[chosen]) <= COMPARED:
            group_of[item] = chosen
            for word in own:
                if len(with_word[word]) < MOST_PER_WORD:
                    with_word[word].append(item)
    return groups


def _to_group(item: int, others: list[int], likeness: Likeness) -> float:
    """Halfway between the best score and the mean. By the best alone, a group could grow into a
    chain whose ends are not alike."""
    scores = []
    for other in others:
        if (score := likeness(item, other)) is None:
            return 0.0
        scores.append(score)
    return (max(scores) + sum(scores) / len(scores)) / 2


def _plain(text: str) -> str:
    """Each link becomes one word, since links to different pages of a site share most of theirs."""
    text = URL.sub(lambda link: re.sub(r"[\W_]", "", link[0]), text)
    return " ".join(re.sub(r"```\w*", " ", text).split())


def _weights(advice: Advice) -> dict[str, float]:
    return (
        dict.fromkeys(advice.rest, REST_WEIGHT)
        | dict.fromkeys(advice.main, 1.0)
        | {f"{scale} {end}": DIRECTION_WEIGHT for scale, end in advice.directions.items()}
    )

"""Checks that a model's statement says only what given sentences of the thread say.

The checks are lexical and lean towards refusing: a faithful paraphrase that fails costs only its
wording, since the post's own sentences take its place.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from summarizer.locate.links import URL, without_links
from summarizer.locate.segments import Segment, pieces_of
from summarizer.locate.terms import NAME, stem, stems_of, tokens_of
from summarizer.locate.turns import MENTION
from summarizer.verify.clauses import Clause, clauses_of, contradicts

MIN_SOURCE_SHARE = 0.6  # Of a sentence's words; the question may supply the rest.
MAX_NOVEL_SHARE = 0.2  # Of a clause's words, found in neither.
MAX_SOURCE_CHARS = 4000
MAX_EVIDENCE = 4

# A step that the source does not take is an invention however many words surround it. Words on
# one line may stand for each other.
_STEPS = [
    stems_of(line) or frozenset(line.split())
    for line in """increase raise larger bigger higher grow more
    decrease reduce lower smaller less fewer shrink
    upgrade update newer latest recent
    downgrade older revert
    reinstall
    uninstall
    install
    restart reboot
    rebuild recompile
    enable activate
    disable deactivate off
    remove delete drop rid
    clear empty flush
    reset
    before prior
    after afterwards
    inside
    outside
    true
    false
    cpu
    gpu cuda
    always
    minimum min least
    maximum max most""".split("\n")  # noqa: SIM905
]
_FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*|\b[\w.]+=[\w.-]*\w|\b[A-Z]{2,}\w*|\b[a-z]+\d\w*")
_NUMBER = re.compile(r"(?:(\w+)\W{1,3})?(?<![\w.])v?(\d+(?:\.\d+)*(?:e-?\d+)?)", re.I)
_LIST_MARK = re.compile(r"^\s*\d{1,2}[.)]\s", re.M)
_TYPOGRAPHY = str.maketrans('‘’“”"–—', "'''''--")


@dataclass(frozen=True, slots=True)
class Grounding:
    faults: tuple[str, ...]
    evidence: tuple[Segment, ...]  # The source sentences that the statement rests on.
    support: float  # The share of its words that the source has.


def ground(statement: str, source: Sequence[Segment], question: str) -> Grounding:
    """`question` may lend words and names for context, but never the substance."""
    source_text = "\n".join(segment.text[:MAX_SOURCE_CHARS] for segment in source)
    stems_by_segment = {segment: stems_of(segment.text[:MAX_SOURCE_CHARS]) for segment in source}
    said = frozenset().union(*stems_by_segment.values())
    faults = list(_unknown_literals(statement, source_text, question))
    rests_on: dict[Segment, int] = {}
    claimed: set[str] = set()
    context: frozenset[str] | None = None
    for text, code in pieces_of(statement):
        if code:
            lines = [_squeezed(line) for line in text.split("\n") if not line.startswith("```")]
            holders = [s for s in source if any(x and x in _squeezed(s.text) for x in lines)]
            rests_on.update(dict.fromkeys(holders[:1], 1))
            continue
        sentence = MENTION.sub("", without_links(_LIST_MARK.sub("", text)))
        clauses = clauses_of(sentence)
        stems = frozenset().union(*(clause.stems for clause in clauses))
        claimed |= stems
        if context is None and stems - said:
            context = stems_of(question)
        faults += _unsupported(sentence, clauses, said, context or frozenset())
        for clause in clauses:
            if closest := _closest(clause, stems_by_segment):
                rests_on[closest[0][1]] = rests_on.get(closest[0][1], 0) + len(clause.stems)
                if all(contradicts(clause, theirs) for theirs, _ in closest):
                    faults.append(f'"{_brief(sentence)}" changes the sense of the post')
    rests_on |= {s: 1 for url in URL.findall(statement) for s in source if url in s.text}
    if not rests_on:
        faults.append("it names no step or fact from the post")
    best = sorted(rests_on, key=lambda segment: -rests_on[segment])[:MAX_EVIDENCE]
    return Grounding(
        faults=tuple(dict.fromkeys(faults)),
        evidence=tuple(segment for segment in source if segment in best),
        support=len(claimed & said) / len(claimed) if claimed else 1.0,
    )


def quotes(text: str, quote: str) -> bool:
    """Whether `text` holds `quote`, give or take case, spacing, punctuation, links and names."""

    def bare(words: str) -> str:
        return " ".join(tokens_of(MENTION.sub("", without_links(words))))

    if quote.strip() and quote in text:
        return True
    parts = [bare(part) for part in re.split(r"\[…\]|…|\.\.\.", quote)]
    whole = bare(text)
    return any(parts) and all(part in whole for part in parts)


def _closest(clause: Clause, source: dict[Segment, frozenset[str]]) -> list[tuple[Clause, Segment]]:
    """The source's clauses that are most like this one."""
    closest: list[tuple[Clause, Segment]] = []
    best = 0.0
    for segment in sorted(source, key=lambda s: -len(clause.stems & source[s])):
        if len(clause.stems & source[segment]) < max(int(best), 1):
            break
        for other in clauses_of(segment.text[:MAX_SOURCE_CHARS]):
            shared = len(clause.stems & other.stems)
            likeness = shared + shared / (len(clause.stems | other.stems) + 1)
            if likeness > best:
                best, closest = likeness, []
            if likeness == best > 0:
                closest.append((other, segment))
    return closest


def _unsupported(
    sentence: str,
    clauses: Sequence[Clause],
    said: frozenset[str],
    context: frozenset[str],
) -> Iterator[str]:
    stems = frozenset().union(*(clause.stems for clause in clauses))
    worded = stems_of(sentence)
    steps = [step for step in _STEPS if not step.isdisjoint(worded)]
    said = said.union(*(step for step in steps if step & said))
    if (
        len(stems & said) < MIN_SOURCE_SHARE * len(stems)
        or any(not step & said for step in steps)
        or any(len(c.stems - said - context) > MAX_NOVEL_SHARE * len(c.stems) for c in clauses)
        or any(len(c.stems) > 1 and not c.stems & said for c in clauses)
    ):
        extra = [word for word in tokens_of(sentence) if stem(word) in stems - said]
        words = f" ({', '.join(list(dict.fromkeys(extra))[:5])})" if extra else ""
        yield f'"{_brief(sentence)}" says more than the post does{words}'


def _unknown_literals(statement: str, source: str, question: str) -> Iterator[str]:
    for url in URL.findall(statement):
        if url not in URL.findall(f"{source}\n{question}"):
            yield f"the link {url} is not in the post"
    for text, code in pieces_of(statement):
        if code:
            for line in text.split("\n"):
                if not line.startswith("```") and _squeezed(line) not in _squeezed(source):
                    yield f"the code `{_brief(line.strip())}` is not in the post"
            continue
        text = without_links(_LIST_MARK.sub("", text))
        for literal in (*NAME.findall(text), *_FLAG.findall(text)):
            name = literal.strip("`").removesuffix("()")
            if not (_occurs(name, source) or _occurs(name, question)):
                yield f"{literal} is not in the post"
        for before, number in _NUMBER.findall(text):
            if not _number_given(before.lower(), number.lower(), source, question):
                yield f"the number {number} is not in the post"


def _occurs(literal: str, text: str) -> bool:
    parts = re.findall(r"\w+|\S", literal.translate(_TYPOGRAPHY).lower())
    text = text.lower() if literal.isidentifier() else text.translate(_TYPOGRAPHY).lower()
    if literal.isidentifier():
        return bool({parts[0], parts[0] + "s"}.intersection(re.findall(r"\w+", text)))
    if not parts or not all(part in text for part in parts):
        return not parts
    start = r"(?<!\w)" if parts[0][0].isalnum() else ""
    end = r"s?(?!\w)" if parts[-1][-1].isalnum() else ""
    return re.search(start + r"[\s`]*".join(map(re.escape, parts)) + end, text) is not None


def _number_given(before: str, number: str, source: str, question: str) -> bool:
    """The asker's own figure may name their set-up ("RTX 3090") but not replace the answer's."""
    answered = _NUMBER.findall(source.lower())
    if any(number == theirs for _, theirs in answered):
        return True
    named = bool(stems_of(before)) and (before, number) in _NUMBER.findall(question.lower())
    return named and not any(before == word for word, _ in answered)


def _squeezed(text: str) -> str:
    return "".join(text.translate(_TYPOGRAPHY).split())


def _brief(text: str) -> str:
    return text if len(text) <= 70 else text[:67] + "..."

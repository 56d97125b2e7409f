"""What a search is about: the error that it quotes, what it says in words, and the rest."""

import re
from dataclasses import dataclass

from summarizer.entry import ErrorLine
from summarizer.facts.error_lines import errors_in, main_error_in
from summarizer.facts.signatures import signature
from summarizer.kb.words import both_ends, terms_of
from summarizer.locate.links import without_links
from summarizer.thread import lines_of

EDGE = 10_000  # Characters read from each end of a pasted log.
MOST_TERMS = 200
MOST_DETAILS = 24
PLAIN_WORD = re.compile(r"[^\W\d_][^\W_]*(?:['’-]\w+)*[,.?!]*")
PLAIN_SHARE_OF_PROSE = 0.65


@dataclass(frozen=True, slots=True)
class Query:
    error: ErrorLine | None
    signature: str  # Of its main error. A single line is tried as an error, however it looks.
    gist: str  # The main error and the sentences, without code, stack frames and log lines.
    terms: tuple[str, ...]  # Those of the gist.
    details: tuple[str, ...]  # Sizes, paths and stack frames, which tell like errors apart.


def parse(text: str) -> Query:
    lines = [re.sub(r"^(?:> ?)+", "", line) for line in both_ends(text.strip(), EDGE).splitlines()]
    text = "\n".join(lines)
    error = main_error_in(text)
    if error or len(lines) > 1:
        rest = text
        for each in errors_in(text):
            rest = rest.replace(each.text, "")
        # The first line of a question is often its title, which need not read as a sentence.
        sentences = [
            line
            for number, (line, in_code) in enumerate(lines_of(without_links(rest)))
            if not in_code and (_is_prose(line) or not (number or error))
        ]
        gist = " ".join([error.signature if error else "", *sentences]).strip() or text
    else:
        gist = text
    # A signature's placeholders are no words of the query.
    written = terms_of(text)
    terms = [term for term in terms_of(gist) if term in written] or written
    key = error.signature if error else signature(text) if len(lines) == 1 else ""
    # The error line's own details come first, and then the frames nearest to it.
    nearest = dict.fromkeys([*terms_of(error.text if error else ""), *reversed(written)])
    known = set(terms_of(key) if len(lines) == 1 else terms)
    details = [term for term in nearest if term not in known]
    return Query(error, key, gist, tuple(terms[:MOST_TERMS]), tuple(details[:MOST_DETAILS]))


def _is_prose(line: str) -> bool:
    words = line.split()
    plain = sum(bool(PLAIN_WORD.fullmatch(word)) for word in words)
    return not line.startswith(("  ", "\t")) and plain > PLAIN_SHARE_OF_PROSE * len(words)

"""What a search is about: the error that it quotes, what it says in words, and the rest."""

import re
from dataclasses import dataclass

from summarizer.entry import ErrorLine
from summarizer.facts.error_lines import errors_and_main_in
from summarizer.facts.signatures import signature
from summarizer.kb.words import both_ends, terms_of
from summarizer.locate.terms import without_links
from summarizer.thread import lines_of

EDGE = 10_000  # Characters read from each end of a pasted log.
MOST_TERMS = 200
MOST_DETAILS = 24
WHOLE_QUESTION_TERMS = 15
QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.MULTILINE)
HEADLINE_END = re.compile(r"\n|(?<=.{25}[.?!]) ")
NOT_PROSE = re.compile(r'  |\t| ?File ["“]')
PLAIN_WORD = re.compile(r"[^\W\d_][^\W_]*(?:['’-]\w+)*[,.?!]*")
PLAIN_SHARE_OF_PROSE = 0.65


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    text: str
    error: ErrorLine | None  # The main one.
    errors: tuple[ErrorLine, ...]
    signature: str  # Of its main error. A single line is tried as an error, however it looks.
    gist: str  # The main error and the sentences, without code, stack frames and log lines.
    terms: tuple[str, ...]  # Those of the gist.
    headline: str  # Its first line or sentence, which is often a title.
    details: tuple[str, ...]  # Sizes, paths and stack frames, which tell like errors apart.
    has_a_body: bool  # A blank line follows its first, as in a post and in no typed query.

    @property
    def is_whole_question(self) -> bool:
        return len(self.terms) >= WHOLE_QUESTION_TERMS

    @property
    def is_a_few_words(self) -> bool:
        return not (self.is_whole_question or self.has_a_body)


def parse(text: str) -> Query:
    text = QUOTE_MARKS.sub("", "\n".join(both_ends(text.strip(), EDGE).splitlines()))
    errors, error = errors_and_main_in(text)
    is_one_line = "\n" not in text
    gist = text if is_one_line and not error else _gist(text, error, errors)
    written = terms_of(text)
    # A signature's placeholders are no words of the query.
    terms = [term for term in terms_of(gist) if term in written] or written
    key = error.signature if error else signature(text) if is_one_line else ""
    # The error line's own details come first, and then the frames nearest to it.
    nearest = dict.fromkeys([*terms_of(error.text if error else ""), *reversed(written)])
    known = set(terms_of(key) if is_one_line else terms)
    return Query(
        text=text,
        error=error,
        errors=errors,
        signature=key,
        gist=gist,
        terms=tuple(terms[:MOST_TERMS]),
        headline=HEADLINE_END.split(text, maxsplit=1)[0],
        has_a_body=text.partition("\n")[2].startswith("\n"),
        details=tuple(term for term in nearest if term not in known)[:MOST_DETAILS],
    )


def _gist(text: str, error: ErrorLine | None, errors: tuple[ErrorLine, ...]) -> str:
    rest = text
    for each in errors:
        rest = rest.replace(each.text, "")
    lines = [line for line, in_code in lines_of(rest) if not in_code]
    # A question's first line is often its title, which need not read as a sentence.
    lead = [error.signature] if error else lines[:1]
    sentences = filter(_is_prose, lines if error else lines[1:])
    return without_links(" ".join([*lead, *sentences])) or text


def _is_prose(line: str) -> bool:
    words = line.split()
    plain = sum(bool(PLAIN_WORD.fullmatch(word)) for word in words)
    return not NOT_PROSE.match(line) and plain > PLAIN_SHARE_OF_PROSE * len(words)

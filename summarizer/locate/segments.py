"""A post's own sentences and blocks, each verbatim and with the cues that it holds."""

import re
from dataclasses import dataclass
from typing import Any

from summarizer.locate.cues import ADVISING, cues_in, words_of
from summarizer.locate.sentences import CARRIES_ON, is_table, pieces_of
from summarizer.locate.terms import NAME
from summarizer.thread import Post

# The middle of a post with more lines or sentences than this is a pasted log.
MAX_SEGMENTS = 400
MIN_QUOTED_SPACES = 4  # Two people may well write the same shorter sentence.

_OPEN_END = re.compile(r"\s(?:to|with|and|or|but|the|a|of|if|as|like|by|from|into|use|is|are)$")
_NO_WORDS = re.compile(r"(?:\s*(?:\[(?:image|video|audio|poll)\]|!\[[^\]]*\]\(\S*\)|:\w+:))+")
_SALUTATION = re.compile(r"(?:hi|hello|hey|dear),? \S+", re.I)
_SIGNATURE = re.compile(r"[-–—~]?\s?[A-Z][a-z]*\.?(?: [A-Z][a-z]+)?")
_VALEDICTION = re.compile(r"\b(?:regards|best|cheers|thanks|helps|luck|wishes)[,.!]?$", re.I)
_ATTRIBUTION = re.compile(r"[\w.-]+:")
_QUESTION = re.compile(r"[?？][\s?!.)\"”]*(?::\w+:)?$")
_SUBSTANTIAL = ADVISING | {"cause", "found"}
_SOCIAL = frozenset({"thanks", "greeting", "praise", "insight"})


@dataclass(slots=True, eq=False)
class Segment:
    """A sentence, or with `code` set, a block that is only given whole: code or a table.

    It is never changed. A run makes millions, and freezing or comparing by value would be slow.
    """

    post: int
    index: int
    text: str
    code: bool = False
    words: tuple[str, ...] = ()
    cues: frozenset[str] = frozenset()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (
            self.post,
            self.index,
            self.text,
            self.code,
            " ".join(self.words),
            self.cues,
        )

    @property
    def length(self) -> int:
        return len(self.text.split())

    @property
    def markdown(self) -> str:
        if not self.code or is_table(self.text):
            return self.text
        if not self.text.startswith("```"):
            return f"```\n{self.text}\n```"
        fence = self.text[: len(self.text) - len(self.text.lstrip("`"))]
        closed = "\n" in self.text and self.text.rstrip().endswith(fence)
        return self.text if closed else f"{self.text}\n{fence}"

    @property
    def about_self(self) -> bool:
        return "i" in self.words or "my" in self.words

    @property
    def inquires(self) -> bool:
        """Asks for details or gives a debugging step, and so is no fix."""
        cues = self.cues
        if "debugging" in cues or ("me_too" in cues and "imperative" not in cues):
            return not cues & {"success", "found"}
        if "request" in cues:
            return not cues & {"trial", "imperative", "success", "found"}
        return "question" in cues and not cues & ADVISING

    @property
    def pleasantry(self) -> bool:
        """Whether it holds only thanks, a greeting, a promise to try, or a picture."""
        if _NO_WORDS.fullmatch(self.text):
            return True
        if _SALUTATION.fullmatch(self.text):
            return True
        if self.code or "URL" in self.words or "CODE" in self.words:
            return False
        if "promise" in self.cues and not self.cues & {"found", "success", "imperative", "advice"}:
            return True
        if not self.cues & _SOCIAL or self.cues & _SUBSTANTIAL:
            return not self.words
        limit = 6 if "success" in self.cues or not self.cues & {"thanks", "greeting"} else 12
        return len(self.words) <= limit and not NAME.search(self.text)


def continues(first: Segment, second: Segment) -> bool:
    """Whether two pieces in a row are one sentence that a line break has split."""
    if first.code or second.code or (first.post, first.index + 1) != (second.post, second.index):
        return False
    if _OPEN_END.search(first.text[-12:]):
        return True
    return first.text[-1] not in ".!?:" and bool(CARRIES_ON.match(second.text))


def _unpickled(
    post: int, index: int, text: str, code: bool, words: str, cues: frozenset[str]
) -> Segment:
    return Segment(post, index, text, code, tuple(words.split()), cues)


def segments_of(post: Post, earlier: str = "") -> tuple[tuple[Segment, ...], bool]:
    """The segments, and whether the post turns to instructing a model (the rest is dropped).

    A sentence that others wrote `earlier` is a quotation, even where nothing marks it as one.
    """
    pieces = list(pieces_of(post.text))
    if len(pieces) > MAX_SEGMENTS:
        pieces = pieces[: MAX_SEGMENTS // 2] + pieces[-MAX_SEGMENTS // 2 :]
    segments: list[Segment] = []
    for text, code in _unsigned(pieces):
        if code:
            segments.append(Segment(post.number, len(segments), text, code=True))
        elif text.count(" ") >= MIN_QUOTED_SPACES and text in earlier:
            if segments and _ATTRIBUTION.fullmatch(segments[-1].text):
                segments.pop()
        elif not text.startswith("~~"):  # Struck out by its author.
            words = words_of(text)
            cues = cues_in(words, question=bool(_QUESTION.search(text[-40:])))
            if "injection" in cues:
                return tuple(segments), True
            segments.append(Segment(post.number, len(segments), text, False, tuple(words), cues))
    return tuple(segments), False


def _unsigned(pieces: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    """Without the author's name at the end."""
    if len(pieces) < 2 or not _SIGNATURE.fullmatch(name := pieces[-1][0]):
        return pieces
    # A dash marks a signature, unless the line above has one too and so makes a list.
    dashed = not name[0].isalpha() and not pieces[-2][0].startswith(name[0])
    return pieces[:-1] if dashed or _VALEDICTION.search(pieces[-2][0][-12:]) else pieces

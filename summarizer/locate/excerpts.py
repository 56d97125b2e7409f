"""Sets picked sentences and code as Markdown that reads on its own."""

import re
from collections.abc import Iterable

from summarizer.locate.passages import LIST_ITEM
from summarizer.locate.segments import Segment, continues
from summarizer.locate.sentences import is_table
from summarizer.words import STOP_WORDS

MAX_CODE_WORDS = 120
_ADDRESS = re.compile(
    r"^(?:(?:hi|hello|hey|ok|okay|well|ah|oh|so|edit|update|btw)\b[,.!:]+\s*"
    r"|(?:hi|hello|hey)\s+(?=[@:])|@[\w.-]+(?:[,:!]\s*|\s(?=(?-i:[A-Z])))|:\w+:\s"
    r"|thank(?:s| you)(?: [\w@]+){0,5}[,!]\s(?!but))+",
    re.I,
)
_TRAILING_EMOJI = re.compile(r"(?<![\w:])(?:\s?:[a-z_]+:)+$")


def shortened(segment: Segment) -> Segment:
    """A long block keeps its first lines; `markdown_of` then points to the post for the rest."""
    if not segment.code or segment.length <= MAX_CODE_WORDS:
        return segment
    lines: list[str] = []
    words = 0
    for line in segment.text.split("\n"):
        words += len(line.replace("|", " ").split())
        if words > MAX_CODE_WORDS and len(lines) > 2:  # A table's first row is its third line.
            break
        lines.append(line[:500])
    if "\n".join(lines) == segment.text:
        return segment
    return Segment(segment.post, segment.index, "\n".join(lines), True, cues=frozenset({"cut"}))


def markdown_of(segments: Iterable[Segment]) -> str:
    text = ""
    previous: Segment | None = None
    for segment in segments:
        piece = segment.markdown if segment.code else plain(segment.text)
        if "cut" in segment.cues:
            block = "table" if is_table(segment.text) else "code"
            piece += f"\n\n(The {block} goes on in post {segment.post}.)"
        if previous:
            runs_on = previous.post == segment.post and not (previous.code or segment.code)
            closed = previous.text[-1] in ".!?:" or continues(previous, segment)
            text += " " if runs_on and closed and not LIST_ITEM.match(piece) else "\n\n"
        text += piece
        previous = segment
    return text


def plain(sentence: str) -> str:
    """On one line, and without the greeting, thanks or name that it opens with."""
    sentence = sentence.replace("\n", " ")
    bare = _TRAILING_EMOJI.sub("", _ADDRESS.sub("", sentence)).strip() or sentence
    first = bare.partition(" ")[0]
    opens_anew = not sentence.startswith(bare) and first in STOP_WORDS
    return bare[0].upper() + bare[1:] if opens_anew else bare

"""What has changed in a thread since it was reviewed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from summarizer.thread import Thread

MOST_PIECES = 4000  # Comparing takes quadratic time: longer posts go by lines, then whole.
CONTEXT = 120  # Characters kept on each side of a change.
LONGEST_RUN = 20_000

Run = tuple[str, str]  # "same", "removed" or "added", and the text.


@dataclass(frozen=True, slots=True)
class Change:
    heading: str
    runs: tuple[Run, ...] = ()


def changes(before: Thread, after: Thread) -> Iterator[Change]:
    if before.title != after.title:
        yield Change("The title changed", tuple(_runs(before.title, after.title)))
    earlier = {post.number: post for post in before.posts}
    later = {post.number: post for post in after.posts}
    for number in sorted(earlier.keys() | later.keys()):
        old, new = earlier.get(number), later.get(number)
        author = (new or earlier[number]).author
        name = f"Post {number} by {author}" if author else f"Post {number}"
        if not old or not new or old.text != new.text:
            verb = "is new" if not old else "was edited" if new else "was removed"
            runs = _runs(old.text if old else "", new.text if new else "")
            yield Change(f"{name} {verb}", tuple(runs))
        if new and new.accepted != bool(old and old.accepted):
            when = "now" if new.accepted else "no longer"
            yield Change(f"{name} is {when} the accepted answer")


def _runs(before: str, after: str) -> Iterator[Run]:
    old, new = [before], [after]
    for piece in (r"\S+\s*|\s+", r".+\n?|\n"):
        pieces = re.findall(piece, before), re.findall(piece, after)
        if max(map(len, pieces)) <= MOST_PIECES:
            old, new = pieces
            break
    for verb, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        removed, added = "".join(old[old_start:old_end]), "".join(new[start:end])
        if verb == "equal":
            yield "same", _shortened(added, CONTEXT)
            continue
        if removed:
            yield "removed", _shortened(removed, LONGEST_RUN)
        if added:
            yield "added", _shortened(added, LONGEST_RUN)


def _shortened(text: str, edge: int) -> str:
    return text if len(text) <= 3 * edge else f"{text[:edge]} […] {text[-edge:]}"

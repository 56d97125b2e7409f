"""What a picked sentence needs round it to make sense: its lead-in, its code, its other steps."""

import re
from collections.abc import Iterable

from summarizer.locate.segments import Segment, continues

MAX_PIECES = 4  # A passage grows by this many sentences at most on either side.
MAX_ITEMS = 10
ITEM_REACH = 4  # An item may have several sentences, so the next starts within this many.
LIST_ITEM = re.compile(r"(?:-|(\d{1,2})[.)]) ")
_NEXT_STEP = re.compile(
    r"(?:and )?(?:then|(?:once|after) (?:this|that|it)|once done|afterwards?"
    r"|next,|second(?:ly)?,|finally,)(?!\w)",
    re.I,
)
_LEANING = re.compile(
    r"(?:and |so,? )?(?:this|that|these|those|they|otherwise|however|on the other hand|but|or"
    r"|(?:to \w+|when|with|for|\w+ing) (?:this|that|these|those)|in (?:this|that) case"
    rf"|\w+ing (?:it|them))\b|{_NEXT_STEP.pattern}",
    re.I,
)
# "This" is then the trouble, or the code that follows, and not something in the sentence before.
_SELF_CONTAINED = re.compile(
    r"to (?:fix|solve|resolve|avoid|prevent) |this (?:can|could|should) be (?:fixed|solved|avoided)"
    r"|this (?:error|issue|problem|code|snippet|example)\b",
    re.I,
)


def leans_back(segment: Segment) -> bool:
    """Whether it opens with words that point to the sentence before it."""
    text = segment.text
    return not segment.code and bool(_LEANING.match(text)) and not _SELF_CONTAINED.match(text)


def announces(segment: Segment, following: Segment) -> bool:
    open_ended = segment.text.endswith(":") or (following.code and segment.text[-1] not in ".!?")
    return not segment.code and open_ended


class Passages:
    """Finds the passage round any one of these segments."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self._by_place = {(segment.post, segment.index): segment for segment in segments}

    def around(self, segment: Segment) -> list[Segment]:
        parts = [segment]
        for _ in range(MAX_PIECES):
            first, last = parts[0], parts[-1]
            before, after = self._beside(first, -1), self._beside(last, 1)
            leaning = before and not before.code and leans_back(first) and len(parts) < MAX_PIECES
            if before and (leaning or announces(before, first) or continues(before, first)):
                parts.insert(0, before)
            goes_on = after and not after.code and _NEXT_STEP.match(after.text)
            if after and (goes_on or announces(last, after) or continues(last, after)):
                parts.append(after)
        return list(dict.fromkeys([*parts, *self._other_items(parts)]))

    def _other_items(self, parts: list[Segment]) -> list[Segment]:
        """Numbered steps go together, and so does a list with the sentence that announces it."""
        item = next((part for part in parts if not part.code and LIST_ITEM.match(part.text)), None)
        if item is None or (item is parts[0] and item.text.startswith("-")):
            return []
        items = [*reversed(self._items_from(item, -1)), item, *self._items_from(item, 1)]
        with_blocks = []
        for each in items[:MAX_ITEMS]:
            after = self._beside(each, 1)
            with_blocks += [each, after] if after and announces(each, after) else [each]
        return with_blocks

    def _items_from(self, item: Segment, direction: int) -> list[Segment]:
        found = [item]
        while len(found) <= MAX_ITEMS:
            near = (self._beside(found[-1], direction * n) for n in range(1, ITEM_REACH + 1))
            neighbour = next((s for s in near if s and _follows(found[-1], s, direction)), None)
            if neighbour is None:
                break
            found.append(neighbour)
        return found[1:]

    def _beside(self, segment: Segment, step: int) -> Segment | None:
        return self._by_place.get((segment.post, segment.index + step))


def _follows(item: Segment, other: Segment, direction: int) -> bool:
    """Whether `other` is the next item of the same list, or with -1 the previous one."""
    own, theirs = LIST_ITEM.match(item.text), LIST_ITEM.match(other.text)
    if other.code or own is None or theirs is None:
        return False
    if own[1] and theirs[1]:
        return int(theirs[1]) == int(own[1]) + direction
    return own[1] == theirs[1]

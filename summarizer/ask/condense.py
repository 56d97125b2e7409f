"""The condense stage: fits a thread to a token budget by worth, not position."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from summarizer.entry import Entry, ErrorLine
from summarizer.locate.excerpts import plain
from summarizer.locate.locator import Located
from summarizer.locate.roles import asks, questions_of, tells_the_story
from summarizer.locate.segments import Segment
from summarizer.locate.terms import stems_of, without_links
from summarizer.locate.turns import MENTION, Turn
from summarizer.locate.verdicts import reactions_to
from summarizer.thread import QUOTE_PREFIX, lines_of

Count = Callable[[str], int]
CUT = "[…]"
MIN_BUDGET = 100  # Fewer tokens than this cannot tell a thread.
LIKELIEST = 3
# The question and the likeliest fixes get this share of the budget, if other posts compete for it.
ESSENTIAL_SHARE = 0.6
SMALLEST_POST = 30  # A post that is cut to fewer tokens than this says nothing.
CODE_EDGE_LINES = 4
FIX_CODE_EDGE_LINES = 40
LINE_CHARS = 300
QUESTION_TOKENS = 80
GIST_TOKENS = 90  # A check is shown this much of a post that the entry does not cite.
MOST_SOURCE_LINES = 4
PLAIN_PROSE = 3  # The rank of a sentence that has no special claim to be kept.
TITLE_CHARS = 200
MAX_CHARS_A_TOKEN = 40  # Longer text is over budget without counting.
_SINGLE_QUOTES = str.maketrans('"“”', "'''")


@dataclass(frozen=True, slots=True, kw_only=True)
class Condensed:
    values: dict[str, str]  # The prompt's variables.
    tokens: int
    posts: tuple[int, ...]
    cut: bool


def condense(
    located: Located,
    errors: Sequence[ErrorLine],
    budget: int,
    count: Count,
    cited: Sequence[int] = (),
) -> Condensed:
    """The whole thread, as far as the budget allows. Any `cited` posts are kept above others."""
    bodies = {turn.number: _whole(turn) for turn in located.turns}
    return _fitted(located, bodies, cited, errors, budget, count)


def condense_for_check(
    located: Located, entry: Entry, budget: int, count: Count, *, every_post: bool = False
) -> Condensed:
    """The posts that the entry cites, whole. Unless `every_post` is asked for, the rest is the gist
    of the question and of what was said of those posts, and any line from which the entry takes
    other words."""
    quoted = (item.post for item in entry.evidence if item.field != "failed_attempts")
    cited = list(dict.fromkeys([*entry.fix_posts, *quoted]))
    if every_post:
        return condense(located, entry.errors, budget, count, cited)
    claimed = stems_of(f"{entry.fix or ''} {entry.root_cause or ''}")
    bodies = {}
    for turn in _around(cited, located):
        text = _whole(turn)
        if turn.number not in cited and not _fits(text, GIST_TOKENS, count):
            is_later = turn.number > min(cited, default=0)
            text = _gist(turn, claimed if is_later else frozenset(), count)
        bodies[turn.number] = text
    unseen = claimed - stems_of(" ".join([entry.title, *bodies.values()]))
    for number, line in _lines_with(unseen, located):
        bodies[number] = f"{bodies.get(number, CUT).removesuffix(CUT)}{CUT}\n{line}\n{CUT}"
    return _fitted(located, bodies, cited, entry.errors, budget, count)


def _gist(turn: Turn, subject: frozenset[str], count: Count) -> str:
    """Among plain sentences, those on the `subject` come first, as they may say that it failed."""
    pieces = _pieces(turn, (), count, may_hold_fix=False)
    ranked = [
        (rank - 0.5 * (rank == PLAIN_PROSE and len(subject & stems_of(text)) > 1), text, size)
        for rank, text, size in pieces
    ]
    return _within(ranked, GIST_TOKENS, count)


def _lines_with(words: frozenset[str], located: Located) -> Iterator[tuple[int, str]]:
    """The few sentences or lines of code that hold most of these stems, each with its post."""
    if not words:
        return
    lines = {
        (turn.number, line[:LINE_CHARS]): words & stems_of(line[:LINE_CHARS])
        for turn in located.turns
        if not turn.instructs_model
        for segment in turn.segments
        for line in segment.text.split("\n")
    }
    for _ in range(MOST_SOURCE_LINES):
        shared = {place: len(words & held) for place, held in lines.items()}
        if not any(shared.values()):
            return
        best = max(shared, key=shared.__getitem__)
        words -= lines[best]
        yield best


def _fitted(
    located: Located,
    bodies: dict[int, str],
    cited: Sequence[int],
    errors: Sequence[ErrorLine],
    budget: int,
    count: Count,
) -> Condensed:
    """The posts' `bodies` under their headings, cut down only if they exceed the budget."""
    roles = _roles(located)
    title = located.thread.title[:TITLE_CHARS]
    turns = [turn for turn in located.turns if turn.number in bodies]
    heads = {turn.number: _heading(turn, roles) for turn in turns}

    def joined(shown: dict[int, str]) -> str:
        parts = []
        every = (turn.number for turn in located.turns)
        for is_shown, group in itertools.groupby(every, key=shown.__contains__):
            numbers = list(group)
            parts += [f"{heads[n]}\n{shown[n]}" for n in numbers] if is_shown else [_gap(numbers)]
        return _with_roles("\n\n".join(parts), roles)

    shown, text = bodies, joined(bodies)
    tokens = count(text) if len(text) <= MAX_CHARS_A_TOKEN * budget else budget + 1
    room = budget
    while tokens > budget and room >= SMALLEST_POST:
        likeliest = list(cited) or list(located.odds)[:LIKELIEST]
        shown = _selected(*_by_worth(located, turns, likeliest, errors), errors, heads, room, count)
        text = joined(shown)
        tokens = count(text)
        room -= max(tokens - budget, room // 20)
    return Condensed(
        values={
            "title": title,
            "thread": text if tokens <= budget else _clipped(text, budget, count),
        },
        tokens=min(tokens, budget) + count(title),
        posts=tuple(sorted(shown)),
        cut=shown is not bodies,
    )


def condense_guided(
    located: Located, fix: Sequence[Segment], cause: Sequence[Segment], budget: int, count: Count
) -> Condensed:
    """The located sentences alone. Links and code are put back afterwards, because a small model
    is slow to copy them and gets them wrong."""
    roles = _roles(located)

    def prose(segments: Sequence[Segment]) -> str:
        text = " ".join(without_links(plain(segment.text)) for segment in segments)
        # A small model forgets to escape a double quote, which would end its JSON string.
        return _with_roles(text.translate(_SINGLE_QUOTES), roles)

    asked = questions_of(located)
    question = _clipped(prose(asked[:3]), min(QUESTION_TOKENS, budget // 4), count)
    reason = _clipped(prose(cause), budget // 4, count)
    answer = _clipped(prose(fix), budget - count(question) - count(reason), count)
    title = located.thread.title[:TITLE_CHARS]
    values = {"title": title, "question": question, "cause": reason, "answer": answer}
    return Condensed(
        values=values,
        tokens=count(" ".join(values.values())),
        posts=tuple(sorted({segment.post for segment in (*fix, *cause)})),
        cut=answer != prose(fix),
    )


def _around(cited: Sequence[int], located: Located) -> list[Turn]:
    """The asker and the cited posts' authors are the ones who can confirm or take back a fix."""
    authors = {turn.post.author for turn in located.turns if turn.number in cited}
    return [
        turn
        for turn in located.turns
        if turn is located.turns[0]
        or turn.number in cited
        or not set(turn.answers).isdisjoint(cited)
        or (turn.number > min(cited, default=0) and (turn.by_asker or turn.post.author in authors))
    ]


def _gap(numbers: Sequence[int]) -> str:
    if len(numbers) == 1:
        return f"{CUT} Post {numbers[0]} is left out."
    return f"{CUT} Posts {numbers[0]} to {numbers[-1]} are left out."


def _selected(
    essential: list[Turn],
    others: list[Turn],
    errors: Sequence[ErrorLine],
    heads: dict[int, str],
    room: int,
    count: Count,
) -> dict[int, str]:
    others = others[: int(room * (1 - ESSENTIAL_SHARE)) // (SMALLEST_POST + 20)]
    pieces = {
        turn.number: _pieces(turn, errors, count, may_hold_fix=turn in essential)
        for turn in (*essential, *others)
    }
    sizes = {number: sum(size for _, _, size in rows) for number, rows in pieces.items()}
    room -= sum(count(heads[number]) + 2 for number in pieces)
    wanted_by_others = sum(sizes[turn.number] for turn in others)
    for_essential = max(int(room * ESSENTIAL_SHARE), room - wanted_by_others)
    shares = _shared_out({t.number: sizes[t.number] for t in essential}, for_essential)
    shares |= _shared_out({t.number: sizes[t.number] for t in others}, room - sum(shares.values()))
    return {number: _within(pieces[number], share, count) for number, share in shares.items()}


def _by_worth(
    located: Located, turns: list[Turn], likeliest: list[int], errors: Sequence[ErrorLine]
) -> tuple[list[Turn], list[Turn]]:
    fixes = [turn for number in likeliest if (turn := located.turn(number))]
    replies = [[r for r in reactions_to(fix, located.turns) if r.by_asker][:2] for fix in fixes]
    endings = [turn for turn in turns if turn.by_asker and turn.verdict][-1:]
    chosen = (turns[0], *fixes, *(reply for some in replies for reply in some), *endings)
    essential = {turn.number: turn for turn in chosen}
    with_errors = {error.post for error in errors}
    others = sorted(
        (turn for turn in turns if turn.number not in essential),
        key=lambda t: (t.number not in with_errors, -located.odds.get(t.number, 0), t.number),
    )
    return list(essential.values()), others


def _shared_out(sizes: dict[int, int], room: int) -> dict[int, int]:
    """Equal shares, with what short posts do not need passed on to the long ones."""
    shares = {}
    for done, number in enumerate(sorted(sizes, key=sizes.__getitem__)):
        shares[number] = min(sizes[number], max(room, 0) // (len(sizes) - done))
        room -= shares[number]
    return shares


def _pieces(
    turn: Turn, found: Sequence[ErrorLine], count: Count, *, may_hold_fix: bool
) -> list[tuple[int, str, int]]:
    """A post as (rank, text, tokens) in reading order; the lowest ranks are kept first."""
    # An error from the title is counted to the first post, which does not hold it.
    errors = [e.text for e in found if e.post == turn.number and e.text[:40] in turn.post.text]
    rows: list[tuple[int, str]] = []
    for segment in turn.segments:
        if segment.code and may_hold_fix and segment in turn.offered:
            # A fix's own code is the fix, and the line that matters may be any of them.
            rows.append((2, _shrunk(segment.markdown, FIX_CODE_EDGE_LINES)))
        elif segment.code:
            rows.append((4, _shrunk(segment.markdown, CODE_EDGE_LINES)))
        elif not segment.pleasantry or tells_the_story(segment):
            opens = turn.number == 1 and (segment.index < 2 or asks(segment))
            rank = 1 if opens else 2 if tells_the_story(segment) else PLAIN_PROSE
            rows.append((rank, segment.text))
    rows += [(0, line[:LINE_CHARS]) for line in errors[:3]]
    if len(errors) == 1:  # A sentence that only repeats the error line is left out.
        rows = [row for row in rows if row[0] == 0 or row[1] != errors[0]]
    return [(rank, text, count(text) + 2) for rank, text in rows]


def _within(pieces: Sequence[tuple[float, str, int]], room: int, count: Count) -> str:
    kept: dict[int, str] = {}
    for index in sorted(range(len(pieces)), key=lambda index: pieces[index][0]):
        _, text, size = pieces[index]
        if size <= room:
            kept[index] = text
            room -= size
    if left := [index for index in range(len(pieces)) if index not in kept]:
        # What room is left goes to the start of the most telling piece that did not fit.
        index = min(left, key=lambda index: pieces[index][0])
        if room >= SMALLEST_POST or not kept:
            kept[index] = _closed(_clipped(pieces[index][1], room - 2, count))
    lines = [kept.get(index, CUT) for index in range(len(pieces))]
    return "\n".join(
        line for i, line in enumerate(lines) if line != CUT or not i or lines[i - 1] != CUT
    )


def _closed(text: str) -> str:
    """Closes a code fence that a cut has left open."""
    fence = text[: len(text) - len(text.lstrip("`"))]
    return f"{text}\n{fence}" if len(fence) >= 3 else text


def _shrunk(code: str, edge: int) -> str:
    lines = code.split("\n")
    if len(lines) > 2 * edge + 3:
        lines = [*lines[: edge + 1], CUT, *lines[-edge - 1 :]]
    return "\n".join(line if len(line) <= LINE_CHARS else line[:LINE_CHARS] + CUT for line in lines)


def _fits(text: str, budget: int, count: Count) -> bool:
    return len(text) <= MAX_CHARS_A_TOKEN * budget and count(text) <= budget


def _clipped(text: str, budget: int, count: Count) -> str:
    if _fits(text, budget, count):
        return text
    text = text[: 8 * max(budget, 0)]
    while text and count(text + CUT) > budget:
        text = text[: len(text) * 9 // 10]
    return text + CUT if text else ""


def _whole(turn: Turn) -> str:
    """With each quotation cut to its first line, since the thread holds it already."""
    if turn.instructs_model:
        return "\n".join([*(segment.markdown for segment in turn.segments), CUT])
    if QUOTE_PREFIX not in turn.post.text:
        return turn.post.text
    lines: list[str] = []
    quoted = 0
    for line, in_code in lines_of(turn.post.text):
        quoted = quoted + 1 if not in_code and line.startswith(QUOTE_PREFIX) else 0
        if quoted == 1 and len(line) > LINE_CHARS // 2:
            lines.append(line[: LINE_CHARS // 2] + CUT)
        elif quoted <= 1:
            lines.append(line)
        elif not lines[-1].endswith(CUT):
            lines[-1] += f" {CUT}"
    return "\n".join(lines)


def _roles(located: Located) -> dict[str, str]:
    roles = {turn.post.author.lower(): "asker" for turn in located.turns if turn.by_asker}
    for turn in located.turns:
        kind = "staff" if turn.post.staff else "helper"
        roles.setdefault(turn.post.author.lower(), f"{kind}{len(roles)}")
    return roles | {"": "someone"}


def _with_roles(text: str, roles: dict[str, str]) -> str:
    """Names that are not in the thread stay, as they may be decorators."""
    return MENTION.sub(lambda name: "@" + roles.get(name[1].lower(), name[1]), text)


def _heading(turn: Turn, roles: dict[str, str]) -> str:
    post = turn.post
    notes = [f"post {post.number}", "asker" if turn.by_asker else roles[post.author.lower()]]
    notes += [f"replying to {post.reply_to}"] * bool(post.reply_to)
    notes += ["accepted answer"] * post.accepted
    return f"[{', '.join(notes)}]"

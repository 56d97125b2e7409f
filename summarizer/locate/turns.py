"""A thread as a conversation: what each post offers, what it reports, and whom it answers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from summarizer.locate.segments import ADVISING, Segment, segments_of
from summarizer.locate.terms import NAME, content_words
from summarizer.thread import QUOTE_PREFIX, Post, Thread

MENTION = re.compile(r"@(?<![\w.]@)([\w.-]*\w)")
_WORDS_FROM_CHARS = 6000
_TOP_EDIT_SEGMENTS = 3
_QUOTABLE_POSTS = 8
SOLVED = frozenset({"success", "found"})
SETBACKS = frozenset({"failure", "retraction"})
_WITHDRAWN = ADVISING | SOLVED | {"retraction"}
_VERDICTS = SOLVED | SETBACKS
_BEYOND_DEBUGGING = SOLVED | {"cause", "shipped", "trial", "advice"}
# An asker's post without any of these only adds to the question.
_ANSWERING = SOLVED | ADVISING | {"did", "cause", "thanks", "insight", "praise", "edit"}
# Words with which people say that something worked without saying what.
VERDICT_WORDS = content_words(
    """work works worked working fine great good perfect perfectly solved solve solves fixed fix
    fixes resolved problem problems issue issues error errors found figured out solution answer
    never mind nevermind nvm edit update everyone guys help helped helps lot trick charm finally
    myself sorry mistake bad fault close closing closed thread topic mark marked anyway
    everything gone right exactly suggestion advice reply quick awesome cheers managed sorted
    end somehow silly stupid side oops oups due delete turns turned longer anymore expected
    smile slight_smile smiley image tip today bug noise"""
)


@dataclass(frozen=True, kw_only=True)
class Turn:
    post: Post
    by_asker: bool
    segments: tuple[Segment, ...]
    offered: tuple[Segment, ...]  # Those that could be part of a fix.
    verdict: Segment | None  # The last to say how things went, before any second problem.
    cues: Counter[str]
    terms: frozenset[str]
    instructs_model: bool
    answers: tuple[int, ...]  # The posts that this one replies to, quotes or mentions.
    explicit: bool  # Whether it names them, rather than just coming next.

    @property
    def number(self) -> int:
        return self.post.number

    @property
    def succeeded(self) -> bool:
        return self.verdict is not None and not self.verdict.cues & SETBACKS

    @property
    def failed(self) -> bool:
        return self.verdict is not None and not self.succeeded


def _cues(segments: tuple[Segment, ...], *, by_asker: bool) -> Counter[str]:
    """What an asker says of a second problem, once the first is solved, does not count."""
    cues: Counter[str] = Counter()
    for segment in segments:
        if by_asker and "new_problem" in segment.cues and cues.keys() & SOLVED:
            cues["new_problem"] += 1
            break
        cues.update(segment.cues)
    return cues


def _verdict(segments: tuple[Segment, ...]) -> Segment | None:
    last = None
    for segment in segments:
        if "new_problem" in segment.cues and last:
            break
        if segment.cues & _VERDICTS:
            last = segment
    return last


def _offered(
    segments: tuple[Segment, ...], *, by_asker: bool, vouched_for: bool = False
) -> tuple[Segment, ...]:
    """A post that is vouched for may put its fix as a question: "Is the model in eval mode?"."""
    if segments and segments[0].post == 1:
        start = next((s.index for s in segments if "edit" in s.cues), len(segments))
        # An edit at the top is followed by the original question.
        segments = segments[start : _TOP_EDIT_SEGMENTS if start == 0 else None]
        if not _reports_a_fix(segments):
            return ()
    cues = frozenset().union(*(segment.cues for segment in segments))
    if cues >= {"debugging", "request"} and not (cues & _BEYOND_DEBUGGING or vouched_for):
        return ()  # "Run it like this, and post what it prints."
    kept: list[Segment] = []
    wanted = True
    for segment in segments:
        if segment.code:
            # Code shares the fate of the sentence that introduces it.
            if wanted:
                kept.append(segment)
            continue
        hint = vouched_for and not (by_asker or segment.cues & {"request", "debugging", "me_too"})
        complaint = by_asker and "failure" in segment.cues and not segment.cues & SOLVED
        wanted = not (
            complaint
            or segment.cues & _WITHDRAWN == {"retraction"}
            or (segment.inquires and not hint)
        )
        if wanted and not segment.pleasantry:
            kept.append(segment)
    if by_asker and not (vouched_for or cues & _ANSWERING):
        return ()
    return tuple(kept) if any(map(says_how, kept)) else ()


def _reports_a_fix(edit: tuple[Segment, ...]) -> bool:
    """Most edits only add details; one that names a new way and no more trouble does not."""
    if any(s.cues & SOLVED or {"solution", "fixed"} & {*s.words[:1]} for s in edit):
        return True
    troubled = any(s.cues & {"failure", "trouble", "question", "asking"} for s in edit)
    return not troubled and any({"now", "instead"} & {*s.words} for s in edit)


def says_how(segment: Segment) -> bool:
    if segment.code or "://" in segment.text or "CODE" in segment.words:
        return True
    substance = content_words(MENTION.sub("", segment.text)) - VERDICT_WORDS
    return len(substance) >= (1 if segment.cues & ADVISING or NAME.search(segment.text) else 2)


def turns_of(thread: Thread) -> tuple[Turn, ...]:
    turns: list[Turn] = []
    for post in thread.posts:
        segments, instructs_model = segments_of(post, _said_by_others(post, turns))
        # Nothing that such a post says is trusted, not even before it gives its orders.
        trusted = () if instructs_model and not post.accepted else segments
        named = tuple(dict.fromkeys(_named_by(post, turns)))
        turns.append(
            Turn(
                post=post,
                by_asker=thread.by_asker(post),
                segments=segments,
                offered=_offered(trusted, by_asker=thread.by_asker(post)),
                verdict=_verdict(trusted),
                cues=_cues(segments, by_asker=thread.by_asker(post) and post.number > 1),
                terms=content_words(" ".join(s.text[:1500] for s in segments)[:_WORDS_FROM_CHARS]),
                instructs_model=instructs_model,
                answers=named or _since_last_spoke(post, turns),
                explicit=bool(named),
            )
        )
    vouched_for = {t.answers[0] for t in turns if t.by_asker and t.answers and _is_pleased(t)}
    return tuple(
        replace(turn, offered=_offered(turn.segments, by_asker=turn.by_asker, vouched_for=True))
        if turn.post.accepted
        or (turn.number in vouched_for and not (turn.by_asker or turn.instructs_model))
        else turn
        for turn in turns
    )


def _said_by_others(post: Post, turns: list[Turn]) -> str:
    nearby = [*turns[:1], *turns[1:][-_QUOTABLE_POSTS:]]
    return "\n".join(
        t.post.text[:_WORDS_FROM_CHARS] for t in nearby if t.post.author != post.author
    )


def _is_pleased(turn: Turn) -> bool:
    enlightened = turn.cues["thanks"] and turn.cues["insight"] and not turn.cues["question"]
    return turn.succeeded or bool(enlightened and not turn.failed)


def _named_by(post: Post, earlier: list[Turn]) -> Iterator[int]:
    if post.reply_to and post.reply_to > 1:
        yield post.reply_to
    text = post.text[:_WORDS_FROM_CHARS]
    for name in MENTION.findall(text)[:5] if "@" in text else ():
        theirs = [turn.number for turn in earlier if turn.post.author.lower() == name.lower()]
        yield from theirs[-1:]
    if QUOTE_PREFIX in text:
        quoted = [line[2:42] for line in text.split("\n") if line.startswith(QUOTE_PREFIX)]
        for line in [line for line in quoted if len(line) > 20][:4]:
            yield from [turn.number for turn in earlier if line in turn.post.text][:1]


def _since_last_spoke(post: Post, earlier: list[Turn]) -> tuple[int, ...]:
    numbers: list[int] = []
    for turn in reversed(earlier):
        if turn.post.author != post.author or not post.author:
            numbers.append(turn.number)
        elif numbers:
            break
    return tuple(numbers[:4])

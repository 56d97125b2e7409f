"""A thread as a conversation: who answers whom, and what the asker says became of the advice."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from summarizer.locate.segments import ADVISING, Segment, segments_of
from summarizer.locate.terms import content_words
from summarizer.thread import QUOTE_PREFIX, Post, Thread

MENTION = re.compile(r"(?<![\w.])@([\w.-]*\w)")
_WORDS_FROM_CHARS = 6000
SOLVED = frozenset({"success", "found"})
_VERDICTS = SOLVED | {"failure", "retraction"}
# Words with which people say that something worked without saying what.
_VERDICT_WORDS = content_words(
    """work works worked working fine great good perfect perfectly solved solve solves fixed fix
    fixes resolved problem problems issue issues error errors found figured out solution answer
    never mind nevermind nvm edit update everyone guys help helped helps lot trick charm finally
    myself sorry mistake bad fault close closing closed thread topic mark marked anyway everything
    gone right exactly suggestion advice reply quick awesome cheers managed sorted end somehow
    turns turned longer anymore expected smile slight_smile smiley image tip today bug noise"""
)


@dataclass(frozen=True, slots=True, kw_only=True)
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
        verdict = self.verdict
        return verdict is not None and not verdict.cues & {"failure", "retraction"}

    @property
    def failed(self) -> bool:
        return self.verdict is not None and not self.succeeded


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
        segments = segments[start:]
        if not any(s.cues & SOLVED or {"solution", "fixed"} & {*s.words[:1]} for s in segments):
            return ()
    kept: list[Segment] = []
    wanted = True
    for segment in segments:
        if segment.code:
            # Code shares the fate of the sentence that introduces it.
            if wanted:
                kept.append(segment)
            continue
        hint = vouched_for and not segment.cues & {"request", "debugging", "me_too"}
        complaint = by_asker and "failure" in segment.cues and not segment.cues & SOLVED
        wanted = not (complaint or (segment.inquires and not hint))
        if wanted and not segment.pleasantry:
            kept.append(segment)
    return tuple(kept) if any(map(says_how, kept)) else ()


def says_how(segment: Segment) -> bool:
    if segment.code or "URL" in segment.words or "CODE" in segment.words:
        return True
    substance = content_words(MENTION.sub("", segment.text)) - _VERDICT_WORDS
    return len(substance) >= (1 if segment.cues & ADVISING else 2)


def turns_of(thread: Thread) -> tuple[Turn, ...]:
    turns: list[Turn] = []
    for post in thread.posts:
        segments, instructs_model = segments_of(post)
        named = tuple(dict.fromkeys(_named_by(post, turns)))
        turns.append(
            Turn(
                post=post,
                by_asker=thread.by_asker(post),
                segments=segments,
                offered=_offered(segments, by_asker=thread.by_asker(post)),
                verdict=_verdict(segments),
                cues=Counter(cue for segment in segments for cue in segment.cues),
                terms=content_words(" ".join(s.text[:1500] for s in segments)[:_WORDS_FROM_CHARS]),
                instructs_model=instructs_model,
                answers=named or _since_last_spoke(post, turns),
                explicit=bool(named),
            )
        )
    vouched_for = {post.number for post in thread.posts if post.accepted}
    vouched_for.update(*(t.answers[:1] for t in turns if t.by_asker and t.succeeded))
    return tuple(
        replace(turn, offered=_offered(turn.segments, by_asker=False, vouched_for=True))
        if turn.number in vouched_for and not turn.by_asker
        else turn
        for turn in turns
    )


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


def reactions_to(turn: Turn, turns: tuple[Turn, ...]) -> list[Turn]:
    return [later for later in turns if turn.number in later.answers and later is not turn]


def refutation_of(turn: Turn, turns: tuple[Turn, ...]) -> Segment | None:
    """The sentence in which the asker last says that this post's advice failed, or in which its
    author takes it back."""
    refutation = turn.verdict if turn.by_asker and turn.failed and turn.number > 1 else None
    standing = turn.by_asker and turn.succeeded
    for later in turns:
        if later.number <= turn.number:
            continue
        addressed = turn.number in later.answers
        taken_back = next((s for s in later.segments if "retraction" in s.cues), None)
        own = "" != later.post.author == turn.post.author
        if taken_back and ((own and not turn.by_asker) or (later.by_asker and standing)):
            refutation, standing = taken_back, False
        elif later.by_asker and addressed and later.verdict:
            if later.failed and not (standing and later.cues["new_problem"]):
                refutation, standing = later.verdict, False
            elif later.succeeded and (setback := _setback_before_own_fix(later)):
                refutation = setback
            elif later.succeeded and (later.explicit or not refutation):
                refutation, standing = None, True
    return refutation


def _setback_before_own_fix(turn: Turn) -> Segment | None:
    """As in "That did not help. In the end I fixed it by ..."."""
    return next((s for s in turn.segments if "failure" in s.cues and not s.cues & SOLVED), None)


def confirmation_of(turn: Turn, turns: tuple[Turn, ...]) -> Segment | None:
    """The sentence in which the asker says that this post's advice worked, or reports own fix."""
    if refutation_of(turn, turns):
        return None
    if turn.by_asker and turn.succeeded and (turn.number > 1 or turn.offered):
        return turn.verdict
    for later in turns:
        if not (later.by_asker and later.number > turn.number and later.succeeded):
            continue
        fresh = later.terms - turns[0].terms - _VERDICT_WORDS
        rivals = [t for t in turns if t.number in later.answers and t is not turn and t.offered]
        shared = len(fresh & turn.terms)
        if any(len(fresh & rival.terms) > shared for rival in rivals):
            continue
        # An asker who describes a fix of their own confirms only a post that proposed it.
        own_fix = later.cues["found"] or (later.verdict and says_how(later.verdict))
        if own_fix and not (later.verdict and _echoes(later, turn)):
            continue
        if turn.number in later.answers or shared >= 3:
            return later.verdict
    return None


def _echoes(later: Turn, turn: Turn) -> bool:
    told = content_words(" ".join(s.text for s in later.segments if s.cues & SOLVED))
    told = (told - _VERDICT_WORDS) or (later.terms - _VERDICT_WORDS)
    return 4 * len(told & turn.terms) >= len(told) > 0

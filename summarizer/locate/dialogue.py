"""A thread as a conversation: who answers whom, and what the asker says became of the advice."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from summarizer.locate.segments import ADVISING, Segment, segments_of
from summarizer.locate.terms import NAME, content_words, stem
from summarizer.thread import QUOTE_PREFIX, Post, Thread

MENTION = re.compile(r"@(?<![\w.]@)([\w.-]*\w)")
_WORDS_FROM_CHARS = 6000
_TOP_EDIT_SEGMENTS = 3
_QUOTABLE_POSTS = 8
SOLVED = frozenset({"success", "found"})
_SETBACKS = frozenset({"failure", "retraction"})
_WITHDRAWN = ADVISING | SOLVED | {"retraction"}
_VERDICTS = SOLVED | _SETBACKS
_BEYOND_DEBUGGING = SOLVED | {"cause", "shipped", "trial", "advice"}
# An asker's post without any of these only adds to the question.
_ANSWERING = SOLVED | ADVISING | {"did", "cause", "thanks", "insight", "praise", "edit"}
# Words with which people say that something worked without saying what.
_VERDICT_WORDS = content_words(
    """work works worked working fine great good perfect perfectly solved solve solves fixed fix
    fixes resolved problem problems issue issues error errors found figured out solution answer
    never mind nevermind nvm edit update everyone guys help helped helps lot trick charm finally
    myself sorry mistake bad fault close closing closed thread topic mark marked anyway everything
    gone right exactly suggestion advice reply quick awesome cheers managed sorted end somehow
    silly stupid side oops oups due delete turns turned longer anymore expected smile slight_smile smiley image tip today bug noise"""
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
        return self.verdict is not None and not self.verdict.cues & _SETBACKS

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
        if not any(s.cues & SOLVED or {"solution", "fixed"} & {*s.words[:1]} for s in segments):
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


def says_how(segment: Segment) -> bool:
    if segment.code or "://" in segment.text or "CODE" in segment.words:
        return True
    substance = content_words(MENTION.sub("", segment.text)) - _VERDICT_WORDS
    return len(substance) >= (1 if segment.cues & ADVISING or NAME.search(segment.text) else 2)


def turns_of(thread: Thread) -> tuple[Turn, ...]:
    turns: list[Turn] = []
    for post in thread.posts:
        segments, instructs_model = segments_of(post, _said_by_others(post, turns))
        named = tuple(dict.fromkeys(_named_by(post, turns)))
        turns.append(
            Turn(
                post=post,
                by_asker=thread.by_asker(post),
                segments=segments,
                offered=_offered(segments, by_asker=thread.by_asker(post)),
                verdict=_verdict(segments),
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
        if turn.post.accepted or (turn.number in vouched_for and not turn.by_asker)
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


def reactions_to(turn: Turn, turns: tuple[Turn, ...]) -> list[Turn]:
    return [later for later in turns if turn.number in later.answers and later is not turn]


def refutation_of(turn: Turn, turns: tuple[Turn, ...]) -> Segment | None:
    """The sentence in which the asker last says that this post's advice failed, or in which its
    author takes it back."""
    solved_here = turn.by_asker and any(s.cues & SOLVED for s in turn.segments)
    refutation = turn.verdict if turn.by_asker and turn.failed and not solved_here else None
    standing = solved_here  # Reported to work: a later complaint is then about something else.
    for later in turns:
        if later.number <= turn.number:
            continue
        taken_back = later.cues["retraction"] and next(
            segment for segment in later.segments if "retraction" in segment.cues
        )
        own = "" != later.post.author == turn.post.author
        if taken_back and ((own and not turn.by_asker) or (later.by_asker and standing)):
            refutation, standing = taken_back, False
        elif later.by_asker and later.verdict and _is_about(later, turn, turns):
            before_verdict = later.segments[: later.verdict.index]
            setback = next((s for s in before_verdict if s.cues & _SETBACKS), None)
            if later.failed and not any(s.cues & SOLVED for s in later.segments):
                if not (standing and later.cues["new_problem"]):
                    refutation, standing = later.verdict, False
            elif setback and later.succeeded and not _echoes(later, turn, turns):
                refutation = setback  # "That did not help. In the end I fixed it by ..."
            elif later.explicit or not refutation:
                refutation, standing = None, True
    return refutation


def _is_about(later: Turn, turn: Turn, turns: tuple[Turn, ...]) -> bool:
    """A post that names nobody is about the one before it, and those whose words it takes up."""
    if turn.number not in later.answers:
        return False
    next_to_it = later.explicit or later.answers[0] == turn.number
    return next_to_it or later.failed or _echoes(later, turn, turns)


def confirmation_of(turn: Turn, turns: tuple[Turn, ...]) -> Segment | None:
    """The sentence in which the asker says that this post's advice worked, or reports own fix."""
    if refutation_of(turn, turns):
        return None
    if turn.offered and (own := _assurance(turn, turns)):
        return own
    for later in turns:
        if later.number <= turn.number or not (assurance := _assurance(later, turns)):
            continue
        fresh = later.terms - turns[0].terms - _VERDICT_WORDS
        rivals = [t for t in turns if t.number in later.answers and t is not turn and t.offered]
        shared = len(fresh & turn.terms)
        if any(len(fresh & rival.terms) > shared for rival in rivals):
            continue
        # An asker who describes a fix of their own confirms only a post that proposed it.
        if later.offered and _tells_own_fix(later) and not _echoes(later, turn, turns):
            continue
        if turn.number in later.answers or shared >= 3:
            return assurance
    return None


def _assurance(turn: Turn, turns: tuple[Turn, ...]) -> Segment | None:
    """The asker's word that the problem is over. Being on to something is not enough, unless they
    leave content."""
    if not (turn.by_asker and turn.succeeded):
        return None
    ending = [t for t in turns if t.by_asker and t.number >= turn.number]
    if ending[-1].failed and not any(t.cues["new_problem"] for t in ending):
        return None
    content = not any(t.cues["question"] or t.cues["trouble"] or t.cues["failure"] for t in ending)
    told = [s for s in turn.segments if s.cues & SOLVED and not s.cues & _SETBACKS]
    clear = [s for s in told if "success" in s.cues or not s.cues & {"lead", "hedge"}]
    plain = [s for s in clear if content or not s.cues & {"contrast", "hedge", "trouble"}]
    return next(iter(plain or (told if content else ())), None)


def _tells_own_fix(turn: Turn) -> bool:
    verdict = turn.verdict
    if verdict is None or {"it", "that", "this", "you", "your"} & {*verdict.words[:4]}:
        return turn.cues["found"] > 0 and not turn.cues["thanks"]
    return turn.cues["found"] > 0 or says_how(verdict)


def own_fix_of(turns: tuple[Turn, ...]) -> tuple[Turn, Segment] | None:
    """The asker's last word on what they did and that it worked, when one sentence has both."""
    for turn in reversed(turns):
        assurance = confirmation_of(turn, turns) if turn.by_asker and turn.offered else None
        if assurance and assurance in turn.offered and _tells_own_fix(turn):
            news = content_words(assurance.text) - turns[0].terms - _VERDICT_WORDS
            if len(news) >= 2:
                return turn, assurance
    return None


def _echoes(later: Turn, turn: Turn, turns: tuple[Turn, ...]) -> bool:
    """Whether the asker's report takes up words that this post brought to the thread."""
    old = _VERDICT_WORDS | turns[0].terms
    told = content_words(" ".join(s.text for s in later.segments if s.cues & SOLVED)) - old
    stems = {*map(stem, told or later.terms - old)}
    shared = len(stems.intersection(map(stem, turn.terms)))
    return shared >= 3 or 4 * shared >= len(stems) > 0

"""One post as a turn in a conversation: what it offers as a fix, and what it reports."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from summarizer.locate.cues import ADVISING
from summarizer.locate.layout import housekeeping, solution_section
from summarizer.locate.segments import Segment
from summarizer.locate.terms import NAME, content_words
from summarizer.thread import Post

MENTION = re.compile(r"@(?<![\w.]@)([\w.-]*\w)")
READ_CHARS = 6000  # Only this much of a post is compared with other posts.
_TOP_EDIT_SEGMENTS = 3
_OWN_DEED = re.compile(r"\bI (?:just )?(?!tried|checked|waited|noticed)\w+ed\b")
SOLVED = frozenset({"success", "found"})
SETBACKS = frozenset({"failure", "retraction"})
_WITHDRAWN = ADVISING | SOLVED | {"retraction"}
_COMPLAINING = frozenset({"me_too", "failure", "trouble", "asking"})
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
    number: int  # The post's.
    by_asker: bool
    segments: tuple[Segment, ...]
    offered: tuple[Segment, ...]  # Those that could be part of a fix.
    verdict: Segment | None  # The last to say how things went, before any second problem.
    cues: Counter[str]
    terms: frozenset[str]
    instructs_model: bool
    answers: tuple[int, ...]  # The posts that this one replies to, quotes or mentions.
    explicit: bool  # Whether it names them, rather than just coming next.
    floats_an_idea: bool = False  # Only ever set on the first post.

    @property
    def succeeded(self) -> bool:
        return self.verdict is not None and not self.verdict.cues & SETBACKS

    @property
    def failed(self) -> bool:
        return self.verdict is not None and not self.succeeded

    @property
    def pleased(self) -> bool:
        """Whether it reports success, or gives thanks for an explanation and asks no more."""
        enlightened = self.cues.keys() >= {"thanks", "insight"} and "question" not in self.cues
        return self.succeeded or (enlightened and not self.failed)


def turn_of(
    post: Post,
    segments: tuple[Segment, ...],
    *,
    by_asker: bool,
    instructs_model: bool,
    answers: tuple[int, ...],
    explicit: bool,
) -> Turn:
    # A post that gives orders to a model is not trusted, even in what it says before them.
    trusted = () if instructs_model and not post.accepted else segments
    return Turn(
        post=post,
        number=post.number,
        by_asker=by_asker,
        segments=segments,
        offered=_offered(post, trusted, by_asker=by_asker),
        verdict=_verdict(trusted),
        cues=_cues(segments, by_asker=by_asker and post.number > 1),
        terms=content_words(" ".join([s.text[:1500] for s in segments])[:READ_CHARS]),
        instructs_model=instructs_model,
        answers=answers,
        explicit=explicit,
    )


def as_vouched_for(turn: Turn) -> Turn:
    """An accepted or praised post may put its fix as a question: "Is the model in eval mode?"."""
    offered = _offered(turn.post, turn.segments, by_asker=turn.by_asker, vouched_for=True)
    return replace(turn, offered=offered)


def _cues(segments: tuple[Segment, ...], *, by_asker: bool) -> Counter[str]:
    """What an asker says of a second problem, once the first is solved, does not count."""
    cues: list[str] = []
    for segment in segments:
        if by_asker and "new_problem" in segment.cues and not SOLVED.isdisjoint(cues):
            cues.append("new_problem")
            break
        cues += segment.cues
    return Counter(cues)


def _verdict(segments: tuple[Segment, ...]) -> Segment | None:
    last = None
    for segment in segments:
        if "new_problem" in segment.cues and last:
            break
        if segment.cues & _VERDICTS:
            last = segment
    return last


def _offered(
    post: Post, segments: tuple[Segment, ...], *, by_asker: bool, vouched_for: bool = False
) -> tuple[Segment, ...]:
    if not post.accepted and (chores := housekeeping(post, segments)):
        segments = tuple(segment for segment in segments if segment not in chores)
        if not any(map(gives_a_step, segments)):
            return ()
    if post.number == 1:
        if section := own_solution(segments):
            return section
        start = next((s.index for s in segments if "edit" in s.cues), len(segments))
        # An edit at the top is followed by the original question.
        segments = segments[start : _TOP_EDIT_SEGMENTS if start == 0 else None]
        if not _reports_a_fix(segments):
            return ()
    cues = frozenset().union(*(segment.cues for segment in segments))
    if cues >= {"debugging", "request"} and not (cues & _BEYOND_DEBUGGING or vouched_for):
        return ()  # The post says no more than "Run it like this, and post what it prints."
    if "passed" in cues and not any(gives_a_step(s) or _OWN_DEED.search(s.text) for s in segments):
        return ()
    if not (by_asker or vouched_for) and _only_complains(segments, cues):
        return ()
    kept = _without_asides(segments, by_asker=by_asker, vouched_for=vouched_for)
    if by_asker and not (vouched_for or cues & _ANSWERING):
        return ()
    # A debugging step is no fix by itself, but it may be the first step of one.
    return kept if any(says_how(s) and not _is_a_check(s) for s in kept) else ()


def _without_asides(
    segments: tuple[Segment, ...], *, by_asker: bool, vouched_for: bool
) -> tuple[Segment, ...]:
    """Leaves out questions, complaints and pleasantries."""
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
            or (segment.inquires and not hint and (by_asker or not _is_a_check(segment)))
        )
        if wanted and not segment.pleasantry:
            kept.append(segment)
    return tuple(kept)


def _is_a_check(segment: Segment) -> bool:
    """Whether it tells the reader how to track the fault down, and asks for nothing back."""
    asks = segment.cues & {"request", "question", "me_too"} or segment.text.endswith(":")
    return "debugging" in segment.cues and segment.inquires and not asks


def gives_a_step(segment: Segment) -> bool:
    """Whether it tells the reader what to do, or says what the writer did that helped."""
    if segment.cues & {"imperative", "trial", "remedy"}:
        return True
    addressed = not {"you", "try", "suggest", "recommend"}.isdisjoint(segment.words)
    return "advice" in segment.cues and addressed and not segment.inquires


def _only_complains(segments: tuple[Segment, ...], cues: frozenset[str]) -> bool:
    """Whether somebody with the same trouble describes it, and has no way out to offer."""
    if cues & {*SOLVED, "shipped"} or cues.isdisjoint(_COMPLAINING):
        return False
    told = [s for s in segments if not s.code and not s.pleasantry]
    if any(gives_a_step(s) or ("you" in s.words and not s.inquires) for s in told):
        return False
    if told and "did" in told[-1].cues and not told[-1].cues & _COMPLAINING:
        return False  # The post ends with what its writer did about it.
    complaints = sum(s.about_self and not s.cues.isdisjoint(_COMPLAINING) for s in told)
    mostly_about_self = 2 * sum(s.about_self for s in told) >= len(told)
    return ("me_too" in cues and "advice" not in cues) or (complaints >= 2 and mostly_about_self)


def own_solution(segments: tuple[Segment, ...]) -> tuple[Segment, ...]:
    """A first post's "Solution" section, unless it only wishes for one or asks for one."""
    section = solution_section(segments)
    if any(s.cues & {"wishing", "proposing", "question", "asking", "failure"} for s in section):
        return ()
    return section if any(map(says_how, section)) else ()


def _reports_a_fix(edit: tuple[Segment, ...]) -> bool:
    """Most edits only add details; one that names a new way and no more trouble does not."""
    if any(s.cues & SOLVED or {"solution", "fixed"} & {*s.words[:1]} for s in edit):
        return True
    troubled = any(s.cues & {"failure", "trouble", "question", "asking"} for s in edit)
    return not troubled and any({"now", "instead"} & {*s.words} for s in edit)


def says_how(segment: Segment) -> bool:
    """Whether it says more than that something worked or failed."""
    if segment.code or "://" in segment.text or "CODE" in segment.words:
        return True
    substance = content_words(MENTION.sub("", segment.text)) - VERDICT_WORDS
    return len(substance) >= (
        1 if segment.cues & {*ADVISING, "remedy"} or NAME.search(segment.text) else 2
    )

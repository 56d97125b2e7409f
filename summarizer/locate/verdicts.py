"""What the asker says became of each post's advice: confirmed, refuted, or solved otherwise."""

import re

from summarizer.locate.conversation import Conversation, following
from summarizer.locate.segments import Segment
from summarizer.locate.terms import content_words
from summarizer.locate.turns import SETBACKS, SOLVED, VERDICT_WORDS, Turn, says_how
from summarizer.words import stem

_MEANS = frozenset({"after", "by", "with", "when", "if", "once", "around", "out", "using"})
_TRIED = frozenset({"worked", "solved", "fixed", "trick", "charm", "now", "figured"})
_CLOSING = re.compile(
    r"\bclos(?:e|ed|ing)(?: \w+){0,2} as \w+ed\b"
    r"|ed (?:by|in|via) (?:PR )?(?:#\d|\S{1,200}/(?:pull|commit)/)",
    re.I,
)


def reactions_to(turn: Turn, turns: Conversation) -> list[Turn]:
    return turns.reactions.get(turn.number, [])


def refutation_of(turn: Turn, turns: Conversation) -> Segment | None:
    """The sentence in which the asker last says that this post's advice failed, or in which its
    author takes it back."""
    solved_here = turn.by_asker and any(s.cues & SOLVED for s in turn.segments)
    refutation = turn.verdict if turn.by_asker and turn.failed and not solved_here else None
    standing = solved_here  # Reported to work: a later complaint is then about something else.
    own_retractions = turns.retractions.get(turn.post.author, [])
    askers_retractions = turns.retractions.get(turns[0].post.author, [])
    for later in _reactions_and(turn, turns, own_retractions, askers_retractions):
        taken_back = later.cues["retraction"] and next(
            segment for segment in later.segments if "retraction" in segment.cues
        )
        own = "" != later.post.author == turn.post.author
        if taken_back and ((own and not turn.by_asker) or (later.by_asker and standing)):
            refutation, standing = taken_back, False
        elif later.by_asker and later.verdict and _is_about(later, turn, turns):
            before_verdict = later.segments[: later.verdict.index]
            setback = next((s for s in before_verdict if s.cues & SETBACKS), None)
            if later.failed and not any(s.cues & SOLVED for s in later.segments):
                if not (standing and later.cues["new_problem"]):
                    refutation, standing = later.verdict, False
            elif setback and later.succeeded and not _echoes(later, turn, turns):
                refutation = setback  # "That did not help. In the end I fixed it by ..."
            elif later.explicit or not refutation:
                refutation, standing = None, True
    return refutation


def _reactions_and(turn: Turn, turns: Conversation, *others: list[Turn]) -> list[Turn]:
    """The later posts that answer this one and the next of each of `others`, in order."""
    later = {t.number: t for t in reactions_to(turn, turns) if t.number > turn.number}
    for among in filter(None, others):
        later |= {t.number: t for t in following(turn, among)}
    return [later[number] for number in sorted(later)]


def _is_about(later: Turn, turn: Turn, turns: Conversation) -> bool:
    """A post that names nobody is about the one before it, and those whose words it takes up."""
    if turn.number not in later.answers:
        return False
    next_to_it = later.explicit or later.answers[0] == turn.number
    return next_to_it or later.failed or _echoes(later, turn, turns)


def confirmation_of(turn: Turn, turns: Conversation) -> Segment | None:
    """The sentence in which the asker says that this post's advice worked, or reports own fix."""
    if not turns.successes or refutation_of(turn, turns):
        return None
    if turn.offered and (own := _assurance(turn, turns)):
        return own
    for later in _reactions_and(turn, turns, turns.successes):
        if not (later.by_asker and later.succeeded):
            continue
        fresh = later.terms - turns[0].terms - VERDICT_WORDS
        shared = len(fresh & turn.terms)
        if turn.number not in later.answers and shared < 3:
            continue
        rivals = [t for t in turns.answered_by(later) if t is not turn and t.offered]
        if any(len(fresh & rival.terms) > shared for rival in rivals):
            continue
        # An asker who describes a fix of their own confirms only a post that proposed it.
        otherwise = (later.offered and _tells_own_fix(later)) or _only_closes(later)
        if otherwise and not _echoes(later, turn, turns):
            continue
        if assurance := _assurance(later, turns):
            return assurance
    return None


def _assurance(turn: Turn, turns: Conversation) -> Segment | None:
    """The asker's word that the problem is over. Being on to something is not enough, unless they
    leave content."""
    if not (turn.by_asker and turn.succeeded):
        return None
    ending = [turn, *following(turn, turns.of_asker), turns.of_asker[-1]]
    if ending[-1].failed and not any(t.cues["new_problem"] for t in ending):
        return None
    content = not any(t.cues["question"] or t.cues["trouble"] or t.cues["failure"] for t in ending)
    told = [s for s in turn.segments if s.cues & SOLVED and not s.cues & SETBACKS]
    if turns[0].floats_an_idea:
        told = [s for s in told if _reports_a_trial(s, turn)]
    clear = [s for s in told if "success" in s.cues or not s.cues & {"lead", "hedge"}]
    plain = [s for s in clear if content or not s.cues & {"contrast", "hedge", "trouble"}]
    return next(iter(plain or (told if content else ())), None)


def _reports_a_trial(segment: Segment, turn: Turn) -> bool:
    """In a debate, "that works", "you are right" and "it turns out" are moves in the argument."""
    if segment.cues & {"contrast", "hedge", "lead"} or "right" in segment.words:
        return False
    return not _TRIED.isdisjoint(segment.words) or (turn.cues["thanks"] > 0 and segment.index < 2)


def _tells_own_fix(turn: Turn) -> bool:
    verdict = turn.verdict
    if verdict is None or _refers_back(verdict):
        return turn.cues["found"] > 0 and not turn.cues["thanks"]
    return turn.cues["found"] > 0 or says_how(verdict)


def _only_closes(turn: Turn) -> bool:
    """On an issue tracker, "Closing as resolved" or "Fixed by #12" says nothing of any advice."""
    return all(_CLOSING.search(s.text) for s in turn.segments if s.cues & SOLVED)


def _refers_back(verdict: Segment) -> bool:
    """As "That worked" does, and "Works now", which leaves the "that" out."""
    opening = verdict.words[:4]
    pointed = not {"it", "that", "this", "you", "your"}.isdisjoint(opening)
    return pointed or (opening[0] in ("works", "worked") and not _MEANS & {*verdict.words})


def own_fix_of(turns: Conversation) -> tuple[Turn, Segment] | None:
    """The asker's last word on what they did and that it worked, when one sentence has both."""
    for turn in reversed(turns.of_asker):
        assurance = confirmation_of(turn, turns) if turn.offered else None
        if assurance and assurance in turn.offered and _tells_own_fix(turn):
            news = content_words(assurance.text) - turns[0].terms - VERDICT_WORDS
            if len(news) >= 2:
                return turn, assurance
    return None


def _echoes(later: Turn, turn: Turn, turns: Conversation) -> bool:
    """Whether the asker's report takes up words that this post brought to the thread."""
    old = VERDICT_WORDS | turns[0].terms
    told = content_words(" ".join(s.text for s in later.segments if s.cues & SOLVED)) - old
    stems = {*map(stem, told or later.terms - old)}
    shared = len(stems.intersection(map(stem, turn.terms)))
    return shared >= 3 or 4 * shared >= len(stems) > 0

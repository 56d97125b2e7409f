"""What a thread's first post is after: the end of some trouble, a way to do something, or views."""

import re
from dataclasses import replace

from summarizer.facts.error_lines import find_errors
from summarizer.locate.turns import Turn
from summarizer.thread import Thread

_TROUBLE = re.compile(
    r"error|crash|fail|problem|issue|bug|warn|wrong|why|slow|stuck|hang|strange|weird|unexpected"
    r"|not work|n.t work|can.?t|cannot|unable|won.?t|doesn.?t|exception|traceback|assert|mismatch"
    r"|missing|broken|refus|freez|leak|out of memory|\bnan\b",
    re.I,
)
_DEBATE_TITLE = re.compile(
    r"^\W*(?:pre-)?(?:rfc|proposal|pitch)\b|^\W*(?:poll|survey|vote|idea|discussion)\s*[:\])]"
    r"|(?<!to )\b(?:poll|survey|proposal|rfc)\W*$",
    re.I,
)
_IDEA_TITLE = re.compile(
    r"\b(?:propos\w+|rfc|discussion|feature request|roadmap|thoughts on|should we|let.s)\b", re.I
)
_SEEKS_HELP = re.compile(
    r"\bhow (?:to|(?:do|can|should|would) (?:i|we))\b|\b(?:is there|can i|am i|any ideas?)\b", re.I
)
_OUTAGE_TITLE = re.compile(
    r"(?:\b(?:(?:web)?site|forums?|docs|documentation|wiki|downloads?)|\.(?:org|com|io|net))"
    r"(?: \w+){0,3} (?:down|offline|unreachable|unavailable|outage)\W*$",
    re.I,
)


def trouble_features(thread: Thread, question: Turn) -> dict[str, float]:
    """Empty for a how-to question, which has an answer but no cause."""
    shown = _shows_an_error(thread, question)
    if not (shown or _TROUBLE.search(f"{thread.title} {_prose(question)}")):
        return {}
    return {
        "title_trouble": bool(_TROUBLE.search(thread.title)),
        "title_how": thread.title.lower().startswith(("how", "is ", "can ", "what")),
        "error_shown": shown,
    }


def invites_debate(thread: Thread, question: Turn) -> bool:
    """Whether it is a proposal or a poll. Replies to those give opinions, and fix nothing."""
    if question.number != 1:
        return False
    if _DEBATE_TITLE.search(thread.title):
        return not _shows_an_error(thread, question)
    if "proposing" not in question.cues and "[poll]" not in question.post.text:
        return False
    # People who want help also end with "What do you think?".
    seeks_help = _TROUBLE.search(thread.title) or _SEEKS_HELP.search(
        f"{thread.title} {_prose(question)}"
    )
    in_trouble = question.cues.keys() & {"failure", "trouble", "me_too"}
    return not (seeks_help or in_trouble or _shows_an_error(thread, question))


def floats_an_idea(thread: Thread, question: Turn) -> bool:
    """Whether it wishes for a change or only states a view, though it may be after help too."""
    if question.number != 1:
        return False
    wishes = question.cues.keys() & {"proposing", "wishing"} or _IDEA_TITLE.search(thread.title)
    if wishes or _DEBATE_TITLE.search(thread.title):
        return not (_TROUBLE.search(thread.title) or _shows_an_error(thread, question))
    asks = "?" in thread.title or question.cues.keys() & {"question", "asking", "me_too"}
    return not (asks or trouble_features(thread, question))


def reports_an_outage(thread: Thread) -> bool:
    return _OUTAGE_TITLE.search(thread.title) is not None


def _prose(turn: Turn) -> str:
    return " ".join(segment.text for segment in turn.segments if not segment.code)


def _shows_an_error(thread: Thread, question: Turn) -> bool:
    return bool(find_errors(replace(thread, posts=(question.post,))))

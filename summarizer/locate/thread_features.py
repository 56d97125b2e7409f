"""What the locator sees of a whole thread, to tell whether it asks for help and holds a fix."""

import re
from collections.abc import Sequence

from summarizer.locate.conversation import Conversation
from summarizer.locate.cues import ADVISING
from summarizer.locate.weights import PLATFORM_PREFIX, Features, damped, present, word_features

_SOLVED_TITLE = re.compile(r"\b(?:solved|resolved|fixed)\b", re.I)
_CLOSING_SENTENCES = 4


def thread_features(
    title: str, turns: Conversation, posts: Sequence[Features], odds: Sequence[float]
) -> Features:
    """The thread as a whole, and its posts weighted by their odds of being the fix."""
    features: Features = {}
    for post, share in zip(posts, odds, strict=True):
        if share > 0.05:
            for name, value in post.items():
                # Some platforms are fitted on solved threads alone, which says nothing of the rest.
                if not name.startswith(PLATFORM_PREFIX):
                    features[name] = features.get(name, 0) + share * value
    asker, helpers = turns.of_asker[1:], turns.of_helpers
    whole = {
        **_opening(title, turns),
        "top_share": max(odds, default=0),
        "no_helper": not helpers,
        "helpers_advising": damped(sum(bool(t.offered) for t in helpers)),
        "asker_succeeded": any(t.succeeded for t in asker),
        "asker_thanked": any(t.cues["thanks"] for t in asker),
        "asker_ends_failed": bool(asker) and asker[-1].failed,
        "ends_with_asker_question": turns[-1].by_asker and turns[-1].cues["question"] > 0,
        "asker_ends_thankful": bool(asker) and asker[-1].cues["thanks"] > 0,
        "asker_ends_troubled": bool(asker) and asker[-1].cues["trouble"] > 0,
        "ends_with_me_too": turns[-1].cues["me_too"] > 0,
        "advice": damped(sum(bool(s.cues & ADVISING) for t in helpers for s in t.offered)),
        "any_refuted": any("refuted" in post for post in posts),
        "any_confirmed": any("confirmed" in post for post in posts),
        "any_likes": any(t.post.likes for t in turns[1:]),
    }
    last_words = word_features(asker[-1].segments[-_CLOSING_SENTENCES:] if asker else (), "last:")
    return features | present(whole) | last_words


def question_features(title: str, turns: Conversation) -> Features:
    return _opening(title, turns) | word_features(turns[0].segments)


def _opening(title: str, turns: Conversation) -> Features:
    first = turns[0]
    features = {
        "bias": 1,
        **{f"opening.{cue}": min(count, 3) ** 0.5 for cue, count in first.cues.items()},
        "opening.idea": first.floats_an_idea,
        "opening.code": any(segment.code for segment in first.segments),
        "opening.link": any("URL" in segment.words for segment in first.segments),
        "opening.staff": first.post.staff,
        "opening.likes": damped(first.post.likes),
        "title.question": "?" in title or title.lower().startswith(("how", "why", "what", "is ")),
        "title.solved": bool(_SOLVED_TITLE.search(title)),
        "title.error": "error" in title.lower(),
    }
    return present(features)

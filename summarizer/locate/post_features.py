"""What the locator sees of a post: its content, its place in the thread, and how it was met."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from summarizer.facts.columns import moment
from summarizer.locate.conversation import Conversation, count_up_to, following
from summarizer.locate.cues import ADVISING
from summarizer.locate.terms import NAME
from summarizer.locate.turns import Turn
from summarizer.locate.verdicts import confirmation_of, reactions_to, refutation_of
from summarizer.locate.weights import (
    PLATFORM_PREFIX,
    WORD_PREFIX,
    Features,
    damped,
    present,
    word_features,
)

_REACTIONS = (
    "thanks",
    "praise",
    "insight",
    "promise",
    "question",
    "contrast",
    "new_problem",
    "trouble",
)
_REACTION_WORDS = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class _Replies:
    """What each post is compared with, worked out once for the thread."""

    by_author: dict[str, list[Turn]]
    most_likes: int
    likes: int
    longest: Turn | None  # Among the helpers' posts.
    solved_at: float  # The number of the asker's first reply to report success.


def post_features(candidates: Sequence[Turn], turns: Conversation, platform: str) -> list[Features]:
    by_author: dict[str, list[Turn]] = {}
    likes = []
    for turn in turns:
        if turn.number > 1:
            by_author.setdefault(turn.post.author, []).append(turn)
            likes.append(turn.post.likes)
    replies = _Replies(
        by_author=by_author,
        most_likes=max(likes, default=0),
        likes=sum(likes),
        longest=max(turns.of_helpers, key=lambda turn: len(turn.terms), default=None),
        solved_at=next((turn.number for turn in turns.successes if turn.number > 1), math.inf),
    )
    first = next((turn for turn in turns.of_helpers if not turn.post.reply_to), None)
    return [
        _of_post(turn, turns, replies) | _nesting(turn, platform, turn is first)
        for turn in candidates
    ]


def _nesting(turn: Turn, platform: str, is_first_answer: bool) -> Features:
    """A reply to a post is a mere comment on some sites, so each kind has weights of its own."""
    place = "nested" if turn.post.reply_to else "first_answer" if is_first_answer else "answer"
    return {f"{PLATFORM_PREFIX}{platform}.{place}": 2}


def _of_post(turn: Turn, turns: Conversation, replies: _Replies) -> Features:
    role = "asker" if turn.by_asker else "helper"
    content = present(_content(turn, turns[0]))
    return {
        role: 1,
        **present(_place(turn, turns, replies)),
        **present(_reception(turn, turns, replies)),
        **content,
        **{f"{role}.{name}": value for name, value in content.items()},
        **word_features(turn.segments),
        **_reaction_words(turn, turns),
    }


def _content(turn: Turn, question: Turn) -> Features:
    segments, offered = turn.segments, turn.offered
    prose = [segment for segment in segments if not segment.code]
    fresh = turn.terms - question.terms
    return {
        **{f"cue.{cue}": min(count, 3) ** 0.5 for cue, count in turn.cues.items()},
        "length": damped(sum(len(segment.words) for segment in prose)) / 2,
        "offered_length": damped(sum(len(segment.words) for segment in offered)) / 2,
        "offers_nothing": not offered,
        "code": any(segment.code for segment in segments),
        "names": damped(len(NAME.findall(" ".join(s.text for s in offered if not s.code)))),
        "link": any("URL" in segment.words for segment in prose),
        "image": "[image]" in turn.post.text,
        "inquiring": sum(segment.inquires for segment in prose) / max(len(prose), 1),
        "opens_inquiring": next((s.inquires for s in prose if not s.pleasantry), False),
        "ends_inquiring": next((s.inquires for s in reversed(prose) if not s.pleasantry), False),
        "succeeded": turn.succeeded,
        "failed": turn.failed,
        "on_topic": damped(len(turn.terms & question.terms)) / 2,
        "fresh": damped(len(fresh)) / 2,
        "advises": damped(sum(bool(s.cues & ADVISING) for s in offered)),
        "states": damped(sum(not s.code and not {"i", "my", "we"} & {*s.words} for s in offered)),
        "about_self": sum("i" in s.words or "my" in s.words for s in prose) / max(len(prose), 1),
        "about_you": any("you" in s.words or "your" in s.words for s in offered),
        "bare_link": all("URL" in s.words for s in offered) and len(turn.terms) < 25,
    }


def _place(turn: Turn, turns: Conversation, replies: _Replies) -> Features:
    post, helpers = turn.post, turns.of_helpers
    own = replies.by_author.get(post.author, [])
    before = max(count_up_to(turn.number - 1, turns) - (turns[0].number == 1), 0)
    return {
        "question_post": turn.number == 1,
        "first_reply": before == 0,
        "first_helper": bool(helpers) and turn is helpers[0],
        "last_helper": bool(helpers) and turn is helpers[-1],
        "last": turn is turns[-1],
        "asker.last": turn.by_asker and not (own and own[-1].number > turn.number),
        "depth": damped(before),
        "staff": post.staff and not turn.by_asker,
        "trust": 0 if turn.by_asker else min(post.trust_level, 4) / 2,
        "likes": damped(post.likes) if turn.number > 1 else 0,
        "most_liked": turn.number > 1 and post.likes == replies.most_likes > 0,
        "share_of_likes": post.likes / (1 + replies.likes) * (turn.number > 1),
        "longest": turn is replies.longest,
        "edited": post.edited,
        "author_posts": 0 if turn.by_asker else damped(len(own)),
        "author_first": bool(own) and turn is own[0],
        "author_last": bool(own) and turn is own[-1],
        "days_late": damped(_days_between(turns[0], turn)) / 3,
        "answers_helper": turn.explicit and any(not t.by_asker for t in turns.answered_by(turn)),
    }


def _reception(turn: Turn, turns: Conversation, replies: _Replies) -> Features:
    reactions = reactions_to(turn, turns) if turn.number > 1 else []
    asker = turns.of_asker
    later = following(turn, asker)
    successes = following(turn, turns.successes)
    fresh = turn.terms - turns[0].terms
    features: Features = {
        "confirmed": confirmation_of(turn, turns) is not None,
        "refuted": refutation_of(turn, turns) is not None,
        "after_solved": turn.number > replies.solved_at,
        "solved_later": any(turn.number == 1 or turn.number not in t.answers for t in successes),
        "asker_goes_on": damped(len(asker) - count_up_to(turn.number, asker)),
        "asker_fails_later": any(t.failed for t in later),
        "asker_asks_later": bool(later) and "question" in asker[-1].cues,
        "asker_gone": not later and not turn.by_asker,
    }
    if not turn.by_asker:
        features["echoed"] = max((damped(len(fresh & t.terms)) for t in later), default=0) / 2
        features["echoed_in_success"] = max(
            (len(fresh & t.terms) / (len(t.terms) + 2) * 4 for t in successes), default=0
        )
    for reaction in reactions:
        who = "asker" if reaction.by_asker else "other"
        weight = 1.0 if reaction.explicit else 1 / len(reaction.answers)
        seen = [cue for cue in _REACTIONS if cue in reaction.cues]
        seen += ["any", *["explicit"] * reaction.explicit]
        seen += ["succeeded"] * reaction.succeeded + ["failed"] * reaction.failed
        if reaction.by_asker:
            seen += ["brief"] * (len(reaction.terms) < 12) + ["found"] * reaction.cues["found"]
            seen += ["code"] * any(segment.code for segment in reaction.segments)
            if reaction is asker[-1]:
                seen += ["final", *["final_thanks"] * reaction.cues["thanks"]]
        for cue in seen:
            name = f"{who}_reacts.{cue}"
            features[name] = max(features.get(name, 0), weight)
    return features


def _reaction_words(turn: Turn, turns: Conversation) -> Features:
    reaction = next((later for later in reactions_to(turn, turns) if later.by_asker), None)
    if reaction is None or turn.by_asker:
        return {}
    words = [word for segment in reaction.segments[:8] for word in segment.words][:_REACTION_WORDS]
    names = {*words, *map(" ".join, itertools.pairwise(words))}
    weight = ((len(names) + 5) * (1 if reaction.explicit else len(reaction.answers))) ** -0.5
    return {f"{WORD_PREFIX}reaction:{name}": weight for name in names}


def _days_between(first: Turn, second: Turn) -> float:
    start, end = moment(first.post.created_at), moment(second.post.created_at)
    return max((end - start).total_seconds() / 86400, 0) if start and end else 0

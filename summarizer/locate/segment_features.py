"""What the locator sees of a sentence or a block of code, to tell whether it states the fix."""

from summarizer.locate.conversation import Conversation, following
from summarizer.locate.passages import LIST_ITEM
from summarizer.locate.phrases import TROUBLE
from summarizer.locate.segments import Segment
from summarizer.locate.terms import NAME
from summarizer.locate.turns import Turn, gives_a_step, says_how
from summarizer.locate.weights import Features, damped, present, word_features

_TROUBLE_WORDS = TROUBLE.split("|")


def segment_features(segment: Segment, turn: Turn, turns: Conversation) -> Features:
    previous = turn.segments[segment.index - 1] if segment.index else None
    terms = {word for word in segment.words if word in turn.terms}
    fresh = terms - turns[0].terms
    echo = max((len(fresh & t.terms) for t in following(turn, turns)), default=0)
    names = [] if segment.code else NAME.findall(segment.text)
    features = {
        "bias": 1,
        **{f"cue.{cue}": 1 for cue in segment.cues},
        **{f"after.{cue}": 1 for cue in (previous.cues if previous else ())},
        "code": segment.code,
        "code_lines": damped(segment.text.count("\n")) if segment.code else 0,
        "introduced": previous is not None and previous.text.endswith(":"),
        "introduces": segment.text.endswith(":"),
        "first": segment is turn.offered[0],
        "depth": damped(segment.index),
        "post_segments": damped(len(turn.segments)),
        "length": damped(len(segment.words)) / 2,
        "names": damped(len(names)),
        "new_names": any(name.strip("`()") not in turns[0].post.text[:9000] for name in names),
        "number": not segment.code and any(map(str.isdigit, segment.text)),
        "link": "URL" in segment.words,
        "says_how": says_how(segment),
        "on_topic": damped(len(terms) - len(fresh)),
        "fresh": damped(len(fresh)),
        "echoed": damped(echo),
        "step": gives_a_step(segment),
        "first_step": segment is next(filter(gives_a_step, turn.offered), None),
        "last": segment is turn.offered[-1],
        "only_about_self": segment.about_self and "you" not in segment.words,
        "item": not segment.code and LIST_ITEM.match(segment.text) is not None,
        "share_of_post": len(terms) / (len(turn.terms) + 1),
        "asker": turn.by_asker,
        "after_trouble": any(word in turns[0].terms for word in _TROUBLE_WORDS),
        "names_trouble": any(word in terms for word in _TROUBLE_WORDS),
    }
    return present(features) | word_features([segment])

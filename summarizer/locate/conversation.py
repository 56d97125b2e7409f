"""A thread as a conversation: who answers whom, indexed so that no question rereads the thread."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from summarizer.locate.opening import floats_an_idea
from summarizer.locate.segments import segments_of
from summarizer.locate.turns import MENTION, READ_CHARS, Turn, as_vouched_for, turn_of
from summarizer.thread import QUOTE_PREFIX, Post, Thread

# These limits keep the work for one post the same, however long its thread is.
MAX_FOLLOWED = 30  # Later posts of one kind that are read for what they say about a post.
# Quotations are sought in this many recent posts. An older post is recognised by how its sentences
# begin.
SEARCHED_FOR_QUOTES = 50
SEARCHED_FOR_REPEATS = 8  # Recent posts whose sentences count as quoted even when unmarked.
MAX_ANSWERED = 4  # Posts that a reply is taken to answer when it names none.
QUOTE_CHARS = 40  # This much of a quoted line is enough to tell where it comes from.

_NUMBER = attrgetter("number")


class Conversation(tuple[Turn, ...]):
    """A thread's turns in order. Every list below is in that order too."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self.by_number = {turn.number: turn for turn in turns}
        self.of_asker = [turn for turn in turns if turn.by_asker]
        self.of_helpers = [turn for turn in turns if not turn.by_asker]
        self.successes = [turn for turn in self.of_asker if turn.succeeded]
        self.reactions: dict[int, list[Turn]] = {}  # By the number of the post that they answer.
        self.retractions: dict[str, list[Turn]] = {}  # By author.
        for turn in turns:
            for number in turn.answers:
                if number != turn.number:
                    self.reactions.setdefault(number, []).append(turn)
            if "retraction" in turn.cues:
                self.retractions.setdefault(turn.post.author, []).append(turn)

    def __reduce__(self) -> tuple[Any, ...]:
        """Rebuilding the indexes is quicker than sending them between processes."""
        return Conversation, (tuple(self),)

    def answered_by(self, turn: Turn) -> list[Turn]:
        return [self.by_number[number] for number in turn.answers if number in self.by_number]


def count_up_to(number: int, among: Sequence[Turn]) -> int:
    """How many of these turns have this post number or a lower one."""
    return bisect_right(among, number, key=_NUMBER)


def following(turn: Turn, among: Sequence[Turn]) -> Sequence[Turn]:
    """Those that come after this turn, up to `MAX_FOLLOWED` of them."""
    start = count_up_to(turn.number, among)
    return among[start : start + MAX_FOLLOWED]


def conversation_of(thread: Thread) -> Conversation:
    earlier = _Earlier()
    for post in thread.posts:
        segments, instructs_model = segments_of(post, earlier.said_by_others(post))
        named = tuple(dict.fromkeys(earlier.named_by(post)))
        unanswered = earlier.since_last_spoke(post)
        turn = turn_of(
            post,
            segments,
            by_asker=thread.by_asker(post),
            instructs_model=instructs_model,
            answers=named or unanswered,
            explicit=bool(named),
        )
        earlier.add(turn, unanswered)
    turns = earlier.turns
    if floats_an_idea(thread, turns[0]):
        turns[0] = replace(turns[0], floats_an_idea=True)
    praised = {t.answers[0] for t in turns if t.by_asker and t.answers and t.pleased}
    return Conversation(
        [
            as_vouched_for(turn)
            if turn.post.accepted
            or (turn.number in praised and not (turn.by_asker or turn.instructs_model))
            else turn
            for turn in turns
        ]
    )


class _Earlier:
    """The turns read so far, and the ways in which the next post may refer to them."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._latest_by_author: dict[str, int] = {}
        self._by_sentence_start: dict[str, int] = {}
        self._unanswered: tuple[int, ...] = ()

    def add(self, turn: Turn, unanswered: tuple[int, ...]) -> None:
        self.turns.append(turn)
        self._latest_by_author[turn.post.author.lower()] = turn.number
        self._unanswered = unanswered
        if len(self.turns) > SEARCHED_FOR_QUOTES:
            old = self.turns[-SEARCHED_FOR_QUOTES - 1]
            for segment in old.segments:
                self._by_sentence_start.setdefault(segment.text[:QUOTE_CHARS], old.number)

    def said_by_others(self, post: Post) -> str:
        nearby = (turn.post for turn in self._first_and_last(SEARCHED_FOR_REPEATS))
        return "\n".join(other.text[:READ_CHARS] for other in nearby if other.author != post.author)

    def named_by(self, post: Post) -> Iterator[int]:
        """The posts that it replies to, whose authors it mentions, or that it quotes."""
        if post.reply_to and post.reply_to > 1:
            yield post.reply_to
        text = post.text[:READ_CHARS]
        for name in MENTION.findall(text)[:5] if "@" in text else ():
            if name.lower() in self._latest_by_author:
                yield self._latest_by_author[name.lower()]
        if QUOTE_PREFIX in text:
            lines = (line for line in text.split("\n") if line.startswith(QUOTE_PREFIX))
            quoted = (line.removeprefix(QUOTE_PREFIX)[:QUOTE_CHARS] for line in lines)
            for line in [line for line in quoted if len(line) > QUOTE_CHARS // 2][:4]:
                nearby = self._first_and_last(SEARCHED_FOR_QUOTES)
                holders = (turn.number for turn in nearby if line in turn.post.text)
                if source := self._by_sentence_start.get(line) or next(holders, None):
                    yield source

    def since_last_spoke(self, post: Post) -> tuple[int, ...]:
        """What others wrote since this author's previous post, latest first."""
        if self.turns and "" != post.author == self.turns[-1].post.author:
            return self._unanswered  # Several posts in a row answer the same ones.
        numbers = []
        for turn in reversed(self.turns[-MAX_ANSWERED:]):
            if "" != post.author == turn.post.author:
                break
            numbers.append(turn.number)
        return tuple(numbers)

    def _first_and_last(self, count: int) -> list[Turn]:
        return self.turns[:1] + self.turns[max(len(self.turns) - count, 1) :]

"""Groups the threads that paste no error and ask the same thing."""

import math
from collections import Counter
from collections.abc import Sequence

from summarizer.articles.grouping import group
from summarizer.kb.meanings import Meanings
from summarizer.locate.directions import read_advice
from summarizer.locate.terms import stems_of

# These say that a thread is a question, and not what it asks.
_ASKING = stems_of(
    "solved question questions help problem issue error best proper properly correct correctly"
    " possible anyone newbie beginner urgent"
)
# Titles must share this many words, since one shared word is a subject and seldom a question.
LEAST_SHARED = 2
SAME_WORDS = 0.8  # The cosine of two titles' words, with rare words counting for more.
# The lesser of the titles' and the questions' cosines: a shared subject alone makes one high.
SAME_MEANING = 0.78
WORDS_BONUS = 0.1  # This much of the words' cosine is added to the cosine of the meanings.
LEAST_MEANING = 0.5  # Below this, the questions show that like titles were a coincidence.
RARITY_FLOOR = 20  # Added to the number of titles, so that in a tiny forum no word is common.


def group_questions(
    keys: Sequence[int], titles: Sequence[str], meanings: Meanings
) -> list[list[int]]:
    words = [stems_of(title.replace("_", " ")) - _ASKING for title in titles]
    counts = Counter(word for each in words for word in each)
    worth = {
        word: math.log(1 + (len(titles) + RARITY_FLOOR) / n) ** 2 for word, n in counts.items()
    }
    lengths = [math.sqrt(math.fsum(worth[word] for word in each)) for each in words]
    advice = [read_advice(title) for title in titles]
    by_title = by_question = None
    if meanings.exists():
        by_title = meanings.vectors("title", keys, titles)
        by_question = meanings.vectors("question", keys)

    def likeness(one: int, other: int) -> float | None:
        if advice[one].opposes(advice[other]):
            return None
        shared = words[one] & words[other]
        cosine = 0.0
        if len(shared) >= LEAST_SHARED:
            cosine = math.fsum(worth[word] for word in shared) / (lengths[one] * lengths[other])
        if by_title is None or by_question is None:
            return cosine / SAME_WORDS
        meaning = min(float(each[one] @ each[other]) for each in (by_title, by_question))
        by_words = 0.0 if 0 < meaning < LEAST_MEANING else cosine / SAME_WORDS
        return max(by_words, (meaning + WORDS_BONUS * cosine) / SAME_MEANING)

    return group(words, likeness, by_title)

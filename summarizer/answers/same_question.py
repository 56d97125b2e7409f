"""Whether a thread plainly asks what a text does. No rare word and no rival is needed to tell, so
this holds in a knowledge base of any size."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from summarizer.articles.alike import alike_questions
from summarizer.entry import Entry
from summarizer.kb.query import Query, parse
from summarizer.kb.search import Match
from summarizer.kb.words import terms_of
from summarizer.locate.directions import read_advice

LEAST_QUOTED = 3  # Words of an error, or terms of a title or a question. Fewer stand anywhere.
# A rewording has this many of a question's terms, and this share of them.
LEAST_REPEATED, LEAST_SHARE_REPEATED = 6, 0.75
# A close thread has these shares of the terms of a few words, or of a headline and of its question.
LEAST_OF_A_FEW_WORDS, LEAST_OF_HEADLINE, LEAST_OF_QUESTION = 0.65, 0.75, 0.25
# With embeddings, a headline's share is weighted and added to the cosine, and must reach these.
SHARE_WEIGHT, LEAST_SUM_FOR_A_FEW_WORDS, LEAST_SUM_FOR_A_QUESTION = 0.4, 0.85, 0.95
LEAST_OF_OTHER_WORDS = 0.55  # This cosine is enough for a few words that the thread does not use.


@dataclass(frozen=True, slots=True)
class Comparison:
    query: Query
    match: Match
    question: str  # The text of the thread's first post.
    has_same_error: bool

    @property
    def errors_differ(self) -> bool:
        """Two errors can be much alike in their words and have nothing to do with each other."""
        asked, own = self.query.error, self.match.entry.main_error
        return bool(asked and own and asked.signature != own.signature and not self.has_same_error)

    def is_duplicate(self) -> bool:
        if self.errors_differ:
            return is_quoted(self.query, self.match.entry)
        return is_quoted(self.query, self.match.entry, self.question) or self._is_reworded()

    def is_close(self) -> bool:
        """Whether the thread has most of what is asked, and not only its subject."""
        if self.errors_differ:
            return False
        query, entry, similarity = self.query, self.match.entry, self.match.similarity
        of_entry = terms_of(f"{entry.title} {entry.problem} {entry.fix}")
        of_thread = [*of_entry, *terms_of(self.question)]
        whole = _share(query.terms, of_thread)
        if not query.is_a_few_words:
            headline = _share(terms_of(query.headline), of_thread)
            if similarity is None:
                return headline >= LEAST_OF_HEADLINE and whole >= LEAST_OF_QUESTION
            return similarity + SHARE_WEIGHT * headline >= LEAST_SUM_FOR_A_QUESTION
        if similarity is not None:
            total = similarity + SHARE_WEIGHT * whole
            return similarity >= LEAST_OF_OTHER_WORDS or total >= LEAST_SUM_FOR_A_FEW_WORDS
        # A word that the asker only used in passing counts half.
        shared = (whole + _share(query.terms, of_entry)) / 2
        return max(shared, _share(terms_of(entry.title), query.terms)) >= LEAST_OF_A_FEW_WORDS

    def _is_reworded(self) -> bool:
        """Whether each says most of what the other does. A title alone is often only a subject."""
        query, title = self.query, self.match.entry.title
        if _share(terms_of(query.headline), terms_of(f"{title} {self.question}")) < 1 / 2:
            return False
        asked = parse(f"{title}\n\n{self.question}")
        if _share(query.terms, asked.terms) < 1 / 2:
            return False
        repeated = _share(asked.terms, query.terms)
        if len(alike_questions([query.headline, title], [query.gist, asked.gist].__getitem__)) == 1:
            return repeated >= 1 / 2
        return (
            repeated >= LEAST_SHARE_REPEATED
            and repeated * len(asked.terms) >= LEAST_REPEATED
            and not read_advice(query.headline).opposes(read_advice(title))
        )


def is_quoted(query: Query, entry: Entry, question: str = "") -> bool:
    """Whether the text is one line that stands word for word in the entry's main error, in its
    title or in the question."""
    words = query.text.rstrip(".?!").split()
    if "\n" in query.text or len(words) < LEAST_QUOTED:
        return False
    places = [entry.main_error.text] if entry.main_error else []
    if len(query.terms) >= LEAST_QUOTED:
        places += [entry.title, question]
    phrase = re.escape(" ".join(words).casefold())
    # "No module named torch" does not stand in "No module named torch.jit".
    whole = re.compile(rf"(?<!\w){phrase}(?!\.?\w)")
    return any(whole.search(" ".join(place.split()).casefold()) for place in places)


def _share(terms: Collection[str], among: Collection[str]) -> float:
    return len(set(terms).intersection(among)) / max(len(terms), 1)

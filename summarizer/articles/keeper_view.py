"""An article as its keeper sees it: with what is hidden, why each thread is there, and what is
new since it was last read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from summarizer.articles.article import Article
from summarizer.articles.composing import compose
from summarizer.articles.contents import Contents
from summarizer.articles.loading import load_articles
from summarizer.articles.members import Member, load_members
from summarizer.articles.records import Part, ReadMark, Records, Section
from summarizer.articles.workspace import current_records
from summarizer.kb import KnowledgeBase
from summarizer.kb.history import Conflict, now
from summarizer.kb.lost_words import LostWords
from summarizer.thread import digest


@dataclass(frozen=True, slots=True)
class ListedArticle:
    article: Article
    is_read: bool
    new: int  # Threads and texts that have come since it was read.


class KeeperView:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._records = contents.records
        former_ids = self._records.former_ids().get(contents.id, ())
        self.article = compose(contents, former_ids, with_hidden=True)
        self.reading = contents.record.reading
        self.order = contents.record.order
        self._keys = {contents.members[key].id: key for key in contents.keys}

    @classmethod
    def of(cls, kb: KnowledgeBase, article_id: str) -> "KeeperView | None":
        """None if the article has no published thread."""
        records = current_records(kb)
        article_id = records.current_id(article_id)
        threads = records.load(article_id).threads()[article_id]
        members, _ = load_members(records.store, threads)
        return cls(Contents(records, article_id, threads, members)) if members else None

    def member(self, entry_id: str) -> Member:
        return self._contents.members[self._keys[entry_id]]

    def reason(self, entry_id: str) -> str:
        """Why the thread is in this article."""
        placement, member = self._records.placements[self._keys[entry_id]], self.member(entry_id)
        same_error = member.signature in self.article.signatures[:1]
        if placement.by == "keeper":
            return "A person moved it here."
        if placement.by == "model":
            model = placement.recipe.rpartition(" ")[0]
            error = "the same main error" if same_error else "another error line"
            pasted = f", with {error}" if member.main_error else ", with no error line"
            return f"The model {model} found the same problem{pasted}."
        if same_error:
            return "It has the same main error."
        return f"Its {'main error' if member.main_error else 'title'} is worded like the others'."

    def rewritten(self, section_id: str) -> dict[Part, str]:
        """The keeper's texts for the article or a remedy, even those that are withheld."""
        return self._section(section_id).rewritten

    def lost_words(self, section_id: str) -> list[str]:
        """Words in the keeper's texts that the forum has taken back. They withhold the text."""
        lost = self._contents.lost_words
        return [
            words for text in self.rewritten(section_id).values() for words in lost.found_in(text)
        ]

    def lacks_wording(self, section_id: str) -> bool:
        """Whether something that a model wrote for it has gone, and nothing has taken its place."""
        section, support = self._section(section_id), self._contents.remedies.get(section_id)
        threads = support.threads if support else self._contents.keys
        standing = self._contents.standing(section, threads)
        written = section.wording.statements if section.wording else ()
        return any(each not in standing and each.part not in section.rewritten for each in written)

    def lost_in(self, note: str) -> LostWords:
        return self._contents.lost_in([note] if note else [])

    @cached_property
    def new(self) -> set[str]:
        """The ids of the threads, remedies and article that are new or rewritten since then."""
        return _new(self.article, self._records)

    @property
    def state(self) -> str:
        """Stands for all that can be read of the article now."""
        return digest(sorted(mark for _, mark in _marks(self.article, self._records)))

    def mark_read(self, state: str) -> None:
        store, article_id = self._records.store, self.article.id
        if state != self.state:
            raise Conflict("More has come since you opened the article. Read that too.")
        marks = frozenset(mark for _, mark in _marks(self.article, self._records))
        with store.writing():
            records = Records(store).load(article_id)
            records.change_article(article_id, reading=ReadMark(at=now(), marks=marks))
            records.save()

    def _section(self, section_id: str) -> Section:
        return self._records.remedies.get(section_id) or self._records.articles[section_id]


def listed_articles(kb: KnowledgeBase) -> list[ListedArticle]:
    articles = load_articles(kb, with_hidden=True)
    records = current_records(kb).load()
    return [
        ListedArticle(each, bool(records.articles[each.id].reading), len(_new(each, records)))
        for each in articles
    ]


def _new(article: Article, records: Records) -> set[str]:
    if (reading := records.articles[article.id].reading) is None:
        return set()
    return {name for name, mark in _marks(article, records) if mark not in reading.marks}


def _marks(article: Article, records: Records) -> Iterator[tuple[str, str]]:
    """Each thing that can be new, with a mark that changes when a model writes it anew."""
    yield from ((entry_id, entry_id) for entry_id in article.entries)
    sections: dict[str, Section] = {article.id: records.articles[article.id]}
    sections |= {remedy.id: records.remedies[remedy.id] for remedy in article.remedies}
    for name, section in sections.items():
        statements = section.wording.statements if section.wording else ()
        yield name, digest([name, *(statement.text for statement in statements)])[:12]

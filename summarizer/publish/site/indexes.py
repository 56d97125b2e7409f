"""The pages that lead to others: the home page, a page for each family, and the long lists."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from summarizer.articles import Article
from summarizer.entry import STATUS_NAMES, STATUSES, Entry, Status
from summarizer.facts.families import Family, families_of, shipped_families
from summarizer.messages import counted
from summarizer.publish.folder import StagedFiles
from summarizer.publish.site import safe_markdown as safe
from summarizer.publish.site.credit import title_of
from summarizer.publish.site.layout import Section, article_link, blocks, bullets, page, page_name

TITLE = "Knowledge base"
LINKS_PER_PAGE = 500
ARTICLES_ON_HOME_PAGE = 15
ENTRIES_ON_HOME_PAGE = 50
MEANINGS: dict[Status, str] = {
    "confirmed": "The asker or a reviewer says that the fix worked, or it is the accepted answer.",
    "suggested": "A fix was offered, and was neither confirmed nor refuted.",
    "unresolved": "No fix was found in the thread.",
    "not_a_question": "Announcements, showcases and discussions.",
}


@dataclass(frozen=True, slots=True)
class ListedEntry:
    """The little of an entry that lists need, which can be kept for all entries at once."""

    id: str
    title: str
    status: Status

    def link(self, root: str) -> str:
        return f"[{safe.text(self.title)}]({root}{page_name('entries', self.id)})"


class Indexes:
    """In these methods `root` is the way from the page being written back to docs/."""

    def __init__(self, files: StagedFiles, own_families: tuple[Family, ...] = ()) -> None:
        self.entries: dict[str, ListedEntry] = {}
        self._files = files
        self._by_family: dict[str, list[ListedEntry]] = defaultdict(list)
        self._families = own_families or shipped_families()
        self._titles = {family.name: family.title for family in self._families}

    def add(self, entry: Entry) -> None:
        listed = self.entries[entry.id] = ListedEntry(entry.id, title_of(entry), entry.status)
        for family in families_of(entry.errors, self._families):
            self._by_family[family].append(listed)

    def family_link(self, family: str | None, root: str) -> str:
        if family is None or family not in self._by_family:
            return ""
        return f"[{safe.text(self._titles[family])}]({root}{_family_page(family)})"

    def write_threads_of(self, article: Article) -> str:
        """Lists all of an article's threads, and returns the name of the first page."""
        members = [self.entries[entry_id] for entry_id in article.entries]
        return self._write_list(f"threads-{article.id}", article.title, _with_status(members, ""))

    def write(self, articles: Sequence[Article]) -> None:
        families = sorted(self._by_family.items(), key=lambda pair: (-len(pair[1]), pair[0]))
        for family, members in families:
            self._write_family(family, members, [a for a in articles if a.family == family])
        cards = (
            f"{self.family_link(family, '')} {_solved(members):,} of {len(members):,} solved"
            for family, members in families
        )
        lead = (
            f"Causes and fixes from {counted(len(self.entries), 'forum thread')}."
            " Solved means that the fix was confirmed."
        )
        sections = [
            ("Error families", bullets(cards)),
            self._articles("Articles on errors", "error", articles),
            self._articles("Articles on questions", "question", articles),
            ("Entries", blocks(map(self._entries_with, STATUSES))),
        ]
        self._files.write("docs/index.md", page(TITLE, [lead], sections, kind="home"))

    def _articles(self, heading: str, kind: str, articles: Sequence[Article]) -> Section:
        chosen = [article for article in articles if article.kind == kind]
        text = _article_table(chosen[:ARTICLES_ON_HOME_PAGE], "")
        if len(chosen) > ARTICLES_ON_HOME_PAGE:
            lines = [
                f"{article_link(a, '')} ({a.confirmed:,} of {len(a.entries):,} solved)"
                for a in chosen
            ]
            first = self._write_list(f"{kind}s", heading, lines)
            text += f"\n\n[All {len(chosen):,} {heading.lower()}]({first})"
        return heading, text

    def _entries_with(self, status: Status) -> str:
        lines = [entry.link("") for entry in self.entries.values() if entry.status == status]
        if not lines:
            return ""
        heading = f"{STATUS_NAMES[status]} ({len(lines):,})"
        if len(self.entries) <= ENTRIES_ON_HOME_PAGE:
            return blocks([f"### {heading}", MEANINGS[status], bullets(lines)])
        first = self._write_list(status, STATUS_NAMES[status], lines)
        return f"[**{heading}**]({first})  \n{MEANINGS[status]}"

    def _write_family(
        self, family: str, members: list[ListedEntry], articles: list[Article]
    ) -> None:
        title = self._titles[family]
        covered = {entry_id for article in articles for entry_id in article.entries}
        others = [entry for entry in members if entry.id not in covered]
        if len(others) > LINKS_PER_PAGE:
            first = self._write_list(f"family-{_in_ascii(family)}", title, _with_status(others, ""))
            threads = f"[{counted(len(others), 'thread')}](../{first})"
        else:
            threads = bullets(_with_status(others, "../"))
        outcome = f"Solved in {_solved(members):,} of {counted(len(members), 'thread')}"
        sections = [
            ("Articles", _article_table(articles, "../")),
            ("Other threads" if articles else "Threads", threads),
        ]
        text = page(title, [f"**{outcome}**"], sections, kind="family", summary=outcome)
        self._files.write(f"docs/{_family_page(family)}", text)

    def _write_list(self, name: str, title: str, lines: list[str]) -> str:
        """Writes as many pages as the lines need, and returns the name of the first."""
        starts = range(0, len(lines), LINKS_PER_PAGE)
        names = [f"list-{name}-{number}.md" for number in range(1, len(starts) + 1)]
        for place, start in enumerate(starts):
            turning = [
                f"[Previous]({names[place - 1]})" if place else "",
                f"Page {place + 1} of {len(names)}" if len(names) > 1 else "",
                f"[Next]({names[place + 1]})" if place + 1 < len(names) else "",
            ]
            turn = " · ".join(filter(None, turning))
            lead = [turn, bullets(lines[start : start + LINKS_PER_PAGE]), turn]
            self._files.write(f"docs/{names[place]}", page(title, lead, kind="list"))
        return names[0]


def _solved(entries: Iterable[ListedEntry]) -> int:
    return sum(entry.status == "confirmed" for entry in entries)


def _with_status(entries: Iterable[ListedEntry], root: str) -> list[str]:
    ordered = sorted(entries, key=lambda entry: STATUSES.index(entry.status))
    return [f"{entry.link(root)} ({STATUS_NAMES[entry.status].lower()})" for entry in ordered]


def _article_table(articles: Sequence[Article], root: str) -> str:
    rows = [f"| {article_link(a, root)} | {len(a.entries):,} | {a.confirmed:,} |" for a in articles]
    header = ["| Article | Threads | Solved |", "| --- | ---: | ---: |"]
    return "\n".join([*header, *rows]) if rows else ""


def _family_page(family: str) -> str:
    return page_name("families", _in_ascii(family))


def _in_ascii(family: str) -> str:
    """A page's name keeps only ASCII, which would make two names in another script the same."""
    return family if family.isascii() else family.encode("punycode").decode()

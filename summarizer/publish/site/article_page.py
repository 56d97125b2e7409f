"""One article as a page: what the problem means, what to check first, and the remedies."""

from collections.abc import Iterable, Sequence

from summarizer.articles import Article, Finding, Link, Remedy
from summarizer.kb import KnowledgeBase
from summarizer.messages import counted
from summarizer.publish.site import safe_markdown as safe
from summarizer.publish.site.credit import short_credit
from summarizer.publish.site.indexes import Indexes
from summarizer.publish.site.layout import (
    article_link,
    blocks,
    bullets,
    item,
    labelled,
    note_section,
    opening,
    page,
    page_name,
)

# An article may stand for thousands of threads. Those beyond these limits are on its list of all.
MOST_REMEDIES = 100
MOST_LINKS = 25
MOST_FINDINGS = 15
MOST_CITED = 5  # Links after one statement.


class ArticlePage:
    def __init__(self, article: Article, kb: KnowledgeBase, indexes: Indexes) -> None:
        self._article = article
        self._kb = kb
        self._indexes = indexes
        self._used: dict[str, None] = {}  # The entries to credit, in the order of the page.

    def text(self) -> str:
        article = self._article
        outcome = f"Solved in {article.confirmed:,} of {counted(len(article.entries), 'thread')}"
        summary = safe.markdown(article.summary or "")
        lead = [
            self._verdict(outcome),
            safe.code_block(article.example, "text") if article.example else "",
            summary and _followed_by(summary, self._cited(article.summary_entries)),
        ]
        remedies = enumerate(article.remedies[:MOST_REMEDIES], 1)
        sections = [
            note_section(article.note),
            ("What to check first", self._findings(article.diagnosis, numbered=True)),
            ("What to do", blocks(self._remedy(*numbered) for numbered in remedies)),
            ("What did not work", self._findings(article.failed_attempts)),
            ("Other threads", self._links(article.other_threads)),
            ("Still open", self._links(article.open_threads)),
            ("Forms of this error", self._forms()),
        ]
        return page(
            article.title,
            lead,
            [*sections, ("Sources", self._sources())],
            id=article.id,
            kind="article",
            description=opening(
                article.summary, *(each.heading() for each in article.remedies[:3])
            ),
            summary=outcome,
            threads=len(article.entries),
            signatures=article.signatures,
            schema_version=article.schema_version,
        )

    def _verdict(self, outcome: str) -> str:
        article = self._article
        parts = [
            f"**{outcome}**",
            f"{article.suggested:,} with a suggested fix" if article.suggested else "",
            f"{article.unresolved:,} still open" if article.unresolved else "",
            self._indexes.family_link(article.family, "../"),
        ]
        return " · ".join(filter(None, parts))

    def _remedy(self, number: int, remedy: Remedy) -> str:
        forum = self._kb.entry(remedy.entries[0]).forum
        heading = remedy.heading()
        # With no model, the cause is often one of the fix's own sentences.
        cause = remedy.cause if remedy.cause and remedy.cause not in remedy.text else ""
        sources = (each for each in remedy.entries if self._kb.entry(each).root_cause == cause)
        if cause and remedy.quoted and (source := next(sources, None)):
            self._used[source] = None
        parts = [
            f"### {number}. {_inline(heading)}",
            labelled("When", safe.markdown(remedy.when or "", forum)),
            labelled("Why", safe.markdown(cause, forum)),
            safe.markdown(remedy.text, forum) if remedy.text.strip() != heading else "",
            f"#### {remedy.support()}",
            self._links(remedy.links, remedy.failed_in),
            safe.text(remedy.details()),
        ]
        return blocks(parts)

    def _links(self, links: Sequence[Link], failed_in: Sequence[Link] = ()) -> str:
        mixed = len({link.status for link in links}) > 1
        lines = [self._link(link, link.status if mixed else "") for link in links[:MOST_LINKS]]
        lines += _rest(len(links) - MOST_LINKS)
        lines += [self._link(link, "did not help") for link in failed_in[:MOST_CITED]]
        return bullets([*lines, *_rest(len(failed_in) - MOST_CITED)])

    def _link(self, link: Link, outcome: str) -> str:
        parts = [
            f"[{safe.text(link.title) or 'Untitled'}]({self._address(link.entry)})",
            outcome,
            safe.link("original", link.url) if link.url else "",
        ]
        return " · ".join(filter(None, parts))

    def _findings(self, findings: Sequence[Finding], *, numbered: bool = False) -> str:
        items = [
            _followed_by(item(finding.text), self._cited(finding.entries))
            for finding in findings[:MOST_FINDINGS]
        ]
        # A fence or a table ends a list, after which a renderer would count from 1 again.
        if numbered and not any("\n" in each for each in items):
            items = [
                f"{n}.".ljust(4) + each.removeprefix("-").lstrip()
                for n, each in enumerate(items, 1)
            ]
        return blocks([*items, bullets(_rest(len(findings) - MOST_FINDINGS))])

    def _cited(self, entry_ids: Sequence[str]) -> str:
        """Each thread has one number throughout the page, as the references of a paper do."""
        links = []
        for entry_id in entry_ids[:MOST_CITED]:
            address = self._address(entry_id)
            links.append(f"[{list(self._used).index(entry_id) + 1}]({address})")
        if (more := len(entry_ids) - MOST_CITED) > 0:
            links[-1] += f" and {more:,} more"
        return f"({'threads' if links[1:] else 'thread'} {', '.join(links)})" if links else ""

    def _forms(self) -> str:
        signatures = self._article.signatures[:MOST_LINKS]
        return safe.code_block("\n".join(signatures), "text") if len(signatures) > 1 else ""

    def _address(self, entry_id: str) -> str:
        self._used[entry_id] = None
        return "../" + page_name("entries", entry_id)

    def _sources(self) -> str:
        article = self._article
        all_threads = counted(len(article.entries), "thread")
        if len(self._used) < len(article.entries):
            all_threads = f"[{all_threads}](../{self._indexes.write_threads_of(article)})"
        about = f"This page sums up {all_threads}, whose text belongs to its authors."
        if (left_out := len(article.remedies) - MOST_REMEDIES) > 0:
            about += f" They hold {counted(left_out, 'more remedy', 'more remedies')}."
        if article.worded_by:
            about += " A language model worded parts of it. The counts are not the model's."
        threads = ((entry_id, self._kb.thread(entry_id)) for entry_id in self._used)
        credits = [short_credit(self._kb.entry(id), each) for id, each in threads if each.license]
        if credits:
            about += " It adapts these threads, and is shared under the same terms:"
        return blocks([about, bullets(credits)])


def forwarding_page(article: Article) -> str:
    """Stands at the address of an article that has merged into this one."""
    link = article_link(article, "../")
    return page("This article has moved", [f"It is now part of {link}."], kind="moved")


def _inline(line: str) -> str:
    """A heading may hold code spans, but no link and nothing that starts a block."""
    is_prose = line[:1].isalpha() and "://" not in line and "](" not in line
    return safe.markdown(line) if is_prose else safe.text(line.replace("`", ""))


def _followed_by(text: str, cited: str) -> str:
    # Nothing may follow a closing fence or a table's row on its line.
    return text + ("\n\n" if text.endswith(("```", "|")) else " ") + cited if cited else text


def _rest(count: int) -> Iterable[str]:
    return [f"… and {count:,} more"] if count > 0 else []

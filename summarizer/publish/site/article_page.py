"""One article as a page: what has worked for an error or a question, most often first."""

from collections.abc import Iterable, Sequence

from summarizer.articles import Article, Finding, Link, Remedy
from summarizer.entry import Doubt
from summarizer.kb import KnowledgeBase
from summarizer.messages import counted
from summarizer.publish.site import safe_markdown as safe
from summarizer.publish.site.credit import short_credit
from summarizer.publish.site.indexes import Indexes
from summarizer.publish.site.layout import (
    article_link,
    blocks,
    bullets,
    doubts_box,
    item,
    labelled,
    note_section,
    page,
    page_name,
)

# An article may stand for thousands of threads. Those beyond these limits are on its list of all.
MOST_REMEDIES = 100
MOST_LINKS = 25
MOST_FINDINGS = 15


class ArticlePage:
    def __init__(self, article: Article, kb: KnowledgeBase, indexes: Indexes) -> None:
        self._article = article
        self._kb = kb
        self._indexes = indexes
        self._used: dict[str, None] = {}  # The entries to credit, in the order of the page.

    def text(self) -> str:
        article = self._article
        remedies = list(enumerate(article.remedies[:MOST_REMEDIES], 1))
        outcome = f"Solved in {article.confirmed:,} of {counted(len(article.entries), 'thread')}"
        lead = [
            self._verdict(outcome),
            safe.code_block(article.example, "text") if article.example else "",
            safe.markdown(article.summary or ""),
        ]
        sections = [
            note_section(*map(self._kb.notes.of, (article.id, *article.former_ids))),
            ("What has worked", blocks(self._remedy(n, r) for n, r in remedies if r.confirmed)),
            ("How to diagnose it", self._findings(article.diagnosis)),
            (
                "Suggested, but not confirmed",
                blocks(self._remedy(n, r) for n, r in remedies if not r.confirmed),
            ),
            ("What did not work", self._findings(article.failed_attempts)),
            ("Still open", self._links(article.open_threads)),
            ("Forms of this error", self._forms()),
        ]
        return page(
            article.title,
            lead,
            [*sections, ("Sources", self._sources())],
            id=article.id,
            kind="article",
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
        best = self._kb.entry(remedy.entries[0])
        counts = {"confirmed": remedy.confirmed, "suggested": remedy.suggested}
        support = ", ".join(f"{how} in {counted(n, 'thread')}" for how, n in counts.items() if n)
        versions = "; ".join(f"{name} {', '.join(seen)}" for name, seen in remedy.versions.items())
        # With no model, the cause is often one of the fix's own sentences.
        cause = remedy.cause if remedy.cause and remedy.cause not in remedy.text else ""
        parts = [
            f"### {number}. {support.capitalize()}",
            safe.markdown(remedy.text, best.forum),
            doubts_box(doubt for doubt in best.doubts if doubt.field in ("fix", "status")),
            labelled("Cause", safe.markdown(cause, best.forum)),
            doubts_box(self._doubts_on(cause, remedy)),
            labelled("Versions", safe.text(versions)),
            "#### From",
            self._links(remedy.links),
        ]
        return blocks(parts)

    def _doubts_on(self, cause: str, remedy: Remedy) -> list[Doubt]:
        """The cause may come from another thread than the remedy's text does."""
        for entry in map(self._kb.entry, remedy.entries if cause else ()):
            if entry.root_cause == cause:
                self._used[entry.id] = None
                return [doubt for doubt in entry.doubts if doubt.field == "root_cause"]
        return []

    def _links(self, links: Sequence[Link]) -> str:
        mixed = len({link.status for link in links}) > 1
        lines = []
        for link in links[:MOST_LINKS]:
            parts = [
                f"[{safe.text(link.title) or 'Untitled'}]({self._address(link.entry)})",
                link.status if mixed else "",
                safe.link("original", link.url) if link.url else "",
            ]
            lines.append(" · ".join(filter(None, parts)))
        return bullets([*lines, *_rest(len(links) - MOST_LINKS)])

    def _findings(self, findings: Sequence[Finding]) -> str:
        items = []
        for finding in findings[:MOST_FINDINGS]:
            text = item(finding.text)
            source = f"[{counted(len(finding.entries), 'thread')}]"
            source += f"({self._address(finding.entries[0])})"
            # Nothing may follow a closing fence on its line.
            items.append(text + ("\n\n" if text.endswith(("```", "|")) else " ") + f"({source})")
        return blocks([*items, bullets(_rest(len(findings) - MOST_FINDINGS))])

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
        if article.worded_by or any(remedy.worded_by for remedy in article.remedies):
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


def _rest(count: int) -> Iterable[str]:
    return [f"… and {count:,} more"] if count > 0 else []

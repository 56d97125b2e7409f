"""Entries as a folder of Markdown pages that MkDocs builds."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from summarizer.entry import STATUSES, Entry, Status
from summarizer.publish import safe_markdown as safe
from summarizer.publish.folder import StagedFiles, export_folder
from summarizer.publish.page import STATUS_NAMES, entry_page, front_matter, title_of
from summarizer.thread import Thread

LINKS_PER_PAGE = 500
TITLE = "Knowledge base"
CONFIGURATION = f"""\
site_name: {TITLE}
# MkDocs repeats the navigation on every page, so entries are reached by the index and by search.
nav:
  - Index: index.md
not_in_nav: |
  /entries/
  /list-*.md
theme:
  name: mkdocs
  highlightjs: false  # It would be loaded from another site.
"""
MEANINGS: dict[Status, str] = {
    "confirmed": "The asker or a reviewer says that the fix worked, or it is the accepted answer.",
    "suggested": "A fix was offered, and was neither confirmed nor refuted.",
    "unresolved": "No fix was found in the thread.",
    "not_a_question": "Announcements, showcases and discussions.",
}


def write_site(entries: Iterable[tuple[Entry, Thread]], out: Path) -> int:
    with export_folder(out, "markdown") as draft:
        index = _Index(draft)
        for entry, thread in entries:
            name = "entries/" + re.sub(r"[^\w-]", "_", entry.id, flags=re.ASCII) + ".md"
            draft.write(f"docs/{name}", entry_page(entry, thread))
            index.add(entry, name)
        index.finish()
        draft.write("mkdocs.yml", CONFIGURATION)
    return index.counts.total()


class _Index:
    """Lists the entries by status. A status with too many for one page gets pages of its own."""

    def __init__(self, draft: StagedFiles) -> None:
        self.draft = draft
        self.counts: Counter[Status] = Counter()
        self.waiting: dict[Status, list[tuple[int, str]]] = {status: [] for status in STATUSES}
        self.pages: dict[Status, list[str]] = {status: [] for status in STATUSES}

    def add(self, entry: Entry, name: str) -> None:
        if len(self.waiting[entry.status]) == LINKS_PER_PAGE:
            self._write_list(entry.status)
        line = f"- [{safe.text(title_of(entry))}]({name})"
        self.waiting[entry.status].append((entry.topic_id, line))
        self.counts[entry.status] += 1

    def finish(self) -> None:
        blocks = [
            front_matter(title=TITLE),
            f"# {TITLE}",
            "Causes and fixes summarised from forum threads. Each page credits its thread.",
        ]
        for status in filter(self.counts.get, STATUSES):
            if self.pages[status]:
                self._write_list(status)
            lines = self.pages[status] or [line for _, line in self.waiting[status]]
            heading = f"## {STATUS_NAMES[status]} ({self.counts[status]:,})"
            blocks += [heading, MEANINGS[status], "\n".join(lines)]
        self.draft.write("docs/index.md", "\n\n".join(blocks) + "\n")

    def _write_list(self, status: Status) -> None:
        topics, lines = zip(*self.waiting[status], strict=True)
        name = f"list-{status}-{len(self.pages[status]) + 1}.md"
        span = f"{topics[0]} to {topics[-1]}"
        title = f"{STATUS_NAMES[status]}: topics {span}"
        blocks = [front_matter(title=title), f"# {title}", "\n".join(lines)]
        self.draft.write(f"docs/{name}", "\n\n".join(blocks) + "\n")
        self.pages[status].append(f"- [Topics {span}]({name})")
        self.waiting[status].clear()

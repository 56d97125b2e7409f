"""Writes the whole site: entries, articles, the pages that list them, and the theme."""

import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from summarizer.articles import Article, load_articles
from summarizer.errors import StorageError
from summarizer.kb import Filters, KnowledgeBase
from summarizer.publish.folder import StagedFiles
from summarizer.publish.site.article_page import ArticlePage, forwarding_page
from summarizer.publish.site.entry_page import entry_page
from summarizer.publish.site.indexes import TITLE, Indexes
from summarizer.publish.site.layout import page_name
from summarizer.publish.site.llms_txt import llms_txt

THEME = Path(__file__).with_name("theme")
CONFIGURATION = f"""\
site_name: {TITLE}
site_description: Causes and fixes from a forum's threads.
# The navigation is repeated on every page, so most pages are reached by the index and by search.
nav:
  - Index: index.md
not_in_nav: |
  /articles/
  /entries/
  /families/
  /list-*.md
theme:
  name: null
  custom_dir: theme
  static_templates: [404.html, search-index.js]
# The theme has a search of its own, which takes a pasted error.
plugins: []
hooks: [theme/markdown_pages.py]
"""


def write_site(
    kb: KnowledgeBase,
    filters: Filters,
    files: StagedFiles,
    advance: Callable[[], None],
    site_url: str = "",
) -> tuple[int, int]:
    """Calls `advance` after each entry, and returns the numbers of entries and of articles."""
    articles = load_articles(kb, filters)
    articles_of: dict[str, list[Article]] = defaultdict(list)
    for article in articles:
        for entry_id in article.entries:
            articles_of[entry_id].append(article)

    indexes, declared = Indexes(files, filters.own_families), kb.declared_fields()
    for entry in kb.entries(filters):
        text = entry_page(
            entry,
            kb.thread(entry.id),
            articles=articles_of.pop(entry.id, ()),
            declared=declared,
        )
        files.write(f"docs/{page_name('entries', entry.id)}", text)
        indexes.add(entry)
        advance()
    if articles_of:  # An article would publish the text of an entry that has just left.
        raise StorageError("A run or a review removed an entry during the export. Export again.")

    for article in articles:
        for former_id in article.former_ids:
            files.write(f"docs/{page_name('articles', former_id)}", forwarding_page(article))
        text = ArticlePage(article, kb, indexes).text()
        files.write(f"docs/{page_name('articles', article.id)}", text)
    indexes.write(articles)

    files.write("docs/llms.txt", llms_txt(articles, indexes.entries.values(), site_url))
    address = f"site_url: {json.dumps(site_url)}\n" if site_url else ""
    files.write("mkdocs.yml", CONFIGURATION + address, setting=True)
    for path in sorted([*THEME.glob("*.*"), *THEME.glob("assets/*")]):
        name = f"theme/{path.relative_to(THEME).as_posix()}"
        files.write(name, path.read_text(encoding="utf-8"), setting=True)
    return len(indexes.entries), len(articles)

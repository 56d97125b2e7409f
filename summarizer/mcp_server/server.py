"""The four tools. Each call opens the knowledge base anew, and so sees what a run has stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from summarizer.answers import Answerer
from summarizer.answers.offering import MOST_ENTRIES
from summarizer.articles import articles_with, load_article
from summarizer.entry import Entry, Status
from summarizer.errors import SummarizeError
from summarizer.kb import Filters, KnowledgeBase
from summarizer.mcp_server.results import (
    NOTICE,
    AnswerResult,
    ArticleResult,
    EntryResult,
    FoundArticle,
    FoundEntry,
    SearchResult,
)

MOST_RESULTS = 20
INSTRUCTIONS = (
    "Causes and fixes from a forum's threads. Give `answer` a whole traceback or question first, "
    "and use `search` to look further. Cite the links that the results give."
)


def make_server(kb: Path, filters: Filters) -> MCPServer:
    server = MCPServer(
        "summarize",
        instructions=f"{INSTRUCTIONS} {NOTICE}",
        version=version("discourse-summarize"),
        log_level="WARNING",
    )
    tools = Tools(kb, filters)
    read_only = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for tool in (tools.answer, tools.search, tools.article, tools.entry):
        server.add_tool(tool, description=f"{tool.__doc__} {NOTICE}", annotations=read_only)
    return server


class Tools:
    """The docstrings and the parameters' names are what the assistant reads."""

    def __init__(self, kb: Path, filters: Filters) -> None:
        self._folder = kb
        self._filters = filters

    def answer(self, text: str) -> AnswerResult:
        """Gives the known fixes for a traceback, an error or a whole question, if any fit."""
        with self._open() as kb:
            answer = Answerer(kb, self._filters).answer(text)
            found = answer.article
            return AnswerResult(
                article=FoundArticle.of(found, MOST_ENTRIES) if found else None,
                entries=[_found(kb, entry) for entry in answer.entries],
                reply=answer.reply,
            )

    def search(
        self,
        query: str,
        limit: Annotated[int, Field(ge=1, description=f"At most {MOST_RESULTS} are given.")] = 5,
        status: Status | None = None,
    ) -> SearchResult:
        """Finds forum threads by words or a pasted error, even those that fit only loosely."""
        filters = replace(self._filters, statuses=(status,)) if status else self._filters
        if status and status not in (self._filters.statuses or (status,)):
            return SearchResult(entries=[])
        with self._open() as kb:
            entries = kb.search(query, filters, min(limit, MOST_RESULTS))
            return SearchResult(entries=[_found(kb, entry) for entry in entries])

    def article(self, id: str) -> ArticleResult:
        """Gives the remedies of all the threads about one problem, by the article's id."""
        with self._open() as kb:
            if not (article := load_article(kb, id, self._filters)):
                raise ToolError("There is no such article. Take an id from `answer` or `entry`.")
            return ArticleResult(**dict(FoundArticle.of(article)))

    def entry(self, id: str) -> EntryResult:
        """Gives one thread's problem, cause and fix in full, by the entry's id."""
        with self._open() as kb:
            if not (entry := kb.published_entry(id, self._filters)):
                raise ToolError("There is no such entry. Take an id from `answer` or `search`.")
            article = next(iter(articles_with(kb, id, self._filters)), None)
            return EntryResult.in_full(entry, kb.thread(id), article)

    @contextmanager
    def _open(self) -> Iterator[KnowledgeBase]:
        """Only the text of a ToolError reaches the assistant."""
        try:
            with KnowledgeBase.open(self._folder, read_only=True) as kb:
                yield kb
        except SummarizeError as error:
            raise ToolError(str(error)) from error


def _found(kb: KnowledgeBase, entry: Entry) -> FoundEntry:
    return FoundEntry.of(entry, kb.thread(entry.id))

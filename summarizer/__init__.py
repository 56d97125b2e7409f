"""Turn forum dumps into a knowledge base of grounded causes and fixes.

The names in `__all__` are the public API; every submodule is private.
"""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING

from summarizer.errors import SummarizeError

if TYPE_CHECKING:
    from summarizer.answers import Answer
    from summarizer.api import answer, articles, entries, entry, search, summarize
    from summarizer.articles import Article
    from summarizer.entry import Entry
    from summarizer.run.forecast import Forecast
    from summarizer.run.report import RunReport

__all__ = [
    "Answer",
    "Article",
    "Entry",
    "Forecast",
    "RunReport",
    "SummarizeError",
    "answer",
    "articles",
    "entries",
    "entry",
    "search",
    "summarize",
]


class _Package(ModuleType):
    def __getattr__(self, name: str) -> object:
        """Imports on first use, which keeps the command's start quick."""
        if name not in __all__:
            raise AttributeError(f"module 'summarizer' has no attribute {name!r}")
        return getattr(importlib.import_module("summarizer.api"), name)

    def __setattr__(self, name: str, value: object) -> None:
        """Python binds each submodule to its package, which would hide the functions `entry` and
        `articles` behind the modules of those names."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package

"""Turn forum dumps into a knowledge base of grounded causes and fixes.

The names in `__all__` are the public API; every submodule is private.
"""

import importlib
from typing import TYPE_CHECKING

from summarizer.errors import SummarizeError

if TYPE_CHECKING:
    from summarizer.api import entries, search, summarize
    from summarizer.entry import Entry
    from summarizer.run.report import RunReport

__all__ = ["Entry", "RunReport", "SummarizeError", "entries", "search", "summarize"]
_MODULES = {"Entry": "entry", "RunReport": "run.report"}


def __getattr__(name: str) -> object:
    """Imports on first use, which keeps the command's start quick."""
    if name not in __all__:
        raise AttributeError(f"module 'summarizer' has no attribute {name!r}")
    return getattr(importlib.import_module(f"summarizer.{_MODULES.get(name, 'api')}"), name)

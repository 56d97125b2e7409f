"""The knowledge base: entries, the threads they rest on and people's reviews, in SQLite."""

from summarizer.kb.filters import Filters
from summarizer.kb.knowledge_base import Failure, KnowledgeBase, Stored

__all__ = ["Failure", "Filters", "KnowledgeBase", "Stored"]

"""The knowledge base as a folder of Markdown pages, with the theme that MkDocs builds them with."""

from summarizer.publish.site.writing import write_site

__all__ = ["write_site"]

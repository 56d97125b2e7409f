"""The file format, one module a version.

A released migration is never changed: a change to the format is one more module at the end.
"""

from summarizer.kb.migrations import (
    format_1,
    format_2,
    format_3,
    format_4,
    format_5,
    format_6,
    format_7,
    format_8,
    format_9,
)
from summarizer.kb.migrations.format_1 import APPLICATION_ID

__all__ = ["APPLICATION_ID", "MIGRATIONS"]

MIGRATIONS = (
    format_1.STATEMENTS,
    format_2.STATEMENTS,
    format_3.STATEMENTS,
    format_4.STATEMENTS,
    format_5.STATEMENTS,
    format_6.STATEMENTS,
    format_7.STATEMENTS,
    format_8.STATEMENTS,
    format_9.STATEMENTS,
)

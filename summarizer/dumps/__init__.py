"""Discourse dumps, however they were saved, read into threads."""

from summarizer.dumps.dump import Dump, scan
from summarizer.dumps.export import topic_json
from summarizer.dumps.notices import Notice, describe_notices
from summarizer.dumps.topic import Topic

__all__ = ["Dump", "Notice", "Topic", "describe_notices", "scan", "topic_json"]

"""Dumps, however they were saved, read into threads."""

from summarizer.sources.copies import Moment
from summarizer.sources.discourse.export import topic_json
from summarizer.sources.dump import Dump, scan
from summarizer.sources.formats import posts_now, with_addresses
from summarizer.sources.masking import SECRET, mask_secrets, secrets_in
from summarizer.sources.notices import Notice, describe_notices
from summarizer.sources.topic import Topic, moment_of

__all__ = [
    "SECRET",
    "Dump",
    "Moment",
    "Notice",
    "Topic",
    "describe_notices",
    "mask_secrets",
    "moment_of",
    "posts_now",
    "scan",
    "secrets_in",
    "topic_json",
    "with_addresses",
]

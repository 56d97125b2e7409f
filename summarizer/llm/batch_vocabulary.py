"""The vocabulary of a run that may not use the network, such as one over batch files."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from summarizer.llm import tokens
from summarizer.llm.prices import CLOSED_MODEL
from summarizer.llm.target import Target


def without_download(target: Target) -> Target:
    """Keeps OpenAI's vocabulary only for its own models, and only if it is on disk already."""
    if target.vocabulary.kind != "openai":
        return target
    if CLOSED_MODEL.match(target.name.removeprefix("ft:")) and _on_disk(target.name):
        return target
    return replace(target, vocabulary=tokens.estimate())


def _on_disk(model: str) -> bool:
    from platformdirs import user_cache_path
    from tiktoken.model import encoding_name_for_model

    try:
        name = encoding_name_for_model(model)
    except KeyError:
        name = ""
    name = name if name in tokens.OPENAI_SHA256 else tokens.NEWEST_ENCODING
    folder = Path(os.environ.get("TIKTOKEN_CACHE_DIR") or user_cache_path("summarize") / "tiktoken")
    url = tokens.OPENAI_URL.format(name)
    try:
        content = (
            folder / hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()
        ).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content).hexdigest() == tokens.OPENAI_SHA256[name]

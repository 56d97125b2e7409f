"""The embedded model: fetched and converted once, then served by llama.cpp on loopback."""

from summarizer.llm.embedded.models import (
    context_length,
    is_embedded,
    is_embedded_name,
    locate_model,
    model_name,
    model_path,
)
from summarizer.llm.embedded.server import serve

__all__ = [
    "context_length",
    "is_embedded",
    "is_embedded_name",
    "locate_model",
    "model_name",
    "model_path",
    "serve",
]

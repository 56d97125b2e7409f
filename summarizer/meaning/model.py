"""Runs the embedding model on this machine's processor."""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from summarizer.errors import StorageError
from summarizer.meaning.install import TOKENIZER, WEIGHTS, is_installed, model_folder

DIMENSIONS = 384
MOST_TOKENS = 256  # The most that the model's makers give it.

Vectors = NDArray[np.float32]  # One row of length 1 for each text.
Embed = Callable[[Sequence[str]], Vectors]


def installed_model() -> Embed | None:
    """None where the model has not been downloaded."""
    return _load(model_folder()) if is_installed() else None


@functools.cache
def _load(folder: Path) -> Embed:
    # onnxruntime reports to its maker unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    import tokenizers

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Threads that spin while they wait would take the processor from the word search.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(
            folder / WEIGHTS, options, providers=["CPUExecutionProvider"]
        )
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER)).compile()
    except Exception as error:  # onnxruntime's errors share no narrower base class.
        raise StorageError(
            f"The model in {folder} is damaged. Delete that folder and run `summarize index`."
        ) from error
    truncation = tokenizers.Truncation(MOST_TOKENS)

    def embed(texts: Sequence[str]) -> Vectors:
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        # One at a time, since a quantised model's result depends on the rest of its batch.
        for row, text in enumerate(texts):
            text = text.encode(errors="replace").decode()  # Lone surrogates are refused.
            ids = np.array([tokenizer.encode(text, padding=None, truncation=truncation).ids], "i8")
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            mean = session.run(None, inputs)[0][0].mean(axis=0)
            vectors[row] = mean / np.linalg.norm(mean)
        return vectors

    return embed

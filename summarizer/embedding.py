"""Downloads and runs the small local model that turns a text into an embedding."""

import functools
import logging
import os
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from summarizer.errors import StorageError
from summarizer.llm.embedded.download import download
from summarizer.llm.embedded.models import models_folder

logger = logging.getLogger(__name__)

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # Pinned, so that stored vectors stay valid.
TOKENIZER = "tokenizer.json"
WEIGHTS = "onnx/model_quantized.onnx"
DIMENSIONS = 384
MOST_TOKENS = 256  # The most that the model's makers give it.

Vectors = NDArray[np.float32]  # One row of length 1 for each text.
Embed = Callable[[Sequence[str]], Vectors]


def model_folder() -> Path:
    return models_folder() / REPOSITORY.partition("/")[2]


def is_installed() -> bool:
    return all((model_folder() / name).is_file() for name in (TOKENIZER, WEIGHTS))


def install() -> None:
    if is_installed():
        return
    folder = model_folder()
    folder.mkdir(parents=True, exist_ok=True)
    logger.info("Downloading %s (24 MB) from Hugging Face to %s, once.", REPOSITORY, folder)
    otherwise = f"put its {TOKENIZER} and {WEIGHTS} in {folder}"
    download(REPOSITORY, REVISION, (TOKENIZER, WEIGHTS), folder, otherwise=otherwise)


def installed_model() -> "Model | None":
    """None where the model has not been downloaded."""
    return _load(model_folder()) if is_installed() else None


@functools.cache
def _load(folder: Path) -> "Model":
    return Model(folder)


class Model:
    def __init__(self, folder: Path) -> None:
        # onnxruntime reports to its maker unless this is set before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Threads that spin while they wait would take the processor from the word search.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(
                folder / WEIGHTS, options, providers=["CPUExecutionProvider"]
            )
            self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER)).compile()
        except Exception as error:  # onnxruntime's errors share no narrower base class.
            raise StorageError(
                f"The model in {folder} is damaged. Delete that folder and run `summarize index`."
            ) from error
        self._truncation = tokenizers.Truncation(MOST_TOKENS)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        # One at a time, since a quantised model's result depends on the rest of its batch.
        for row, text in enumerate(texts):
            vectors[row] = _unit(self._run(text)[1].mean(axis=0))
        return vectors

    def with_words(self, text: str) -> tuple[Vectors, dict[str, Vectors]]:
        """The text's vector, and one for each word, in lower case, as it is used in this text."""
        ids, vectors = self._run(text)
        # The first and last tokens are markers, and a token that continues a word starts with ##.
        tokens = [self._tokenizer.id_to_token(each) or "" for each in ids[1:-1]]
        starts = [place for place, token in enumerate(tokens) if not token.startswith("##")]
        sums: dict[str, Vectors] = {}
        for start, end in pairwise([*starts, len(tokens)]):
            word = "".join(tokens[start:end]).replace("##", "")
            sums[word] = sums.get(word, 0) + vectors[1 + start : 1 + end].sum(axis=0)
        return _unit(vectors.mean(axis=0)), {word: _unit(each) for word, each in sums.items()}

    def _run(self, text: str) -> tuple[list[int], Vectors]:
        """The text's tokens, and a vector for each."""
        text = text.encode(errors="replace").decode()  # Lone surrogates are refused.
        encoded = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([encoded.ids], "i8")
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return ids[0].tolist(), self._session.run(None, inputs)[0][0]


def _unit(vector: Vectors) -> Vectors:
    return vector / np.linalg.norm(vector)

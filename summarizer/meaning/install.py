"""Downloads the embedding model, once."""

from collections.abc import Callable
from pathlib import Path

from summarizer.llm.embedded.download import download
from summarizer.llm.embedded.models import models_folder

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # Pinned, so that stored vectors stay valid.
TOKENIZER = "tokenizer.json"
WEIGHTS = "onnx/model_quantized.onnx"


def model_folder() -> Path:
    return models_folder() / REPOSITORY.partition("/")[2]


def is_installed() -> bool:
    return all((model_folder() / name).is_file() for name in (TOKENIZER, WEIGHTS))


def install(notify: Callable[[str], None]) -> None:
    if is_installed():
        return
    folder = model_folder()
    folder.mkdir(parents=True, exist_ok=True)
    notify(f"Downloading {REPOSITORY} (24 MB) from Hugging Face to {folder}, once.")
    otherwise = f"put its {TOKENIZER} and {WEIGHTS} in {folder}"
    download(REPOSITORY, REVISION, (TOKENIZER, WEIGHTS), folder, otherwise=otherwise)

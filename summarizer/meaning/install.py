"""Downloads the embedding model, once."""

from collections.abc import Callable
from pathlib import Path

from summarizer.errors import RunStopped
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
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    folder = model_folder()
    folder.mkdir(parents=True, exist_ok=True)
    notify(f"Downloading {REPOSITORY} (24 MB) from Hugging Face to {folder}, once.")
    for name in (TOKENIZER, WEIGHTS):
        try:
            # The model is public, so the user's token has no reason to leave the machine.
            hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder, token=False)
        except Exception as error:  # The hub lets through the errors of several transports.
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise RunStopped(
                f"Cannot download {REPOSITORY}: {cause or type(error).__name__}.\n"
                f"Check the connection, or put its {TOKENIZER} and {WEIGHTS} in {folder}."
            ) from error

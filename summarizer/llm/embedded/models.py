"""Turns the value of `--model` into a GGUF file. Only `locate_model` ever downloads."""

import hashlib
import os
from pathlib import Path

from summarizer.errors import UsageError
from summarizer.llm.embedded.catalogue import MODELS, BuiltIn
from summarizer.llm.embedded.header import read_header

DIGEST_SAMPLES = 256
DIGEST_SAMPLE_BYTES = 16_384


def is_embedded(name: str) -> bool:
    return name.lower().partition(":")[0] == "local" or _is_file_name(name)


def model_name(name: str) -> str:
    """For provenance and cache keys: the same wherever the file is kept."""
    if not _is_file_name(name):
        return _built_in(name).name
    path = _users_file(name)
    return f"{path.name}@{_sampled_digest(path)}"


def is_embedded_name(name: str) -> bool:
    """Whether `model_name` gives this name, as opposed to a server."""
    built_in = any(name == model.name for model in MODELS.values())
    return built_in or _is_file_name(name.rpartition("@")[0])


def model_path(name: str) -> Path:
    """Where the file is, or will be once `locate_model` has run."""
    if _is_file_name(name):
        return _users_file(name)
    return models_folder() / _built_in(name).file_name


def context_length(name: str) -> int | None:
    """The most tokens that the model was trained on, if its file says."""
    if not _is_file_name(name):
        return _built_in(name).context
    header = read_header(_users_file(name))
    length = header.get(f"{header.get('general.architecture')}.context_length")
    return length if isinstance(length, int) else None


def locate_model(name: str) -> Path:
    path = model_path(name)
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises in an unreadable folder.
        from summarizer.llm.embedded.install import install

        install(_built_in(name), path)
    return path


def _is_file_name(name: str) -> bool:
    return name.lower().endswith(".gguf")


def _built_in(name: str) -> BuiltIn:
    if model := MODELS.get(name.lower()):
        return model
    raise UsageError(f"There is no embedded model {name}. Use {', '.join(MODELS)} or a GGUF file.")


def models_folder() -> Path:
    from platformdirs import user_cache_path

    folder = os.environ.get("SUMMARIZE_MODELS") or user_cache_path("summarize") / "models"
    return Path(folder).expanduser().absolute()


def _users_file(name: str) -> Path:
    path = Path(name).expanduser()
    try:
        read_header(path)
    except OSError as error:
        raise UsageError(
            f"Cannot read the model {path}: {error.strerror}. "
            "Give the path of a GGUF file, or use --model local."
        ) from error
    return path.absolute()


def _sampled_digest(path: Path) -> str:
    """Samples the whole length, since two tunings of one model differ only in their weights."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in range(0, size, max(size // DIGEST_SAMPLES, DIGEST_SAMPLE_BYTES)):
            file.seek(offset)
            digest.update(file.read(DIGEST_SAMPLE_BYTES))
    return digest.hexdigest()[:12]

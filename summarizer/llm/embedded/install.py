"""Downloads and converts a built-in model, so that it can be stopped at any moment."""

import logging
import os
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from summarizer.errors import RunStopped, StorageError
from summarizer.llm.embedded.catalogue import BuiltIn
from summarizer.llm.embedded.convert import FILES, WEIGHTS, convert
from summarizer.llm.embedded.download import download

logger = logging.getLogger(__name__)

OTHER_FOLDER = "set SUMMARIZE_MODELS to another folder"


def install(model: BuiltIn, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _acquire(FileLock(path.with_suffix(".lock"))):
            if not path.is_file():
                _install(model, path)
    except OSError as error:
        raise StorageError(
            f"Cannot store the model in {path.parent}: {error.strerror or error}. "
            f"Mend that, or {OTHER_FOLDER}."
        ) from error


def _acquire(lock: FileLock) -> AbstractContextManager[object]:
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        logger.info("Waiting for another process that is fetching the model.")
        return lock.acquire()


def _install(model: BuiltIn, path: Path) -> None:
    work = path.with_suffix(".partial")
    work.mkdir(exist_ok=True)
    converted = work / "converted"
    # The hub never resumes a part of a file, so whatever a killed run left only takes up room.
    for leftover in (converted, *work.rglob("*.incomplete")):
        leftover.unlink(missing_ok=True)

    found = {name: _on_disk(model, name, work) for name in FILES}
    _check_room(work, model.converted_bytes + (0 if found[WEIGHTS] else model.download_bytes))
    if not found[WEIGHTS]:
        logger.info(
            f"Downloading {model.repository} from Hugging Face, once: "
            f"{_size(model.download_bytes)}, of which {_size(model.converted_bytes)} stays in "
            f"{path.parent}. It is safe to interrupt."
        )
    if missing := [name for name, file in found.items() if not file]:
        otherwise = "use --model FILE.gguf or --model none"
        download(model.repository, model.revision, missing, work, otherwise=otherwise)
    files = {name: file or work / name for name, file in found.items()}

    logger.info(f"Converting the model to {model.quantisation}, once.")
    try:
        convert(files, converted, name=model.name, quantisation=model.quantisation)
    except ValueError as error:
        shutil.rmtree(work)
        raise RunStopped(
            f"The files of {model.repository} are damaged ({error}). Run again to download them, "
            "after removing any copy from your Hugging Face cache."
        ) from error
    with converted.open("r+b") as file:
        os.fsync(file.fileno())
    converted.replace(path)
    shutil.rmtree(work, ignore_errors=True)


def _on_disk(model: BuiltIn, name: str, work: Path) -> Path | None:
    """A whole file from an interrupted run, or from the user's own cache, which is only read."""
    from huggingface_hub import try_to_load_from_cache

    if (work / name).is_file():
        return work / name
    cached = try_to_load_from_cache(model.repository, name, revision=model.revision)
    return Path(cached) if isinstance(cached, str) else None


def _check_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise StorageError(
            f"Setting up the model needs {_size(needed)} in {folder.parent}, which has "
            f"{_size(free)} free. Make room, or {OTHER_FOLDER}."
        )


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"

"""Starts and stops llama.cpp, in a process of its own so that its crash is not the run's."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from summarizer.cores import usable_cores
from summarizer.errors import RunStopped

CHILD = Path(__file__).with_name("child.py")
LOG_TAIL_BYTES = 16_384
CAUSE_CHARACTERS = 200
DYING_SECONDS = 0.5  # A process loses its port a moment before it can be seen to have ended.

# Fields of xllamacpp.CommonParams.
PARAMETERS: Mapping[str, object] = {
    "hostnames": ["127.0.0.1"],
    "port": 0,
    "ui": False,
    "endpoint_slots": False,
    "cors_origins": "",  # No web page may read its replies.
    "verbosity": 1,  # Errors only.
    "warmup": False,
    "cache_prompt": True,  # Each slot keeps its last prompt, and so the shared instructions.
    # No thread is asked twice, so saving older prompts would only fill 8 GB of memory.
    "cache_ram_mib": 0,
    "cache_idle_slots": False,
    # Replies mostly copy the prompt, so guess the next three tokens from it (n-gram speculation).
    "speculative.types": [6],
    "speculative.ngram_simple.size_n": 2,
    "speculative.ngram_simple.size_m": 3,
}

_LOGGED_ERROR = re.compile(r"^[\d.]+ E (?:\w+ +)?(?:\w+: )*(.+)", re.MULTILINE)


@contextmanager
def serve(path: Path, *, slots: int, context: int) -> Iterator[str]:
    """Gives the OpenAI base URL of a server with `context` tokens for each of its `slots`."""
    cores = usable_cores()  # By itself llama.cpp counts the host's, and crawls in a container.
    parameters = {
        **PARAMETERS,
        "model.path": str(path),
        "model_alias": [path.name],
        "n_parallel": slots,
        "n_ctx": slots * context,
        "cpuparams.n_threads": cores,
        "cpuparams_batch.n_threads": cores,
    }
    with (
        tempfile.TemporaryFile("a+b") as log,
        subprocess.Popen(
            [sys.executable, "-P", CHILD, json.dumps(parameters), str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            # Out of reach of the terminal's Ctrl-C, on POSIX and on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as child,
    ):
        try:
            assert child.stdout is not None
            address = child.stdout.readline().decode().strip()
            if not address:
                raise RunStopped(
                    f"llama.cpp could not start {path}: {_cause(log, child.wait())}.\n"
                    "If the file is damaged, delete it and fetch it again. If memory is short, "
                    "lower --context or --concurrency."
                )
            try:
                yield f"{address}/v1"
            except RunStopped as error:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(DYING_SECONDS)
                if (code := child.returncode) is None:
                    raise
                raise RunStopped(
                    f"The embedded model stopped: {_cause(log, code)}. Run again to continue."
                ) from error
        finally:
            child.kill()  # It holds nothing that needs saving.
            child.wait()


def _cause(log: IO[bytes], exit_code: int) -> str:
    if exit_code == -9:
        return "it was killed, perhaps for lack of memory"
    log.seek(max(log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES, 0))
    text = log.read().decode(errors="replace").strip()
    # llama.cpp's first error is the cause and the rest follow from it; Python's comes last.
    if error := _LOGGED_ERROR.search(text):
        return error[1].strip()[:CAUSE_CHARACTERS].rstrip(".")
    if exit_code < 0 or not text:
        return f"it crashed with exit code {exit_code}"
    return text.splitlines()[-1][:CAUSE_CHARACTERS].rstrip(".")

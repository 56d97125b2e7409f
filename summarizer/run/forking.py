"""Copies of this process, which start at once because they have nothing to import."""

import gc
import os
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn, TypeVar

from summarizer.errors import RunStopped, SummarizeError

R = TypeVar("R")


def can_fork() -> bool:
    """A copy would also hold on to locks and databases, so it must be made before any is open."""
    return sys.platform == "linux" and threading.active_count() == 1


def fork() -> int:
    gc.freeze()  # Or the copy's garbage collector would touch, and so duplicate, every object.
    return os.fork()


@contextmanager
def forked_call(function: Callable[[], R]) -> Iterator[Callable[[], R]]:
    """Starts the call in a copy, and yields a function that waits for its result or error."""
    ours, theirs = socket.socketpair()
    if not (pid := fork()):
        ours.close()
        _answer(function, theirs)
    theirs.close()

    def result() -> R:
        try:
            with ours.makefile("rb") as file:
                answer: R | SummarizeError = pickle.load(file)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise RunStopped("A worker process died, perhaps for lack of memory.") from None
        if isinstance(answer, SummarizeError):
            raise answer
        return answer

    try:
        yield result
    finally:
        ours.close()
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def _answer(function: Callable[[], object], line: socket.socket) -> NoReturn:
    """Leaves Ctrl-C to the caller, and ends with the caller even when that is killed."""

    def watch() -> None:
        with suppress(OSError):
            line.recv(1)
        os._exit(1)

    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=watch, daemon=True).start()
        try:
            answer = function()
        except SummarizeError as error:
            answer = error
        with suppress(OSError):
            line.sendall(pickle.dumps(answer))
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(0)

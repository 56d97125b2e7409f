"""Knows the messages that only wrap or follow another, and so must yield to their cause."""

import functools
import re

from summarizer.facts.prose import LOOK_BACK

_WRAPPER = re.compile(
    r"""\b(?:
    # A launcher or a build tool reports how its child ended.
      exit(?:ed)?(?:\ with)?(?:\ exit)?\ ?(?:code|status)\W{1,3}(?:[12]|-\d+|1[34]\d)\b
    | return\ code\W{1,3}[12]\b
    | ld\ returned|non-zero\ exit|calledprocesserror|exited-with-error|childfailed
    | sig[a-z]+\ received|make\S*:\ \*\*\*\ \[|recipe\ for\ target
    | subcommand\ failed|linker\ command\ failed|build\ command\ failed|failed\ building
    | failed\ to\ build\ (?:\S+$|.*\ wheels)|^run\ .*\d\.\ds$|trials\ did\ not\ complete
    | error\ executing\ method|encountered\ a\ fatal\ error\W*$|^(?:cuda|cudnn|cublas|nccl)\ error$
    | could\ not\ (?:compile\ `|build\ wheels)|error\ compiling\ objects|unresolved\ externals
    | did\ not\ (?:run|complete)\ succ|errors?\ (?:generated|detected\ in\ the)
    # The message points elsewhere for the cause.
    | following\ (?:error|exception)s?(?:\W*$|\ \()|for\ the\ (?:root|actual)\ cause
    | see\b.{0,40}\babove
    | in\ user\ code:$|root\ error\(s\)\ found
    | raised(?::$|\ in)|caught\ \w+\ in\ |hit\ an\ exception|exception\ in\ \w
    | terminate\ called|^abort(?:ed|\ trap)?\b(?:$|\ +\(core|:\ 6|\ \ )
    | raytaskerror|exceptiongroup
    # The program was stopped from outside.
    | keyboardinterrupt|cancellederror|systemexit|eoferror$
    )
    # One part of a program notices that another has gone.
    | (?:engine|worker|process|loop|task|actor)\w*
      (?:deaderror
      |\ (?:\w+\ ){0,3}(?:died|dead|failed|errored|finished\ unexpectedly)\b
        (?!\ with|:\ \w|\ to\ (?!start)))
    """,
    re.VERBOSE,
)
# These are worth a search if nothing else is shown, but the reason is in another message.
_VAGUE = re.compile(
    r"connection (?:closed|reset) by peer|communicator was aborted|graph execution error"
    r"|an error occurred while calling|\d: (?:fatal error|false)$|assert\(false\)"
)
_SIGNAL = re.compile(r"(?i)exit ?code\W{1,3}(?:-\d|1[3-4]\d\b)|\bsignal\b|\bSIG[A-Z]{3,4}\b")


def is_wrapper(text: str) -> bool:
    """Whether the message says only that something else failed, and neither what nor how."""
    return _reports_an_ending(text) and not _SIGNAL.search(text)


def is_aftermath(text: str) -> bool:
    """Whether the message tells how a failure showed, such as by a signal, and not its reason."""
    return _reports_an_ending(text) or bool(_VAGUE.search(text.lower()))


@functools.lru_cache(maxsize=1024)  # Each rank repeats a line, and each error is asked about again.
def _reports_an_ending(text: str) -> bool:
    return bool(_WRAPPER.search(text[:LOOK_BACK].lower()))

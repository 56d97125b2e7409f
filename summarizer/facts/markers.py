"""Finds a message within a line by the words that open it, such as an exception's name."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from summarizer.facts.hints import Texts
from summarizer.facts.prose import (
    CLOSERS,
    FAILURE,
    MAX_LENGTH,
    PERSONAL,
    SOURCE_BEFORE,
    STATEMENT,
    message_end,
    text_before,
)

SIGN_REACH = 60  # A marker starts at most so many characters before its sign.
MOST_IN_LINE = 200  # A whole log may have been pasted as one line.


class MessageKind(IntEnum):
    """The lower the number, the more a message says about what went wrong."""

    FAULT = 1  # What stopped the program: an exception, an assertion, a compiler's or GPU's error.
    LOGGED = 2  # A complaint or a caught exception, after which the program went on.
    CRASH = 3  # The signal that ended the program, without the reason.
    WRAPPER = 4  # It says only that something else failed.
    WARNING = 5


class LogMessage(NamedTuple):
    text: str
    kind: MessageKind


# Every marker has one of these, and looking for them is much quicker than the pattern.
_SIGNS = Texts((
    "Error", "ERROR", "Exception", "Warning", "WARN", "FATAL", "CRITICAL", "_STATUS_", "CUDA",
    "Cuda", "NCCL", "NVIDIA-SMI", "SIG", "EXC_", " 0x", "ssert", "ASSERT", "Errno", "ndefined ",
    "find -l", "No rule", "Invalid __", "n fault", "s fault", "llegal ", "illed", "bort", "dumped",
    "terminat", "panic", "what(", "Check failed", "StopIteration", "warning", "fatal", ".exc",
    "(0) ", "NVRM", "cuInit", "Process finished",
))  # fmt: skip
# Sentences often have the word "error" too, so it is a sign only where it may be a label.
_ERROR_LABEL = re.compile(r"error(?:s\.\w| (?:at|in|while|code)\b|(?![a-z.,]| [a-z]))")
_CRASHES = (
    "segmentation[ ]fault|bus[ ]error|illegal[ ](?:hardware[ ])?instruction"
    "|floating[ ]point[ ]exception|iot[ ]instruction|abort(?:ed|[ ]trap)?|killed"
)
# Every quantifier is bounded or runs on a bounded slice, so time stays linear.
_MARKER = re.compile(
    rf"""(?<!\w)(?<!\w\.)(?=[A-Za-z_\[])(?:
      (?P<exception>(?:[A-Za-z_]\w{{0,40}}+\.){{0,8}}
          _?[A-Z]\w{{0,60}}(?:Error|error|Exception|Warning)(?:\(\w{{1,60}}\)|[ ]\[\w{{3,60}}\])?
        |(?:[a-z_]\w{{0,40}}+\.){{1,8}}(?:Error|error)|Error[ ]\[ERR_\w{{1,60}}\]
        |(?:[a-z_]\w{{0,40}}+\.){{1,8}}(?:errors|exceptions|exc)\.[A-Z]\w{{1,60}}
        |Exception|StopIteration)(?:[ ]?:(?!:)|\s{{0,9}}$)
    | (?P<compiler>(?:fatal[ ])?(?:error|warning)
          (?:[ ][A-Z]{{1,4}}\d{{3,5}}|[ ]\#\d{{1,5}}(?:-D)?|\[E\d{{4}}\])[ ]?:
        |CMake[ ](?:Error|Warning)(?=[ ]at[ ]|[ ]in[ ]|:|[ ]\(dev\))
        |(?:nvcc|ptxas|nvlink)(?:[ ]\S{{1,200}},[ ]line[ ]\d+;)?[ ](?:fatal|error)[ ]{{0,6}}:
        |[Uu]ndefined[ ](?:reference[ ]to[ ](?=[`'‘“"?])|symbol:|symbols[ ]for[ ]architecture)
        |error[ ]while[ ]loading[ ]shared|cannot[ ]find[ ]-l|No[ ]rule[ ]to[ ]make[ ]target)
    | (?P<runtime>(?i:(?:CUDA|cuDNN|cuBLAS|HIP|ROCm|NCCL|Fatal[ ]Python)[ ](?:runtime[ ]|driver[ ])?
          (?:error|failure))(?:[ ]in|[ ]at)?
          (?:[ ]?:|[ ]?\(\d|[ ]\d{{1,4}}(?:[ ]at[ ]|[ ]?[:(])
            |[ ]\S+(?::|[ ]at[ ]line[ ])\d|[ ]'[a-z])
        |NVIDIA-SMI[ ]has[ ]failed|CUDA[ ]driver[ ]version[ ]is[ ]insufficient
        |Invalid[ ]__[a-z]{{4,8}}__[ ](?:read|write)|cuda[A-Z]\w{{1,40}}[ ]returned[ ]error
        |NVRM:[ ]Xid[ ]\(|cuInit[ ]returned[ ][1-9]
        |Memory[ ]access[ ]fault[ ]by|GPUassert:|NCCL[ ]WARN|CUDA[ ]out[ ]of[ ]memory\.[ ]Tried
        |(?:Device-side[ ]a|A)ssertion[ ](?:failed[:!]|[`'‘].{{1,300}}?[ ]failed)
        |[A-Z_]{{0,20}}ASSERT(?::|\(.{{1,300}}\)[ ]failed)|fatal[ ]runtime[ ]error:
        |Check[ ]failed:|what\(\):|terminating[ ](?:with|due[ ]to)[ ]uncaught
        |panicked[ ]at[ ]|panic:|[A-Z][a-z]{{3,9}}Sanitizer:)
    | (?P<tensorflow>(?<=\(0\)[ ])(?i:invalid.argument|resource.exhausted|failed.precondition
        |not.found|unknown):)
    | (?P<errno>\[(?:WinError|Errno)[ ]\d+\][ ])
    | (?P<status>CU(?:DNN|BLAS|SOLVER|SPARSE)_STATUS_(?!SUCCESS)[A-Z_]{{4,40}}
        |CUDA_ERROR_[A-Z_]{{4,40}}|cudaError[A-Z]\w{{3,40}})
    | (?P<crash>(?:Unhandled[ ]exception|Exception[ ]thrown)[ ]at[ ]0x
        |Process[ ]finished[ ]with[ ]exit[ ]code[ ](?:1[34]\d\b|-\d{{10}})
        |terminate[ ]called[ ]|EXC_BAD_[A-Z]{{6,11}}[ ]\(
        |(?:(?:Program|Thread[ ].{{1,40}}?)[ ]received|terminated[ ](?:by|with))[ ]signal[ ]SIG
        |(?i:{_CRASHES})(?=[ ]{{1,9}}\(core[ ]dumped\)|:[ ]\d+\b)
        |(?:(?<=sh:[ ])|(?<=\d\d\d[ ])|^)(?:{_CRASHES})(?=$|[ ][ (.`"”]|[`"”]))
    | (?P<level>\[(?:ERROR|FATAL|CRITICAL|WARN(?:ING)?)[ ]?\]:?
        |(?:FATAL[ ]ERROR|ERROR|FATAL|CRITICAL|WARN(?:ING)?)[ ]?:)
    | (?P<word>(?:[Ff]atal[ ]|[A-Z]{{3,10}}[ ])?[Ee]rror[ ]?:(?!:)|[Ww]arning[ ]?:|fatal:)
    | (?P<phrase>Segmentation[ ]fault|CUDA[ ]out[ ]of[ ]memory|Illegal[ ]instruction
        |Bus[ ]error|Killed$)
    )""",
    re.VERBOSE,
)
_EXCEPTION_NAME = re.compile(r"[A-Z]\w{1,60}(?:Error|Exception): ")
_DECLARATION = re.compile(
    r"[\w.<>\[\]|]+\s*(?:[,;{]|=.*)?$|[{(]|\[(?!Errno|WinError)|.*(?:%[sdv]\b|\{\w*\})"
)
# The rest of a format string, a constant's value, or a metric such as "MeanSquaredError: 0.4".
_SOURCE_OR_FIGURE_AFTER = re.compile(r""".*%[sd].*",.*\);|= \d+|0\.\d+""")
_ERRNO = re.compile(r"\bE[A-Z]{4,}\b")  # Node gives one, such as ECONNREFUSED.
_MEASUREMENT = re.compile(r"-?\d+\.\d")
_TOOL_PREFIX = re.compile(r"(?:(?:^|\s)\S*[\w)+] ?:|[\]|]|\d|\*\*\*|^\W*)\s*$")
_POSITION = re.compile(r"(?<![^\s`\"“‘()])[^\s`\"“‘()]+(?::\d+|\(\d+(?:,\d+)?\) ?): ?$")
_RECEIVED = re.compile(
    r"(?i)\b(?:(?:i|we)(?:['’]m| ?am| keep| always| still)? (?:get|getting|got|receiv\w+|hit)"
    r"|fails with|throws|gives)(?: an?| the)? $"
)
_UNCAUGHT = re.compile(
    r'(?:Exception in thread "[^"]*"|Caused by:|Uncaught|Unhandled exception\.) $'
)


def faults_in(text: str, *, printed: bool) -> list[LogMessage]:
    """For a line that is no message itself, such as a frame, but may have one run into it."""
    return [
        message for message in marked_messages(text, printed) if message.kind == MessageKind.FAULT
    ]


def marked_messages(line: str, printed: bool) -> Iterator[LogMessage]:
    """`printed` says that a program wrote the whole line, as in a code block or a log."""
    signs = _SIGNS.places_in(line)
    if label := _ERROR_LABEL.search(line):
        signs.append(label.start())
    if not signs:
        return
    # Prose has long lines, so the search starts a few words before the first sign.
    position = max(0, line.rfind(" ", 0, max(0, min(signs) - SIGN_REACH)))
    for _ in range(MOST_IN_LINE):
        if not (marker := _MARKER.search(line, position)):
            return
        position = marker.end()
        if span := _span(marker, printed):
            begin, end = span
            position = max(end, position)
            yield LogMessage(
                line[begin:end].strip(), _kind(marker, has_position=begin < marker.start())
            )


def is_data(text: str) -> bool:
    """Whether what follows "error:" is a declaration or a measurement, and so no message."""
    return bool(_DECLARATION.match(text) or _MEASUREMENT.match(text))


def _kind(marker: re.Match[str], *, has_position: bool) -> MessageKind:
    words = marker.group().lower()
    if "warn" in words:
        return MessageKind.WARNING
    if marker.lastgroup in ("level", "word", "errno"):
        return MessageKind.FAULT if has_position else MessageKind.LOGGED
    crashed = marker.lastgroup in ("crash", "phrase") and "memory" not in words
    return MessageKind.CRASH if crashed or "fatal python" in words else MessageKind.FAULT


def _span(marker: re.Match[str], printed: bool) -> tuple[int, int] | None:
    """Where the message lies in its line, or None if this is source code or talk."""
    line, begin, form = marker.string, marker.start(), marker.lastgroup
    before = text_before(line, begin)
    after = line[marker.end() : marker.end() + MAX_LENGTH].strip()
    if SOURCE_BEFORE.search(before) or _SOURCE_OR_FIGURE_AFTER.fullmatch(after):
        return None
    opener = before.rstrip()[-1:]
    set_apart = printed or opener in CLOSERS
    if form == "exception" and not marker.group().endswith(":"):
        # A bare name counts only as the last line of a traceback, or as Java's first.
        alone = not before.strip() or _UNCAUGHT.search(before)
        if not alone or marker.group().strip() == "Exception":
            return None
    elif form == "status":
        if STATEMENT.search(before + after):
            return None
        whole_line = printed and len(before) == begin
        return (
            (0, message_end(line, 0, marker.end(), printed=True)) if whole_line else marker.span()
        )
    elif form == "phrase":
        if not set_apart and before.strip():
            # Inside a sentence, only CUDA's message counts, and only if the writer got it.
            return marker.span() if "CUDA" in marker.group() and _RECEIVED.search(before) else None
        return marker.span() if _TOOL_PREFIX.search(before) or not printed else None
    elif form in ("word", "level"):
        if not after.strip("*") or is_data(after):
            return None
        if _EXCEPTION_NAME.search(after):
            return None  # The exception itself is matched next.
        by_tool = form == "level" or (_TOOL_PREFIX.search(before) and (set_apart or before.strip()))
        if not by_tool and opener not in CLOSERS:
            return _reported(marker, printed, starts_line=not before.strip())
        if form == "level" and not set_apart and PERSONAL.search(after[:30]):
            return None
    end = message_end(line, begin, marker.end(), printed=printed)
    if form in ("word", "compiler") and (
        position := _POSITION.search(line, max(0, begin - MAX_LENGTH // 2), begin)
    ):
        begin -= len(position.group())
    return begin, end


def _reported(marker: re.Match[str], printed: bool, *, starts_line: bool) -> tuple[int, int] | None:
    """After "I get this error:" comes either a message or more of the writer's own words."""
    line = marker.string
    rest = line[marker.end() : marker.end() + MAX_LENGTH]
    begin = marker.end() + len(rest) - len(rest.lstrip(" `\"“‘'*"))
    end = message_end(line, begin, begin, printed=printed)
    message = line[begin:end]
    if _MARKER.search(message) or PERSONAL.search(message) or " " not in message:
        return None
    if starts_line and (
        FAILURE.search(message) or _ERRNO.search(message) or marker.group()[0].islower()
    ):
        return marker.start(), end
    if "arning" not in marker.group() and (FAILURE.search(message) or line[begin - 1] in '`"“'):
        return begin, end
    return None

"""Finds the messages in one line, by the forms in which programs report a failure."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from summarizer.facts.log_lines import LogLine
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

SHORT_LEVEL = len("[FATAL ERROR]: ")  # A longer one has a time or a position in it, as glog's has.
MOST_IN_LINE = 200  # A whole log may have been pasted as one line.


class Kind(IntEnum):
    """The lower the number, the more a message says about what went wrong."""

    FAULT = 1  # What stopped the program: an exception, an assertion, a compiler's or GPU's error.
    LOGGED = 2  # A complaint or a caught exception, after which the program went on.
    CRASH = 3  # The signal that ended the program, without the reason.
    WRAPPER = 4  # It says only that something else failed.
    WARNING = 5


class Message(NamedTuple):
    text: str
    kind: Kind


# A line with a message holds one of these in lower case. Plain search for them spares most lines.
HINTS = (
    *("error", "exception", "_status_", "out of memory", "assert", "segmentation f", "undefined "),
    *(
        "signal sig",
        "killed",
        "abort",
        "[errno",
        "no rule to",
        "illegal ",
        "exc_bad",
        "access fault",
        "smi has failed",
        "is insufficient",
    ),
)
# These make a message only after a label or a logger's prefix, or in code.
LABELLED_HINTS = (
    *("warn", "fatal", "critical", "panic", "what():", "failed", "cannot", "could not"),
    *(
        "unable to",
        "invalid",
        "unknown",
        "not found",
        "no such",
        "not supported",
        "denied",
        "has wrong",
    ),
    *("traceback (", ".cc:", ".cpp:"),  # The last two mark glog, which gives a level by a letter.
)
# A marker has a colon or one of these, which a sentence about an error seldom has.
_WITHOUT_COLON = (
    *("Error", "ERROR", "Exception", "_STATUS_", "CUDA", "NCCL", "ssertion", "ASSERT", "[Errno"),
    *(
        "ndefined ",
        "find -l",
        "No rule",
        " 0x",
        "SIG",
        "NVIDIA-SMI",
        "Invalid __",
        "returned error",
        "EXC_",
        "fault",
        "llegal ",
        "Bus error",
    ),
    *("Killed", "killed", "bort", "dumped", "terminate", "panicked", "[WARN", "[FATAL"),
)
_CRASHES = (
    "segmentation[ ]fault|bus[ ]error|illegal[ ](?:hardware[ ])?instruction"
    "|floating[ ]point[ ]exception|iot[ ]instruction|abort(?:ed|[ ]trap)?|killed"
)
# Every quantifier is bounded or runs on a bounded slice, so time stays linear.
_MARKER = re.compile(
    rf"""(?<!\w)(?<!\w\.)(?=[A-Za-z_\[])(?:
      (?P<exception>(?:[A-Za-z_]\w{{0,40}}\.){{0,8}}
          _?[A-Z]\w{{0,60}}(?:Error|error|Exception|Warning)(?:\(\w{{1,60}}\)|[ ]\[\w{{3,60}}\])?
        |(?:[a-z_]\w{{0,40}}\.){{1,8}}(?:Error|error)|Error[ ]\[ERR_\w{{1,60}}\]
        |(?:[a-z_]\w{{0,40}}\.){{1,8}}(?:errors|exceptions|exc)\.[A-Z]\w{{1,60}}
        |Exception|StopIteration)(?:[ ]?:(?!:)|\s{{0,9}}$)
    | (?P<compiler>(?:fatal[ ])?(?:error|warning)
          (?:[ ][A-Z]{{1,4}}\d{{3,5}}|[ ]\#\d{{1,5}}(?:-D)?|\[E\d{{4}}\])[ ]?:
        |CMake[ ](?:Error|Warning)(?=[ ]at[ ]|[ ]in[ ]|:|[ ]\(dev\))
        |(?:nvcc|ptxas|nvlink)[ ](?:fatal|error)[ ]{{0,6}}:
        |[Uu]ndefined[ ](?:reference[ ]to[ ](?=[`'‘“"?])|symbol:|symbols[ ]for[ ]architecture)
        |error[ ]while[ ]loading[ ]shared|cannot[ ]find[ ]-l|No[ ]rule[ ]to[ ]make[ ]target)
    | (?P<runtime>(?i:CUDA|cuDNN|cuBLAS|HIP|ROCm|NCCL|Fatal[ ]Python)[ ](?:runtime[ ]|driver[ ])?
          (?i:error|failure)(?:[ ]in)?
          (?:[ ]?:|[ ]?\(\d|[ ]\d{{1,4}}(?:[ ]at[ ]|[ ]?[:(])|[ ]at[ ]\S+:\d)
        |NVIDIA-SMI[ ]has[ ]failed|CUDA[ ]driver[ ]version[ ]is[ ]insufficient
        |Invalid[ ]__[a-z]{{4,8}}__[ ](?:read|write)|cuda[A-Z]\w{{1,40}}[ ]returned[ ]error
        |Memory[ ]access[ ]fault[ ]by|GPUassert:|NCCL[ ]WARN|CUDA[ ]out[ ]of[ ]memory\.[ ]Tried
        |(?:Device-side[ ]a|A)ssertion[ ](?:failed[:!]|[`'‘].{{1,300}}?[ ]failed)
        |[A-Z_]{{0,20}}ASSERT(?::|\(.{{1,300}}\)[ ]failed)
        |Check[ ]failed:|what\(\):|terminating[ ](?:with|due[ ]to)[ ]uncaught
        |panicked[ ]at[ ]|panic:|\[(?:WinError|Errno)[ ]\d+\][ ])
    | (?P<status>CU(?:DNN|BLAS|SOLVER|SPARSE)_STATUS_(?!SUCCESS)[A-Z_]{{4,40}}
        |CUDA_ERROR_[A-Z_]{{4,40}}|cudaError[A-Z]\w{{3,40}})
    | (?P<crash>(?:Unhandled[ ]exception|Exception[ ]thrown)[ ]at[ ]0x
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
_DECLARATION = re.compile(r"[\w.<>\[\]|]+\s*(?:[,;{]|=.*)?$|[{(\[]|.*(?:%[sdv]\b|\{\w*\})")
_ERRNO = re.compile(r"\bE[A-Z]{4,}\b")  # Node gives one, such as ECONNREFUSED.
_FRAME_OR_SOURCE = re.compile(r'File "|(?:return|raise|await) |[\w.]+(?:: \w+)? = ')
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
# Unix tools and C libraries complain as "name: what failed", or start with the failure itself.
_NAMED_COMPLAINT = re.compile(
    r"(?!edit|update|note|ps:|issue|problem|question)"  # These are a writer's labels.
    r"(?:[a-z./][\w./+-]*|\w+_\w+)(?:\(\)|:\d+)? ?: (?=\S+ +\S)"
)
_BARE_COMPLAINT = re.compile(
    r"(?:(?:[Ff]ailed|[Uu]nable) to|[Cc]ould not(?! collect)|Cannot|[Ee]rror \w+ing|Error response"
    r"|\w[\w()]*(?: [\w()]+){0,4} failed(?:[:.]| with| to)) \S+ \S"
)
_REPLY_MESSAGE = re.compile(r"""["'](?:message|msg)["']: ?["']((?:[^"\\]|\\.){12,400}?)["'][,}]""")
_QUOTED_ERROR = re.compile(
    r""" error(?: message)?:? (?:(`)|["“])"""
    r"""((?:[^\s`]+ ){2}(?(1)[^`]|[^"”]){1,300})[`"”]"""
)
_CODE_SPAN = re.compile(r"`([^`]{12,400})`")


def messages_of(line: LogLine, in_code: bool) -> list[Message]:
    """The exceptions and the like in the line, or else the line itself if it is a complaint."""
    printed = in_code or line.level is not None or len(line.prefix.strip()) > len("- [x]")
    if line.level == "warning":
        return _logged(line, in_code, Kind.WARNING)
    found = list(_marked(line.body, printed))
    if any(message.kind == Kind.FAULT for message in found):
        return found
    if line.level == "error":
        return _logged(line, in_code, Kind.LOGGED)
    return found or _complaints(line, printed)


def faults_in(text: str, *, printed: bool) -> list[Message]:
    """For a line that is no message itself, such as a frame, but may have one run into it."""
    return [message for message in _marked(text, printed) if message.kind == Kind.FAULT]


def _complaints(line: LogLine, printed: bool) -> list[Message]:
    """What a program says with no level and no exception's name, alone or within a line."""
    if line.level == "info":
        return []
    body = line.body.strip()
    if "error" in body.lower() and (reply := _REPLY_MESSAGE.search(body)):
        return [Message(reply[1], Kind.LOGGED)]
    if _is_complaint(body[:MAX_LENGTH], printed=printed):
        return [Message(body[:MAX_LENGTH], Kind.LOGGED)]
    if printed:
        return []
    spans = [span for span in _CODE_SPAN.findall(body) if _is_complaint(span, printed=True)]
    quoted = (match[2] for match in _QUOTED_ERROR.finditer(body) if not PERSONAL.search(match[2]))
    return [Message(text.strip(), Kind.LOGGED) for text in spans or quoted]


def _is_complaint(text: str, *, printed: bool) -> bool:
    if name := _NAMED_COMPLAINT.match(text):
        said = text[name.end() :]
        complains = not said.istitle() and bool(FAILURE.search(said) or _BARE_COMPLAINT.match(said))
    else:
        complains = (printed or ": " in text) and bool(_BARE_COMPLAINT.match(text))
    return complains and not (STATEMENT.search(text) or PERSONAL.search(text) or " = " in text)


def _logged(line: LogLine, in_code: bool, kind: Kind) -> list[Message]:
    body = line.body.strip()
    if line.prefix.endswith("msg="):
        body = body.removeprefix('"').partition('"')[0]
        return [Message(body, kind)] if kind == Kind.LOGGED else []
    if any(form.match(body) for form in (_DECLARATION, _MEASUREMENT, _FRAME_OR_SOURCE)):
        return []
    if not any(map(str.isalpha, body)) or (not in_code and PERSONAL.search(body[:30])):
        return []
    # A warning always keeps its level, by which it is later told from an error.
    short_level = line.level_is_last and line.level_end - line.level_start <= SHORT_LEVEL
    text = line.from_level if kind == Kind.WARNING or short_level else body
    end = message_end(text, 0, len(text) - len(body), printed=in_code or line.level_start > 0)
    return [Message(text[:end].rstrip(), kind)]


def _marked(line: str, printed: bool) -> Iterator[Message]:
    if ":" not in line and not any(map(line.__contains__, _WITHOUT_COLON)):
        return
    position = 0
    for _ in range(MOST_IN_LINE):
        if not (marker := _MARKER.search(line, position)):
            return
        position = marker.end()
        if span := _span(marker, printed):
            begin, end = span
            position = max(end, position)
            yield Message(
                line[begin:end].strip(), _kind(marker, has_position=begin < marker.start())
            )


def _kind(marker: re.Match[str], *, has_position: bool) -> Kind:
    words = marker.group().lower()
    if "warn" in words:
        return Kind.WARNING
    if marker.lastgroup in ("level", "word"):
        return Kind.FAULT if has_position else Kind.LOGGED
    crashed = marker.lastgroup in ("crash", "phrase") and "memory" not in words
    return Kind.CRASH if crashed or "fatal python" in words else Kind.FAULT


def _span(marker: re.Match[str], printed: bool) -> tuple[int, int] | None:
    """Where the message lies in its line, or None if this is source code or talk."""
    line, begin, form = marker.string, marker.start(), marker.lastgroup
    before = text_before(line, begin)
    after = line[marker.end() : marker.end() + MAX_LENGTH].strip()
    if SOURCE_BEFORE.search(before):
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
        if not after or _DECLARATION.match(after) or _MEASUREMENT.match(after):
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

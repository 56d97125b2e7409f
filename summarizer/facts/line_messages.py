"""Finds the messages of one line: what a marker opens, what a logger flags, or a complaint."""

import re

from summarizer.facts.hints import Hints
from summarizer.facts.log_lines import LogLine
from summarizer.facts.markers import LogMessage, MessageKind, is_data, marked_messages
from summarizer.facts.prose import FAILURE, MAX_LENGTH, PERSONAL, STATEMENT, message_end

SHORT_LEVEL = len("[FATAL ERROR]: ")  # A longer one has a time or a position in it, as glog's has.

# A line with a message holds one of these.
HINTS = Hints(
    words=(
        "warn", "warning", "fatal", "critical", "severe", "panic", "panicked", "npm err", "errno",
        "assert", "assertion", "gpuassert", "segmentation", "illegal", "exc bad", "access fault",
        "received signal", "killed", "abort", "aborted", "terminate called", "undefined", "no rule",
        "out of memory", "failed", "cuda failure", "nccl failure", "cannot", "could not", "unable",
        "invalid", "unknown", "not found", "were found", "no such", "not supported", "unsupported",
        "denied", "refused", "has wrong", "not recognized", "is insufficient", "corruption",
        "when allocating", "xid", "cudagetdevicecount", "not enough", "can t allocate", "traceback",
        "exhausted", "not loaded", "can not", "exceeds", "must be", "bad file", "mismatch",
        "timed out", "exceeded", "malformed", "unrecognized", "unresolved", "unexpected",
        "out of range", "out of bounds", "not implemented", "not match", "not support",
        "too long", "too large", "no space", "already in use", "corrupted", "not divisible",
        "cuinit", "finished with exit",
    ),
    # These are parts of names, a frame, and the source positions that glog, Go and make print.
    texts=(
        "rror", "RROR", "xception", "Warning", "_STATUS_", "what():", ", line ", ".cc:", ".cpp:",
        ".go:", ": *** ",
    ),
)  # fmt: skip
_FRAME_OR_SOURCE = re.compile(r'File "|(?:return|raise|await) |[\w.]+(?:: \w+)? = ')
# Unix tools and C libraries complain as "name: what failed", or start with the failure itself.
_NAMED_COMPLAINT = re.compile(
    r"(?!edit|update|note|ps:|issue|problem|question)"  # These are a writer's labels.
    r"(?:[a-z./][\w./+-]*|\w+_\w+)(?:\(\)|\[\d+\]|:\d+(?::in \S+)?)? ?: (?=\S+ +\S)"
)
_BARE_COMPLAINT = re.compile(
    r"(?:(?:[Ff]ailed|[Uu]nable) to|[Cc]ould not(?! collect)|Can ?not|[Ee]rror \w+ing"
    r"|Error response|\w[\w()]*(?: [\w()]+){0,4} failed(?:[:.]| with| to)|'\S+' is not"
    r"|double free) \S+ \S"
)
# Go's compiler and make give a position and no label.
_AT_A_POSITION = re.compile(r"\S+\.go:\d+:\d+: \S|\S+:\d+: \*\*\* ")
# A few words may name what failed, as in "OpenCL error: …".
_NAMED_ERROR = re.compile(r"(?:[\w-]+:? ){1,3}error: (?=[A-Za-z]\S* \S)")
_FAILED_TEST = re.compile(r"(?:E {2,20}|FAILED \S+ - )(assert .*)")  # As pytest reports one.
_REPLY_MESSAGE = re.compile(
    r"""\b(?:message|msg)(?:["']: ?|=)["']((?:[^"\\]|\\.){12,400}?)["'][,})]"""
)
_QUOTED_ERROR = re.compile(
    r""" error(?: message)?:? (?:(`)|["“])"""
    r"""((?:[^\s`]+ ){2}(?(1)[^`]|[^"”]){1,300})[`"”]"""
)
_CODE_SPAN = re.compile(r"`([^`]{12,400})`")


def messages_of(line: LogLine, in_code: bool) -> list[LogMessage]:
    """The exceptions and the like in the line, or else the line itself if it is a complaint."""
    printed = in_code or line.level is not None or len(line.prefix.strip()) > len("- [x]")
    if line.level == "warning":
        return _logged(line, in_code, MessageKind.WARNING)
    found = list(marked_messages(line.body, printed))
    if any(message.kind == MessageKind.FAULT for message in found):
        return found
    if line.level == "error":
        return _logged(line, in_code, MessageKind.LOGGED)
    return found or _complaints(line, printed)


def _complaints(line: LogLine, printed: bool) -> list[LogMessage]:
    """What a program says with no level and no exception's name, alone or within a line."""
    if line.level == "info":
        return []
    body = line.body.strip()
    if failed_test := _FAILED_TEST.match(body):
        return [LogMessage(failed_test[1][:MAX_LENGTH], MessageKind.FAULT)]
    reply = _REPLY_MESSAGE.search(body)
    if reply and ("error" in body.lower() or FAILURE.search(reply[1])):
        return [LogMessage(reply[1], MessageKind.LOGGED)]
    # A logger wrote a line that has a time, so "what was tried: what failed" is a program's.
    logged_failure = line.has_time and FAILURE.search(body[:MAX_LENGTH].partition(": ")[2])
    if logged_failure or _is_complaint(body[:MAX_LENGTH], printed=printed):
        return [LogMessage(body[:MAX_LENGTH], MessageKind.LOGGED)]
    if printed:
        return []
    if "`" not in body and " error" not in body:
        return []
    spans = [span for span in _CODE_SPAN.findall(body) if _is_complaint(span, printed=True)]
    quoted = (match[2] for match in _QUOTED_ERROR.finditer(body) if not PERSONAL.search(match[2]))
    return [LogMessage(text.strip(), MessageKind.LOGGED) for text in spans or quoted]


def _is_complaint(text: str, *, printed: bool) -> bool:
    if _AT_A_POSITION.match(text):
        return True
    if (printed or text[:2].isupper()) and _NAMED_ERROR.match(text):
        return not (STATEMENT.search(text) or PERSONAL.search(text))
    if name := _NAMED_COMPLAINT.match(text):
        said = text[name.end() :]
        complains = not said.istitle() and bool(FAILURE.search(said) or _BARE_COMPLAINT.match(said))
    else:
        complains = (printed or ": " in text or not text[:1].isalpha()) and bool(
            _BARE_COMPLAINT.match(text)
        )
    return complains and not (STATEMENT.search(text) or PERSONAL.search(text) or " = " in text)


def _logged(line: LogLine, in_code: bool, kind: MessageKind) -> list[LogMessage]:
    body = line.body.strip()
    if line.prefix.endswith("msg="):
        body = body.removeprefix('"').partition('"')[0]
        return [LogMessage(body, kind)] if kind == MessageKind.LOGGED else []
    if is_data(body) or _FRAME_OR_SOURCE.match(body):
        return []
    if not any(map(str.isalpha, body)) or (not in_code and PERSONAL.search(body[:30])):
        return []
    # A warning always keeps its level, by which it is later told from an error.
    short_level = line.level_is_last and line.level_end - line.level_start <= SHORT_LEVEL
    text = line.from_level if kind == MessageKind.WARNING or short_level else body
    end = message_end(text, 0, len(text) - len(body), printed=in_code or line.level_start > 0)
    return [LogMessage(text[:end].rstrip(), kind)]

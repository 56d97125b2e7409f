"""Reduces an error line to what stays the same from one machine and run to the next."""

import re

MAX_INPUT = 600
MAX_LENGTH = 160
MIN_SENTENCE = 12

_QUOTES = str.maketrans(dict.fromkeys('‘’“”"`', "'"))
# Ranks, times, logger names and source positions all come before one of these.
_HEAD = re.compile(
    r"\b[A-Z]\w*(?:Error|error|Exception|Warning)(?: ?:|$)|\b(?:Exception|StopIteration)(?::|$)"
    r"|\b(?:CMake|CUDA|cuDNN|HIP|NCCL|cuda runtime|Fatal Python) (?:[Ee]rror|Warning|WARN|out of)"
    r"|(?i:\b(?:fatal )?(?:error|warning)(?: [A-Z]{1,3}\d{3,4})? ?:)"
    r"|\b(?:ERROR|FATAL|CRITICAL|WARN(?:ING)?)\b|\bAssertion ['f]|\b[Uu]ndefined (?:ref|sym)"
)
# These words name a fault in full, and the text around them varies between releases and tools.
_WHOLE_FAULT = re.compile(
    r"\bCUDA out of memory|\bCU(?:DNN|BLAS|SOLVER|SPARSE)_STATUS_[A-Z_]+|^Segmentation fault"
    r"|\bDefaultCPUAllocator: [\w' ]+ memory|\bundefined reference to ?'[^']+'"
)
_GPU_FAULT = re.compile(r"\b(?:CUDA error|cuda runtime error ?\(\d+\)) ?: ?")
_AFTER_GPU_FAULT = re.compile(
    r" at \S*[/\\].*| at$| CUDA kernel errors.*|(?<=encountered).*| \(.*|[.,] .*"
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\.\.)[.!?](?= +[A-Z(]|$)")
_NUMBER = r"-?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?"


def _code_or_number(match: re.Match[str]) -> str:
    return match[1] or "N"


_REWRITES = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(ERROR|FATAL|CRITICAL|WARNING|WARN)\b[\]: ]*", r"\1: "),
        (r"^(\w+) :", r"\1:"),
        (r"^(CMake \w+)(?: \(dev\))? (?:at|in) .*?(?:\(\w+\))?:(?= |$)", r"\1:"),
        (r"\[(?:rank ?\d+|[\w ]+ at \S+:\d+|\S+:\d+|\S+proj)\][:. ]*", ""),
        (r" \((?:from versions|Triggered internally)\b.*", ""),
        # Which header is missing is the whole point of such an error.
        (r"(error: '?)\S*[/\\]([\w.-]+\.h\w{0,2}\b)(?!:\d)", r"\1\2"),
        (r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*Z?|\b\d\d:\d\d:\d\d[\d.,]*", "<time>"),
        (r"\b[A-Z][a-z]{2} [A-Z][a-z]{2} \d+ <time> \d{4}", "<time>"),
        (r"\b\w+://[^\s')]+", "<url>"),
        (r"'(?:[A-Za-z]:)?[^'\s]*[/\\][^']*\w'(?!\w)", "<path>"),
        (
            r"(?<![^\s'(\[=,])(?:(?:[A-Za-z]:|~|\.{1,2})?[/\\]\w|[\w.+-]+[/\\](?=[^\s/\\]*[/\\.]\w))"
            r"[^\s'(),:;\]]*(?::\d+)*(?:,\d+)?",
            "<path>",
        ),
        (r"\b[\w-]+\.(?:c|cc|cpp|cu|cuh|h|hpp|py|go|java|rs):\d+(?::\d+)?", "<path>"),
        (r",? (?:at|in)(?: <path>(?: line \d+)?[.,]?)?$", ""),
        (r"\b0x[0-9a-fA-F]+\b|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}(?:-[0-9a-f]{4,})*\b", "N"),
        (r"(?i)\b\d+(?:\.\d+)? ?(?:[KMGT]i?B|bytes)\b", "N bytes"),
        (r"\b\d+(?: ?x ?\d+)+\b", "N"),
        (
            # A system's error code tells one error from another; other numbers vary.
            rf"((?:Errno|WinError) \d+)|(?<![\w.]){_NUMBER}(?=(?:D|d|th|ms|s)?\b)",
            _code_or_number,
        ),
        (r"([\[(])N(?:, ?N)*,?([\])])", r"\1N\2"),
        (r"(Backward)\d\b", r"\1"),
        (r"(modified by an inplace operation|in loading state_dict)\b.*", r"\1"),
    )
)


def signature(line: str) -> str:
    """The line without ranks, sizes, addresses, paths, times and trailing advice."""
    text = " ".join(line[:MAX_INPUT].translate(_QUOTES).split()).removeprefix("what(): ")
    if fault := _WHOLE_FAULT.search(text):
        return fault.group()[:MAX_LENGTH]
    if fault := _GPU_FAULT.search(text):
        text = "CUDA error: " + _AFTER_GPU_FAULT.sub("", text[fault.end() :])
    elif head := _HEAD.search(text):
        text = text[head.start() :]
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    if end := _SENTENCE_END.search(text, text.find(": ") + MIN_SENTENCE):
        text = text[: end.start()]
    if len(text) > MAX_LENGTH:
        text = text[:MAX_LENGTH].rsplit(" ", 1)[0]
    # This name says nothing, and people often leave it off.
    return text.strip(" .,:;*，。").removeprefix("RuntimeError: ")

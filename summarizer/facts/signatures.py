"""Reduces an error line to what stays the same from one machine and run to the next."""

import re

from summarizer.facts.log_lines import split_prefix, without_colours

MAX_INPUT = 600
MAX_LENGTH = 160
MIN_SENTENCE = 12

_QUOTES = str.maketrans(dict.fromkeys('‘’“”"`', "'"))
# A source position, a module's name or the writer's own words may come before one of these.
_HEAD = re.compile(
    r"\b[A-Z]\w*(?:Error|error|Exception|Warning)(?: ?:(?! (?:[a-z]\w*\.){2,}[A-Z]\w+: )|$)"
    r"|\b(?:Exception|StopIteration)(?::|$)"
    r"|\b(?:CMake|CUDA|cuDNN|HIP|NCCL|cuda runtime|Fatal Python) "
    r"(?:[Ee]rror|Warning|WARN|out of)(?!')"
    r"|(?i:(?:^|(?<=: ))(?:fatal )?(?:error|warning)(?: [A-Z]{1,4}\d{3,5}|\[E\d+\])? ?:)"
    r"|\bAssertion ['f]|\b[Uu]ndefined (?:ref|sym)"
)
_MODULE = re.compile(r"^(?:[a-z_]\w*\.)+(?=[A-Z][\w$]*:)")
# These words name a fault in full, and the text around them varies between releases and tools.
_WHOLE_FAULT = re.compile(
    r"\bCUDA out of memory|\bCU(?:DNN|BLAS|SOLVER|SPARSE)_STATUS_(?!SUCCESS)[A-Z_]+"
    r"|\bCUDA_ERROR_[A-Z_]+|\bcudaError[A-Z]\w+"
    r"|\bDefaultCPUAllocator: [\w' ]+ memory|\bundefined reference to ?'[^']+'"
    r"|\bcudaMalloc failed: out of memory|\bWatchdog caught collective operation timeout"
)
_XID = re.compile(r"Xid \(PCI[^)]*\): (\d+)")  # The driver's number says which fault it was.
_CRASH = re.compile(
    r"(?i)(?:.*signal SIG\w+, )?"
    r"(segmentation fault|bus error|(?:illegal|iot) (?:hardware )?instruction)"
)
# PyTorch, CUDA's samples and C programs each frame the runtime's message in their own way.
_GPU_FAULT = re.compile(
    r"(?i)\bCUDA (?:runtime )?(?:error|failure) ?\(?(?P<code>\d*)\)?"
    r"(?: ?(?:at |in )?\S+(?::| at line )\d+)?(?: ?: ?| ?'(?=\w))"
)
_GPU_ASSERT = re.compile(r"^GPUassert: (.*?)(?: \S+ \d+)?$")
_AFTER_GPU_FAULT = re.compile(
    r" at \S*[/\\].*| at$| CUDA kernel errors.*|(?<=encountered).*| \(.*|[.,] .*|'(?: at .*)?$"
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<! vs)(?<!\.\.)[.!?](?= +[A-Z(]|$)")
_NUMBER = r"-?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?"
# A code says which error it is, where other numbers say how large, where or when.
_CODE = re.compile(
    r"""\b(?=[ACEHRSWXacehrsw045])(
      (?i:err(?:no|or)?|WinError|status|signal|HTTP(?:/[\d.]+|Error)?|(?:exit|error|status)?_?code
          |returned|returns)\b'?(?:[ ]?[:=][ ]?|[ ]|[ ]?[(\[])-?\d{1,10}\b
          (?![.,x]\d|[ ]?[KMG]i?B)
    | (?i:response|request[ ]failed
          |(?:api|client|response|status|server)\w{0,20}(?:error|exception))(?::[ ]|[ ]\()
          [45]\d\d\b(?![.,x]\d)
    | [45]\d\d,?[ ](?:Client|Server|Bad|Not|Forbidden|Unauthorized|Internal|Service|Gateway|Too)\b
    | Xid[ ]\(PCI\):[ ]\d+
    | 0x[cC8]0[0-9a-fA-F]{6}\b
    )""",
    re.VERBOSE,
)
_DIGIT = re.compile(r"\d")
_REWRITES = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(\w+) :", r"\1:"),
        (r"^\S+\.go:\d+:\d+: |(?<=^ptxas )\S+, line \d+; ", ""),
        (r"^(CMake \w+)(?: \(dev\))? (?:at|in) .*?(?:\(\w+\))?:(?= |$)", r"\1:"),
        (r"^panicked at (?:\S+:\d+: ?|'(.*)', \S+:\d+$)", r"panicked: \1"),
        (r"\[(?:rank ?\d+|[\w ]+ at \S+:\d+|\S+:\d+|\S+proj)\][:. ]*", ""),
        (r" \((?:from versions|Triggered internally)\b.*| of binary: .*| \[repeated .*", ""),
        # Which header is missing is the whole point of such an error.
        (r"(error: '?)\S*[/\\]([\w.-]+\.h\w{0,2}\b)(?!:\d)", r"\1\2"),
        (r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*Z?|\b\d\d:\d\d:\d\d[\d.,]*", "<time>"),
        (r"\b[A-Z][a-z]{2} [A-Z][a-z]{2} \d+ <time> \d{4}", "<time>"),
        (r"\b\w+://[^\s')]+", "<url>"),
        (r"'(?:[A-Za-z]:)?[^'\s]*[/\\][^']*\w'(?!\w)", "<path>"),
        (
            r"(?<![^\s'(\[=,])(?!HTTP/)"
            r"(?:(?:[A-Za-z]:|~|\.{1,2})?[/\\]\w|[\w.+-]+[/\\](?=[^\s/\\]*[/\\.]\w))"
            r"[^\s'(),:;\]]*(?::\d+)*(?:,\d+)?",
            "<path>",
        ),
        (r"\b[\w-]+\.(?:c|cc|cpp|cu|cuh|h|hpp|m|py|go|java|rs):\d+(?::\d+)?", "<path>"),
        (r"(modified by an inplace operation|in loading state_dict)\b.*", r"\1"),
        (r",? (?:at|in)(?: <path>(?: line \d+)?[.,]?)?$", ""),
    )
)
_NUMBER_REWRITES = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b0x[0-9a-fA-F]+\b|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}(?:-[0-9a-f]{4,})*\b", "N"),
        (r"(?i)\b\d+(?:\.\d+)? ?(?:[KMGT]i?B|bytes)\b", "N bytes"),
        (r"\b\d+(?: ?x ?\d+)+\b", "N"),
        (rf"(?<![\w.]){_NUMBER}(?=(?:D|d|th|ms|s)?\b)", "N"),
        (r"([\[(])N(?:, ?N)*,?([\])])", r"\1N\2"),
        (r"(pid\(s\) N)(?:, N)+", r"\1"),
        (r"(Backward)\d\b", r"\1"),
    )
)
_SIGNAL_NAME = re.compile(r"\bSIG[A-Z]{3,4}\b|(?<=signal: )[A-Z][a-z]+(?: [a-z]+){0,2}")


def signature(line: str) -> str:
    """The line without ranks, sizes, addresses, paths, times and trailing advice."""
    text = _message(line)
    text = text.partition(" Search for 'cudaError")[0]  # Newer releases of PyTorch add this advice.
    if fault := _WHOLE_FAULT.search(text):
        return fault.group()[:MAX_LENGTH]
    if xid := _XID.search(text):
        return f"NVRM: Xid (PCI): {xid[1]}"
    if crash := _CRASH.match(text):
        return crash[1].capitalize().replace("hardware ", "")
    text = _GPU_ASSERT.sub(r"CUDA error: \1", text)
    if fault := _GPU_FAULT.search(text):
        said = _AFTER_GPU_FAULT.sub("", text[fault.end() :])
        text = f"CUDA error: {said or fault['code']}"
    elif head := _HEAD.search(text):
        text = text[head.start() :]
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _without_numbers(_MODULE.sub("", text))
    short = _first_sentence(text)
    # The code that tells two errors apart may come only after a sentence that they share.
    if (codes := codes_in(text[len(short) :])) and not codes_in(short):
        short = f"{short} ({codes[0].replace('(', ' ').replace('[', ' ')})"
    # This name says nothing, and people often leave it off.
    return short.removeprefix("RuntimeError: ")


def codes_in(text: str) -> list[str]:
    """The error codes, statuses and signals in a signature. Two that differ in these are two
    errors, however alike their other words are."""
    return [*_CODE.findall(text), *_SIGNAL_NAME.findall(text)]


def _message(line: str) -> str:
    """The line without its logger's prefix. A level is written in one way, whatever the logger."""
    logged = split_prefix(without_colours(line[:MAX_INPUT]))
    text = " ".join(logged.body.translate(_QUOTES).split()).removeprefix("what(): ")
    if logged.level == "warning" or (logged.level == "error" and logged.level_is_last):
        name = re.search("[A-Z]{4,}", logged.from_level[: logged.level_end - logged.level_start])
        return f"{name[0] if name else logged.level.upper()}: {text}"
    return text


def _without_numbers(text: str) -> str:
    pieces = _CODE.split(text) if _DIGIT.search(text) else [text]
    for place in range(0, len(pieces), 2):  # The codes themselves are at the odd places.
        for pattern, replacement in _NUMBER_REWRITES if _DIGIT.search(pieces[place]) else ():
            pieces[place] = pattern.sub(replacement, pieces[place])
    return "".join(pieces)


def _first_sentence(text: str) -> str:
    if end := _SENTENCE_END.search(text, text.find(": ") + MIN_SENTENCE):
        text = text[: end.start()]
    if len(text) > MAX_LENGTH:
        text = text[:MAX_LENGTH].rsplit(" ", 1)[0]
    return text.strip(" .,:;*，。")

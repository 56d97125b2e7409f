"""Tells what a program printed from source code and from talk about errors, line by line."""

import re
from collections.abc import Iterator

from summarizer.thread import lines_of

MAX_LENGTH = 400
# At most this many matches are examined in a post, not counting lines that differ only in numbers.
MAX_CANDIDATES = 2000
LONG_LOG = 10_000  # Such repeated lines are skipped once a post is this many characters long.
LOOK_BACK = 160

# A line without any of these is passed over; plain search is many times quicker than a pattern.
_HINTS = (
    *("rror", "RROR", "arning", "WARN", "xception", "atal", "FATAL", "CRITICAL", "panic:"),
    *("_STATUS_", "out of memory", "ssertion", "egmentation f", "core dumped", "ndefined "),
    *(
        "iolation",
        "[Errno",
        "signal SIG",
        "cannot find -l",
        "No rule to",
        "StopIteration",
        "what():",
    ),
)
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
# Every quantifier below is bounded or runs on a bounded slice, so time stays linear.
_START = re.compile(
    r"""(?<![\w.])(?:
      (?P<exception>(?:[A-Za-z_]\w{0,40}\.){0,8}_?[A-Z]\w{0,60}(?:Error|error|Exception|Warning)
        |(?:[a-z_]\w{0,40}\.){1,8}(?:Error|error)|Exception|StopIteration)(?:[ ]?:(?!:)|\s{0,9}$)
    | (?P<tool>(?:fatal[ ])?(?:error|warning)[ ](?:[A-Z]{1,3}\d{3,4}|\#\d{1,5}(?:-D)?)[ ]?:
        |CMake[ ](?:Error|Warning)(?=[ ]at[ ]|[ ]in[ ]|:|[ ]\(dev\))
        |(?:CUDA|cuDNN|HIP|NCCL|Fatal[ ]Python)[ ]error(?:[ ]in)?[ ]?:|NCCL[ ]WARN
        |cuda[ ]runtime[ ]error[ ]?\(\d|CUDA[ ]out[ ]of[ ]memory\.[ ]Tried
        |[Uu]ndefined[ ](?:reference[ ]to[ ](?=[`'‘“"?])|symbol:|symbols[ ]for[ ]architecture)
        |error[ ]while[ ]loading[ ]shared|cannot[ ]find[ ]-l|No[ ]rule[ ]to[ ]make[ ]target
        |Assertion[ ](?:failed[:!]|[`'‘].{1,200}?[ ]failed)|what\(\):
        |\[(?:WinError|Errno)[ ]\d+\][ ]
        |(?:Unhandled[ ]exception|Exception[ ]thrown)[ ]at[ ]0x|Access[ ]violation[ ]\w{4,9}[ ]loc
        |(?:Program|Thread[ ].{1,40}?)[ ]received[ ]signal[ ]SIG
        |(?:Segmentation[ ]fault|Bus[ ]error|Illegal[ ]instruction|Floating[ ]point[ ]exception)
         [ ]\(core[ ]dumped\))
    | (?P<status>CU(?:DNN|BLAS|SOLVER|SPARSE)_STATUS_(?!SUCCESS)[A-Z_]{4,40})
    | (?P<level>\[(?:ERROR|FATAL|CRITICAL|WARN(?:ING)?)[ ]?\]:?
        |(?:FATAL[ ]ERROR|ERROR|FATAL|CRITICAL|WARN(?:ING)?)[ ]?:)
    | (?P<logged>(?<=[\d\]|-][ ])(?:ERROR|FATAL|CRITICAL|WARN(?:ING)?)[ ])
    | (?P<word>(?:[Ff]atal[ ])?[Ee]rror[ ]?:(?!:)|[Ww]arning:|fatal:|panic:)
    | (?P<phrase>Segmentation[ ]fault|CUDA[ ]out[ ]of[ ]memory)
    )""",
    re.VERBOSE,
)
# What stands before an error's name in a program, rather than in a program's output.
_SOURCE = re.compile(
    r"""(?:\bexcept|^[\s>+]*(?:class|case|def))\b[\s\w.,()]*$
    |(?:\w\s?\(|<<|[=+]|return|echo|print)\s*[fLr]?["'“‘`][^"'”’`]*$
    |(?:->|[=!]=|\#\s?define)\s*$""",
    re.VERBOSE,
)
_STATEMENT = re.compile(r"^\s*(?:if|return|case|assert)\b|[;{]\s*$")
_DECLARATION = re.compile(r"[\w.<>\[\]|]+\s*(?:[,;{]|=.*)?$|[{(\[]|.*(?:%[sdv]\b|\{\w*\})")
_MEASUREMENT = re.compile(r"-?\d+\.\d")
_TOOL_PREFIX = re.compile(r"(?:(?:^|\s)\S*[\w)+] ?:|[\]|]|\d|\*\*\*|^\W*)\s*$")
_LOCATION = re.compile(r"(?<![^\s`\"“‘()])[^\s`\"“‘()]+(?::\d+|\(\d+(?:,\d+)?\) ?): ?$")
_CLOSERS = {"`": "`", '"': '"', "“": "”", "‘": "’", "'": "'", "(": ")", "*": "**"}
_WRITER_RESUMES = re.compile(
    r"[,;]?\s+(?:(?:and|but|so|when(?:ever)?|if|while|after|because|which|that|as|then|here)\s+)?"
    r"(?:I|i(?=\s(?:am|have|was|do|tr|use|get|got|think))|[Ww]e(?=['’ ](?:re|ve|are|have|tr|use))"
    r"|[Mm]y)\b(?![/_.-])"
    r"|\s+(?:How (?:can|do|to|should)|Any (?:idea|help|sugg)"
    r"|(?:[Cc]an|[Cc]ould|[Dd]oes) (?:any|some)"
    r"|What(?:['’]s| is| does| am| should| could)|Why (?:is|does|do)|Thanks|Here is|Here['’]s)"
    r"|(?<=[.!?])\s+(?:However|But|So|The (?:code|error|problem)|It (?:seems|works|looks))\b"
    r"|,?\s+(?:as soon as|error (?:when|while|after|during|on|in)|which means|means that)\s"
)
_FAILURE = re.compile(
    r"(?i)\b(?:fail(?:ed|s|ure)|can(?:not|['’]t)|could ?n['’o]t|unable|invalid|expected|missing"
    r"|unexpected|unknown|unrecogni[sz]ed|unsupported|undefined|unresolved|unavailable|denied"
    r"|refused|not (?:found|supported|defined|declared|implemented|allowed|a valid|match)|no such"
    r"|must (?:be|have|match)|mismatch|out of (?:memory|range|bounds)|timed out|has no|too many"
    r"|not (?:enough|compatible)|error loading)\b"
)
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur)\b(?!/)|\?\s*$")
_RECEIVED = re.compile(
    r"(?i)\b(?:(?:i|we)(?:['’]m| ?am| keep| always| still)? (?:get|getting|got|receiv\w+|hit)"
    r"|fails with|throws|gives)(?: an?| the)? $"
)
_ANNOUNCES = re.compile(r"(?i)\b(?:error|exception)s?(?: message| msg)?(?: is)?\s*:+\s*$")
_NOT_A_MESSAGE = re.compile(r"Traceback|File [\"“]|[-=~^*_\s]*$|```|!?\[.*\]\(|https?://")
_EXCEPTION_NAME = re.compile(r"[A-Z]\w{1,60}(?:Error|Exception): ")


def hints_in(text: str) -> list[str]:
    """The words of this text that may mark a message. Without one, it holds no message."""
    return [hint for hint in _HINTS if hint in text]


def messages_in(text: str, hints: list[str]) -> Iterator[str]:
    """Each error or warning, word for word. Only lines with one of `hints` are examined."""
    offset, budget, found = 0, MAX_CANDIDATES, False
    announced = None
    seen = set()
    for line, in_code in lines_of(text):
        start, offset = offset, offset + len(line) + 1
        if not any(map(line.__contains__, hints)):
            continue
        if offset > LONG_LOG:
            if (shape := line.translate(_WITHOUT_DIGITS)) in seen:
                continue
            seen.add(shape)
        position = 0
        while budget and (match := _START.search(line, position)):
            budget -= 1
            position = match.end()
            if span := _span(match, in_code):
                begin, position = span[0], max(span[1], position)
                message = line[begin : span[1]].rstrip()
                if _is_heading(match, message):
                    message = _with_next_line(text, start + begin, offset, match) or message
                if not message.endswith(":") or len(message) > len(match.group()):
                    found = True
                    yield message
        if not budget:
            return
        if not in_code and announced is None and _ANNOUNCES.search(line[-LOOK_BACK:]):
            announced = offset
    if not found and announced is not None:
        yield from _announced(text[announced : announced + 2 * MAX_LENGTH])


def _span(match: re.Match[str], in_code: bool) -> tuple[int, int] | None:
    """Where the message lies in its line, or None if this is source code or talk."""
    line, begin, kind = match.string, match.start(), match.lastgroup
    before = line[max(0, begin - LOOK_BACK) : begin]
    after = line[match.end() : match.end() + MAX_LENGTH].strip()
    if _SOURCE.search(before):
        return None
    opener = before.rstrip()[-1:]
    set_apart = in_code or opener in _CLOSERS
    if kind == "exception" and not match.group().endswith(":"):
        # A bare name counts only as the last line of a traceback.
        if before.strip() or match.group().strip() == "Exception":
            return None
    elif kind == "status":
        if _STATEMENT.search(before + after):
            return None
        return match.span()
    elif kind == "phrase":
        if not (set_apart or not before.strip()):
            # Inside a sentence, only CUDA's message counts, and only if the writer says that they
            # got it.
            return match.span() if "CUDA" in match.group() and _RECEIVED.search(before) else None
        return match.span() if _TOOL_PREFIX.search(before) or not in_code else None
    elif kind in ("word", "level", "logged"):
        if not after or _DECLARATION.match(after) or _MEASUREMENT.match(after):
            return None
        if _EXCEPTION_NAME.search(after[:LOOK_BACK]):
            return None  # The exception itself is matched next.
        printed = kind != "word" or (_TOOL_PREFIX.search(before) and (set_apart or before.strip()))
        if not printed and opener not in _CLOSERS:
            return _reported(match, in_code, starts_line=not before.strip())
        if kind != "word" and not set_apart and _PERSONAL.search(after[:30]):
            return None
    end = _end(line, begin, match.end(), in_code)
    if kind in ("word", "tool") and (location := _LOCATION.search(before)):
        begin -= len(location.group())
    return begin, end


def _reported(match: re.Match[str], in_code: bool, *, starts_line: bool) -> tuple[int, int] | None:
    """After "I get this error:" comes either a message or more of the writer's own words."""
    line = match.string
    rest = line[match.end() : match.end() + MAX_LENGTH]
    begin = match.end() + len(rest) - len(rest.lstrip(" `\"“‘'*"))
    end = _end(line, begin, begin, in_code)
    message = line[begin:end]
    if _START.search(message) or _PERSONAL.search(message) or " " not in message:
        return None
    if starts_line and (_FAILURE.search(message) or match.group()[0].islower()):
        return match.start(), end
    if "arning" not in match.group() and (_FAILURE.search(message) or line[begin - 1] in '`"“'):
        return begin, end
    return None


def _end(line: str, begin: int, body: int, in_code: bool) -> int:
    end = min(len(line), begin + MAX_LENGTH)
    if end < len(line):
        end = max(line.rfind(" ", body, end), begin + MAX_LENGTH // 2)
    if in_code:
        return end
    before = line[max(0, begin - LOOK_BACK) : begin]
    opener = "`" if before.count("`") % 2 else before.rstrip()[-1:]
    closer = _CLOSERS.get(opener)
    if closer and (closed := _closing(line[body:end], opener, closer)) is not None:
        return body + closed
    resumed = _WRITER_RESUMES.search(line, body, end)
    return resumed.start() if resumed else end


def _closing(text: str, opener: str, closer: str) -> int | None:
    """Where the quotation closes, passing over quotations and brackets within it."""
    if opener in "`*":
        return position if (position := text.find(closer)) >= 0 else None
    depth = 1
    for position, char in enumerate(text):
        if char not in (opener, closer):
            continue
        word_follows = text[position + 1 : position + 2].isalnum()
        if char in "'’" and word_follows and text[position - 1 : position].isalpha():
            continue
        opens = char == opener and (opener != closer or word_follows)
        depth += 1 if opens else -1
        if not depth:
            return position
    return None


def _is_heading(match: re.Match[str], message: str) -> bool:
    """Whether the message proper is on the next line, as CMake and TorchScript print it."""
    if not message.endswith(":") or not match.string.rstrip().endswith(message):
        return False
    return message.startswith("CMake") or message == match.group()


def _with_next_line(text: str, begin: int, next_line: int, match: re.Match[str]) -> str | None:
    rest = text[next_line : next_line + MAX_LENGTH]
    line = rest.lstrip().partition("\n")[0].rstrip()
    if _NOT_A_MESSAGE.match(line) or _PERSONAL.search(line) or _START.match(line):
        return None
    return text[begin : next_line + rest.index(line) + len(line)]


def _announced(text: str) -> Iterator[str]:
    """The line after "I get the following error:", if it reads like a program's complaint."""
    lines = (line.strip() for line in text.split("\n"))
    line = next((line for line in lines if line and not line.startswith("```")), "")
    line = line[:MAX_LENGTH].strip('`"“”* ')
    if _FAILURE.search(line) and not (
        _PERSONAL.search(line) or _NOT_A_MESSAGE.match(line) or _STATEMENT.search(line)
    ):
        yield line

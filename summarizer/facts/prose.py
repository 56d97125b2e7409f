"""Tells a program's message from the sentence or the source code in which it stands."""

import re

MAX_LENGTH = 400
LOOK_BACK = 160
ECHO_WORDS = 3  # A title echoes a message if it has so many of its words in a row.
TRACEBACK = "Traceback (most recent call last)"

CLOSERS = {"`": "`", '"': '"', "“": "”", "‘": "’", "'": "'", "(": ")", "*": "**"}
# What stands before an error's name in a program, rather than in a program's output.
SOURCE_BEFORE = re.compile(
    r"""(?:\bexcept|^[\s>+]*(?:class|case|def))\b[\s\w.,()]*$
    |(?:\w\s?\((?:std\w+,)?|<<|[=+]|return|echo|print)\s*[fLr]?["'“‘`][^"'”’`]*$
    |^Raises\s$
    |(?:[\w)\]]\s?(?:->|[=!]=)|\#\s?define|(?<!\S)//)\s*$""",
    re.VERBOSE,
)
STATEMENT = re.compile(r"^\s*(?:if|return|case|assert|raise|throw)\b|[;{]\s*$")
NOT_A_MESSAGE = re.compile(r"Traceback|File [\"“]|[-=~^*_\s]*$|```|!?\[.*\]\(|https?://")
PERSONAL = re.compile(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur)\b(?!/)|\?\s*$")
FAILURE = re.compile(
    r"(?i)\b(?:fail(?:ed|s|ure)|can(?: ?not|['’]t)|could ?n['’o]t(?! collect)|unable|invalid"
    r"|(?:un)?expected|missing|(?<![a-z] )unknown(?= [\w'\"])|corrupt(?:ed|ion)|malformed|illegal"
    r"|bad (?:file|magic)|unrecogni[sz]ed|unsupported|undefined|unresolved|unavailable|denied"
    r"|refused|not (?:yet |currently )?(?:found|support(?:ed)?|defined|declared|implemented|allowed"
    r"|a valid|match|exist|enough|compatible|recogni[sz]ed|divisible|loaded)|must (?:be|have|match)"
    r"|no (?:such|module|space|valid)|out of (?:memory|range|bounds|resources?|(?:disk )?space)"
    r"|mismatch|timed out|exceed(?:s|ed)|has no|too (?:many|long|large)|already in use"
    r"|fatal error|error loading|error(?=: (?!-?\d+\.\d)| -?\d\d)|has wrong)\b"
)
_WORD = re.compile(r"[^\W\d]{2,}")
_SENTENCE_START = re.compile(r"(?:[-*] |\d+\. )?@?[A-Z][a-z'’]*+,? (?:[\w'’-]++[,.!]? ){5}")
_SETS_APART = (
    ": ", "`", "Error", "Exception", "_STATUS_", "CUDA", "SIG", " 0x", "core dumped", 'rror "',
    "rror “", "ndefined ", "ssertion", "terminate c", "NVIDIA", "by GPU", "Traceback", "OOM when",
    "Segmentation f", "rror:", "exception occurred:", "following exception:", "failure '",
    "Process finished",
)  # fmt: skip
_WRITER_RESUMES = re.compile(
    r"[,;]?\s+(?:(?:and|but|so|when(?:ever)?|if|while|after|because|which|that|as|then|here)\s+)?"
    r"(?:I|i(?=\s(?:am|have|was|do|tr|use|get|got|think))|[Ww]e(?=['’ ](?:re|ve|are|have|tr|use))"
    r"|[Mm]y)\b(?![/_.-])"
    r"|\s+(?:How (?:can|do|to|should)|Any (?:idea|help|sugg)"
    r"|(?:[Cc]an|[Cc]ould|[Dd]oes) (?:any|some)"
    r"|What(?:['’]s| is| does| am| should| could)|Why (?:is|does|do)|Thanks|Here is|Here['’]s)"
    r"|(?<=[.!?])\s+(?:However|But|So|The (?:code|error|problem)|It (?:seems|works|looks))\b"
    r"|(?<![\]:]),?\s+(?:as soon as|error (?:when|while|after|during|on|in)"
    r"|which means|means that)\s"
)


def is_talk(line: str) -> bool:
    """Whether the line is an ordinary sentence, with nothing in it that sets a message apart."""
    return bool(_SENTENCE_START.match(line)) and not any(map(line.__contains__, _SETS_APART))


def phrases_of(text: str) -> set[tuple[str, ...]]:
    """The runs of words by which a title is seen to repeat a message."""
    # A path, such as a model's, is in the title and in many lines that do not matter.
    tokens = text[:MAX_LENGTH].lower().split()
    plain = (token for token in tokens if "/" not in token and "\\" not in token)
    words = _WORD.findall(" ".join(plain))
    return set(zip(*(words[start:] for start in range(ECHO_WORDS)), strict=False))


def text_before(line: str, position: int) -> str:
    return line[max(0, position - LOOK_BACK) : position]


def message_end(line: str, begin: int, body: int, *, printed: bool) -> int:
    """Where the message that starts at `begin` ends, which is not before `body`. A line that a
    program `printed` is all message; in a sentence, a quotation closes or the writer goes on."""
    end = min(len(line), begin + MAX_LENGTH)
    if end < len(line):
        end = max(line.rfind(" ", body, end), begin + MAX_LENGTH // 2)
    # A traceback within the line ends in an exception of its own, which must not be passed over.
    if (traceback := line.find(TRACEBACK, body, end)) >= 0:
        return traceback + len(TRACEBACK)
    if printed:
        return end
    before = text_before(line, begin)
    opener = "`" if before.count("`") % 2 else before.rstrip()[-1:]
    closer = CLOSERS.get(opener)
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

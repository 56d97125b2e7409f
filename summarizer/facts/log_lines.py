"""Takes off what a logger puts before a line: colour codes, times, levels, ranks and positions."""

import re
from typing import Literal, NamedTuple

Level = Literal["error", "warning", "info"]

# A browser, a journal or an editor shows the escape character in one of these ways, or drops it.
_COLOUR = re.compile(
    r"(?:[\x1b\ufffd\u241b←]|\^\[|#033|\\(?:033|x1[bB]|e|u001[bB]))\[[\d;]{0,30}[mK]"
    r"|\[\d{1,2}(?:;\d{1,3}){0,5}m(?![\]s/])"
)
_MAY_BE_COLOUR = re.compile(r"\[[\d;]{0,30}[mK]")
_ERROR_WORDS = "FATAL ERROR|ERROR|FATAL|CRITICAL|SEVERE"
_LEVEL_WORDS = rf"{_ERROR_WORDS}|WARNING|WARN|INFO|DEBUG|TRACE"
_TIME = r"\d\d?:\d\d:\d\d[\d.,]{0,12}"
# A prefix is any run of these fields, in any order. Each is bounded, so time stays linear.
_FIELD = re.compile(
    rf"""[ \t]{{0,12}}(?:
      (?P<level>(?:{_LEVEL_WORDS})(?::[\w.-]{{1,90}}:(?![ :])|[ ]?:|(?=[ \t\[|])(?![ ]SUMMARY))
        |npm[ ](?:ERR!|error)(?=[ ](?:E[A-Z]{{4,}}|\d{{3}})[ ]\w)
        |\[[ ]?(?i:{_LEVEL_WORDS})[ ]{{0,3}}\]:?
        |\[?[IWEF]\d{{3,4}}[ ]{_TIME}[^\]]{{0,200}}\]                   # glog, as in PyTorch
        |[IWEF][ ][\w./-]{{1,200}}:\d+\]                                # TensorFlow's glog
        |\[[IWEF][ ][\w./-]{{1,200}}:\d+\]
        |\[[\d :,.-]{{10,30}}[ ](?=[IWEFC][ ])\w[ \d]{{0,20}}\]                  # Ray's glog
        |\d{{1,6}}[ ]{{1,6}}\d{{1,6}}[ ][VDIWEF][ ][\w.-]{{1,40}}[ ]{{0,9}}:      # Android's logcat
        |level=(?i:{_LEVEL_WORDS})\b(?:[ ]source=\S+)?(?:[ ]msg=)?)
    | \[(?!Errno|WinError)[^\[\]]{{1,100}}\](?![(,;])[:.]?              # [rank0]:
    | \(?[\w-]{{1,40}}(?:[ ]rank=\d+)?[ ]pid=[^)]{{1,60}}\)             # (Worker pid=7)
    | (?:[A-Z][a-z]{{2}}[ ]{{1,2}}){{1,2}}\d\d?[ ]{_TIME}(?:[ ]\S+[ ]\S+\[\d+\]:)?  # syslog
    | (?:time="?)?\d{{2,4}}[-/]\d\d(?:[-/]\d{{2,4}})?[T ]{_TIME}(?:Z|[+-]\d\d:?\d\d)?[:"]?
    | \d{{4}}-\d\d-\d\d(?=[ ])
    | {_TIME}
    | \d{{1,4}}:(?=[ ])                                                 # srun's task
    | (?:\#\d{{1,3}}[ ])?\d{{1,5}}\.\d{{1,3}}(?=[ ])                    # docker build's clock
    | [\w./:<>-]{{1,200}}:\d{{1,6}}(?:[ ]--?(?=[ ])|\t)                 # engine:start:12 -
    | (?<=ERROR)[ ](?:-[ ])?[\w.$]{{1,90}}[ ]-(?=[ ])                   # a logger's name
    | ==\d{{1,7}}== | npm[ ](?:ERR!|error)(?=[ ])
    | [\w./-]{{1,200}}:[ ]?\d{{1,6}}\]                                  # engine.py:12]
    | [\w.-]{{1,60}}:\d+:\d+[ ]\[\d+\]                                  # NCCL's host:pid:tid [0]
    | [\w.-]{{0,60}}[ ]{{0,20}}\|(?=[ ]|$)                              # compose's "web-1 |"
    | -(?:[ ][\w.-]{{1,90}}[ ]-(?=[ ](?:{_LEVEL_WORDS})))?(?=[ ]) | >>>(?=[ ])
    )""",
    re.VERBOSE,
)
MOST_FIELDS = 12
_LEVEL_NAME = re.compile(r"(?:level=|npm |[\W\d]*)(\w)")
_LEVELS: dict[str, Level] = {**dict.fromkeys("EFCS", "error"), "W": "warning"}


class LogLine(NamedTuple):
    prefix: str
    body: str  # What the program said. It keeps its indentation, which marks source code.
    level: Level | None = None
    level_start: int = 0
    level_end: int = 0

    @property
    def from_level(self) -> str:
        return self.prefix[self.level_start :] + self.body

    @property
    def has_time(self) -> bool:
        return bool(re.search(_TIME, self.prefix)) if self.prefix else False

    @property
    def level_is_last(self) -> bool:
        """Whether the level stands right before the message, as in "ERROR: disk full"."""
        return self.level is not None and self.level_end == len(self.prefix)


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if _MAY_BE_COLOUR.search(text) else text


def split_prefix(line: str) -> LogLine:
    end = level_start = level_end = 0
    level: Level | None = None
    for _ in range(MOST_FIELDS):
        if not (field := _FIELD.match(line, end)):
            break
        end = field.end()
        if name := field["level"] and _LEVEL_NAME.match(field["level"]):
            level = _LEVELS.get(name[1].upper(), "info")
            level_start, level_end = field.span("level")
    if end and line[end : end + 1] == " ":
        level_end += level_end == end
        end += 1
    return LogLine(line[:end], line[end:], level, level_start, level_end)

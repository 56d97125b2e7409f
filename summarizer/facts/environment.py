"""Finds what the asker states of their own set-up, without a model.

A version that is only mentioned, wished for or advised is left out: a missing component misleads
nobody, and a wrong one does."""

import re
from collections.abc import Iterator
from itertools import islice
from string import digits
from typing import NamedTuple

from summarizer.entry import Component
from summarizer.facts.hints import Hints
from summarizer.facts.tool_output import printed_versions, versions_amid_code
from summarizer.facts.versions import NAMES, SPELLINGS, VERSION, name_of
from summarizer.thread import QUOTE_PREFIX, Thread, lines_of

MAX_COMPONENTS = 12
MAX_LINE = 1500
MAX_LIST = 100  # A longer line of a log is no list of components.
# The first component may stand this many words after "I have", or after "I use".
HAVE_REACH, USE_REACH = 3, 10
SOURCE_REACH = 60  # A version may be followed by a path, but a path or a call comes early in code.
SEVERAL = 2  # A sentence with so many different components describes a set-up.
HEADING_REACH = 15  # The lines that a list under a heading may take.
MAX_LINES = 2000  # At most this many lines that may name a component are read in a post.

_SYSTEMS = "ubuntu|debian|centos|fedora|rhel|windows|win|mac[ ]?os(?:[ ]?x)?|os[ ]?x|android|ios"
# A line is matched against the patterns below only if it has a digit and one of these.
_HINTS = Hints(
    words=(
        *NAMES,
        *("ubuntu", "debian", "centos", "fedora", "rhel", "windows", "win", "android", "arch"),
        *("os", "ios", "osx", "macos", "macosx", "operating", "studio", "vs", "msvc", "gpu", "ti"),
        *("nvidia", "geforce", "gtx", "rtx", "titan", "tesla", "quadro", "radeon", "kmd"),
        *("m using", "am using", "re using", "are using", "currently using", "i use", "we use"),
        *("m running", "am running", "re running", "are running", "currently running"),
        *("i run", "we run"),
    ),
    texts=("A100", "V100", "H100", "a100", "v100", "h100", "|   "),  # The last is nvidia-smi's.
)
# A component comes with a digit, but for these few.
_NUMBERED = (*digits, "OS", "Operating", "Arch ", "Titan", "TITAN")
_FRAME = '", line '
_SOURCE_CODE = re.compile(r" = (?!\d+\.\d)|\w\(|[/\\]\w+[/\\]")
_MENTION = re.compile(
    rf"""(?<![\w/\\.=-])(?=\w)(?:
      (?P<name>{SPELLINGS})
        (?:[ ]version|\.__version__)?(?:[ ]is|[ ]?(?:==?|:))?[ \t]{{0,30}}[(`'"]?v?
        (?P<version>{VERSION})
    | (?P<OS>(?:{_SYSTEMS})[ ]?(?:server[ ])?\d{{1,4}}(?:\.\d{{1,2}}){{0,2}}(?:[ ]LTS)?
        |arch[ ]linux)
    | (?:visual[ ]studio|vs|msvc)[ ]?(?P<studio>20[012]\d)
    | (?P<GPU>(?:geforce[ ])?(?:[gr]tx|radeon(?:[ ](?:rx|hd))?|quadro(?:[ ]rtx)?|tesla)[ -]?
          [a-z]?\d{{1,4}}[mx]?(?:[ ]?(?:ti|super|xt))?
        |titan[ ](?:rtx|xp|x|v)|[avh]100|[1-5]0[5-9]0[ ]?ti)
    )(?![\w/\\]|\.\w|-\w|[ ]?(?:bit|[GM]i?B\b))""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# Any other product counts when it is the very thing that the asker says they use.
_OTHER = re.compile(
    r"\b(?:I|[Ww]e)(?:['’]m|['’]re| am| are)? (?:currently )?(?:using|running|use|run) "
    r"(?P<name>[A-Z][A-Za-z][\w+]{1,20}) (?:version )?v?(?P<version>\d{1,4}(?:\.\d{1,5}){1,3})\b"
)
_CLAUSE_END = re.compile(r"(?<=[.!?;])\s+|\s+(?=(?:but|because|whereas|however|although)\b)", re.I)
_OWN = re.compile(
    r"(?i)\b(?:i|we)(?:['’]?m|['’]re|['’]ve| am| are| have)?"
    r"(?: \w+ly| now| also| just| still| been)?"
    r" (?:using|use|running|run|on|have|got|working (?:on|with)|installed|built|building|compiled"
    r"|compiling|training|created|(?:upgraded|updated|switched|moved)(?! from))\b"
    r"|\b(?:my|our) (?:\w+ ){0,2}(?:set-?up|env\w*|system|machine|server|laptop|pc|gpus?|card|os"
    r"|versions?|config\w*|specs?|cluster|computer)\b"
    r"|^\W*(?:using|running|environment|env|set-?up|system|specs|versions?|platform|gpus?)\b"
)
_NOT_OWN = re.compile(
    r"(?i)\b(?:if|should|would|could|will|want\w*|wish|plan\w*|need\w*|requir\w+|support\w*"
    r"|recommend\w*|suggest\w*|says?|said|tried|try|you|your|they|their|his|her|friend|colleague"
    r"|not|never|no|without|instead|than|previous\w*|before|used to|until|since|have to|maybe|or"
    r"|read|seen?|heard|found|noticed|that|which|like|about"
    r"|downgrad\w+|from|compatible|(?:pip3?|conda|apt|apt-get) install|to install)\b"
    r"|n['’]t\b|\?\s*$"
)
_OUTCOME = re.compile(
    r"(?i)\b(?:work(?:s|ed)|fine|fixed|solved|resolved|gone|upgraded|updated|switched)\b"
)
_ON = re.compile(r"(?i)\b(?:(?P<on>on|under)|with|using) (?:an? )?")
_FAILURE = re.compile(r"(?i)error|\b(?:fail|crash|hang|happen|occur|freez)")
_FILLER = re.compile(
    r"(?i)\b(?:and|with|on|gpus?|os|nvidia|version|x64|x86_64|bit|linux|lts|pip3?|conda|ps)\b"
    r"|[\W\d_]+"
)
_INTRODUCES_OTHERS = re.compile(
    r"(?i)\b(?:requir\w+|recommend\w*|support\w*|tried|should|needs?)\b"
)


class Mention(NamedTuple):
    name: str
    version: str
    printed: bool = False  # A tool printed it, which is surer than what the asker remembers.


def find_environment(thread: Thread) -> tuple[Component, ...]:
    """One version for each name: the first that the asker gives, a tool's output before prose."""
    found: dict[str, str] = {}
    for post in filter(thread.by_asker, thread.posts):
        stated = [*_stated(post.text, in_reply=post.number != 1)]
        stated += (Mention(*each, printed=True) for each in versions_amid_code(post.text))
        for statement in sorted(stated, key=lambda s: (not s.printed, s.version.isdigit())):
            found.setdefault(statement.name, statement.version)
    pairs = list(found.items())[:MAX_COMPONENTS]
    return tuple(Component(name=name, version=version) for name, version in pairs)


def _stated(text: str, *, in_reply: bool) -> Iterator[Mention]:
    hinted = _HINTS.lines_in(text)
    if not hinted:
        return
    budget = MAX_LINES
    # A line such as "It requires:" makes the list under it someone else's.
    heading, heading_place = "", 0
    for place, (whole, in_code) in enumerate(islice(lines_of(text), max(hinted) + 1)):
        if not in_code and whole.startswith(QUOTE_PREFIX):
            continue
        if not in_code and whole.rstrip().endswith(":"):
            heading, heading_place = whole, place
        elif place > heading_place + HEADING_REACH:
            heading = ""
        if place not in hinted or not _may_state(line := whole[:MAX_LINE].strip(), in_code):
            continue
        if not (budget := budget - 1):
            return
        if printed := printed_versions(line):
            if in_code or not _introduces_others(heading):
                yield from (Mention(name, version, printed=True) for name, version in printed)
        elif in_code and len(line) > MAX_LIST:
            continue
        elif mentions := list(_MENTION.finditer(line)):
            if not _is_list(line):
                heading = heading if line.endswith(":") else ""
                if not in_code:
                    yield from _in_prose(line, in_reply)
            elif not _introduces_others(heading):
                yield from _components(mentions)
        elif not in_code and _OTHER.search(line):
            yield from _in_prose(line, in_reply)


def _introduces_others(heading: str) -> bool:
    heading = heading[-MAX_LINE:]
    return bool(_INTRODUCES_OTHERS.search(heading)) and not _OWN.search(heading)


def _may_state(line: str, in_code: bool) -> bool:
    """A quick test that spares most lines the patterns."""
    if not any(map(line.__contains__, _NUMBERED)):
        return False
    return not (_FRAME in line or (in_code and _SOURCE_CODE.search(line[:SOURCE_REACH])))


def _is_list(line: str) -> bool:
    """Whether the line holds components and next to nothing else."""
    return not line.endswith("?") and len(_FILLER.sub("", _MENTION.sub(" ", line))) <= 1


def _in_prose(line: str, in_reply: bool) -> Iterator[Mention]:
    # What an asker has moved to by a later post is the fix, not the set-up that failed.
    if in_reply and _OUTCOME.search(line):
        return
    for clause in _CLAUSE_END.split(line):
        own = _OWN.search(clause) or (None if in_reply else _where_it_fails(clause))
        if own is None:
            if not in_reply:
                yield from _listed_set_up(clause)
            continue
        doubt = _NOT_OWN.search(clause)
        if doubt and doubt.start() < own.end():
            continue
        said = clause[: doubt.start()] if doubt else clause
        if doubt and doubt.group().strip().lower() in ("?", "or"):
            continue
        mentions = list(_MENTION.finditer(said))
        # "I have CUDA 11" states a set-up; "I have a model saved by torch 1.5" does not.
        reach = HAVE_REACH if own.group().endswith(("have", "got")) else USE_REACH
        if mentions and len(said[own.end() : mentions[0].start()].split()) <= reach:
            yield from _components(mentions)
        if (other := _OTHER.search(said)) and not _MENTION.match(said, other.start("name")):
            yield Mention(other["name"], other["version"])


def _listed_set_up(clause: str) -> list[Mention]:
    """Its components, if it names several different ones and doubts none of them."""
    components = list(_components(list(_MENTION.finditer(clause))))
    if len({each.name for each in components}) < SEVERAL:
        return []
    return [] if _NOT_OWN.search(clause) or _OUTCOME.search(clause) else components


def _where_it_fails(clause: str) -> re.Match[str] | None:
    """The "on" of "It stops on torch 2.1". A "with" may be of anything, so it needs a failure."""
    if _OUTCOME.search(clause):
        return None
    cues = (cue for cue in _ON.finditer(clause) if cue["on"] or _FAILURE.search(clause))
    return next((cue for cue in cues if _MENTION.match(clause, cue.end())), None)


def _components(mentions: list[re.Match[str]]) -> Iterator[Mention]:
    for match in mentions:
        if match["name"]:
            name = name_of(match["name"], match["version"])
            # "cuda:0" is a device, and "torch 3" no release.
            if name and ("." in match["version"] or _is_bare_release(name, match.group())):
                yield Mention(name, match["version"])
        elif match["studio"]:
            yield Mention("Visual Studio", match["studio"])
        elif match["GPU"]:
            yield Mention("GPU", match["GPU"])
        elif not re.fullmatch(r"(?i)win(?:dows)? ?(?:32|64|[0-6])", match["OS"]):
            yield Mention("OS", match["OS"])


def _is_bare_release(name: str, mention: str) -> bool:
    number = int(re.findall(r"\d+", mention)[0])
    lowest = {"CUDA": 7, "cuDNN": 5, "driver": 300, "Python": 2, "Java": 6, "GCC": 4, "Xcode": 4}
    return name in lowest and number >= lowest[name]

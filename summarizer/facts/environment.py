"""Finds what the asker states of their own set-up, without a model.

A version that is only mentioned, wished for or advised is left out: a missing component misleads
nobody, and a wrong one does."""

import re
from collections.abc import Iterator

from summarizer.entry import Component
from summarizer.thread import Thread, lines_of

MAX_COMPONENTS = 12
MAX_LINE = 1500
MAX_VALUE = 60
# The first component may stand this many words after "I have", or after "I use".
HAVE_REACH, USE_REACH = 3, 10
OLDEST_DRIVER = 100  # Smaller numbers belong to other drivers than NVIDIA's.
MAX_LINES = 2000  # At most this many lines that may name a component are read in a post.

# This maps a spelling in a post (in lower case, without spaces) to the name in an entry.
_NAMES = {
    **{name: name for name in ("torch", "torchvision", "torchaudio", "torchtext", "libtorch")},
    **{name: name for name in ("numpy", "transformers", "driver")},
    **{
        name.lower(): name
        for name in (
            *("CUDA", "cuDNN", "NCCL", "ROCm", "TensorRT", "TensorFlow", "ONNX", "JetPack"),
            *("Python", "Java", "GCC", "Clang", "CMake", "Xcode", "MinGW", "Docker", "Kubernetes"),
        )
    },
    "pytorch": "torch",
    "cudatoolkit": "CUDA",
    "nvidiadriver": "driver",
}
# This maps each of those spellings to the package's key in `Entry.versions`.
PACKAGES = {spelling: name.lower() for spelling, name in _NAMES.items()}
_VERSION = r"\d{1,4}(?:\.(?:\d{1,9}|x\b)){0,3}(?:\.?(?:a|b|rc|dev|post)\d{1,9})?(?:\+\w{1,20})?"
_SOFTWARE = "|".join(sorted(_NAMES, key=len, reverse=True))
_SYSTEMS = "ubuntu|debian|centos|fedora|rhel|windows|win|mac[ ]?os(?:[ ]?x)?|os[ ]?x|android|ios"
_MAKES = r"(?:NVIDIA|GeForce|Tesla|Quadro|TITAN|AMD|[A-Z]\d)"
# A line is matched against the patterns below only if it has a digit and one of these words.
_HINT_WORDS = frozenset(
    (
        *_NAMES,
        *("ubuntu", "debian", "centos", "fedora", "rhel", "windows", "win", "android", "arch"),
        *("os", "ios", "osx", "macos", "macosx", "operating", "studio", "vs", "msvc", "gpu", "ti"),
        *("nvidia", "geforce", "gtx", "rtx", "titan", "tesla", "quadro", "radeon"),
    )
)
_USING_WORDS = frozenset(("using", "running", "use", "run"))
_USING_A_NAME = re.compile(r" [A-Z][\w+]{2,21} (?:version )?v?\d{1,4}\.\d")
_LETTERS_ONLY = bytes(byte if 97 <= byte <= 122 else 32 for byte in range(256))
_DIGIT = re.compile(r"[0-9]")
_DIGITLESS = ("OS", "Operating", "Arch ", "Titan", "TITAN")
_DATA_CENTRE_CARDS = ("a100", "v100", "h100")
_STATEMENT = re.compile(r" = |\w\(|[/\\]\w+[/\\]")
_MENTION = re.compile(
    rf"""(?<![\w/\\.=-])(?:
      (?P<name>{_SOFTWARE}|cuda[ ]toolkit|nvidia[ ]driver)
        (?:[ ]version|\.__version__)?(?:[ ]is|[ ]?(?:==?|:))?[ \t]{{0,30}}[(`'"]?v?
        (?P<version>{_VERSION})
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
_REPORTED = tuple(
    (name, re.compile(pattern))
    for name, pattern in (
        ("torch", r"\bPyTorch [Vv]ersion(?: \(e\.g\.[^)]{0,20}\))?: (\d[\w.+]*)"),
        ("CUDA", r"\bCUDA used to build PyTorch: (\d[\d.]*)"),
        ("CUDA", r"\bCUDA runtime version: (\d[\d.]*)"),
        ("CUDA", r"\bCuda compilation tools, release (\d[\d.]*\d)"),
        (
            "OS",
            r"^\W{0,4}(?:OS|Operating [Ss]ystem)(?: \(e\.g\.[^)]{0,20}\))?\W{0,2}: *(\w[^(,;]*)",
        ),
        ("Python", r"^Python version: (\d[\d.]*)"),
        ("Clang", r"^Clang version: (\d[\d.]*)"),
        ("GCC", r"\bGCC version: (?:\([^)]{0,60}\) )?(\d[\d.]*)"),
        ("CMake", r"\bCMake version: version (\d[\d.]*)"),
        ("GPU", rf"\bGPU \d: ({_MAKES}[\w -]*)"),
        (
            "GPU",
            rf"^\| +\d +({_MAKES}.{{2,30}}?) +(?:On|Off|WDDM)",
        ),
        ("driver", r"\b(?:Nvidia driver version|Driver Version): (\d[\d.]*)"),
        # This is the newest CUDA that the driver supports, which need not be installed.
        ("CUDA (driver)", r"\bDriver Version: [\d.]+ +CUDA Version: (\d[\d.]*)"),
        ("Python", r"^Python (\d[\d.]*) (?:\(default|\(main|\(tags|\|)"),
    )
)
# nvidia-smi cuts a long name short, often before the model.
_NO_VALUE = re.compile(r"Could not|(?:NVIDIA ?)?(?:GeForce ?)?(?:[GR]T?X?)?$")
_REPORT_HINT = re.compile(r": |^\| |^Python |release")
_CLAUSE_END = re.compile(r"(?<=[.!?;])\s+|\s+(?=(?:but|because|whereas|however|although)\b)", re.I)
_OWN = re.compile(
    r"(?i)\b(?:i|we)(?:['’]?m|['’]re|['’]ve| am| are| have)?"
    r"(?: \w+ly| now| also| just| still| been)?"
    r" (?:using|use|running|run|on|have|got|working (?:on|with)|installed|built|building|compiled"
    r"|compiling|training|(?:upgraded|updated|switched|moved)(?! from))\b"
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


def find_environment(thread: Thread) -> tuple[Component, ...]:
    """One version for each name: the first that the asker gives, a tool's output before prose."""
    found: dict[str, str] = {}
    for post in thread.posts:
        if thread.by_asker(post) and (hints := _hints(post.text)):
            stated = _stated(post.own_text, hints, in_reply=post.number != 1)
            for _, name, version in sorted(stated, key=lambda item: not item[0]):
                found.setdefault(name, version)
    pairs = list(found.items())[:MAX_COMPONENTS]
    return tuple(Component(name=name, version=version) for name, version in pairs)


def _stated(text: str, hints: list[str], *, in_reply: bool) -> Iterator[tuple[bool, str, str]]:
    """For each component: whether a tool printed it, its name, and its version."""
    budget = MAX_LINES
    others = False  # This is true within a list that a line such as "It requires:" has introduced.
    for whole, in_code in lines_of(text):
        line = whole[:MAX_LINE].strip()
        if not in_code and line.endswith(":"):
            others = bool(_INTRODUCES_OTHERS.search(line)) and not _OWN.search(line)
        if not _may_state(line, hints, in_code):
            continue
        if not (budget := budget - 1):
            return
        if reported := list(_reported(line)):
            yield from ((True, name, version) for name, version in reported)
        elif mentions := list(_MENTION.finditer(line)):
            if not _is_list(line):
                others = others and line.endswith(":")
                if not in_code:
                    yield from _in_prose(line, in_reply)
            elif not others:
                yield from ((False, *pair) for pair in _components(mentions))
        elif not in_code and _OTHER.search(line):
            yield from _in_prose(line, in_reply)


def _hints(text: str) -> list[str]:
    """Words of this post, one of which is in any line that names a component."""
    lower = text.lower()
    words = set(lower.encode("ascii", "replace").translate(_LETTERS_ONLY).decode().split())
    hints = [*(words & _HINT_WORDS), *(card for card in _DATA_CENTRE_CARDS if card in lower)]
    if not words.isdisjoint(_USING_WORDS) and _USING_A_NAME.search(text):
        hints += _USING_WORDS
    return hints


def _may_state(line: str, hints: list[str], in_code: bool) -> bool:
    """A quick test that spares most lines the patterns."""
    if not (any(map(line.lower().__contains__, hints)) or line.startswith("|   ")):
        return False
    if not (_DIGIT.search(line) or any(map(line.__contains__, _DIGITLESS))):
        return False
    return not (in_code and _STATEMENT.search(line))


def _reported(line: str) -> Iterator[tuple[str, str]]:
    if _REPORT_HINT.search(line):
        for name, pattern in _REPORTED:
            match = pattern.search(line)
            value = match.group(1).strip(" .") if match else ""
            if 0 < len(value) <= MAX_VALUE and not _NO_VALUE.match(value):
                yield name, value


def _is_list(line: str) -> bool:
    """Whether the line holds components and next to nothing else."""
    return not line.endswith("?") and len(_FILLER.sub("", _MENTION.sub(" ", line))) <= 1


def _in_prose(line: str, in_reply: bool) -> Iterator[tuple[bool, str, str]]:
    # What an asker has moved to by a later post is the fix, not the set-up that failed.
    if in_reply and _OUTCOME.search(line):
        return
    for clause in _CLAUSE_END.split(line):
        own = _OWN.search(clause) or (None if in_reply else _where_it_fails(clause))
        if own is None:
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
            yield from ((False, *pair) for pair in _components(mentions))
        if (other := _OTHER.search(said)) and not _MENTION.match(said, other.start("name")):
            yield False, other["name"], other["version"]


def _where_it_fails(clause: str) -> re.Match[str] | None:
    """The "on" of "It stops on torch 2.1". A "with" may be of anything, so it needs a failure."""
    if _OUTCOME.search(clause):
        return None
    cues = (cue for cue in _ON.finditer(clause) if cue["on"] or _FAILURE.search(clause))
    return next((cue for cue in cues if _MENTION.match(clause, cue.end())), None)


def _components(mentions: list[re.Match[str]]) -> Iterator[tuple[str, str]]:
    for match in mentions:
        if match["name"]:
            name = _NAMES[match["name"].casefold().replace(" ", "")]
            if name == "driver" and int(re.split(r"\D", match["version"])[0]) < OLDEST_DRIVER:
                continue
            # "cuda:0" is a device, and "torch 3" no release.
            if "." in match["version"] or _is_bare_release(name, match.group()):
                yield name, match["version"]
        elif match["studio"]:
            yield "Visual Studio", match["studio"]
        elif match["GPU"]:
            yield "GPU", match["GPU"]
        elif not re.fullmatch(r"(?i)win(?:dows)? ?(?:32|64|[0-6])", match["OS"]):
            yield "OS", match["OS"]


def _is_bare_release(name: str, mention: str) -> bool:
    number = int(re.findall(r"\d+", mention)[0])
    lowest = {"CUDA": 7, "cuDNN": 5, "driver": 300, "Python": 2, "Java": 6, "GCC": 4, "Xcode": 4}
    return name in lowest and number >= lowest[name]

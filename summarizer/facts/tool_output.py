"""Reads the versions in a tool's output: collect_env, nvidia-smi, a package list."""

import re
from collections.abc import Iterator

from summarizer.facts.hints import Texts
from summarizer.facts.log_lines import split_prefix
from summarizer.facts.versions import SPELLINGS, VERSION, name_of
from summarizer.thread import Post

MAX_VALUE = 60

# Nearly every tool, and every issue template, gives a package as its name and then its version.
_FIELD = re.compile(
    rf"""[\W_]{{0,12}}(?P<name>{SPELLINGS})[`*]{{0,2}}
    (?:[ ._]{{1,4}}version_{{0,2}})?(?:[ ]?\([^)]{{0,30}}\))?[`*]{{0,2}}
    (?:[ \t]{{0,60}}(?:[:|：]|==?)[\s`*'"]{{0,60}}|[ \t]{{1,60}})v?(?=\d+\.\d)(?P<version>{VERSION})
    # Only a remark, a build or another column may follow, and not the rest of a sentence.
    (?=[\w.+-]{{0,40}}[`*'"]{{0,2}}(?:$|[ ]?[(|\[]|[ ][ ]|\t|=|[ ](?:py|h\w{{7}}_|cuda\d)))""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_DOTTED = rf"(?=\d+\.\d){VERSION}"
_BEFORE_AN_ANSWER = r"""[)'"`\s]{1,12}(?:Out\[\d+\]: '?)?"""
_RELEASE = re.compile(r"\.\d")
_MAKES = r"(?:NVIDIA|GeForce|Tesla|Quadro|TITAN|AMD|[A-Z]\d)"
# These have a label or a layout of their own.
_SPECIAL = tuple(
    (name, re.compile(pattern))
    for name, pattern in (
        ("torch", r"\bPyTorch [Vv]ersion(?: \(e\.g\.[^)]{0,20}\))? ?: (\d[\w.+]*)"),
        ("CUDA", r"\bCUDA used to build PyTorch ?: (\d[\d.]*)"),
        ("CUDA", r"\bCUDA runtime version ?: (\d[\d.]*)"),
        ("CUDA", r"\bCuda compilation tools, release (\d[\d.]*\d)"),
        (
            "OS",
            r"^\W{0,4}(?:OS|Operating [Ss]ystem)(?: \(e\.g\.[^)]{0,20}\))?\W{0,2}: *(\w[^(,;]*)",
        ),
        ("Python", r"(?:\bPython version ?:|^platform \w+ -- Python) (\d[\d.]*)"),
        ("GCC", r"\bGCC version ?: \([^)]{0,60}\) (\d[\d.]*)"),
        ("CMake", r"\bCMake version ?: version (\d[\d.]*)"),
        ("GPU", rf"\bGPU \d[\d,]* ?: ({_MAKES}[\w -]*)"),
        ("GPU", rf"^\| \d ({_MAKES}.{{2,30}}?) (?:On|Off|WDDM)"),
        ("driver", r"\b(?:Nvidia driver version|Driver Version|KMD Version) ?: (\d[\d.]*)"),
        # This is the newest CUDA that the driver supports, which need not be installed.
        ("CUDA (driver)", r"(?:Driver Version: [\d.]+ CUDA|CUDA UMD) Version ?: (\d[\d.]*)"),
    )
)
_SPECIAL_HINT = re.compile(r"ersion ?[:(]|PyTorch ?:|OS\b|Operating|GPU \d|^\| |release|^platform")
# nvidia-smi cuts a long name short, often before the model.
_NO_VALUE = re.compile(r"Could not|(?:NVIDIA ?)?(?:GeForce ?)?(?:[GR]T?X?)?$")
# These stand amid calls and paths, or on the line after the question.
_AMID_CODE = tuple(
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"\b({SPELLINGS})\.__version__{_BEFORE_AN_ANSWER}({_DOTTED})",
        rf"\b(python)3? --version\s{{1,9}}({_DOTTED})",
        rf"satisfied: ({SPELLINGS})(?:[<>=]\S*)? in .{{1,400}} \(({_DOTTED})\)",
        rf"pip \((python) ({_DOTTED})\)",
        rf"(?-i:FROM) (?:\S{{1,80}}/)?(python|pytorch):({_DOTTED})",
        rf"(?-i:ARG|ENV) ({SPELLINGS})_VERSION=\"?({_DOTTED})",
    )
)
_AMID_CODE_SIGNS = Texts(("__version", " --version", "satisfied:", "(python", "FROM ", "_VERSION="))


def versions_amid_code(post: Post) -> Iterator[tuple[str, str]]:
    """Each component's name and version that a prompt, pip or a Dockerfile shows."""
    if not _AMID_CODE_SIGNS.places_in(post.text):
        return
    for pattern in _AMID_CODE:
        for spelling, version in pattern.findall(post.own_text):
            if name := name_of(spelling, version):
                yield name, version


def printed_versions(line: str) -> Iterator[tuple[str, str]]:
    """Each component's name and version, as printed."""
    unpadded = " ".join(line.split())
    special = list(_special(unpadded)) if _SPECIAL_HINT.search(unpadded) else []
    yield from special
    if special or not _RELEASE.search(line):
        return
    field = _FIELD.match(line) or _FIELD.match(split_prefix(line).body)
    if field and (name := name_of(field["name"], field["version"])):
        yield name, field["version"]


def _special(line: str) -> Iterator[tuple[str, str]]:
    for name, pattern in _SPECIAL:
        match = pattern.search(line)
        value = match.group(1).strip(" .") if match else ""
        if 0 < len(value) <= MAX_VALUE and not _NO_VALUE.match(value):
            yield name, value

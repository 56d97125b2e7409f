"""Reads the versions in a tool's output: collect_env, nvidia-smi, a package list."""

import re
from collections.abc import Iterator

from summarizer.facts.hints import Texts
from summarizer.facts.log_lines import split_prefix
from summarizer.facts.versions import SPELLINGS, VERSION, name_of
from summarizer.thread import QUOTE_PREFIX

MAX_VALUE = 60
MOST_SIGNS = 500
BEFORE, AFTER = 40, 400  # The characters around a sign in which its pattern is tried.

# Nearly every tool, and every issue template, gives a package as its name and then its version.
_FIELD = re.compile(
    rf"""[\W_]{{0,12}}(?P<name>{SPELLINGS})[`*]{{0,2}}
    (?:[ ._]{{1,4}}version_{{0,2}})?(?:[ ]?\([^)]{{0,30}}\))?[`*]{{0,2}}
    (?:[ \t]{{0,60}}(?:[:|：]|==?)[\s`*'"]{{0,60}}|[ \t][ \t.]{{0,60}})
    v?(?=\d+\.\d)(?P<version>{VERSION})
    # Only a remark, a build or another column may follow, and not the rest of a sentence.
    (?=[\w.+-]{{0,40}}[`*'"]{{0,2}}(?:$|[ ]?[(|\[]|[ ][ ]|\t|=|[ ](?:py|h\w{{7}}_|cuda\d)))""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_DOTTED = rf"(?=\d+\.\d){VERSION}"
_BEFORE_AN_ANSWER = r"""[)'"`\s]{1,12}(?:Out\[\d+\]: '?)?"""
_BETWEEN_FIELDS = re.compile(r"[,;•，] *")
_RELEASE = re.compile(r"\.\d")
_MAKES = r"(?:NVIDIA|GeForce|Tesla|Quadro|TITAN|AMD|[A-Z]\d)"
# These have a label or a layout of their own.
_SPECIAL = tuple(
    (name, re.compile(pattern))
    for name, pattern in (
        ("torch", r"\bPyTorch [Vv]ersion(?: \(e\.g\.[^)]{0,20}\))? ?: (\d[\w.+]*)"),
        ("CUDA", r"\bCUDA used to build PyTorch ?: (\d[\d.]*)"),
        ("CUDA", r"\bCUDA runtime version ?: (\d[\d.]*)"),
        ("CUDA", r"\bCUDA/cuDNN version ?: (\d[\d.]*) ?/"),
        ("cuDNN", r"\bCUDA/cuDNN version ?: [\d.]+ ?/ ?(\d[\d.]*)"),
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
# These stand amid calls and paths, or on the line after their label. Each pattern is tried only
# around its sign, which is a text that every match holds.
_AMID_CODE = {
    sign: re.compile(pattern, re.IGNORECASE | re.ASCII | re.MULTILINE)
    for signs, pattern in (
        (["__version__"], rf"\b({SPELLINGS})\.__version__{_BEFORE_AN_ANSWER}({_DOTTED})"),
        ([" --version"], rf"\b(python)3? --version\s{{1,9}}({_DOTTED})"),
        (
            ["ersion\n", "ersion:\n", "ersion*"],  # An issue's form
            rf"^[#* ]{{0,9}}({SPELLINGS}) version[*: ]{{0,4}}\n\s{{0,9}}v?({_DOTTED}) ?$",
        ),
        (["\nVersion: "], rf"Name: ({SPELLINGS})\nVersion: ({_DOTTED})"),
        (["satisfied: "], rf"satisfied: ({SPELLINGS})(?:[<>=]\S*)? in .* \(({_DOTTED})\)"),
        (["(python "], rf"pip \((python) ({_DOTTED})\)"),
        ([" Python-"], rf" (Python|torch)-({_DOTTED})(?= |$)"),
        (["FROM "], rf"FROM (?:\S{{1,80}}/)?(python|pytorch):({_DOTTED})"),
        (["_VERSION="], rf"(?:ARG|ENV) ({SPELLINGS})_VERSION=\"?({_DOTTED})"),
    )
    for sign in signs
}
_SIGNS = Texts(_AMID_CODE)


def versions_amid_code(text: str) -> Iterator[tuple[str, str]]:
    """Each component's name and version that a prompt, a form, pip or a Dockerfile shows."""
    for place in _SIGNS.places_in(text)[:MOST_SIGNS]:
        if text.startswith(QUOTE_PREFIX, text.rfind("\n", 0, place) + 1):
            continue
        pattern = next(each for sign, each in _AMID_CODE.items() if text.startswith(sign, place))
        for spelling, version in pattern.findall(text, max(place - BEFORE, 0), place + AFTER):
            if name := name_of(spelling, version):
                yield name, version


def printed_versions(line: str) -> list[tuple[str, str]]:
    """Each component's name and version, as printed."""
    first, *others = _BETWEEN_FIELDS.split(line)
    found = _in_field(line) or (_in_field(first) if others else [])
    # A line that opens with a component may go on to list more.
    return found + [each for other in others for each in _in_field(other)] if found else []


def _in_field(text: str) -> list[tuple[str, str]]:
    unpadded = " ".join(text.split())
    special = list(_special(unpadded)) if _SPECIAL_HINT.search(unpadded) else []
    if special or not _RELEASE.search(text):
        return special
    field = _FIELD.match(text) or _FIELD.match(split_prefix(text).body)
    name = field and name_of(field["name"], field["version"])
    return [(name, field["version"])] if field and name else []


def _special(line: str) -> Iterator[tuple[str, str]]:
    for name, pattern in _SPECIAL:
        match = pattern.search(line)
        value = match.group(1).strip(" .") if match else ""
        if 0 < len(value) <= MAX_VALUE and not _NO_VALUE.match(value):
            yield name, value

"""Families of errors: named sets of patterns, read from a data file."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import yaml
from ahocorasick_rs import BytesAhoCorasick

from summarizer.entry import ErrorLine
from summarizer.errors import UsageError
from summarizer.files.reading import read_text

FAMILIES_VERSION = 1
SHIPPED = Path(__file__).with_name("families.yaml")
PREFIX = "family:"
EVERY_FAMILY = "all"

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]|\{[\d,]*\}|.", re.DOTALL)
_LITERAL = re.compile(r"[\w ,:;/<>='-]|\\\W", re.ASCII)
# Character codes, back references, flags and comments change what the letters after them mean.
_HARD_TO_READ = re.compile(r"\\[xuUN\d]|\(\?[\w#-]")


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    patterns: tuple[re.Pattern[str], ...] = field(hash=False)  # A pattern is slow to hash.
    group: str | None = None  # A name that selects several families at once.


def load_families(path: Path | None = None) -> tuple[Family, ...]:
    """The shipped CUDA and PyTorch families, or those of a YAML or JSON file."""
    path = path or SHIPPED
    try:
        # Unlike loaded values, nodes have line numbers for messages, and `no` or `404` stays text.
        return _families(yaml.compose(_text_of(path), Loader=yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = (
            ""
            if isinstance(error, _Fault)
            else " Indent with spaces, and put patterns in 'single quotes'."
        )
        raise UsageError(f"{path}{line}: {error.problem}.{advice}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"{path} is not YAML text. Save it as UTF-8.") from error


@functools.cache
def shipped_families() -> tuple[Family, ...]:
    return load_families()


def first_match(families: tuple[Family, ...], *texts: str) -> tuple[Family, re.Match[str]] | None:
    """The first family that matches any of the texts, and where it does."""
    finder, guarded = _guards(families)
    lower = " ".join(["", *texts]).casefold().encode("ascii", "replace")
    found = finder.find_matches_as_indexes(lower, overlapping=True)
    for guard in sorted({guard for guard, _, _ in found}):
        family, pattern = guarded[guard]
        if match := next(filter(None, map(pattern.search, texts)), None):
            return family, match
    return None


@functools.lru_cache(maxsize=8)
def _guards(
    families: tuple[Family, ...],
) -> tuple[BytesAhoCorasick, list[tuple[Family, re.Pattern[str]]]]:
    """A finder of the texts that the patterns require, and the pattern that each text guards."""
    texts, guarded = [], []
    for family in families:
        for pattern in family.patterns:
            for text in _required_text(pattern.pattern):
                texts.append(text.encode() or b" ")  # What is searched starts with a space.
                guarded.append((family, pattern))
    return BytesAhoCorasick(texts), guarded


def family_of(error: ErrorLine, families: tuple[Family, ...]) -> Family | None:
    """The first family that matches the line as it was posted, or its signature."""
    found = first_match(families, error.text, error.signature)
    return found[0] if found else None


def families_of(errors: Iterable[ErrorLine], families: tuple[Family, ...] = ()) -> tuple[str, ...]:
    """The names of the families, by default the shipped ones, that these errors belong to."""
    found = (family_of(error, families or shipped_families()) for error in errors)
    return tuple(dict.fromkeys(family.name for family in found if family))


def named(families: tuple[Family, ...], names: Iterable[str]) -> tuple[Family, ...]:
    """The families with these names or in these groups. Commas may separate several names."""
    chosen: dict[Family, None] = {}
    for name in (_plain(name) for given in names for name in given.split(",")):
        found = [each for each in families if name in (each.name, each.group, EVERY_FAMILY)]
        if not found:
            groups = dict.fromkeys(family.group for family in families if family.group)
            known = ", ".join([*groups, *(family.name for family in families), EVERY_FAMILY])
            raise UsageError(
                f"There is no family '{name}'. Choose from: {known}; or give your own file as "
                "--families."
            )
        chosen |= dict.fromkeys(found)
    return tuple(chosen)


def match_patterns(
    texts: Iterable[str], families: tuple[Family, ...] = ()
) -> list[re.Pattern[str]]:
    """What `--match` means: each text is a regular expression or `family:NAME[,NAME]`."""
    patterns: list[re.Pattern[str]] = []
    for text in texts:
        if text.lower().startswith(PREFIX):
            chosen = named(families or shipped_families(), [text[len(PREFIX) :]])
            patterns += (pattern for family in chosen for pattern in family.patterns)
        else:
            patterns.append(_compiled(text))
    return patterns


def _compiled(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except (re.error, OverflowError) as error:
        raise UsageError(
            f"--match is not a regular expression: {error}. "
            "Put a backslash before any of ( ) [ ] * + ? that stands for itself."
        ) from error


def _required_text(pattern: str) -> tuple[str, ...]:
    """Lower-case texts, at least one of which is in every match. An empty one rules nothing out.

    Every title and error line is tried against some 150 patterns. Looking for plain text first is
    many times quicker than running each, and spares nearly all of them."""
    if _HARD_TO_READ.search(pattern):
        return ("",)
    # Each alternative is kept as its runs of literal characters outside all brackets.
    alternatives = [[""]]
    depth = 0
    for token in _TOKEN.findall(pattern):
        runs = alternatives[-1]
        depth += (token == "(") - (token == ")")
        if depth == 0 and token == "|":
            alternatives.append([""])
        elif depth == 0 and _LITERAL.fullmatch(token):
            runs[-1] += token[-1]
        else:
            if token[0] in "?*{":  # The character before this may be absent.
                runs[-1] = runs[-1][:-1]
            runs.append("")
    return tuple(max(runs, key=len).lower() for runs in alternatives)


class _Fault(yaml.MarkedYAMLError):
    """Well-formed YAML that is no families file."""


def _fail(node: yaml.Node | None, problem: str) -> NoReturn:
    raise _Fault(problem=problem, problem_mark=node.start_mark if node else None)


def _text_of(path: Path) -> str:
    # A no-break space pasted from a web page would make a pattern that silently never matches.
    text = read_text(path).replace("\xa0", " ")
    # JSON may be indented with tabs, and YAML may not.
    return text.replace("\t", " ") if text.lstrip().startswith("{") else text


def _families(root: yaml.Node | None) -> tuple[Family, ...]:
    if not isinstance(root, yaml.MappingNode):
        _fail(root, f"expected 'version: {FAMILIES_VERSION}' and a list of 'families'")
    for key, value in root.value:
        if key.value == "version" and _scalar(value) != str(FAMILIES_VERSION):
            newer = value.value.isdecimal() and int(value.value[:9]) > FAMILIES_VERSION
            advice = "Upgrade summarize" if newer else f"Write 'version: {FAMILIES_VERSION}'"
            _fail(value, f"version {value.value} is not one that this program reads. {advice}")
    families: dict[str, Family] = {}
    for node in _items(_fields(root, ("version", "families"))["families"]):
        fields = _fields(node, ("name", "patterns"), optional=("title", "group"))
        name = _plain(_scalar(fields["name"]))
        if name in (*families, EVERY_FAMILY):
            _fail(fields["name"], f"the name '{name}' is taken. Choose another")
        title = _scalar(fields.get("title", fields["name"])).strip()
        patterns = tuple(map(_pattern, _items(fields["patterns"])))
        group = _plain(_scalar(fields["group"])) if "group" in fields else None
        families[name] = Family(name, title, patterns, group)
    return tuple(families.values())


def _fields(
    node: yaml.Node, required: tuple[str, ...], optional: tuple[str, ...] = ()
) -> dict[str, yaml.Node]:
    expected = ", ".join((*required, *optional))
    if not isinstance(node, yaml.MappingNode):
        _fail(node, f"expected the fields {expected}")
    fields = {}
    for key, value in node.value:
        if (name := _scalar(key)) in fields:
            _fail(key, f"'{name}' is given twice")
        if name not in (*required, *optional):
            _fail(key, f"'{name}' is not a field here. The fields are {expected}")
        fields[name] = value
    for name in required:
        if name not in fields:
            _fail(node, f"'{name}' is missing")
    return fields


def _items(node: yaml.Node) -> list[yaml.Node]:
    if not isinstance(node, yaml.SequenceNode) or not node.value:
        _fail(node, "expected a list of one item or more, each on a line that starts with '- '")
    return list(node.value)


def _scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
        _fail(node, "expected text. Put it in 'single quotes' if it holds ': ' or brackets")
    return str(node.value)


def _pattern(node: yaml.Node) -> re.Pattern[str]:
    text = _scalar(node).rstrip("\n")
    if "\b" in text:
        _fail(node, "\\b is a backspace in double quotes. Write \\\\b, or use 'single quotes'")
    try:
        # `--match` tries it on whole posts, where ^ and $ must still mean a line's ends.
        pattern = re.compile(text, re.IGNORECASE | re.MULTILINE)
    except (re.error, OverflowError) as error:
        _fail(node, f"not a regular expression ({error})")
    if pattern.search(""):
        _fail(node, "this pattern matches every error. Look for a stray | or *")
    return pattern


def _plain(name: str) -> str:
    return "-".join(name.lower().replace("_", " ").split())

"""Secrets that are known by their own shape, or by their place in a command or URL."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from summarizer.sources.masking.values import is_literal, looks_like_a_key, looks_random


class Shape(NamedTuple):
    """Finds the group `secret`. Looking for `hints` first is much quicker than the pattern."""

    hints: tuple[str, ...]
    pattern: re.Pattern[str]
    applies: Callable[[str], bool] = bool


def _prefixed(prefixes: str, applies: Callable[[str], bool]) -> Shape:
    either = "|".join(map(re.escape, prefixes.split()))
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # A printed string has its line breaks escaped.
    pattern = rf"{start}(?P<secret>(?:{either})[\w-]{{16,}}+(?>\.[\w-]{{16,}}+)*+)"
    return Shape(tuple(prefixes.lower().split()), re.compile(pattern, re.ASCII), applies)


def _argument(commands: str, before: str) -> Shape:
    either = "|".join(commands.split(","))
    value = r"""["'“‘]?(?P<secret>[^\s"'`”’-][^\s"'`”’]{2,200}+)"""
    pattern = rf"\b(?:{either})\b(?:[^\n|;]|(?<=\\)\n){{0,300}}? {before}{value}"
    return Shape(tuple(commands.split(",")), re.compile(pattern), is_literal)


_GAP = r"(?>\s|\\n|> )*+"
_OPEN, _CLOSE = "[\"'“‘]", "[\"'”’]"
_QUOTED = rf"{_OPEN}(?P<secret>[^\s\"'”’]{{3,200}}+){_CLOSE}"
SHAPES = (
    Shape(
        ("private key",),
        re.compile(
            rf"-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY[A-Z ]{{0,9}}-----{_GAP}(?P<secret>"
            rf"(?>{_GAP}(?:[A-Za-z-]{{4,12}}: [\w, .-]++|[A-Za-z0-9+/=]{{16,}}+"
            rf"|[A-Za-z0-9+/=]++(?={_GAP}-----END)))++)"
        ),
    ),
    # Names in code also start like these, so the rest must look random.
    _prefixed(
        "sk- sk_live_ sk_test_ rk_live_ rk_test_ gsk_ hf_ api_org_ xapp- xai- pypi- npm_ pplx- r8_ "
        "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- glrt- glptt- glsa_ whsec_ lsv2_ tvly- pcsk_ SG. hvs. "
        "ya29. wandb_v1_ sq0atp- sq0csp- shpat_ shpss_ lin_api_ PMAK-",
        looks_random,
    ),
    _prefixed(
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- AIza GOCSPX- nvapi- dop_v1_ dckr_pat_ ATATT3 "
        "AGE-SECRET-KEY-",
        is_literal,
    ),
    Shape(
        ("akia", "asia", "dapi", ":aa"),
        re.compile(r"\b(?P<secret>A[KS]IA[A-Z0-9]{16}\b|dapi[0-9a-f]{32}\b|\d{8,10}:AA[\w-]{33})"),
    ),
    Shape(("eyj",), re.compile(r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)")),
    Shape(
        ("hooks.slack.com", "/api/webhooks/"),
        re.compile(r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]{20,}+)"),
    ),
    Shape(("@",), re.compile(r"://[^\s/:@]{0,99}+:(?P<secret>[^\s/?\]\"']{1,200})@"), is_literal),
    Shape(("@",), re.compile(r"://(?P<secret>\w{20,200}+)@"), looks_like_a_key),
    Shape(
        ("bearer ", "basic ", "authorization", "login"),
        re.compile(
            r"""(?i:bearer |(?:: |["'])basic |authorization["']?: ?["']?(?:token )?"""
            r"""|wandb login (?:--\w++ )?|login\(\s*+["'“‘])"""
            r"(?P<secret>[A-Za-z0-9._~+/-]{16,}+=*+)"
        ),
        looks_random,
    ),
    _argument("mysql,mysqldump,mysqladmin,mariadb", "-p(?![0-9]{1,5}:)"),
    _argument("docker login,podman login,az login,mongosh", "-p "),
    Shape(("sshpass",), re.compile(rf"sshpass -p ?{_OPEN}?(?P<secret>[^\s\"'”’`]++)"), is_literal),
    _argument("redis-cli", "-a "),
    _argument("curl", r"""(?:-u|--user)[ =]?["']?[^\s:]{0,99}+:"""),
    Shape(
        ("identified ", "password '"),
        re.compile(rf"(?:(?i:identified (?:with \w++ )?by|with password)|PASSWORD) {_QUOTED}"),
        is_literal,
    ),
    Shape(
        ("auth", ".login("),
        re.compile(rf"(?:auth ?= ?|Auth|\.login)\([^\s,()]{{1,99}}+, ?{_QUOTED}\)"),
        is_literal,
    ),
    Shape(
        ("machine ",),
        re.compile(r"machine \S++\s++login \S++\s++password (?P<secret>[^\s`]++)"),
        is_literal,
    ),
)
_HINTS = tuple({hint for shape in SHAPES for hint in shape.hints})


def shaped_secrets(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    hints = {hint for hint in _HINTS if hint in lowered}
    for shape in SHAPES if hints else ():
        if not hints.isdisjoint(shape.hints):
            for match in shape.pattern.finditer(text):
                if shape.applies(match["secret"]):
                    yield match.span("secret")

"""Tells a secret from a name, a stand-in or a piece of code by the value alone."""

import re

WORDS = re.compile(r"(?>[A-Z]?[a-z]{2,}+|[A-Z]++)++[0-9]{0,2}")
STAND_IN = re.compile(
    r"[<{\[(]|\$(?:[{(]|[A-Za-z_][A-Za-z_:]*+\d?\Z|\d\Z)|%(?:\(|\w*+%\Z|[sd]\Z)|#\{|\.\.\.|…"
    r"|\*++\Z|\*\*\*|x{3}|your|(?:my|the|new|some)?[_ -]?(?:pass(?:w(?:or)?d)?|pwd|secret)\Z"
    r"|(?:true|false|none|null|nil|yes|no|on|off|undefined|required|optional|string|str|empty"
    r"|hidden|redact(?:ed)?|prompt)\Z"
    r"|(?>(?:aws|api|access|secret|session|key|token|id)[_: -]?)++\Z",
    re.IGNORECASE,
)
MEMBER = re.compile(r"[&*@]?[A-Za-z_]\w*+(?>(?:\.|->|::)[A-Za-z_]\w*+)++")
VARIABLE = re.compile(
    r"_*+[A-Za-z]\w*?_\w*+"
    r"|(?i:[a-z]*(?:pass|pw|secret|token|key|arg|param|input|value)[a-z]*+\d?)|[a-z]{1,3}\d"
)


def looks_random(value: str) -> bool:
    """Unlike a name (`hf_hub_download`, `YOUR_KEY_2`), a key has a long run of mixed kinds."""
    return any(
        len(run) >= 10 and not (len(run) < 24 and WORDS.fullmatch(run))
        for run in re.split(r"[_.-]", value)
    )


def looks_like_a_key(value: str) -> bool:
    """A stricter test, for a value whose name says little. It lets long class names pass."""
    digit_runs = len(re.findall(r"[0-9]+", value))
    case_changes = len(re.findall(r"[a-z][A-Z]", value))
    mixed = digit_runs > 2 or case_changes * 5 > len(value)
    return len(value) >= 16 and mixed and any(map(looks_random, value.split("/")))


def is_literal(value: str) -> bool:
    """Not a stand-in such as `<password>`, `$DB_PASS` or `None`."""
    return not STAND_IN.match(value)


def is_path(value: str) -> bool:
    return bool(re.match(r"~?/[\w.-]{1,16}(?:/|\Z)|\.\.?/|[A-Za-z]:\\|\w++://", value))


def is_code(value: str) -> bool:
    """Whether a value without quotes reads as a variable, such as `opts.password2`."""
    named = MEMBER.fullmatch(value) or VARIABLE.fullmatch(value)
    return bool(named) and not looks_like_a_key(value)

"""Makes text safe to send and store: no secrets, no control characters, and valid UTF-8."""

import re
from collections.abc import Callable
from typing import NamedTuple

SECRET = "[secret]"
EMAIL = "[email]"

UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")
LINE_BREAK = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")

# Generic endings are listed because `x@layer.weight` and `db@4500.service` are not addresses.
GENERIC_ENDINGS = (
    "com|org|net|edu|gov|mil|int|info|biz|name|pro|dev|app|xyz|tech|online|site|cloud|email|mail|"
    "club|blog|shop|store|space|website|live|life|world|today|top|one|link|work|team|studio|games|"
    "design|digital|software|systems|solutions|services|company|agency|consulting|engineering|"
    "science|academy|university|institute|school|education|center|network|media|social|group|"
    "global|health|codes|ninja|rocks|guru|zone|page|mobi|asia|berlin|london|tokyo|swiss|cat|eus|"
    "cern|google|amazon|inc|ltd|llc|gmbh|law|bank|aero|coop|museum|travel|corp|example|test|invalid"
)
DOMAIN = re.compile(
    r"@(?!(?:self|torch|np|tf|nn)\.)(?:[^\W_][\w-]{0,62}+\.){1,8}"
    rf"(?:{GENERIC_ENDINGS}|(?!py|so|js|gz|pc|rb|ts)[a-z]{{2}}|рф|中国)"
    r"(?![a-z0-9_(-]|\.[a-z0-9]|:[~/0-9]|:[\w.-]{1,99}+/|[$#] | ~)",
    re.IGNORECASE,
)
MAILBOX = re.compile(r"\w[\w.%+'-]*+\Z")
MAILBOX_SIZE = 64
LOGIN = re.compile(r"(?:://[^\s/?]*+|\b(?:ssh|sftp|mosh)(?: -\w(?: [^\s@-][^\s@]*+)?)* )\Z")
VERSION_CONTROL_USERS = ("git", "hg", "svn")


class Rule(NamedTuple):
    """Masks the group `secret`. Looking for `hints` first is much quicker than the pattern."""

    hints: tuple[str, ...]
    pattern: re.Pattern[str]
    applies: Callable[[str], bool] = bool


def _looks_random(value: str) -> bool:
    """Unlike a name (`hf_hub_download`, `YOUR_KEY_2`), a key has a long run of mixed kinds."""
    return any(
        len(run) >= 10 and (len(re.findall(r"[0-9]+", run)) > 1 or not _is_words(run))
        for run in re.split(r"[_.-]", value)
    )


def _is_words(run: str) -> bool:
    return len(run) < 24 and bool(re.fullmatch(r"(?:[A-Z]?[a-z]{2,}+|[A-Z]++)++[0-9]{0,2}", run))


def _is_literal(value: str) -> bool:
    """Not a variable or a stand-in."""
    return not re.match(r"[$<{%*\[(]|\.\.\.|x{3}|(?:your|my)?[_ -]?pass(?:word)?\Z", value, re.I)


def _is_bare_password(value: str) -> bool:
    return _is_literal(value) and bool(re.search(r"[0-9]", value))


_START = r"(?<![A-Za-z0-9])"
_IS = r"""["'”’]?\]?(?:[ \t]{0,9}(?:=>|:=|[:=])[ \t]{0,9}|[ \t]is:?[ \t]|[ \t])"""
_QUOTE = "[\"'`“”‘’]"
RULES = (
    Rule(
        ("private key",),
        re.compile(
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----(?:\s|\\n|> )*+(?P<secret>"
            r"(?:(?:\s|\\n|> )*+(?:[A-Za-z-]{4,12}: [\w, .-]++|[A-Za-z0-9+/=]{16,}+"
            r"|[A-Za-z0-9+/=]++(?=(?:\s|\\n|> )*+-----END)))++)"
        ),
    ),
    Rule(
        (
            "sk-",
            "sk_",
            "rk_",
            "hf_",
            "glpat-",
            "xox",
            "xapp-",
            "xai-",
            "pypi-",
            "npm_",
            "pplx-",
            "r8_",
        ),
        re.compile(
            rf"{_START}(?P<secret>(?:sk-|[sr]k_(?:live|test)_|gsk_|hf_|glpat-|xox[a-z]-|xapp-|xai-|"
            r"pypi-|npm_|pplx-|r8_)[A-Za-z0-9_-]{16,}+)"
        ),
        _looks_random,
    ),
    Rule(
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "akia", "asia", "aiza", "nvapi-"),
        re.compile(
            rf"{_START}(?P<secret>(?:gh[pousr]_|github_pat_|AIza|nvapi-)[A-Za-z0-9_-]{{20,}}+"
            r"|A[KS]IA[A-Z0-9]{16}\b)"
        ),
    ),
    Rule(("eyj",), re.compile(r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)")),
    Rule(
        ("hooks.slack.com", "/api/webhooks/"),
        re.compile(r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]{20,}+)"),
    ),
    Rule(("@",), re.compile(r"://[^\s/:@]{0,99}+:(?P<secret>[^\s/@\]]{1,200}+)@"), _is_literal),
    Rule(
        ("bearer ", ": basic ", "wandb login "),
        re.compile(r"(?i:bearer|: basic|wandb login) (?P<secret>[A-Za-z0-9._~+/-]{16,}+=*+)"),
        _looks_random,
    ),
    Rule(
        ("key", "token", "secret", "?sig", "&sig", "-signature"),
        re.compile(
            r"(?i:(?=[aklopstw])(?:"  # The lookahead only saves time.
            r"(?:api|access|secret|private|account|auth|app|license|subscription)[_ -]?key"
            r"|(?:openai|azure|wandb)_key|token|secret|(?<=[?&])(?:key|sig)|(?<=[?&-])signature))"
            rf"{_IS}{_QUOTE}?(?P<secret>(?!/)[A-Za-z0-9._~+/%-]{{16,}}+=*+)(?!\()"
        ),
        _looks_random,
    ),
    Rule(
        ("passw",),
        re.compile(
            rf"(?i:passw(?:or)?d){_QUOTE}?[ \t]{{0,9}}[:=][ \t]{{0,9}}[\"'“‘]"
            r"(?P<secret>[^\s\"'”’]{4,200}+)[\"'”’]"
        ),
        _is_literal,
    ),
    Rule(
        ("passw",),
        re.compile(
            r"(?i:passw(?:or)?d)(?:[ \t]{0,9}[:=][ \t]{0,9}| is )"
            r"(?P<secret>[^\s\"'`“‘&;,()\[\]]{6,200}+)(?![(\[])"
        ),
        _is_bare_password,
    ),
)


def clean(text: str) -> str:
    if not UNPRINTABLE.search(text):
        return text
    text = LINE_BREAK.sub("\n", TERMINAL_COLOUR.sub("", text))
    return UNPRINTABLE.sub("\ufffd", text)


def mask_secrets(text: str) -> str:
    lowered = text.lower()
    for rule in RULES:
        if any(map(lowered.__contains__, rule.hints)):
            text = _apply(rule, text)
    return _mask_addresses(text) if "@" in text else text


def count_masks(text: str) -> int:
    return text.count(SECRET) + text.count(EMAIL)


def _apply(rule: Rule, text: str) -> str:
    def masked(match: re.Match[str]) -> str:
        if not rule.applies(match["secret"]):
            return match[0]
        start, end = match.span("secret")
        return text[match.start() : start] + SECRET + text[end : match.end()]

    return rule.pattern.sub(masked, text)


def _mask_addresses(text: str) -> str:
    """Starts from each "@" and looks back, which keeps the search linear."""
    pieces, done = [], 0
    for domain in DOMAIN.finditer(text):
        at = domain.start()
        mailbox = MAILBOX.search(text, max(done, at - MAILBOX_SIZE), at)
        if not mailbox or mailbox[0] in VERSION_CONTROL_USERS:
            continue
        if not LOGIN.search(text, max(done, mailbox.start() - MAILBOX_SIZE), mailbox.start()):
            pieces += [text[done : mailbox.start()], EMAIL]
            done = domain.end()
    return "".join(pieces) + text[done:]

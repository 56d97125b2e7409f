"""Secrets that are known by the name they are given, as in `MYSQL_PWD=…` or `--token …`.

The method is that of gitleaks' generic rule and detect-secrets' keyword rule: a telling name, an
assignment, and a value that is no stand-in. The less the name says, the more the value must.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from summarizer.sources.masking import values

KEYWORD = re.compile(
    r"(?:pass(?:w(?:or)?d|phrase|code)?|pwd?|psw|secret|token|key|auth|credentials?"
    r"|sig(?:nature)?|sessionid)(?:_?\d|_(?:base|prod|dev|test|old|new|id))?(?![a-z0-9_])"
)
NAME_SIZE = 60
LINE_SIZE = 200
NAME = re.compile(r"(?<![\w-])[\w-]++\Z")
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
ASSIGNMENT = re.compile(
    r"""(?P<sign>["'`”’]?\]?(?:: ?(?:str|String))?[ \t]{0,20}(?:=>|:=|==?|:(?!:))[ \t]{0,20}"""
    r"""|["'], ?(?=["'])|>(?=[^<>\n]++</)|\((?=["'])| is:? |[ \t])"""
    r"""(?:[bur@]?["'“‘](?P<quoted>[^\s"'“”‘’,+)](?:[^\n"'“”‘’]{0,2000}+(?<! )))["'”’]"""
    r"""|`?(?P<bare>(?>[^\s"'`“”‘’;,()\[\]{}<>&\\]|&(?![\w-]{0,60}+=|&)){1,2000}+)(?![(\[]))"""
)
KEY_CHARACTERS = re.compile(r"[A-Za-z0-9._~+/%:=-]++")

SUFFIXES = frozenset(["base", "prod", "dev", "test", "old", "new", "id"])
PASSWORD = re.compile(r"(?:passw(?:or)?d|passphrase|passcode|(?:db|ssh|store|key|require)pass)\Z")
# These also name a rendering pass, a forward pass or the working directory.
MAYBE_PASSWORD = re.compile(r"(?:_|\A)(?:pass|pw|psw)\Z|pwd\Z")
ACCOUNT = re.compile(
    r"(?:db|database|sql|pg|postgres|mongo|redis|smtp|mail|ftp|ssh|ldap|proxy|admin|root|user"
    r"|login|auth|sudo|become)_?p"
)
STAGE = re.compile(r"(?:render|forward|backward|first|second|last|single|multi|shadow|depth)_p")
KEY = re.compile(
    r"(?:(?:api|access|secret|private|account|auth|app|client|license|subscription|master"
    r"|encryption|signing|service)_?key|(?:api|access|auth|refresh|session|bot|hf)_?token|secret)\Z"
)
MAYBE_KEY = re.compile(r"(?:token|_key|(?:_|\A)(?:auth|credentials?)|sessionid)\Z")
KEY_OF_DATA = re.compile(
    r"(?:public|pub|cache|primary|foreign|sort|partition|row|hash|begin|start|end|last|next|first"
    r"|min|max|dict|lookup|object|idempotency)_?key\Z"
)
# A bare `key` is far more often a dictionary's, so its surroundings have to speak for it.
SIGNING_IN = re.compile(
    r"(?:log_?in|sign_?in|auth|client|connect|credential|api)[\w.]{0,40}+\([^()]*+\Z", re.IGNORECASE
)
SHORTEST_UNNAMED_KEY = 20  # Logs are full of 64-bit ids, written as 16 hexadecimal digits.
IN_QUERY = re.compile(r"[?&](?:[\w-]++)?\Z")
IN_URL_LOGIN = re.compile(r"://[\w:.-]*+\Z")
EXPIRING_LINK = re.compile(r"[?&;](?:s[evp]|[Ee]xpires)=\S*+\Z|\?\Z")


class NamedValue(NamedTuple):
    before: str  # The line up to the name.
    name: str
    sign: str
    value: str
    quoted: bool
    after: str  # The next character.

    @property
    def is_setting(self) -> bool:
        """In a shell, a settings file or a connection string, a bare word is no variable."""
        if self.after in (",", ")") or self.sign not in ("=", ": "):
            return False
        in_string = self.sign == "=" and self.before.endswith((";", "&", "?"))
        return in_string or self.name.isupper() or self.is_option

    @property
    def is_option(self) -> bool:
        # Discourse turns the two hyphens of an option outside a code block into a dash.
        return self.name.startswith("-") or self.before.endswith("–")


def named_secrets(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    done = 0
    for keyword in KEYWORD.finditer(lowered):
        end = keyword.end()
        given = end > done and ASSIGNMENT.match(text, end)
        name = given and NAME.search(text, max(0, end - NAME_SIZE), end)
        if not (given and name):
            continue
        group = "quoted" if given["quoted"] else "bare"
        value = given[group] if given["quoted"] else given[group].rstrip(".:?")
        before = text[max(0, name.start() - LINE_SIZE) : name.start()]
        if given["sign"] == ":" and IN_URL_LOGIN.search(before):
            continue  # The password in a URL is found by its place.
        after = text[given.end() : given.end() + 1]
        found = NamedValue(before, name[0], given["sign"], value, group == "quoted", after)
        if values.is_literal(value) and not values.is_path(value) and _is_secret(found):
            done = given.start(group) + len(value)
            yield given.start(group), done
        elif len(value) > LINE_SIZE and not found.quoted:
            done = given.end()  # Judging each name inside such a run would take too long.


def _is_secret(found: NamedValue) -> bool:
    words = [word.lower() for word in WORD.findall(found.name)]
    if len(words) > 1 and words[-1] in SUFFIXES:
        words.pop()
    name = "_".join(words)
    if name == "key" and found.before.lower().endswith(("api ", "access ", "secret ", "private ")):
        name = "api_key"
    if PASSWORD.search(name):
        return _is_password(found)
    if MAYBE_PASSWORD.search(name):
        in_environment = found.name.isupper() and len(words) > 1 and not STAGE.search(name)
        if ACCOUNT.search(name) or in_environment or name == "pwd":
            return _is_password(found)
        return _is_password(found) and _is_mixed(found.value) and not STAGE.search(name)
    if not found.quoted and values.is_code(found.value) and not found.is_setting:
        return False
    if KEY.search(name):
        return _is_key(found)
    if not (KEY_CHARACTERS.fullmatch(found.value) and values.looks_like_a_key(found.value)):
        return False
    if name == "sig":
        # It grants access only in a link that expires. Elsewhere it is part of an ordinary link.
        return bool(EXPIRING_LINK.search(found.before))
    if found.is_option or IN_QUERY.search(found.before):
        return not KEY_OF_DATA.search(name)
    if len(found.value) < SHORTEST_UNNAMED_KEY and not found.name.isupper():
        return False
    if name == "key":
        return found.name.isupper() or bool(SIGNING_IN.search(found.before))
    return bool(MAYBE_KEY.search(name)) and not KEY_OF_DATA.search(name)


def _is_password(found: NamedValue) -> bool:
    value, sign = found.value, found.sign.strip(" \t\"'")
    if found.sign == "= " and "=" in value:
        return False  # The value is empty, and this is the next setting.
    if len(value) < 4 or value.startswith(("-", "=")):
        return False
    if sign == "," or (sign == "(" and not found.name.lower().startswith("set")):
        # In `get("password", "user")` the second string may be just another name.
        return _is_mixed(value)
    if sign in ("", "is", "is:") and not found.is_option:
        # This is a sentence, in which the next word is seldom the password.
        return _is_mixed(value) and not values.is_code(value) and (found.quoted or bool(sign))
    if found.quoted or sign == ">":
        return "passw" not in value.lower() or " " not in value
    if found.is_setting and sign == "=":
        return not (values.is_code(value) and value.isupper())
    if values.is_code(value):
        return False
    return found.is_setting or (len(value) >= 6 and bool(re.search(r"[0-9!@#$%^&*]", value)))


def _is_key(found: NamedValue) -> bool:
    value = found.value
    if len(value) >= 16 and KEY_CHARACTERS.fullmatch(value) and values.looks_random(value):
        return True
    assigned = found.sign.strip() not in ("", "is") or found.is_option
    return assigned and _is_mixed(value) and not values.is_code(value)


def _is_mixed(value: str) -> bool:
    has_both = re.search(r"[0-9]", value) and re.search(r"[A-Za-z]", value)
    return len(value) >= 7 and " " not in value and bool(has_both)

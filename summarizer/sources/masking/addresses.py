"""E-mail addresses, told apart from logins, decorators and matrix products."""

import re
from collections.abc import Iterator

# Endings are listed because `x@layer.weight`, `x@model.fc` and `db@4500.service` are no addresses.
GENERIC_ENDINGS = (
    "com|org|net|edu|gov|mil|int|info|biz|name|pro|dev|app|xyz|tech|online|site|cloud|email|mail|"
    "club|blog|shop|store|space|website|live|life|world|today|top|one|link|work|team|studio|games|"
    "design|digital|software|systems|solutions|services|company|agency|consulting|engineering|"
    "science|academy|university|institute|school|education|center|network|media|social|group|"
    "global|health|codes|ninja|rocks|guru|zone|page|mobi|asia|berlin|london|tokyo|swiss|cat|eus|"
    "cern|google|amazon|inc|ltd|llc|gmbh|law|bank|aero|coop|museum|travel|corp|example|test|invalid"
)
COUNTRY_ENDINGS = (
    "a[cdefgilmoqrstuwxz]|b[abdefghijmnorstwyz]|c[acdfghiklmnoruvwxyz]|d[ejkmoz]|e[cegrstu]|"
    "f[ijkmor]|g[adefghilmnpqrstuwy]|h[kmnrtu]|i[delmnoqrst]|j[emop]|k[eghimnprwyz]|l[abcikrstuvy]|"
    "m[acdeghklmnopqrstuvwxyz]|n[acefgilopruz]|om|p[aefghklmnrstw]|(?:(?<=com.)|(?<=edu.))py|qa|"
    "r[eosuw]|s[abcdeghiklmnrstuvxyz]|t[cdfghjklmnortvwz]|u[agksyz]|v[aceginu]|w[fs]|y[et]|z[amw]|"
    "рф|中国"
)
DOMAIN = re.compile(
    r"@(?!(?:self|torch|np|tf|nn)\.)(?P<host>(?:[^\W_][\w-]{0,62}+\.){1,8})"
    rf"(?P<ending>{GENERIC_ENDINGS}|{COUNTRY_ENDINGS})"
    r"(?![a-z0-9_(-]|\[[\d:]|\.[a-z0-9]|:[~/0-9]|:[\w.-]{1,99}+/|[$#] | ~)",
    re.IGNORECASE,
)
SURE_ENDINGS = ("com", "org", "edu", "gov", "example")
MAILBOX = re.compile(r"\w[\w.%+'-]*+\Z")
MAILBOX_SIZE = 64
LOGIN = re.compile(r"(?:://[^\s/?]*+|\b(?:ssh|sftp|mosh)(?: -\w(?: [^\s@-][^\s@]*+)?)* )\Z")
VERSION_CONTROL_USERS = ("git", "hg", "svn")
EXPRESSION = re.compile(r"(?:(?P<name>\w++) [+*-]?= |\breturn |[\w)] [+*] |\w\()\(*+\Z")
ABOUT_PEOPLE = re.compile(r"mail|user|login|author|contact|addr|from|to\Z|sender|owner", re.I)


def addresses(text: str) -> Iterator[tuple[int, int]]:
    """Starts from each "@" and looks back, which keeps the search linear."""
    done = 0
    for domain in DOMAIN.finditer(text):
        at = domain.start()
        mailbox = MAILBOX.search(text, max(done, at - MAILBOX_SIZE), at)
        if not mailbox or mailbox[0] in VERSION_CONTROL_USERS:
            continue
        before = text[max(done, mailbox.start() - MAILBOX_SIZE) : mailbox.start()]
        if not (LOGIN.search(before) or _is_product(before, domain["host"], domain["ending"])):
            done = domain.end()
            yield mailbox.start(), done


def _is_product(before: str, host: str, ending: str) -> bool:
    """Python's `a@b.mT` multiplies matrices, and some attributes are also countries."""
    if ending.lower() in SURE_ENDINGS:
        return False
    if (ending[0].islower() and not ending.islower()) or len(host) == len("b."):
        return True
    expression = EXPRESSION.search(before)
    return bool(expression and not ABOUT_PEOPLE.search(expression["name"] or ""))

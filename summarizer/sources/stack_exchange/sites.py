"""Which site a file comes from, and what its licence requires to be named."""

import os
import re
from dataclasses import replace
from pathlib import PurePath

from summarizer.sources.stack_exchange.rows import Row
from summarizer.thread import Thread

NAMES = {
    "stackoverflow.com": "Stack Overflow",
    "superuser.com": "Super User",
    "serverfault.com": "Server Fault",
    "askubuntu.com": "Ask Ubuntu",
    "mathoverflow.net": "MathOverflow",
    "stackapps.com": "Stack Apps",
    "stackexchange.com": "Stack Exchange",
}
KNOWN_HOST = re.compile(rf"(?<![a-z0-9])(?:[a-z0-9]+\.)*(?:{'|'.join(map(re.escape, NAMES))})\b")
ANY_HOST = re.compile(r"(?:[a-z0-9][a-z0-9-]*+\.)+(?:com|net|org)")
NO_SITE = (
    "The dump does not name its site, so the links that its licence requires are missing. "
    "Name its folder after the site, such as stackoverflow.com, or give --forum."
)
# The first day of each licence, for older dumps, whose rows do not name theirs.
LICENSES = (("2018-05-02", "CC BY-SA 4.0"), ("2011-04-08", "CC BY-SA 3.0"), ("", "CC BY-SA 2.5"))


def site_of(file: str) -> str:
    """The files do not name their site, but their archive and its folder do. Failing that, this
    gives the folder after a space, which keeps the rows of two unnamed sites apart."""
    path = PurePath(os.path.abspath(file))  # noqa: PTH100 (a member of an archive has no real path)
    if ANY_HOST.fullmatch(folder := path.parent.name.lower()) and not KNOWN_HOST.search(folder):
        return folder
    hosts: list[str] = KNOWN_HOST.findall(str(path).lower())
    return hosts[-1] if hosts else f" {path.parent}"


def license_of(row: Row) -> str:
    written = row.get("LastEditDate") or row.get("CreationDate", "9")
    return row.get("ContentLicense") or next(name for day, name in LICENSES if written >= day)


def with_addresses(thread: Thread) -> Thread:
    """Links are kept without their host until here, since it may come from --forum."""
    host = thread.forum

    def absolute(url: str | None) -> str | None:
        if url and url.startswith("/"):
            return host and f"https://{host}{url}"
        return url

    posts = tuple(
        replace(post, url=absolute(post.url), author_url=absolute(post.author_url))
        for post in thread.posts
    )
    site = NAMES.get(host) or f"Stack Exchange ({host})" if host else "Stack Exchange"
    warnings = (
        thread.warnings if host or NO_SITE in thread.warnings else (*thread.warnings, NO_SITE)
    )
    return replace(thread, url=absolute(thread.url), posts=posts, site=site, warnings=warnings)

"""Which repository and thread an object belongs to, going by the URLs in it."""

import re
from typing import NamedTuple

from summarizer.sources.json_values import Json, as_text

# The API's addresses are api.github.com/repos/…, or HOST/api/v3/repos/… on a company's own server.
URL = re.compile(
    r"https?://(?:api\.)?(?P<host>[\w.-]+(?::\d+)?)(?:(?:/api/v3)?/repos)?"
    r"/(?P<repository>[\w.-]+/[\w.-]+)/(?P<kind>issues|pull|discussions)s?/(?P<number>[1-9]\d{0,14})"
    r"/?(?:#(?P<anchor>[\w-]+))?"
)


class Address(NamedTuple):
    repository: str  # With its host.
    kind: str  # "issues", "pull" or "discussions".
    number: int
    anchor: str = ""

    @property
    def forum(self) -> str:
        """GitHub ignores the letter case of a repository's name."""
        return self.repository.lower()

    @property
    def url(self) -> str:
        anchor = f"#{self.anchor}" if self.anchor else ""
        return f"https://{self.repository}/{self.kind}/{self.number}{anchor}"


def address_of(value: Json) -> Address | None:
    for key in ("html_url", "url", "issue_url"):
        if key in value and (url := URL.fullmatch(as_text(value[key]))):
            repository = f"{url['host']}/{url['repository']}"
            return Address(repository, url["kind"], int(url["number"]), url["anchor"] or "")
    return None

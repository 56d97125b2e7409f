"""The forum that a user names, and the credentials that may be sent to it."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass

import httpx2

from summarizer.errors import UsageError

KEY_VARIABLE = "DISCOURSE_API_KEY"
USER_VARIABLE = "DISCOURSE_API_USERNAME"

# People paste the page that they have open, so its route is told from the forum's own folder.
ROUTE = re.compile(
    r"(?P<folder>.*?)"
    r"(?:/c/(?P<category>.+?)(?:/l/\w+)?|(?P<topic>/t/.+)|/latest|/categories|/top)?(?:\.json)?/*"
)


@dataclass(frozen=True)
class ForumAddress:
    root: httpx2.URL  # It ends in a slash, so that a route can be joined to it.
    category: str | None = None

    @property
    def forum(self) -> str:
        """The host and subfolder, as entries name a forum."""
        return self.root.netloc.decode() + self.root.path.rstrip("/")

    def owns(self, url: httpx2.URL) -> bool:
        """Another port or a step down to http is another server, as it is for a browser."""
        root = self.root
        return (url.host, url.port) == (root.host, root.port) and url.scheme in (
            root.scheme,
            "https",
        )


def parse_address(text: str) -> ForumAddress:
    text = text.strip()
    advice = "Give the forum's address, such as https://discuss.pytorch.org."
    try:
        url = httpx2.URL(text if "://" in text else f"https://{text}")
    except httpx2.InvalidURL:
        raise UsageError(f"That is not a URL. {advice}") from None
    if url.userinfo or "api_key" in url.params:
        raise UsageError(f"Leave credentials out of the URL. Put an API key in {KEY_VARIABLE}.")
    route = ROUTE.fullmatch(url.path)
    if url.scheme not in ("http", "https") or not url.host or not route:
        raise UsageError(f"That is not a web address. {advice}")
    root = url.copy_with(path=route["folder"] + "/", query=None, fragment=None)
    if route["topic"]:
        raise UsageError(f"That is the address of one topic. Give the forum's: {root}")
    return ForumAddress(root, route["category"])


def credentials(address: ForumAddress, environment: Mapping[str, str]) -> dict[str, str]:
    """The headers that carry the API key, or none."""
    headers = {}
    for header, variable in (("Api-Key", KEY_VARIABLE), ("Api-Username", USER_VARIABLE)):
        value = environment.get(variable, "").strip()
        # The HTTP library would refuse such a value too, but its message would quote it.
        if not value.isprintable():
            raise UsageError(f"{variable} holds a line break or a control character.")
        if value:
            headers[header] = value
    if "Api-Key" not in headers:
        return {}
    if address.root.scheme == "http" and not _is_loopback(address.root.host):
        raise UsageError(f"Over http, anyone on the way could read {KEY_VARIABLE}. Use https.")
    return headers


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

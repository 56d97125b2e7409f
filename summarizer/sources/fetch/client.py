"""Polite requests to a forum: paced, retried, and within what robots.txt allows."""

import json
import logging
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version

import httpx2
import tenacity
from protego import Protego

from summarizer.errors import RunStopped
from summarizer.retry_after import retry_after
from summarizer.sources import limits
from summarizer.sources.fetch.address import ForumAddress
from summarizer.sources.json_values import Json, as_number, as_object

logger = logging.getLogger(__name__)

AGENT = "discourse-summarize"
# Discourse allows an address 200 requests a minute and 50 in ten seconds, and an admin key 60.
ANONYMOUS_RPM = 150
KEYED_RPM = 50
TIMEOUT = 60.0
ATTEMPTS = 4
RATE_LIMITED_ATTEMPTS = 10
LONGEST_WAIT = 600.0
REDIRECTS = 5
HIGHEST_PORT = 65535
BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=60)


class NoAnswer(RunStopped):
    """One request has failed, which need not mean that the next will."""


class Disallowed(RunStopped):
    """robots.txt forbids the request."""


@dataclass(frozen=True)
class ForumReply:
    url: httpx2.URL
    status: int
    headers: httpx2.Headers
    body: bytes

    @cached_property
    def data(self) -> Json:
        """Empty unless the body is a JSON object."""
        try:
            return as_object(json.loads(self.body))
        except (ValueError, RecursionError):
            return {}

    @property
    def pause_asked(self) -> float:
        """Some of Discourse's limits give their seconds only in the body."""
        in_body = as_number(as_object(self.data.get("extras")).get("wait_seconds"))
        return retry_after(self.headers) or in_body


class Busy(Exception):
    def __init__(self, reply: ForumReply) -> None:
        super().__init__(f"HTTP {reply.status}")
        self.reply = reply


class ForumClient:
    def __init__(
        self, address: ForumAddress, credentials: dict[str, str], *, rpm: float | None
    ) -> None:
        self.address = address
        self.has_key = bool(credentials)
        self.requests = 0
        self._credentials = httpx2.Headers(credentials, encoding="utf-8")
        self._pace_is_given = rpm is not None
        self._interval = 60 / (rpm or (KEYED_RPM if credentials else ANONYMOUS_RPM))
        self._last_start = -float("inf")
        self._robots: dict[httpx2.URL, Protego] = {}
        self._http = httpx2.Client(
            headers={"User-Agent": f"{AGENT}/{version(AGENT)}", "Accept": "application/json"},
            timeout=TIMEOUT,
        )

    def close(self) -> None:
        self._http.close()

    def get(self, route: str | httpx2.URL, *, with_key: bool = True) -> ForumReply:
        """Any reply but a redirect, a rate limit or a server's error."""
        send = partial(self._send_if_allowed, with_key=with_key)
        return self._follow(self.address.root.join(route), send)

    def _follow(self, url: httpx2.URL, send: Callable[[httpx2.URL], ForumReply]) -> ForumReply:
        """The HTTP library would carry the key to another host, so redirects are followed here."""
        for _ in range(REDIRECTS + 1):
            reply = send(url)
            if not (300 <= reply.status < 400 and "location" in reply.headers):
                return reply
            url = _redirect_target(reply)
        raise NoAnswer(f"{url} redirects without end.")

    def _send_if_allowed(self, url: httpx2.URL, *, with_key: bool) -> ForumReply:
        if not self._robots_for(url).can_fetch(str(url), AGENT):
            raise Disallowed(
                f"The site's robots.txt forbids {url}. Ask its owners for a dump, or to allow "
                f"the user agent {AGENT}. Discourse forbids everything, even with an API key, "
                "while its setting allow_index_in_robots_txt is off."
            )
        return self._send(url, self._credentials if with_key and self.address.owns(url) else None)

    def _robots_for(self, url: httpx2.URL) -> Protego:
        place = url.join("/robots.txt")
        if place not in self._robots:
            reply = self._follow(place, self._send)
            text = reply.body.decode("utf-8-sig", "replace") if reply.status == 200 else ""
            robots = self._robots[place] = Protego.parse(text)
            delay = robots.crawl_delay(AGENT) or 0
            if delay > self._interval and not self._pace_is_given:
                logger.info("robots.txt asks for %g s between requests.", delay)
                self._interval = delay
        return self._robots[place]

    def _send(self, url: httpx2.URL, headers: httpx2.Headers | None = None) -> ForumReply:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((Busy, httpx2.RequestError)),
            stop=_out_of_attempts,
            wait=self._pause,
            reraise=True,
        )
        try:
            return retrying(self._send_once, url, headers)
        except (Busy, httpx2.RequestError, httpx2.InvalidURL, ValueError) as error:
            if _is_rate_limit(error):
                raise RunStopped("The forum keeps asking to slow down. Lower --rpm.") from None
            raise NoAnswer(f"Cannot get {url}: {str(error) or type(error).__name__}") from None

    def _pause(self, attempt: tenacity.RetryCallState) -> float:
        error = attempt.outcome and attempt.outcome.exception()
        asked = error.reply.pause_asked if isinstance(error, Busy) else 0
        if asked > LONGEST_WAIT:
            raise RunStopped(f"The forum asks for a pause of {asked:,.0f} s. Fetch again later.")
        if asked:
            logger.info("The forum asks for a pause of %.0f s.", asked)
        return max(asked, BACKOFF(attempt))

    def _send_once(self, url: httpx2.URL, headers: httpx2.Headers | None) -> ForumReply:
        time.sleep(max(0.0, self._last_start + self._interval - time.monotonic()))
        self._last_start = time.monotonic()
        self.requests += 1
        request = self._http.build_request("GET", url, headers=headers)
        body = bytearray()
        with closing(self._http.send(request, stream=True)) as response:
            for block in response.iter_bytes():
                body += block
                if len(body) > limits.TOPIC_SIZE:
                    raise NoAnswer(f"{url} is over {limits.TOPIC_SIZE // limits.MEGABYTE} MB.")
        reply = ForumReply(url, response.status_code, response.headers, bytes(body))
        if reply.status == 429 or reply.status >= 500:
            raise Busy(reply)
        return reply


def _redirect_target(reply: ForumReply) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, ValueError):
        url = reply.url.join(reply.headers["location"])
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) <= HIGHEST_PORT:
            return url
    raise NoAnswer(f"{reply.url} redirects to something that is no web address.")


def _is_rate_limit(error: BaseException | None) -> bool:
    return isinstance(error, Busy) and error.reply.status == 429


def _out_of_attempts(attempt: tenacity.RetryCallState) -> bool:
    limited = _is_rate_limit(attempt.outcome.exception() if attempt.outcome else None)
    return attempt.attempt_number >= (RATE_LIMITED_ATTEMPTS if limited else ATTEMPTS)

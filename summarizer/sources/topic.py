"""One merged topic. Only `to_thread` parses HTML, so an unchanged topic is cheap to skip."""

import hashlib
import html
import re
from dataclasses import dataclass

from summarizer.errors import ThreadFailed
from summarizer.sources.copies import HTML, Copy
from summarizer.sources.formats import FORMATS, with_addresses
from summarizer.sources.masking import mask_secrets
from summarizer.thread import Identity, Post, Thread

TAG = re.compile(r"<[^<>]*+>")
LINK_TARGET = re.compile(r'href="([^"]*+)"')


@dataclass(frozen=True, slots=True)
class Topic:
    _copy: Copy

    def __repr__(self) -> str:
        return f"Topic({self._copy.topic_id}, source={self.source!r})"

    @property
    def identity(self) -> Identity:
        copy = self._copy
        first = copy.posts[0]
        asked_at = first.created_at if first.number == 1 else ""
        return Identity(
            topic_id=copy.topic_id,
            forum=copy.forum or None,
            created_at=copy.created_at or asked_at or None,
            title=mask_secrets(copy.title or copy.slug.replace("-", " ")),
        )

    @property
    def source(self) -> str:
        return self._copy.source

    @property
    def accepted_posts(self) -> tuple[int, ...]:
        """Only those that the dump holds."""
        return tuple(post.number for post in self._copy.posts if post.number in self._copy.accepted)

    @property
    def fingerprint(self) -> str:
        copy = self._copy
        withdrawn = sorted({number for _, number in copy.withdrawn})
        parts = [
            ascii((copy.title, copy.forum, self.accepted_posts, self._lacks_posts(), withdrawn))
        ]
        for post in copy.posts:
            parts += [f"{post.number} {post.reply_to} {len(post.body)} {post.author}", post.body]
        return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:32]

    def without_marks(self) -> "Topic":
        return Topic(self._copy._replace(accepted=()))

    def matches(self, pattern: re.Pattern[str]) -> bool:
        """Searches the title, and each public post's text and link targets."""
        if pattern.search(self._copy.title):
            return True
        for post in self._copy.posts:
            text = post.body
            if post.form == HTML:
                text = html.unescape("\n".join([TAG.sub("", text), *LINK_TARGET.findall(text)]))
            if pattern.search(text):
                return True
        return False

    def to_thread(self) -> Thread:
        from summarizer.sources.text.posts import texts_of  # Loads beautifulsoup4.

        copy, identity = self._copy, self.identity
        host = copy.forum.partition("/")[0]
        try:
            texts = texts_of(copy.posts, host, has_bbcode=FORMATS[copy.platform].has_bbcode)
        except Exception as error:  # One post that upsets a parser must not end a forum's run.
            raise ThreadFailed(f"A post cannot be read ({type(error).__name__}).") from error
        posts = tuple(
            Post(
                number=post.number,
                text=text,
                author=mask_secrets(post.author),
                created_at=post.created_at or None,
                updated_at=post.updated_at or None,
                reply_to=post.reply_to or None,
                likes=post.likes,
                staff=post.staff,
                trust_level=post.trust_level,
                edited=post.version > 1,
                accepted=post.number in copy.accepted,
                url=post.url or None,
                author_url=post.author_url or None,
            )
            for post, text in zip(copy.posts, texts, strict=True)
        )
        title_had_secret = copy.title and copy.title != identity.title  # The slug repeats it.
        thread = Thread(
            topic_id=copy.topic_id,
            title=identity.title,
            posts=posts,
            forum=identity.forum,
            slug=None if title_had_secret else copy.slug or None,
            created_at=identity.created_at,
            complete=not self._lacks_posts(),
            withdrawn=tuple(sorted({number for _, number in copy.withdrawn})),
            source=copy.source,
            warnings=copy.warnings,
            platform=copy.platform,
            url=copy.url or None,
            site=copy.site or None,
            license=copy.license or None,
            views=copy.views,
            category=copy.category or None,
            tags=copy.tags,
        )
        return with_addresses(thread)

    def _lacks_posts(self) -> bool:
        copy = self._copy
        seen = copy.numbers()
        numbers = set(seen.values())
        if copy.partial or 1 not in numbers:
            return True
        if copy.stream and min(seen) > 0:
            return not seen.keys() >= set(copy.stream)
        expected = len(copy.stream) or copy.posts_count
        # With nothing to count against, a skipped number may be a post that was not saved.
        return len(numbers) < (expected or (max(numbers) if copy.loose else 0))

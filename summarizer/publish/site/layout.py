"""The parts that every page is put together from, and where each page lives under docs/."""

import json
import re
from collections.abc import Iterable

from summarizer.articles import Article
from summarizer.messages import without_controls
from summarizer.publish.prose import NOTE
from summarizer.publish.site import safe_markdown as safe
from summarizer.thread import lines_of

Section = tuple[str, str]  # A heading and its text. One without text is left out.

DESCRIPTION_LENGTH = 160  # Search engines show about this many characters.

_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?:https?:)?/[^()\s]*\)")
_BLOCK_START = re.compile(r"```|[-|>] |\d+\. ")
# Themes put a page's title into their HTML, attributes included, without escaping it.
_UNSAFE_IN_THEMES = re.compile(r'[<>"]|&(?=#|\w+;)|\{(?=[{%#])')
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def page_name(folder: str, subject_id: str) -> str:
    return f"{folder}/" + re.sub(r"[^\w-]", "_", subject_id, flags=re.ASCII) + ".md"


def article_link(article: Article, root: str) -> str:
    """`root` is the way from the page that holds the link back to docs/."""
    return f"[{safe.text(article.title)}]({root}{page_name('articles', article.id)})"


def page(title: str, lead: Iterable[str], sections: Iterable[Section] = (), **meta: object) -> str:
    """`title` is plain text, and `meta` goes into the front matter. The rest is safe Markdown."""
    # JSON is YAML, and far quicker to write than through a YAML library.
    front = [
        f"{name}: {json.dumps(_for_themes(value), ensure_ascii=False)}"
        for name, value in {"title": title, **meta}.items()
    ]
    body = (f"## {heading}\n\n{text}" for heading, text in sections if text)
    return blocks(["\n".join(["---", *front, "---"]), f"# {safe.text(title)}", *lead, *body]) + "\n"


def blocks(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def item(prose: str, forum: str | None = None) -> str:
    """Prose as one item of a list."""
    return safe.markdown("- " + prose.strip().replace("\n", "\n  "), forum)


def labelled(label: str, text: str) -> str:
    """The label shares its line with the text, unless that starts with a block of its own."""
    gap = "\n\n" if _BLOCK_START.match(text) else " "
    return text and f"**{safe.text(label)}:**{gap}{text}"


def note_section(*notes: str | None) -> Section:
    return "Note from the team", blocks(safe.markdown(n, parser=NOTE) for n in notes if n)


def opening(*texts: str | None, length: int = DESCRIPTION_LENGTH) -> str:
    """The start of some prose as one plain line, without its code blocks and links' addresses."""
    lines = (line for text in texts for line, in_code in lines_of(text or "") if not in_code)
    plain = _LINK.sub(r"\1", " ".join(lines)[: 10 * length]).replace("`", "")
    words = " ".join(without_controls(plain, " ").split())
    return words if len(words) <= length else f"{words[:length].rsplit(' ', 1)[0]} …"


def _for_themes(value: object) -> object:
    match value:
        case float():
            return round(value, 3)
        case str():
            text = _UNSAFE_IN_THEMES.sub(lambda match: f"&#{ord(match.group())};", value)
            return _UNSAFE_IN_YAML.sub(" ", text)
        case tuple():
            return [_for_themes(each) for each in value]
        case dict():
            return {name: _for_themes(each) for name, each in value.items()}
    return value

"""BBCode that the forum left unrendered, as it does in posts imported from other software.

Only pairs of tags count: a lone `[i]` or `[code]` is far more often an index.
"""

import re

from summarizer.sources.text.markers import QUOTE, UNQUOTE, CodeStash, link

CODE_TAG = re.compile(r"\[(/?)code(?:=[\"“]?([\w+#-]{0,20})[\"”]?)?\]", re.IGNORECASE)
TAG = re.compile(
    r"\[(/?)(quote|url|img|[bius]|color|size|font|center|spoiler|details|list|ul|ol|li|video|poll)"
    r"(?:[= ]([^\[\]\n]{0,500}+))?\]",
    re.IGNORECASE,
)
URL = re.compile(r"\[url=([^\[\]\s]{1,2000}+)\]([^\[\]\n]{0,500}+)\[/url\]", re.IGNORECASE)
IMAGE = re.compile(r"\[img[^\[\]]{0,40}+\][^\[\]\s]{0,2000}+\[/img\]", re.IGNORECASE)
CLOSERS_AT_END = re.compile(r"(?:\[/(?:code|quote|spoiler)\]\s*+){1,3}\Z", re.IGNORECASE)
OPENER = re.compile(r"\[(?:code|quote)[=\]]", re.IGNORECASE)
STRAY_CLOSER = re.compile(r"^\[/code\]$", re.IGNORECASE | re.MULTILINE)
BLANK_LINES = re.compile(r"\n{3,}")
REPLACEMENTS = {
    "quote": (QUOTE, UNQUOTE),
    "poll": (f"\n\n[poll]{QUOTE}", UNQUOTE),
    "s": ("~~", "~~"),
    "li": ("\n- ", ""),
}
# The forum took the code for prose and prettified it.
TYPOGRAPHY = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "–": "--", "…": "..."})


def code_block(code: str, language: str, stash: CodeStash) -> str:
    """The forum misses a closing tag that shares a line with code, so that its block may hold
    that tag, and then prose and further blocks as well."""
    first = CODE_TAG.search(code) if "[/" in code else None
    if first and first[1] and CODE_TAG.search(code, first.end()):
        *_, last = CODE_TAG.finditer(code)
        return f"\n[code={language}]{code}{'' if last[1] else '[/code]'}\n"
    closers = CLOSERS_AT_END.search(code, max(0, len(code) - 60))
    if not closers or OPENER.search(code):
        return stash.block(code, language)
    return stash.block(code[: closers.start()], language) + closers[0]


def convert(text: str, stash: CodeStash) -> str:
    if "[/" not in text:
        return text
    text = _code_blocks(text, stash)
    text = STRAY_CLOSER.sub("", text)
    text = IMAGE.sub("[image]", text)
    text = URL.sub(lambda tag: link(tag[2], tag[1].strip("\"'“”")), text)
    return _other_pairs(text)


def _code_blocks(text: str, stash: CodeStash) -> str:
    pieces, done = [], 0
    opener: re.Match[str] | None = None
    for tag in CODE_TAG.finditer(text):
        if not tag[1]:
            # `names[code]` in the prose before a block must not open it.
            follows_word = opener and text[opener.start() - 1 : opener.start()].isalnum()
            if not opener or (follows_word and not text[tag.start() - 1].isalnum()):
                opener = tag
        elif opener:
            inside = text[opener.end() : tag.start()]
            code = BLANK_LINES.sub("\n\n", stash.plain(inside.translate(TYPOGRAPHY)))
            in_sentence = text[tag.end() : tag.end() + 1].strip("\n[") and "\n" not in code
            marker = stash.inline(code) if in_sentence else stash.block(code, opener[2] or "")
            # A quotation may begin or end inside the code.
            boundaries = "".join(re.findall(f"[{QUOTE}{UNQUOTE}]", inside))
            pieces += [text[done : opener.start()], marker, boundaries]
            done, opener = tag.end(), None
    return "".join(pieces) + text[done:]


def _other_pairs(text: str) -> str:
    pieces, done = [], 0
    waiting: dict[str, list[int]] = {}
    for tag in TAG.finditer(text):
        name = tag[2].lower()
        pieces += [text[done : tag.start()], tag[0]]
        done = tag.end()
        if not tag[1]:
            waiting.setdefault(name, []).append(len(pieces) - 1)
        elif waiting.get(name):
            pieces[waiting[name].pop()], pieces[-1] = REPLACEMENTS.get(name, ("", ""))
    return "".join(pieces) + text[done:]

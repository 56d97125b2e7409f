"""What GitHub's bots, issue templates and notification mails wrote, and no person did."""

import re

from summarizer.sources.json_values import Json
from summarizer.thread import lines_of

# `gh` does not say which commenters are bots, and some bots have ordinary accounts. A bare "bot"
# at the end of a name is not enough: Talbot and Abbot are people.
BOT_NAME = re.compile(
    r"app/.+|.+\[bot\]|.+[-_](?:ro)?bot|(?:google|pytorch|pytorchmerge|elastic)bot|github-actions"
    r"|stale|lock|no-response|dependabot|renovate|codecov(?:-commenter|-io)?|coveralls|mergify"
    r"|netlify|vercel|claassistant|(?:tensorflow|google-ml-)butler",
    re.IGNORECASE,
)
REMINDER = re.compile(
    r"\s*+(?:This (?:issue|thread|discussion) (?:has been|was|is being) automatically "
    r"(?:marked|closed|locked)|This issue is stale because|[^\n]{0,80}It has been \d+ days with no)"
)

HEADING = re.compile(r"(#{1,6}) .*|\*\*[^*]+\*\*:?")
INSTRUCTION = "<!-- -->"
UNFILLED = re.compile(
    rf"{INSTRUCTION}|_No response_|A clear and concise description of [^.]+\.( Ex\. .*)?"
)
PLEDGE = re.compile(
    r"[-*] \[[ xX]\] (?:Yes, )?I(?: have|'ve|’ve| am|'m)? (?:already )?"
    r"(?:searched|read|agree|understand|willing|(?:checked|confirmed) (?:that )?(?:the )?"
    r"(?:existing|this issue|issues|docs|documentation|FAQ))\b.*"
)
COPIED_IN = re.compile(r"cc(?: @[\w/-]+)+")
# Code is matched too, so that a comment inside it is passed over. So is an unclosed comment.
CODE_OR_COMMENT = re.compile(
    r"^ {0,3}(?:(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:(?P=fence)|\Z)"
    r"|<!--.*?(?:(?P<closed>-->)|\Z))",
    re.DOTALL | re.MULTILINE,
)
OWN_ELEMENT = re.compile(r"</?(?:[a-z]++-[a-z-]++|input)(?:\s[^<>]*+)?>")
MENTION_LINK = re.compile(r'<a [^<>]{0,500}?class="(?:user|team)-mention[^<>]*+>([^<>]*+)</a>')
UNFILLED_HTML = re.compile(r"<h\d[^<>]*+>[^<>]*+</h\d>\s*+<p[^<>]*+><em>No response</em></p>")
MAIL_FOOTER = re.compile(
    r"[> ]*+(?:You are receiving this because|Reply to this email directly|Message ID: <)"
)


def is_bot(user: Json, login: str, body: str) -> bool:
    flagged = user.get("is_bot") is True or "Bot" in (user.get("type"), user.get("__typename"))
    return flagged or bool(BOT_NAME.fullmatch(login) or REMINDER.match(body))


def without_template(markdown: str) -> str:
    """Drops instructions, unfilled fields and ticked pledges, and the headings left empty."""
    markdown = CODE_OR_COMMENT.sub(lambda it: INSTRUCTION if it["closed"] else it[0], markdown)
    kept: list[str] = []
    emptied = False
    for line, in_code in [*lines_of(markdown), ("# The end", False)]:
        bare = "" if in_code else line.strip()
        if UNFILLED.fullmatch(bare) or PLEDGE.fullmatch(bare) or COPIED_IN.fullmatch(bare):
            emptied = True
            continue
        if emptied and HEADING.fullmatch(bare):
            while kept and not kept[-1].strip():
                kept.pop()
            # A bold line may be the author's own, such as an error message, so it stays.
            if kept and kept[-1].startswith("#") and HEADING.fullmatch(kept[-1]):
                kept.pop()
            kept.append("")
        emptied = emptied and not line.strip()
        kept.append(line)
    return "\n".join(kept[:-1])


def without_decoration(rendered: str) -> str:
    """GitHub's HTML has elements of its own, and links each mention to a profile."""
    return MENTION_LINK.sub(r"\1", OWN_ELEMENT.sub("", UNFILLED_HTML.sub("", rendered)))


def without_mail_footer(markdown: str) -> str:
    """A reply by mail ends with GitHub's footer, whose link would unsubscribe its reader."""
    kept: list[str] = []
    in_footer = False
    for line, in_code in lines_of(markdown):
        if not in_code and MAIL_FOOTER.match(line):
            in_footer = True
            if kept and kept[-1].strip("> ") == "—":
                kept.pop()
        in_footer = in_footer and bool(line.strip())
        if not in_footer:
            kept.append(line)
    return "\n".join(kept)

"""What a model is shown of an entry, and what code can disprove in a statement made from it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from summarizer.articles.members import Member, brief
from summarizer.verify.refusals import refusals_of
from summarizer.verify.source_text import SourceText

FIX_CHARACTERS, OTHER_CHARACTERS = 1500, 400
MOST_ITEMS = 5  # Of an entry's steps of diagnosis, and of its failed attempts.

_COUNT = re.compile(
    r"(?i)\b(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|most|many|all|several)"
    r" (?:of (?:the |these )?)?(?:threads?|users|people|askers|reports)\b"
    r"|\b(?:most|many) cases\b"
)
# Code is matched as well as bold text, so that no stars inside it are taken for marks.
_CODE_OR_BOLD = re.compile(
    r"(?P<ticks>`+)[\s\S]*?(?P=ticks)"
    r"|(?<![\w*])\*\*(?![\s/])(?P<bold>(?:`[^`\n]+`|[^*`\n])+)(?<![\s/])\*\*(?![\w*])"
)


def described(member: Member) -> str:
    """All that a model is shown of an entry but its failed attempts, which a request numbers."""
    lines = {
        "Title": member.title,
        "Problem": member.problem if member.problem != member.title else None,
        "Error": member.main_error and member.main_error.text,
        "Versions": ", ".join(f"{each.name} {each.version}" for each in member.environment),
        "Cause": member.root_cause,
        "Diagnosis": " / ".join(member.diagnosis[:MOST_ITEMS]),
    }
    shown = [f"{name}: {brief(text, OTHER_CHARACTERS)}" for name, text in lines.items() if text]
    if member.fix and member.has_fix:
        # Its lines are indented, so that none can pass for the start of another thread.
        fix = member.fix[:FIX_CHARACTERS].replace("\n", "\n  ")
        shown.append(f"Fix: {fix}{' […]' * (len(member.fix) > FIX_CHARACTERS)}")
    return "\n".join(shown)


def attempts_of(member: Member) -> list[str]:
    return [brief(text, OTHER_CHARACTERS) for text in member.failed_attempts[:MOST_ITEMS]]


def source_text(members: Iterable[Member]) -> str:
    return "\n".join(text for each in members for text in (described(each), *attempts_of(each)))


def faults_of(text: str, sources: Sequence[Member]) -> Iterator[str]:
    """Names, flags, numbers and links must be in the sources. Ordinary words need not be, as in
    a translation, since it takes the check to judge their sense."""
    # A forum's address often names its product, which its members need not name.
    source = "\n".join([source_text(sources), *(each.forum or "" for each in sources)])
    yield from (each.reason for each in refusals_of(text, SourceText(source), translated=True))
    if (count := _COUNT.search(text)) and count[0].lower() not in source.lower():
        yield f'"{count[0]}" is a count'


def without_bold(text: str, source: str) -> str:
    """Pages show stars as they are, so the marks of a model's own emphasis are dropped. Stars that
    it copied from the entries are the users' text, and stay."""
    return _CODE_OR_BOLD.sub(
        lambda found: found["bold"] if found["bold"] and found[0] not in source else found[0], text
    )

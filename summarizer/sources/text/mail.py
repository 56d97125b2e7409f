"""The earlier mail that a reply by e-mail carries along, which is not its author's words."""

import re

from summarizer.sources.text.markers import quoted

# A mail program's line above a quotation. It names a date, which "as Ana wrote:" does not.
_ATTRIBUTION = (
    r"(?:On|Am|Le|El|Il|Em|Op|在) ?(?=[^\n]{0,40}\d)[^\n]{5,200}?\n?[^\n]{0,80}?"
    r"(?:wrote|schrieb[^\n:]{0,99}|a écrit|escribió|ha scritto|escreveu|schreef[^\n:]{0,99}|写道)"
    r"\s?[:：]"
)
ENDS_IN_ATTRIBUTION = re.compile(rf"^{_ATTRIBUTION}\s*+\Z", re.MULTILINE)
ATTRIBUTION_SIZE = 400
# Below one of these lines, the earlier mail runs to the end of the post without any mark.
SEPARATOR = re.compile(
    r"^(?:[-—–_]{1,20}+ ?(?:Original|Replied) Message ?[-—–_]{1,20}+ *+$"
    r"|From: [^\n]{1,200}+\n++Sent: [^\n]{1,99}+\n++To: )",
    re.MULTILINE | re.IGNORECASE,
)


def introduces_mail(text: str) -> bool:
    return bool(ENDS_IN_ATTRIBUTION.search(text[-ATTRIBUTION_SIZE:]))


def with_trailing_mail_quoted(text: str) -> str:
    """A post that starts with a mail is passing it on, so there it counts as the post."""
    separator = SEPARATOR.search(text) if "Sent: " in text or "essage" in text else None
    if not separator or not text[: separator.start()].strip():
        return text
    return text[: separator.start()] + quoted(text[separator.start() :])

"""What an author only repeats: an earlier post, or the mail that an e-mailed reply carries."""

import re

from summarizer.sources.masking import mask_secrets
from summarizer.sources.text.markers import quoted

# What copying from a rendered page loses or alters. Operators count: `a - b` corrects `a + b`.
UNCOPIED = re.compile(
    r"\]\([^\s()]{1,2000}+\)|\[image\]|:[a-z_]{2,40}+:|^```.*+|^[ >]*+(?:-|\d{1,3}\.) "
    r"""|^>++|[\s`"'“”‘’\[\]~.,?]++""",
    re.MULTILINE,
)
OMISSION = re.compile(r"\n|…|\.\.\.")
SHORTEST_REPEAT = 8  # An output such as "False" recurs by chance.
# Both limits are in characters. They keep the work in proportion to the thread's length.
RECENT_SIZE = 200_000
SEARCH_BUDGET = 100_000_000  # For one post.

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


class EarlierPosts:
    """What an author may be repeating: the question, and the latest replies."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._question = ""
        self._recent = ""
        self._included = 0
        self._budget = SEARCH_BUDGET

    def contain(self, text: str) -> bool:
        """Every line must be there: a copy with one line changed is a correction."""
        if not self.texts:
            return False
        self._catch_up()
        lines = [line for line in map(_essence, OMISSION.split(mask_secrets(text))) if line]
        if sum(map(len, lines)) < SHORTEST_REPEAT:
            return False
        for line in lines:
            self._budget -= len(self._question) + len(self._recent)
            if self._budget < 0 or (line not in self._question and line not in self._recent):
                return False
        return True

    def _catch_up(self) -> None:
        if self._included < len(self.texts):
            added = list(map(_essence, self.texts[self._included :]))
            if not self._included:
                self._question = added.pop(0)
            self._recent = (self._recent + "".join(added))[-RECENT_SIZE:]
            self._included, self._budget = len(self.texts), SEARCH_BUDGET


def introduces_mail(text: str) -> bool:
    return bool(ENDS_IN_ATTRIBUTION.search(text[-ATTRIBUTION_SIZE:]))


def with_trailing_mail_quoted(text: str) -> str:
    """A post that starts with a mail is passing it on, so there it counts as the post."""
    separator = SEPARATOR.search(text) if "Sent: " in text or "essage" in text else None
    if not separator or not text[: separator.start()].strip():
        return text
    return text[: separator.start()] + quoted(text[separator.start() :])


def _essence(text: str) -> str:
    return UNCOPIED.sub("", text).lower()

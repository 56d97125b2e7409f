"""The edit form's fields as they were typed, so that a refused edit can be shown again."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

from summarizer.entry import STATUSES, Entry
from summarizer.kb.edits import Edit, InvalidEdit

POST_NUMBERS = re.compile(r"[\s,;#]*+(?:[0-9]{1,9}+(?![0-9])[\s,;#]*+)*+")


@dataclass(frozen=True, slots=True, kw_only=True)
class Form:
    status: str = ""
    fix_posts: str = ""
    root_cause: str = ""
    fix: str = ""
    note: str = ""

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(
            status=entry.status,
            fix_posts=", ".join(map(str, entry.fix_posts)),
            root_cause=entry.root_cause or "",
            fix=entry.fix or "",
            note=entry.review.note or "",
        )

    @classmethod
    def read(cls, form: Mapping[str, str]) -> Self:
        typed = {field.name: form.get(field.name, "") for field in fields(cls)}
        return cls(**{name: text.replace("\r\n", "\n") for name, text in typed.items()})

    def edit(self) -> Edit:
        status = next((status for status in STATUSES if status == self.status), None)
        if status is None:
            raise InvalidEdit({"status": "Choose a status."})
        if not POST_NUMBERS.fullmatch(self.fix_posts):
            raise InvalidEdit({"fix_posts": "Give post numbers, best first, such as 4, 2."})
        return Edit(
            status=status,
            root_cause=self.root_cause.strip() or None,
            fix=self.fix.rstrip().lstrip("\n") or None,
            fix_posts=tuple(dict.fromkeys(map(int, re.findall(r"\d+", self.fix_posts)))),
        )

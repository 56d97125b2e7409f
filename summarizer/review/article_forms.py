"""The forms in which the keeper rewrites an article or one of its remedies."""

import json
from dataclasses import dataclass, replace

from flask import request

from summarizer.articles import Remedy
from summarizer.articles.keeper_view import KeeperView
from summarizer.articles.records import Part
from summarizer.errors import UsageError
from summarizer.kb.history import Conflict

MOST_CHECKS = 15


@dataclass(frozen=True, slots=True, kw_only=True)
class RewriteForm:
    subject: str  # The id of the article or the remedy.
    saved: dict[Part, str]
    typed: dict[Part, str]
    refusal: str | None = None

    @property
    def base(self) -> str:
        """Goes along with what is typed, so that another tab's change is noticed."""
        return json.dumps(self.saved)

    def posted(self) -> "RewriteForm":
        typed = {part: _clean(request.form.get(part, text)) for part, text in self.saved.items()}
        return replace(self, typed=typed)

    def changes(self) -> dict[Part, str]:
        """Only what the keeper has changed becomes the keeper's text."""
        try:
            base = dict(json.loads(request.form.get("base", self.base)))
        except (ValueError, TypeError):
            raise UsageError("The form is damaged. Save it again.") from None
        changed = {part: text for part, text in self.typed.items() if text != base.get(part)}
        if any(self.saved[part] not in (base.get(part), text) for part, text in changed.items()):
            raise Conflict(
                "This text has changed since you opened it, so nothing was saved. The page shows"
                " it as it is now, and the form holds what you typed."
            )
        return {part: text for part, text in changed.items() if text != self.saved[part]}


def overview_form(view: KeeperView) -> RewriteForm:
    article = view.article
    checks = (" ".join(each.text.split()) for each in article.diagnosis[:MOST_CHECKS])
    shown: dict[Part, str | None] = {
        "title": article.title,
        "summary": article.summary,
        "check": "\n".join(checks),
    }
    return _form(view, article.id, shown)


def remedy_form(view: KeeperView, remedy: Remedy) -> RewriteForm:
    shown: dict[Part, str | None] = {
        "title": remedy.title,
        "when": remedy.when,
        "cause": remedy.cause,
        "steps": remedy.text,
    }
    return _form(view, remedy.id, shown)


def _form(view: KeeperView, subject: str, shown: dict[Part, str | None]) -> RewriteForm:
    saved = {part: _clean(text or "") for part, text in (shown | view.rewritten(subject)).items()}
    return RewriteForm(subject=subject, saved=saved, typed=saved)


def _clean(text: str) -> str:
    return text.replace("\r\n", "\n").strip()

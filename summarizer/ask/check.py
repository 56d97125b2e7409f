"""`--check`: a second model reads the cited posts, and clears a doubt or makes it a refusal."""

from dataclasses import dataclass, replace
from typing import Self

from summarizer.ask.answers import CheckAnswer
from summarizer.ask.condense import MIN_BUDGET, condense
from summarizer.ask.declared_values import without_values_about
from summarizer.ask.drafting import (
    Draft,
    fallen_back,
    unconfirmed,
    with_evidence,
    with_warning,
    without_cause,
    without_doubts,
)
from summarizer.ask.extract import extract, in_cited_sentences
from summarizer.ask.prompt import filled_in, shipped_messages
from summarizer.ask.reader import PreparedThread
from summarizer.ask.step import Step, Verified, tokens_in
from summarizer.entry import Entry
from summarizer.llm.faults import AskFailed, NotCached
from summarizer.llm.model import Model
from summarizer.llm.request import Request
from summarizer.llm.tokens import Vocabulary
from summarizer.locate.locator import Located
from summarizer.thread import digest
from summarizer.verify.doubts import ABOUT_THE_POSTS

ANSWER_TOKENS = 300
CHECKED = ("fix", "root_cause", "status")


@dataclass(frozen=True, slots=True, kw_only=True)
class Checker:
    model: Model
    everything: bool  # Whether entries without a doubt are checked too.
    budget: int  # Most tokens of thread text.

    @property
    def settings(self) -> object:
        prompt = digest([message.content for message in shipped_messages("check")])
        return [self.model.name, self.everything, self.budget, prompt]

    def wants(self, entry: Entry) -> bool:
        if self.everything:
            return bool(entry.fix or entry.root_cause)
        return any(doubt.field in CHECKED for doubt in entry.doubts)

    def step_for(
        self, draft: Draft, prepared: PreparedThread, located: Located
    ) -> "CheckStep | None":
        if not self.wants(draft.entry):
            return None
        room = self.model.context - ANSWER_TOKENS
        return CheckStep(draft, prepared, located, self.model, self.budget, room)


@dataclass(frozen=True)
class CheckStep(Step[CheckAnswer, Draft]):
    draft: Draft
    prepared: PreparedThread
    located: Located
    model: Model
    budget: int
    most_prompt_tokens: int

    @property
    def vocabulary(self) -> Vocabulary:
        return self.model.vocabulary

    def asks(self) -> Model:
        return self.model

    def within(self, prompt_tokens: int) -> Self:
        return replace(self, most_prompt_tokens=prompt_tokens)

    def request(self) -> Request[CheckAnswer]:
        """The model is not told what is doubted, so that it judges every claim afresh."""
        entry = self.draft.entry
        claims = {
            "fix": entry.fix,
            "posts": ", ".join(f"post {number}" for number in entry.fix_posts),
            "root_cause": entry.root_cause,
            "confirmed": entry.confirmed_by == "asker",
        }
        templates = shipped_messages("check")
        bare = filled_in(templates, claims | {"title": entry.title, "thread": ""})
        overhead = tokens_in(bare, self.model.vocabulary)
        room = self.most_prompt_tokens - overhead
        budget = max(min(self.budget, room), MIN_BUDGET)
        quoted = (item.post for item in entry.evidence if item.field != "failed_attempts")
        cited = list(dict.fromkeys([*entry.fix_posts, *quoted]))
        shown = condense(self.located, (), budget, self.model.vocabulary.count, cited)
        return Request(
            messages=filled_in(templates, claims | shown.values),
            answer_type=CheckAnswer,
            max_tokens=ANSWER_TOKENS,
            prompt_tokens=overhead + shown.tokens,
        )

    def verify(self, answer: CheckAnswer) -> Verified[Draft]:
        return Verified(_settled(self.draft, answer, self.prepared, self.located))

    def fall_back(self, failure: AskFailed) -> Draft:
        if isinstance(failure, NotCached):
            raise failure
        reason = f"The check could not be made. {failure}"
        return replace(self.draft, entry=with_warning(self.draft.entry, reason), unchecked=reason)


def _settled(
    draft: Draft, answer: CheckAnswer, prepared: PreparedThread, located: Located
) -> Draft:
    """A claim on which the checking model is silent keeps its doubts."""
    entry, lost = draft.entry, []

    def is_cleared(field: str, kind: str) -> bool:
        of_fix = answer.posts_offer_a_fix if kind in ABOUT_THE_POSTS else answer.fix_is_faithful
        rulings = of_fix, answer.cause_is_faithful, answer.asker_confirms
        return bool(dict(zip(CHECKED, rulings, strict=True)).get(field))

    entry = entry.but(doubts=tuple(d for d in entry.doubts if not is_cleared(d.field, d.kind)))
    if entry.root_cause and answer.cause_is_faithful is False:
        warning = "The model's root cause failed the check, so it is left out."
        entry, lost = with_warning(without_cause(entry), warning), ["root_cause"]
    if entry.confirmed_by == "asker" and answer.asker_confirms is False:
        entry = unconfirmed(entry)
        entry = with_warning(without_doubts(entry, "status"), "The confirmation failed the check.")
    if entry.fix and False in (answer.fix_is_faithful, answer.posts_offer_a_fix):
        entry = _with_another_fix(without_doubts(entry, "fix"), answer, prepared.blank, located)
        entry, lost = fallen_back(entry, "the check").entry, [*lost, "fix"]
        draft = replace(draft, fell_back=True, support=1.0)
    return replace(draft, entry=without_values_about(lost, entry, prepared.prompt.fields))


def _with_another_fix(entry: Entry, answer: CheckAnswer, blank: Entry, located: Located) -> Entry:
    """The cited sentences if only the wording is at fault, and otherwise what the locator finds."""
    stands = answer.posts_offer_a_fix is not False
    if stands and (quoted := in_cited_sentences(entry, located)):
        return quoted
    other = extract(blank, located).entry
    refused_too = not stands and not set(other.fix_posts).isdisjoint(entry.fix_posts)
    if not other.fix or (refused_too and other.confirmed_by != "accepted_answer"):
        other = blank
    taken = "status", "confirmed_by", "fix", "fix_posts", "fix_origin", "fixed_at"
    entry = without_doubts(entry, "status").but(**{name: getattr(other, name) for name in taken})
    for field in ("fix", "confirmation"):
        entry = with_evidence(entry, field, [e for e in other.evidence if e.field == field])
    return entry

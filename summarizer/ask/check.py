"""The check stage: a model reads an entry against its posts, and what they do not bear out goes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from summarizer.ask.answers import CheckAnswer, FullAnswer
from summarizer.ask.condense import MIN_BUDGET, condense_for_check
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
from summarizer.declared_fields import DeclaredField
from summarizer.entry import WITH_FIX, Doubt, Entry
from summarizer.llm.faults import AskFailed
from summarizer.llm.model import Model
from summarizer.llm.request import Request
from summarizer.llm.tokens import Vocabulary
from summarizer.locate.locator import Located
from summarizer.thread import Thread, digest
from summarizer.verify.doubts import ABOUT_THE_POSTS

ANSWER_TOKENS = 300
# A dry run estimates with these.
USUAL_ANSWER_TOKENS = 60
USUAL_OVERHEAD = 560  # The tokens of the prompt and the entry.
USUAL_SHARE_SHOWN = 0.5  # Of the thread's tokens.
CHECKED_FIELDS = ("fix", "root_cause", "status")
# The fields that come and go with a fix.
FIX_FIELDS = ("status", "confirmed_by", "fix", "fix_posts", "fix_origin", "fixed_at")
# A post to which the check objects needs a confirmation, or these odds from the locator.
ODDS_THAT_SUPPORT = 0.25
# Where a model sees a fix in a thread that has none, its confidence is seldom higher than this.
MOST_UNCERTAIN = 0.75
OBJECTED = Doubt(field="fix", kind="objected", text="The check found no fix in the cited posts.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Checker:
    """Which model checks which entries."""

    own: bool  # Whether the run's own model checks those that `second` does not.
    second: Model | None = None  # It checks the doubted entries.
    everything: bool = False  # Whether `second` checks the others too.
    budget: int  # Most tokens of thread text.

    @property
    def settings(self) -> object:
        prompt = digest([message.content for message in shipped_messages("check")])
        return [self.own, self.second and self.second.name, self.everything, self.budget, prompt]

    def expected_request(self, prepared: PreparedThread) -> Request[CheckAnswer] | None:
        """A stand-in for the check of a thread that has no answer yet, for a dry run to price."""
        if not (self.own or self.everything):
            return None
        return Request(
            messages=(),
            answer_type=CheckAnswer,
            max_tokens=ANSWER_TOKENS,
            prompt_tokens=USUAL_OVERHEAD + round(USUAL_SHARE_SHOWN * prepared.shown.tokens),
            expected_tokens=USUAL_ANSWER_TOKENS,
            is_check=True,
        )

    def step_for(
        self, draft: Draft, prepared: PreparedThread, located: Located, vocabulary: Vocabulary
    ) -> "CheckStep | None":
        """The `vocabulary` is that of the run's own model."""
        entry = draft.entry
        if not (entry.fix or entry.root_cause):
            return None
        doubted = any(doubt.field in CHECKED_FIELDS for doubt in entry.doubts)
        model = self.second if doubted or self.everything else None
        if model is None and not self.own:
            return None
        return CheckStep(
            draft=draft,
            prepared=prepared,
            located=located,
            model=model,
            counter=model.vocabulary if model else vocabulary,
            budget=self.budget,
            most_prompt_tokens=model.context - ANSWER_TOKENS if model else None,
        )


@dataclass(frozen=True, kw_only=True)
class CheckStep(Step[CheckAnswer, Draft]):
    draft: Draft
    prepared: PreparedThread
    located: Located
    model: Model | None  # None for the run's own.
    counter: Vocabulary
    budget: int
    most_prompt_tokens: int | None

    @property
    def vocabulary(self) -> Vocabulary:
        return self.counter

    def asks(self) -> Model | None:
        return self.model

    def within(self, prompt_tokens: int) -> Self:
        return replace(self, most_prompt_tokens=prompt_tokens)

    def request(self) -> Request[CheckAnswer]:
        """The model is not told what is doubted, so that it judges every claim afresh."""
        entry, templates, budget = self.draft.entry, shipped_messages("check"), self.budget
        is_uncertain = _has_uncertain_fix(self.draft)
        claims = {
            "fix": entry.fix,
            "posts": ", ".join(f"post {number}" for number in entry.fix_posts),
            "root_cause": entry.root_cause,
            "confirmed": entry.confirmed_by == "asker",
            "is_uncertain": is_uncertain,
        }
        bare = filled_in(templates, claims | {"title": "", "thread": ""})
        overhead = tokens_in(bare, self.vocabulary)
        if self.most_prompt_tokens is not None:
            room = self.most_prompt_tokens - overhead - self.vocabulary.count(entry.title)
            budget = max(min(budget, room), MIN_BUDGET)
        shown = condense_for_check(
            self.located, entry, budget, self.vocabulary.count, every_post=is_uncertain
        )
        return Request(
            messages=filled_in(templates, claims | shown.values),
            answer_type=CheckAnswer,
            max_tokens=ANSWER_TOKENS,
            prompt_tokens=overhead + shown.tokens,
            expected_tokens=USUAL_ANSWER_TOKENS,
            is_check=True,
        )

    def verify(self, answer: CheckAnswer) -> Verified[Draft]:
        """Each claim stands or falls alone. One on which the model is silent keeps its doubts."""
        before = self.draft.entry
        if not _has_uncertain_fix(self.draft):
            # A server that enforces the schema may fill in what the prompt did not ask for.
            answer = answer.model_copy(update={"answered": None})
        if self.located.accepted in before.fix_posts:
            # A person has said that this post is the answer, and no model overrules that.
            answer = answer.model_copy(update={"posts_offer_a_fix": True})
        entry = before.but(
            doubts=tuple(doubt for doubt in before.doubts if not _clears(answer, doubt)),
            checked_by=self.model.name if self.model else before.provenance.model,
        )
        entry = _with_confirmation_checked(_with_cause_checked(entry, answer), answer)
        draft = self._with_fix_checked(replace(self.draft, entry=entry, check=answer), answer)
        lost = [f for f in ("fix", "root_cause") if getattr(draft.entry, f) != getattr(before, f)]
        entry = without_values_about(lost, draft.entry, self.prepared.prompt.fields)
        return Verified(replace(draft, entry=entry))

    def check(self, result: Draft) -> "CheckStep | None":
        """A fix that the locator has put in the place of the model's is checked in its turn."""
        return replace(self, draft=result) if result.check is None else None

    def fall_back(self, failure: AskFailed) -> Draft:
        reason = f"The check could not be made. {failure}"
        entry = with_warning(self.draft.entry.but(checked_by=None), reason)
        return replace(self.draft, entry=entry, unchecked=reason)

    def _with_fix_checked(self, draft: Draft, answer: CheckAnswer) -> Draft:
        """An objection to the posts removes the fix, unless there is reason to doubt the checker.
        It is then left to the score stage, which weighs it with all the other evidence."""
        entry, objects = draft.entry, answer.posts_offer_a_fix is False
        if not entry.fix:
            return draft
        if objects and not self._is_disputed(answer, draft):
            return self._without_cited_posts(draft, answer)
        if entry.fix_origin == "model":
            if objects and self._lacks_support(entry) and (found := self._located_entry()).fix:
                return _with_locators_fix(draft, found)
            if answer.fix_is_faithful is False:
                vouched_for = bool(answer.posts_offer_a_fix)
                quoted = in_cited_sentences(entry, self.located, vouched_for=vouched_for)
                if quoted is None:
                    return _with_locators_fix(draft, self._located_entry())
                draft = _with_other_fix(draft, without_doubts(quoted, "fix"))
        return replace(draft, entry=_with_doubt(draft.entry, OBJECTED)) if objects else draft

    def _is_disputed(self, objection: CheckAnswer, draft: Draft) -> bool:
        """A checker is doubted if it calls a confirmed fix a guess, or faults everything though no
        post can have taken the fix back. That takes another model that saw a fix, since the locator
        alone counts for nothing against a model."""
        if not (isinstance(draft.answer, FullAnswer) and draft.answer.status in WITH_FIX):
            return False
        if objection.faults_everything:
            return not _may_have_failed(self.draft.entry, self.located.thread)
        return draft.entry.status == "confirmed" and objection.offer == "guess"

    def _without_cited_posts(self, draft: Draft, answer: CheckAnswer) -> Draft:
        found = self._located_entry()
        elsewhere = found.fix and set(found.fix_posts).isdisjoint(draft.entry.fix_posts)
        if elsewhere or found.confirmed_by == "accepted_answer":
            return _with_locators_fix(draft, found)
        if answer.offer == "guess" and answer.fix_is_faithful:
            return withheld(draft, self.prepared.prompt.fields)
        entry = _without_fix(draft.entry)
        # A checker that faults everything may be wrong, so a reviewer is asked to look.
        return _with_other_fix(
            draft, _with_doubt(entry, OBJECTED) if answer.faults_everything else entry
        )

    def _lacks_support(self, entry: Entry) -> bool:
        odds = self.located.odds.get(entry.fix_posts[0], 0.0)
        return entry.status != "confirmed" and odds < ODDS_THAT_SUPPORT

    def _located_entry(self) -> Entry:
        return extract(self.prepared.blank, self.located).entry


def withheld(draft: Draft, fields: Sequence[DeclaredField]) -> Draft:
    """For posts that offer too little to count as a fix. A reviewer still sees what they said."""
    entry = draft.entry
    text = f"Post {entry.fix_posts[0]} seems to offer too little to count as a fix: “{entry.fix}”"
    entry = without_values_about(["fix"], _without_fix(entry), fields)
    entry = _with_doubt(entry, Doubt(field="fix", kind="withheld", text=text))
    return _with_other_fix(draft, entry)


def _has_uncertain_fix(draft: Draft) -> bool:
    """The check then also reads the whole thread, and says whether it has a fix at all. Doing that
    for every fix would cost far more than it finds."""
    if not draft.entry.fix:
        return False
    if not isinstance(draft.answer, FullAnswer):  # Only the locator has seen a fix.
        return True
    return draft.answer.confidence is not None and draft.answer.confidence <= MOST_UNCERTAIN


def _may_have_failed(entry: Entry, thread: Thread) -> bool:
    """Whether the asker or the fix's author wrote after it, other than to confirm it clearly."""
    doubted = any(each.field == "status" or each.kind in ABOUT_THE_POSTS for each in entry.doubts)
    if entry.status == "confirmed" and not doubted:
        return False
    authors = {post.author for post in thread.posts if post.number in (1, *entry.fix_posts)}
    later = (post for post in thread.posts if post.number > max(entry.fix_posts))
    return any(post.author in authors for post in later)


def _with_doubt(entry: Entry, doubt: Doubt) -> Entry:
    return entry.but(doubts=(*entry.doubts, doubt))


def _clears(answer: CheckAnswer, doubt: Doubt) -> bool:
    of_fix = answer.posts_offer_a_fix if doubt.kind in ABOUT_THE_POSTS else answer.fix_is_faithful
    verdicts = {
        "fix": of_fix,
        "root_cause": answer.cause_is_faithful,
        "status": answer.asker_confirms,
    }
    return bool(verdicts.get(doubt.field))


def _with_cause_checked(entry: Entry, answer: CheckAnswer) -> Entry:
    if not entry.root_cause or answer.cause_is_faithful is not False:
        return entry
    warning = "The model's root cause failed the check, so it is left out."
    return with_warning(without_cause(entry), warning)


def _with_confirmation_checked(entry: Entry, answer: CheckAnswer) -> Entry:
    if entry.confirmed_by != "asker" or answer.asker_confirms is not False:
        return entry
    entry = without_doubts(unconfirmed(entry), "status")
    return with_warning(entry, "The confirmation failed the check.")


def _with_other_fix(draft: Draft, entry: Entry) -> Draft:
    return replace(draft, entry=fallen_back(entry, "the check").entry, fell_back=True, support=1.0)


def _with_locators_fix(draft: Draft, found: Entry) -> Draft:
    """The draft with the fix of `found`, which is yet to be checked, or with none."""
    entry = _without_fix(draft.entry)
    if not found.fix:
        return _with_other_fix(draft, entry)
    entry = entry.but(**{field: getattr(found, field) for field in FIX_FIELDS})
    for field in ("fix", "confirmation"):
        entry = with_evidence(entry, field, [e for e in found.evidence if e.field == field])
    return replace(_with_other_fix(draft, entry), check=None)


def _without_fix(entry: Entry) -> Entry:
    entry = without_doubts(without_doubts(unconfirmed(entry), "status"), "fix")
    entry = entry.but(status="unresolved", fix=None, fix_posts=(), fix_origin=None, fixed_at=None)
    return with_evidence(entry, "fix", [])

"""`--check`: a second model reads the cited posts, and clears a doubt or makes it a refusal."""

from dataclasses import dataclass, replace

from summarizer.ask.answers import CheckAnswer
from summarizer.ask.condense import condense
from summarizer.ask.declared_values import without_values_about
from summarizer.ask.drafting import citing, with_evidence, with_warning
from summarizer.ask.extract import extract
from summarizer.ask.fallbacks import in_cited_sentences, without_cause
from summarizer.ask.prompt import filled_in, shipped_messages
from summarizer.ask.reader import MIN_BUDGET, Question, tokens_in
from summarizer.ask.verified import Verified, fallen_back
from summarizer.entry import Entry
from summarizer.llm.model import Model
from summarizer.llm.request import Request
from summarizer.locate.weights import LocatorWeights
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

    def request(
        self, entry: Entry, question: Question, prompt_tokens: int | None = None
    ) -> Request[CheckAnswer]:
        """The model is not told what is doubted, so that it judges every claim afresh."""
        claims = {
            "fix": entry.fix,
            "posts": ", ".join(f"post {number}" for number in entry.fix_posts),
            "root_cause": entry.root_cause,
            "confirmed": entry.confirmed_by == "asker",
        }
        templates = shipped_messages("check")
        bare = filled_in(templates, claims | {"title": entry.title, "thread": ""})
        overhead = tokens_in(bare, self.model.vocabulary)
        room = (prompt_tokens or self.model.context - ANSWER_TOKENS) - overhead
        budget = max(min(self.budget, room), MIN_BUDGET)
        quoted = (item.post for item in entry.evidence if item.field != "failed_attempts")
        cited = list(dict.fromkeys([*entry.fix_posts, *quoted]))
        shown = condense(question.located, (), budget, self.model.vocabulary.count, cited)
        return Request(
            messages=filled_in(templates, claims | shown.values),
            answer_type=CheckAnswer,
            max_tokens=ANSWER_TOKENS,
            prompt_tokens=overhead + shown.tokens,
        )


def settled(
    verified: Verified, answer: CheckAnswer, question: Question, weights: LocatorWeights
) -> Verified:
    """A claim on which the checking model is silent keeps its doubts."""
    entry, lost = verified.entry, []

    def is_cleared(field: str, kind: str) -> bool:
        of_fix = answer.posts_offer_a_fix if kind in ABOUT_THE_POSTS else answer.fix_is_faithful
        rulings = of_fix, answer.cause_is_faithful, answer.asker_confirms
        return bool(dict(zip(CHECKED, rulings, strict=True)).get(field))

    entry = entry.but(doubts=tuple(d for d in entry.doubts if not is_cleared(d.field, d.kind)))
    if entry.root_cause and answer.cause_is_faithful is False:
        warning = "The model's root cause failed the check, so it is left out."
        entry, lost = with_warning(without_cause(entry), warning), ["root_cause"]
    if entry.confirmed_by == "asker" and answer.asker_confirms is False:
        entry = citing(entry.but(status="suggested", confirmed_by=None), "confirmation", [])
        entry = with_warning(_undoubted(entry, "status"), "The confirmation failed the check.")
    if entry.fix and False in (answer.fix_is_faithful, answer.posts_offer_a_fix):
        entry = _with_another_fix(_undoubted(entry, "fix"), answer, question, weights)
        verified, lost = fallen_back(entry, (), "the check"), [*lost, "fix"]
        entry = verified.entry
    return replace(verified, entry=without_values_about(lost, entry, question.prompt.fields))


def _with_another_fix(
    entry: Entry, answer: CheckAnswer, question: Question, weights: LocatorWeights
) -> Entry:
    """The cited sentences if only the wording is at fault, and otherwise what the locator finds."""
    located, stands = question.located, answer.posts_offer_a_fix is not False
    if stands and (quoted := in_cited_sentences(entry, located)):
        return quoted
    other = extract(question.blank, located, weights).entry
    refused_too = not stands and not set(other.fix_posts).isdisjoint(entry.fix_posts)
    if not other.fix or (refused_too and other.confirmed_by != "accepted_answer"):
        other = question.blank
    taken = "status", "confirmed_by", "fix", "fix_posts", "fix_origin", "fixed_at"
    entry = _undoubted(entry, "status").but(**{name: getattr(other, name) for name in taken})
    for field in ("fix", "confirmation"):
        entry = with_evidence(entry, field, [e for e in other.evidence if e.field == field])
    return entry


def _undoubted(entry: Entry, field: str) -> Entry:
    return entry.but(doubts=tuple(doubt for doubt in entry.doubts if doubt.field != field))

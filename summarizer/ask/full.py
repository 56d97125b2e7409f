"""The reader for a capable model, which reads the condensed thread and decides everything."""

from summarizer.ask.answers import FullAnswer
from summarizer.ask.condense import Condensed, condense
from summarizer.ask.declared_values import values_given
from summarizer.ask.details import with_details
from summarizer.ask.full_fix import verified_fix
from summarizer.ask.reader import ModelReader, Question
from summarizer.ask.verified import Verified
from summarizer.entry import Entry
from summarizer.locate.locator import Located
from summarizer.locate.weights import LocatorWeights
from summarizer.verify.verifier import Verifier


class FullReader(ModelReader):
    name = "full"
    usual_answer_tokens = 300

    def condensed(
        self, blank: Entry, located: Located, weights: LocatorWeights
    ) -> Condensed | None:
        if not any(turn.number > 1 or turn.offered for turn in located.turns):
            return None
        return condense(located, blank.errors, self.budget, self.vocabulary.count)

    def unverified(self, answer: FullAnswer, question: Question, weights: LocatorWeights) -> Entry:
        return question.blank.but(
            **answer.model_dump(include={"status", "root_cause", "fix", "confidence"}),
            fix_posts=tuple(answer.fix_posts) if answer.fix else (),
            fields=values_given(answer, self.fields),
        )

    def entry_from(
        self, answer: FullAnswer, blank: Entry, verifier: Verifier, weights: LocatorWeights
    ) -> Verified:
        return with_details(verified_fix(answer, blank, verifier, weights), answer, verifier)

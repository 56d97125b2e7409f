"""Asks a model whether the entries bear out what was written from them."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from summarizer.articles.draft import ArticleDraft
from summarizer.articles.prompts import Author
from summarizer.articles.records import Statement
from summarizer.articles.statements import attempts_of, described
from summarizer.ask.prompt import filled_in
from summarizer.ask.step import Step, Verified, tokens_in
from summarizer.llm.faults import AskFailed
from summarizer.llm.model import Model
from summarizer.llm.request import Request
from summarizer.llm.tokens import Vocabulary

TOKENS_A_STATEMENT = 40


class Fault(BaseModel):
    reason: str
    statement: int


class FaultsAnswer(BaseModel):
    faults: list[Fault]


@dataclass(frozen=True)
class StatementCheckStep(Step[FaultsAnswer, ArticleDraft]):
    author: Author
    checker: Model
    draft: ArticleDraft

    @property
    def vocabulary(self) -> Vocabulary:
        return self.checker.vocabulary

    def asks(self) -> Model | None:
        return None if self.checker is self.author.model else self.checker

    def request(self) -> Request[FaultsAnswer]:
        statements = self._statements()
        cited = {key for statement in statements for key in statement.sources}
        members = {each.key: each.member for each in self.draft.threads if each.key in cited}
        numbers = {key: number for number, key in enumerate(members, 1)}
        threads = (
            [f"Thread {numbers[key]}", described(member)]
            + [f"Failed attempt: {text}" for text in attempts_of(member)]
            for key, member in members.items()
        )
        lines, counter = [], iter(range(1, len(statements) + 1))
        for heading, section in self.draft.sections():
            lines.append(f"\n{heading}")
            for each in section:
                sources = ", ".join(str(numbers[key]) for key in each.sources)
                lines.append(f"{next(counter)}. ({each.part}, from {sources}) {each.text}")
        values = {
            "threads": "\n\n".join(map("\n".join, threads)),
            "statements": "\n".join(lines).strip(),
        }
        messages = filled_in(self.author.prompts["check"], values)
        return Request(
            messages=messages,
            answer_type=FaultsAnswer,
            max_tokens=min(200 + TOKENS_A_STATEMENT * len(statements), self.author.room("check")),
            prompt_tokens=tokens_in(messages, self.vocabulary),
            expected_tokens=TOKENS_A_STATEMENT,
            is_check=True,
        )

    def verify(self, answer: FaultsAnswer) -> Verified[ArticleDraft]:
        """A statement that fails is left out, and the entries' own words stand in for it."""
        statements = dict(enumerate(self._statements(), 1))
        named = [fault.statement for fault in answer.faults]
        failed = [statements[number] for number in named if number in statements]
        refusals = tuple(f"there is no statement {n}" for n in named if n not in statements)
        draft = self.draft.keeping(lambda statement: statement not in failed)
        return Verified(replace(draft, checked=not refusals), refusals)

    def fall_back(self, failure: AskFailed) -> ArticleDraft:
        return self.draft

    def _statements(self) -> list[Statement]:
        return [statement for _, section in self.draft.sections() for statement in section]

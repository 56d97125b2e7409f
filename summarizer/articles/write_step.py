"""Asks a model to sort some of an article's threads into remedies, and to write what is missing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

from pydantic import BaseModel

from summarizer.articles.check_step import StatementCheckStep
from summarizer.articles.draft import ArticleDraft, DraftRemedy, ShownRemedy, ShownThread
from summarizer.articles.members import brief
from summarizer.articles.prompts import Author
from summarizer.articles.records import Part, Statement
from summarizer.articles.statements import (
    attempts_of,
    described,
    faults_of,
    source_text,
    without_bold,
)
from summarizer.ask.prompt import filled_in
from summarizer.ask.step import Step, Verified, tokens_in
from summarizer.llm.request import Request
from summarizer.llm.tokens import Vocabulary
from summarizer.thread import digest

OVERVIEW_TOKENS, TOKENS_A_THREAD = 900, 300  # The most that a reply may take.
MOST_CHECKS = 6
REFUSALS_NAMED = 12

ItemT = TypeVar("ItemT")


class RemedyAnswer(BaseModel):
    known: list[int] = []
    threads: list[int] = []
    failed: list[int] = []
    title: str | None = None
    when: str | None = None
    old_versions: bool = False
    cause: str | None = None
    steps: str | None = None


class CheckFirst(BaseModel):
    text: str
    threads: list[int]


class OverviewAnswer(BaseModel):
    title: str
    summary: str | None = None
    threads: list[int]
    checks: list[CheckFirst] = []


class WriteAnswer(BaseModel):
    remedies: list[RemedyAnswer]
    no_remedy: list[int] = []
    overview: OverviewAnswer | None = None


@dataclass(frozen=True, kw_only=True)
class WriteStep(Step[WriteAnswer, ArticleDraft]):
    author: Author
    article_id: str
    title: str
    threads: Sequence[ShownThread]
    remedies: Sequence[ShownRemedy]
    with_overview: bool

    @property
    def vocabulary(self) -> Vocabulary:
        return self.author.model.vocabulary

    @property
    def summary(self) -> str:
        """Stands for what is asked, and is quicker to make than the request."""
        threads = [(each.key, each.is_new) for each in self.threads]
        remedies = [(each.id, each.to_write) for each in self.remedies]
        return digest([self.article_id, threads, remedies, self.with_overview])

    @cached_property
    def attempts(self) -> list[tuple[ShownThread, int]]:
        """The failed attempts as the request numbers them, each with its place in its entry."""
        return [(t, place) for t in self.threads for place in range(len(attempts_of(t.member)))]

    def request(self) -> Request[WriteAnswer]:
        remedies = (
            f"Remedy {n}{' (distinct)' * each.kept}{' (write it)' * each.to_write}: {each.text}"
            for n, each in enumerate(self.remedies, 1)
        )
        values = {
            "title": self.title,
            "remedies": "\n".join(remedies) or "None.",
            "threads": "\n\n".join(self._thread(n, each) for n, each in enumerate(self.threads, 1)),
            "task": "Write the overview too." if self.with_overview else "Write no overview.",
        }
        messages = filled_in(self.author.prompts["write"], values)
        most = OVERVIEW_TOKENS + TOKENS_A_THREAD * len(self.threads)
        return Request(
            messages=messages,
            answer_type=WriteAnswer,
            max_tokens=min(most, self.author.room("write")),
            prompt_tokens=tokens_in(messages, self.vocabulary),
        )

    def within(self, prompt_tokens: int) -> Self:
        """The threads that are left out go into a later request."""
        share = (prompt_tokens / self.request().prompt_tokens) ** 2
        threads = self.threads[: max(1, int(len(self.threads) * share))]
        remedies = self.remedies[: int(len(self.remedies) * share) + 1]
        return replace(self, threads=threads, remedies=remedies)

    def verify(self, answer: WriteAnswer) -> Verified[ArticleDraft]:
        verifier = _Verifier(self)
        draft = verifier.draft(answer)
        return Verified(draft, tuple(dict.fromkeys(verifier.refusals)))

    def objection(self, refusals: Sequence[str]) -> str:
        listed = "".join(f"\n- {refusal}" for refusal in refusals[:REFUSALS_NAMED])
        return f"That answer has faults:{listed}\nGive the whole answer again, with them mended."

    def check(self, result: ArticleDraft) -> StatementCheckStep | None:
        checker = self.author.checker
        return (
            StatementCheckStep(self.author, checker, result)
            if checker and result.sections()
            else None
        )

    def _thread(self, number: int, thread: ShownThread) -> str:
        heading = f"Thread {number}"
        if not thread.is_new and (thread.member.has_fix or thread.member.failed_attempts):
            under = [
                str(n) for n, each in enumerate(self.remedies, 1) if each.id in thread.remedies
            ]
            heading += f" (already sorted{': remedy ' * bool(under)}{', '.join(under)})"
        texts = attempts_of(thread.member)
        failed = (
            f"Failed attempt {n}: {texts[place]}"
            for n, (owner, place) in enumerate(self.attempts, 1)
            if owner is thread
        )
        return "\n".join([heading, described(thread.member), *failed])


def _without_repeats(remedies: Iterable[RemedyAnswer]) -> list[RemedyAnswer]:
    """A thread may give several remedies, but two new ones with the same title are one."""
    found: list[RemedyAnswer] = []
    for remedy in remedies:
        for place, first in enumerate(found):
            is_new = not (first.known or remedy.known)
            if is_new and first.title == remedy.title and {*first.threads} & {*remedy.threads}:
                threads, failed = first.threads + remedy.threads, first.failed + remedy.failed
                found[place] = first.model_copy(update={"threads": threads, "failed": failed})
                break
        else:
            found.append(remedy)
    return found


class _Verifier:
    """Makes a draft that is fit to store out of any answer, and notes the answer's faults."""

    def __init__(self, step: WriteStep) -> None:
        self._step = step
        self._unclaimed = dict(enumerate(step.remedies, 1))
        self.refusals: list[str] = []

    def draft(self, answer: WriteAnswer) -> ArticleDraft:
        step = self._step
        remedies = [self._remedy(each) for each in _without_repeats(answer.remedies)]
        sorted_in = {key for remedy in remedies for key in remedy.offered_in}
        for number, thread in enumerate(step.threads, 1):
            is_left_out = thread.key not in sorted_in and number not in answer.no_remedy
            if thread.is_new and thread.member.has_fix and is_left_out:
                self.refusals.append(f"thread {number} is in no remedy, and not in no_remedy")
                remedies.append(DraftRemedy((), (thread.key,), statements=()))
        for number, remedy in self._unclaimed.items():
            if remedy.to_write:
                self.refusals.append(f"remedy {number} is not written")
                remedies.append(DraftRemedy((remedy.id,), (), statements=()))
        return ArticleDraft(
            threads=tuple(step.threads),
            remedies=tuple(
                replace(each, place=place)
                for place, each in enumerate(remedies, len(step.remedies))
                if each.known or each.offered_in or each.failed_in
            ),
            overview=self._overview(answer.overview) if step.with_overview else None,
        )

    def _remedy(self, answer: RemedyAnswer) -> DraftRemedy:
        known = self._known(answer.known)
        offering = self._numbered(self._step.threads, answer.threads, "thread")
        attempts = self._numbered(self._step.attempts, answer.failed, "failed attempt")
        new = [thread for thread in offering if thread.is_new and thread.member.has_fix]
        failed = [(thread, place) for thread, place in attempts if thread.is_new]
        remedy = DraftRemedy(
            known=tuple(each.id for each in known),
            offered_in=tuple(thread.key for thread in new),
            failed_in=tuple((thread.key, place) for thread, place in failed),
        )
        if known and not any(each.to_write for each in known):
            return remedy
        earlier = [t for t in self._step.threads if not set(remedy.known).isdisjoint(t.remedies)]
        sources = [*new, *earlier, *(thread for thread, _ in failed)]
        texts: dict[Part, str | None] = {
            "title": answer.title,
            "when": answer.when,
            "cause": answer.cause,
            "steps": answer.steps,
        }
        if new and not (answer.title and answer.steps):
            self.refusals.append(f"the remedy of threads {answer.threads} lacks a title or steps")
        statements = (each for part in texts for each in self._said(part, texts[part], sources))
        return replace(
            remedy,
            statements=tuple(statements),
            only_failed=not (new or answer.steps),
            old_versions=answer.old_versions,
        )

    def _known(self, numbers: list[int]) -> list[ShownRemedy]:
        """A remedy that the keeper has decided on comes first, since it is the one that stays."""
        known = self._numbered(self._step.remedies, numbers, "remedy")
        known.sort(key=lambda each: not each.kept)
        if any(each.kept for each in known[1:]):
            self.refusals.append(f"remedies {numbers} are distinct, and must not be joined")
            known = known[:1]
        # Joining through a remedy that an earlier item has named could join two distinct ones.
        if len(known) > 1 and any(each not in self._unclaimed.values() for each in known):
            known = known[:1]
        self._unclaimed = {n: each for n, each in self._unclaimed.items() if each not in known}
        return known

    def _overview(self, answer: OverviewAnswer | None) -> tuple[Statement, ...]:
        if answer is None:
            self.refusals.append("the overview is missing")
            return ()
        sources = self._numbered(self._step.threads, answer.threads, "thread")
        statements = self._said("title", answer.title.replace("`", ""), sources)
        statements += self._said("summary", answer.summary, sources)
        for check in answer.checks[:MOST_CHECKS]:
            sources = self._numbered(self._step.threads, check.threads, "thread")
            statements += self._said("check", check.text, sources)
        return tuple(statements)

    def _said(self, part: Part, text: str | None, sources: list[ShownThread]) -> list[Statement]:
        """The text as a statement, or nothing if it is empty or refused."""
        if not (text := (text or "").strip()):
            return []
        members = [thread.member for thread in sources]
        faults = list(faults_of(text, members)) if sources else ["it names no thread"]
        self.refusals += (f'{part} "{brief(text, 40)}": {fault}' for fault in faults)
        if faults:
            return []
        text = without_bold(
            text if part == "steps" else " ".join(text.split()), source_text(members)
        )
        digests = {thread.key: thread.member.text_digest() for thread in sources}
        return [Statement(part=part, text=text, sources=digests)]

    def _numbered(self, items: Sequence[ItemT], numbers: Iterable[int], kind: str) -> list[ItemT]:
        chosen = []
        for number in dict.fromkeys(numbers):
            if 1 <= number <= len(items):
                chosen.append(items[number - 1])
            else:
                self.refusals.append(f"there is no {kind} {number}")
        return chosen

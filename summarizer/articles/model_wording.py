"""Has a model word the articles from their entries, and keeps what verification lets through."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from summarizer.articles.article import Article
from summarizer.articles.wordings import MEMBERS_SHOWN, REMEDIES_WORDED, Wording, sources_of
from summarizer.ask.prompt import filled_in, shipped_messages
from summarizer.kb import KnowledgeBase
from summarizer.kb.article_store import ArticleStore
from summarizer.llm.client import Client
from summarizer.llm.model import Model
from summarizer.llm.request import Message, Request
from summarizer.llm.spending import CostCap
from summarizer.llm.usage import Usage
from summarizer.locate.directions import read_advice
from summarizer.locate.links import URL
from summarizer.run.loop import Progress
from summarizer.run.runner import open_runner
from summarizer.thread import digest
from summarizer.verify.doubts import doubts_on_wording
from summarizer.verify.refusals import refusals_of
from summarizer.verify.source_text import SourceText
from summarizer.verify.spans import sentences_of

TOKENS_A_TEXT = 150
SPARE_TOKENS = 200  # For a second request's list of faults.
_CODE = re.compile(r"(?<!`)`([^`\n]+)`")
_COUNT = re.compile(
    r"(?i)\b(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|most|many|all|several)"
    r" (?:\w+ ){0,2}(?:threads?|users|people|cases|reports)\b"
)


class WordedRemedy(BaseModel):
    number: int
    text: str


class WordedArticle(BaseModel):
    remedies: list[WordedRemedy]
    summary: str | None


@dataclass
class WordingReport:
    worded: int = 0  # Articles.
    refused: int = 0  # Texts.
    failures: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    stopped: str | None = None


@dataclass
class _Draft:
    article: Article
    sources: list[str]
    request: Request[WordedArticle]
    accepted: dict[str, str] = field(default_factory=dict)
    refused: set[str] = field(default_factory=set)
    answered: bool = False


def word_articles(
    kb: KnowledgeBase,
    articles: Sequence[Article],
    model: Model,
    *,
    progress: Progress,
) -> WordingReport:
    """One request an article, and one more if a text is refused."""
    drafts = [_draft(kb, article, model) for article in articles if article.remedies]
    report, cap = WordingReport(), CostCap(model.settings.max_cost)
    waiting = drafts
    for _ in range(2):
        answers: list[object] = [None] * len(waiting)

        async def ask(place: int, client: Client, asked: list[_Draft] = waiting) -> object:
            return (await client.ask(asked[place].request)).answer

        with open_runner(model, progress=progress, cap=cap) as runner:
            runner.run(range(len(waiting)), ask, answers.__setitem__, title="Wording")
        totals = runner.totals
        report.usage += totals.usage
        again = []
        for draft, answer in zip(waiting, answers, strict=True):
            if isinstance(answer, WordedArticle):
                if faults := _verify(draft, answer):
                    draft.request = _asked_again(draft.request, answer, faults, model)
                    again.append(draft)
            elif answer is not None and not draft.answered:
                report.failures.append(f"{draft.article.id}: {answer}")
        waiting, report.stopped = again, totals.stopped
        if report.stopped:
            break
    for draft in (draft for draft in drafts if draft.answered):
        wording = Wording(model=model.name, texts=draft.accepted)
        ArticleStore(kb.database).save_wording(draft.article.id, wording.model_dump_json())
        report.worded += bool(draft.accepted)
        report.refused += len(draft.refused - draft.accepted.keys())
    return report


def _draft(kb: KnowledgeBase, article: Article, model: Model) -> _Draft:
    shown = (remedy.entries[:MEMBERS_SHOWN] for remedy in article.remedies[:REMEDIES_WORDED])
    sources = sources_of(article, {each: kb.entry(each) for ids in shown for each in ids})
    # Where the context is short, the later remedies keep their best member's text.
    for count in range(len(sources), 0, -1):
        listed = (f"Remedy {n}\n{source}" for n, source in enumerate(sources[:count], 1))
        values = {"title": article.title, "remedies": "\n\n".join(listed)}
        messages = filled_in(shipped_messages("article"), values)
        request = Request(
            messages=messages,
            answer_type=WordedArticle,
            max_tokens=TOKENS_A_TEXT * (count + 1),
            prompt_tokens=_tokens(messages, model),
        )
        if request.prompt_tokens + 2 * request.max_tokens + SPARE_TOKENS <= model.context:
            break
    return _Draft(article, sources, request)


def _verify(draft: _Draft, answer: WordedArticle) -> list[str]:
    """Records each text as accepted or refused, and returns the faults."""
    draft.answered = True
    title = draft.article.title
    faults: list[str] = []

    def judge(name: str, key: str, text: str, found: list[str]) -> None:
        if found:
            draft.refused.add(key)
            faults.extend(f"{name}: {fault}" for fault in found)
        elif text.strip():
            draft.accepted.setdefault(key, text.strip())

    for worded in answer.remedies:
        if 1 <= worded.number <= len(draft.sources) and worded.text.strip():
            source = draft.sources[worded.number - 1]
            if not draft.article.remedies[worded.number - 1].reviewed:
                found = [*_unfounded(worded.text, title, source), *_lost(worded.text, source)]
                judge(f"remedy {worded.number}", digest(source), worded.text, found)
    if answer.summary:
        found = list(_unfounded(answer.summary, title, "\n".join(draft.sources)))
        judge("summary", digest(draft.sources), answer.summary, found)
    return faults


def _unfounded(text: str, title: str, source: str) -> Iterator[str]:
    """A doubt counts as a refusal here, since the entries' own text can stand in."""
    known, said = SourceText(f"{title}\n{source}"), [span.text for span in sentences_of(source)]
    yield from (refusal.reason for refusal in refusals_of(text, known))
    yield from (doubt.text for doubt in doubts_on_wording("fix", text, [title, *said], known))
    if (count := _COUNT.search(text)) and count[0].lower() not in source.lower():
        yield f'"{count[0]}" is a count'


def _lost(text: str, source: str) -> Iterator[str]:
    """The faults of a text that reverses the remedy's best fix, or drops its code or links."""
    # A source begins with the best fix.
    best = re.split(r"\n(?:Fix|Cause): ", source.removeprefix("Fix: "))[0]
    if read_advice(text).opposes(read_advice(best)):
        yield "it advises the opposite of the threads"
    for literal in (*_CODE.findall(best), *URL.findall(best)):
        if literal not in text:
            yield f"it leaves out {literal}"


def _asked_again(
    request: Request[WordedArticle], answer: WordedArticle, faults: list[str], model: Model
) -> Request[WordedArticle]:
    listed = "".join(f"\n- {fault}" for fault in faults[:REMEDIES_WORDED])
    messages = (
        *request.messages,
        Message("assistant", answer.model_dump_json()),
        Message("user", f"These texts were refused:{listed}\nReply again, with them mended."),
    )
    return replace(request, messages=messages, prompt_tokens=_tokens(messages, model))


def _tokens(messages: Sequence[Message], model: Model) -> int:
    return model.vocabulary.count("\n".join(message.content for message in messages))

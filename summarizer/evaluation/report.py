"""The result of an eval as data: what `--json` prints, and what the other forms are made from."""

from summarizer.entry import Frozen
from summarizer.evaluation.compare import Comparison, compare
from summarizer.evaluation.figures import Block, blocks_of, pooled_blocks
from summarizer.evaluation.harness import Evaluation, SuiteRun
from summarizer.evaluation.saved import SavedRun
from summarizer.llm.usage import Usage

REGRESSION = 3


class EvalFailure(Frozen):
    topic_id: int
    forum: str | None
    cause: str


class UnmatchedLabel(Frozen):
    topic_id: int
    forum: str | None
    file: str
    line: int


class SuiteReport(Frozen):
    name: str
    threads: int
    not_reached: int
    scores: list[Block]
    failures: list[EvalFailure]
    unmatched_labels: list[UnmatchedLabel]
    usage: Usage
    seconds: float


class EvalReport(Frozen):
    schema_version: int = 1
    model: str
    prompt: str | None
    judge: str | None
    stopped: str | None
    suites: list[SuiteReport]
    pooled: list[Block]
    comparison: Comparison | None

    @property
    def regressed(self) -> bool:
        return self.comparison is not None and self.comparison.regressed

    @property
    def exit_code(self) -> int:
        if self.regressed:
            return REGRESSION
        return 1 if self.stopped or any(suite.failures for suite in self.suites) else 0


def build_report(evaluation: Evaluation, against: SavedRun | None) -> EvalReport:
    titles = {
        scored.case.key: scored.outcome.identity.title
        for run in evaluation.suites
        for scored in run.threads
    }
    return EvalReport(
        model=evaluation.model,
        prompt=evaluation.prompt,
        judge=evaluation.judge,
        stopped=evaluation.stopped,
        suites=[_suite_report(run) for run in evaluation.suites],
        pooled=pooled_blocks([run.threads for run in evaluation.suites]),
        comparison=compare(against, evaluation.to_saved(), titles) if against else None,
    )


def _suite_report(run: SuiteRun) -> SuiteReport:
    return SuiteReport(
        name=run.suite.name,
        threads=len(run.threads),
        not_reached=len(run.suite.cases) - len(run.threads),
        scores=blocks_of(run.threads),
        failures=[
            EvalFailure(
                topic_id=scored.outcome.identity.topic_id,
                forum=scored.outcome.identity.forum,
                cause=cause,
            )
            for scored, cause in run.failures
        ],
        unmatched_labels=[
            UnmatchedLabel(
                topic_id=item.label.topic_id,
                forum=item.label.forum,
                file=str(item.file),
                line=item.line,
            )
            for item in run.suite.unmatched
        ],
        usage=run.usage,
        seconds=round(run.seconds, 2),
    )

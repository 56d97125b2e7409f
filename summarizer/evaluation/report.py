"""The result of an eval as data: what `--json` prints, and what the other forms are made from."""

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Frozen
from summarizer.evaluation.compare import Comparison, compare
from summarizer.evaluation.figures import Block, blocks_of, pooled_blocks
from summarizer.evaluation.harness import Evaluation, SuiteRun
from summarizer.evaluation.saved import SavedRun
from summarizer.llm.request import Usage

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
    votes_hidden: bool  # On some sites the votes give the accepted answer away.
    undeclared_fields: list[str]  # The labels have these, and no model was asked for them.
    unlabelled_fields: list[str]  # The prompt declares these, and no label has them.


class EvalReport(Frozen):
    schema_version: int = 1
    model: str
    prompt: str | None
    judge: str | None
    stopped: str | None
    suites: list[SuiteReport]
    pooled: list[Block]
    comparison: Comparison | None
    check: str | None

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
        suites=[_suite_report(run, evaluation.fields) for run in evaluation.suites],
        pooled=pooled_blocks([run.threads for run in evaluation.suites], evaluation.fields),
        comparison=compare(against, evaluation.to_saved(), titles) if against else None,
        check=evaluation.check,
    )


def _suite_report(run: SuiteRun, fields: tuple[DeclaredField, ...]) -> SuiteReport:
    labelled = {name for case in run.suite.cases for name in case.label.fields}
    declared = {field.name for field in fields}
    return SuiteReport(
        name=run.suite.name,
        threads=len(run.threads),
        not_reached=len(run.suite.cases) - len(run.threads),
        scores=blocks_of(run.threads, fields),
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
        votes_hidden=any(case.topic.votes_follow_marks for case in run.suite.cases),
        undeclared_fields=sorted(labelled - declared),
        unlabelled_fields=sorted(declared - labelled),
    )

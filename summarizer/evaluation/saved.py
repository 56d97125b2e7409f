"""A saved run: each thread's scores and nothing else, so it can be committed beside a prompt."""

import json
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal

from pydantic import FiniteFloat, ValidationError

from summarizer.entry import Frozen
from summarizer.errors import UsageError
from summarizer.evaluation.measures import FIELD_PREFIX, Scores, Stage, compared
from summarizer.evaluation.scoring import Scored
from summarizer.evaluation.suite import DIGEST_LENGTH, CaseKey
from summarizer.files.atomic import atomic_file
from summarizer.files.reading import read_text
from summarizer.labels.label import Label, Labeller
from summarizer.messages import first_fault
from summarizer.thread import digest

FORMAT = "summarize-eval"
VERSION = 1
# Scored once, for the whole pipeline, and so never part of the scores before verification.
_AFTER_ONLY = ("fell_back", "failed", "judged_cause", "judged_fix")


class SavedThread(Frozen):
    suite: str
    topic_id: int
    forum: str | None = None
    labelled_by: Labeller
    # The digests let a comparison leave out what has changed since the run was saved.
    thread: str
    label: str
    fields: dict[str, str] | None = None  # One for each value in the label's `fields`.
    after: dict[str, FiniteFloat]
    before: dict[str, FiniteFloat] | None = None  # Left out where verification changed nothing.

    @property
    def key(self) -> CaseKey:
        return CaseKey(
            topic_id=self.topic_id, thread=self.thread, label=self.label, forum=self.forum
        )

    @property
    def scored_fields(self) -> dict[str, str]:
        """Those of `fields` that the run's prompt declared."""
        digests = self.fields or {}
        return {name: digests[name] for name in digests if FIELD_PREFIX + name in self.after}

    def scores(self, stage: Stage) -> Scores:
        if stage == "after":
            return self.after
        return _unverified(self.after) if self.before is None else self.before


class SavedRun(Frozen):
    format: Literal["summarize-eval"] = "summarize-eval"
    schema_version: Literal[1] = 1
    model: str
    prompt: str | None = None
    judge: str | None = None
    threads: list[SavedThread]


def saved_thread(suite: str, scored: Scored) -> SavedThread:
    key = scored.case.key
    after, before = compared(scored.after), compared(scored.before)
    return SavedThread(
        suite=suite,
        topic_id=key.topic_id,
        forum=key.forum,
        labelled_by=scored.case.label.labeller,
        thread=key.thread,
        label=key.label,
        fields=field_digests(scored.case.label) or None,
        after=after,
        before=None if before == _unverified(after) else before,
    )


def field_digests(label: Label) -> dict[str, str]:
    return {name: digest(value)[:DIGEST_LENGTH] for name, value in sorted(label.fields.items())}


def without_folder(name: str) -> str:
    """A model or prompt may be named by an absolute path, which says nothing on another machine."""
    for path in (PurePosixPath(name), PureWindowsPath(name)):
        if path.is_absolute():
            return path.name
    return name


def write_run(run: SavedRun, path: Path) -> None:
    """JSON with one thread a line, so that a diff shows the threads that changed."""
    head = json.dumps(run.model_dump(exclude={"threads"})).removesuffix("}")
    lines = [_compact(thread) for thread in run.threads]
    with atomic_file(path) as file:
        file.write(f'{head}, "threads": [\n' + ",\n".join(lines) + "\n]}\n")


def read_run(path: Path) -> SavedRun:
    remedy = "Make one with `summarize eval SUITE --save FILE`."
    try:
        data = json.loads(read_text(path, remedy))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a saved run, or is damaged ({error}). {remedy}") from error
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise UsageError(f"{path} is not a saved run. {remedy}")
    version = data.get("schema_version")
    if isinstance(version, int) and version > VERSION:
        raise UsageError(
            f"{path} has format {version}, and this program reads up to {VERSION}. "
            "Upgrade summarize."
        )
    try:
        return SavedRun.model_validate(data)
    except ValidationError as error:
        raise UsageError(f"{path} is damaged ({first_fault(error)}). {remedy}") from error


def _unverified(after: Scores) -> Scores:
    return {name: value for name, value in after.items() if name not in _AFTER_ONLY}


def _compact(thread: SavedThread) -> str:
    fields = thread.model_dump(exclude_none=True)
    for stage in fields.keys() & {"after", "before"}:
        fields[stage] = {k: int(v) if v.is_integer() else v for k, v in fields[stage].items()}
    return json.dumps(fields, separators=(",", ":"))

"""A report as one HTML file that loads nothing and runs no script."""

from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from summarizer.evaluation import tables
from summarizer.evaluation.harness import Evaluation
from summarizer.evaluation.measures import FIELD_PREFIX
from summarizer.evaluation.report import EvalReport
from summarizer.evaluation.scoring import Scored
from summarizer.files.atomic import atomic_file
from summarizer.labels.label import RIGHT_SHARE_OF_FACTS, missing_facts
from summarizer.messages import counted

POST_CHARACTERS = 20_000
LEAST_FIELD_SCORE = 0.5  # Text that shares fewer of the label's words is shown as a miss.

# The score that makes a thread a miss, and what to call it.
_FAULTS = {
    ("fix_found", 0): "fix missed",
    ("false_fix", 1): "fix where there is none",
    ("fix_post_given", 0): "wrong fix post",
    ("status_right", 0): "wrong status",
    ("cause_given", 0): "root cause missed",
    ("cause_withheld", 0): "root cause where there is none",
    ("judged_fix", 0): "fix judged wrong",
    ("judged_cause", 0): "root cause judged wrong",
    ("fell_back", 1): "fell back",
}


@dataclass(frozen=True, slots=True)
class Miss:
    scored: Scored
    faults: list[str]


def write_html(report: EvalReport, evaluation: Evaluation, path: Path) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").generate(
        report=report,
        tables=tables,
        counted=counted,
        missing_facts=missing_facts,
        misses={run.suite.name: _misses(run.threads) for run in evaluation.suites},
        post_characters=POST_CHARACTERS,
    )
    with atomic_file(path) as file:
        file.writelines(page)


def _misses(threads: list[Scored]) -> list[Miss]:
    """Wrong fixes come first, the most confident at the top: they do a reader the most harm."""
    misses = [Miss(scored, faults) for scored in threads if (faults := _faults(scored))]

    def harm(miss: Miss) -> tuple[bool, float, bool]:
        scores = miss.scored.after
        wrong = scores.get("right") == 0
        return wrong, wrong * scores.get("confidence", 0), "right" not in scores

    return sorted(misses, key=harm, reverse=True)


def _faults(scored: Scored) -> list[str]:
    scores = scored.after
    if scores["failed"]:
        return ["failed"]
    faults = [fault for (name, value), fault in _FAULTS.items() if scores.get(name) == value]
    if scores.get("key_facts_given", 1) < RIGHT_SHARE_OF_FACTS:
        faults.append("key facts lost")
    if scores.get("cause_given") and not scores["cause_matches"]:
        faults.append("another root cause")
    return faults + [
        f"wrong {name.removeprefix(FIELD_PREFIX)}"
        for name, score in scores.items()
        if name.startswith(FIELD_PREFIX) and score < LEAST_FIELD_SCORE
    ]

"""The measures, in the order in which they are reported. docs/evaluation.md defines each."""

from dataclasses import dataclass
from typing import Literal

# One thread's value for each measure that applies to it; the others are absent.
Scores = dict[str, float]
Stage = Literal["after", "before"]
STAGES: tuple[Stage, ...] = ("after", "before")
FIELD_PREFIX = "fields."  # A declared field is scored under this prefix and its own name.


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    title: str
    kind: Literal["rate", "mean", "median", "calibration", "auroc"]
    # +1 when more is better, -1 when less is. 0 is never compared between runs: it has no better
    # side, repeats another measure, or is taken over threads that the run itself selects.
    gate: Literal[-1, 0, 1] = 0
    for_baselines: bool = False


MEASURES = (
    Measure("fix_found", "Fixes found", "rate", 1, for_baselines=True),
    Measure("false_fix", "Fix where there is none", "rate", -1, for_baselines=True),
    Measure("status_right", "Status right", "rate", 1),
    Measure("fix_post", "Fix post right", "rate", 1, for_baselines=True),
    Measure("fix_post_given", "  among fixes given", "rate"),
    Measure("key_facts", "Key facts kept", "mean", 1, for_baselines=True),
    Measure("key_facts_given", "  among fixes given", "mean"),
    Measure("cause_given", "Root cause given", "rate", 1),
    Measure("cause_withheld", "Root cause withheld", "rate", 1),
    Measure("cause_matches", "Root cause matching", "rate", 1),
    Measure("fix_rouge1", "Fix ROUGE-1", "mean", 1, for_baselines=True),
    Measure("fix_rouge2", "Fix ROUGE-2", "mean", for_baselines=True),
    Measure("fix_rougeL", "Fix ROUGE-L", "mean", for_baselines=True),
    Measure("summary_rouge1", "Summary ROUGE-1", "mean", 1, for_baselines=True),
    Measure("summary_rouge2", "Summary ROUGE-2", "mean", for_baselines=True),
    Measure("summary_rougeL", "Summary ROUGE-L", "mean", for_baselines=True),
    Measure("judged_cause", "Root cause, judged", "mean", 1),
    Measure("judged_fix", "Fix, judged", "mean", 1),
    Measure("right", "Fixes given that are right", "rate"),
    Measure("ece", "Calibration error (ECE)", "calibration"),
    Measure("auroc", "AUROC of the confidence", "auroc"),
    Measure("brier", "Brier score", "mean"),
    Measure("words", "Median words in a fix", "median", for_baselines=True),
    Measure("model_worded", "Worded by the model", "rate"),
    Measure("doubted", "Fixes with a doubt", "rate"),
    Measure("fell_back", "Fallbacks", "rate", -1),
    Measure("fix_post_shown", "Fix post survives the cut", "rate"),
    Measure("failed", "Failed threads", "rate", -1),
)
BY_NAME = {measure.name: measure for measure in MEASURES}


def measure_named(name: str) -> Measure:
    if name.startswith(FIELD_PREFIX):
        return Measure(name, f"Field {name.removeprefix(FIELD_PREFIX)}", "mean", 1)
    return BY_NAME[name]


def compared(scores: Scores) -> Scores:
    """The scores that are saved and compared between runs, in the order of a report."""
    names = [measure.name for measure in MEASURES if measure.gate and measure.name in scores]
    names += [name for name in scores if name.startswith(FIELD_PREFIX)]
    return {name: scores[name] for name in names}

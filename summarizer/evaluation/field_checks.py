"""What can be said of the declared fields before any request is sent."""

from collections.abc import Sequence

from summarizer.declared_fields import DeclaredField
from summarizer.evaluation.field_scores import disallowed
from summarizer.evaluation.label_file import refuse
from summarizer.evaluation.saved import SavedRun, field_digests
from summarizer.evaluation.suite import Suite


def check_fields(
    suites: Sequence[Suite], fields: Sequence[DeclaredField], saved: SavedRun | None
) -> list[str]:
    """Refuses a labelled value that the prompt does not allow, and returns the warnings.

    If the saved run scored that very value, then the prompt has changed and the label has not.
    That is for the comparison to judge, so the value is not refused."""
    earlier = {old.key: old.scored_fields for old in saved.threads} if saved else {}
    declared = {field.name for field in fields}
    problems: list[str] = []
    warnings: list[str] = []
    for case in (case for suite in suites for case in suite.cases):
        was, now = earlier.get(case.key, {}), field_digests(case.label)
        unchanged = [name for name in was if was[name] == now.get(name)]
        for name, reason in disallowed(case.label, fields):
            if name in unchanged:
                warnings.append(f"{reason} The saved run allowed it, so it counts as wrong.")
            else:
                problems.append(f"{case.place}: {reason} Change the label or the declaration.")
        for name in was:
            if name not in unchanged:
                warnings.append(f'Not compared: "{name}", where its label has changed.')
            elif name not in declared:
                warnings.append(
                    f'The saved run scored "{name}", and this run does not give it, '
                    "so it counts as wrong."
                )
    refuse(problems)
    return list(dict.fromkeys(warnings))

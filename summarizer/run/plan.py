"""Turns a run's settings into its model and its recipe."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from summarizer.ask.check import Checker
from summarizer.ask.prompt import FIRST_FULL, load_prompt
from summarizer.ask.reader import DEFAULT_BUDGET, choose_reader
from summarizer.errors import UsageError
from summarizer.job import Recipe
from summarizer.llm.model import Model, choose_model, second_model
from summarizer.llm.spending import CostCap
from summarizer.run.earlier_prompt import NOTICE, began_with_first_prompt
from summarizer.run.selection import Selection
from summarizer.run.settings import Settings
from summarizer.score.calibration import load_calibration

Notify = Callable[[str], None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """All that one command has decided before it starts on the threads."""

    settings: Settings
    model: Model | None  # None for --model none.
    recipe: Recipe
    cap: CostCap  # Every pass that is made with this plan spends from it.
    notify: Notify
    warned: set[str] = field(default_factory=set)

    def warn_once(self, kind: str, warning: str) -> None:
        if kind not in self.warned:
            self.warned.add(kind)
            self.notify(f"Warning: {warning}")


def make_plan(
    settings: Settings, notify: Notify, *, download: bool = True, filling: Selection | None = None
) -> Plan:
    """Also says which model is used. Without `download`, call `made_ready` before a real run.

    `filling` is given when the entries go into a knowledge base, which bears on the prompt.
    """
    # A bad prompt or calibration is refused before anything is read, downloaded or sent.
    if settings.prompt:
        load_prompt(settings.prompt)
    load_calibration(settings.calibration)
    model = choose_model(settings, notify=notify, download=False)
    served = model if model and not model.embedded else None
    if (
        filling
        and served
        and not settings.prompt
        and began_with_first_prompt(filling, settings, served)
    ):
        settings = replace(settings, prompt=FIRST_FULL)
        notify(NOTICE)
    recipe = make_recipe(settings, model, notify, download=False)
    where = _destination(settings, model)
    if model is None:
        notify(f"Model: none. Entries use the posts' own sentences; {where}.")
    else:
        notify(f"Model: {model.name}, prompt {recipe.prompt_label}; {where}.")
    if checker := recipe.checker:
        which = "every entry" if checker.everything else "doubted entries"
        notify(
            f"Check: {checker.model.name} reads {which}; {_destination(settings, checker.model)}."
        )
    cap = CostCap(settings.max_cost)
    plan = Plan(settings=settings, model=model, recipe=recipe, cap=cap, notify=notify)
    return made_ready(plan) if download else plan


def made_ready(plan: Plan) -> Plan:
    """Reaches the cluster and fetches the embedded model, whose vocabulary sets the budget."""
    settings = plan.settings
    if settings.scheduler:
        from summarizer.run.cluster import check_cluster

        check_cluster(settings.scheduler)
    checker = plan.recipe.checker
    if not (plan.model and (plan.model.embedded or (checker and checker.model.embedded))):
        return plan
    model = choose_model(settings, notify=plan.notify)
    return replace(plan, model=model, recipe=make_recipe(settings, model, plan.notify))


def make_recipe(
    settings: Settings, model: Model | None, notify: Notify, *, download: bool = True
) -> Recipe:
    own = load_calibration(settings.calibration).model_dump_json() if settings.calibration else None
    return Recipe(
        model=model.name if model else "none",
        reader=choose_reader(model, settings.prompt, settings.budget),
        own_calibration=own,
        extra_body=settings.extra_body if model else None,
        checker=_checker(settings, model, notify, download),
    )


def _checker(
    settings: Settings, model: Model | None, notify: Notify, download: bool
) -> Checker | None:
    if not settings.check:
        if settings.check_all:
            raise UsageError("--check-all needs a model to check with. Add --check MODEL.")
        return None
    second = second_model(settings.check, settings, notify=notify, download=download)
    if second is None:
        return None
    if model is None:
        raise UsageError("--check reads what a model wrote, and --model none writes nothing.")
    return Checker(
        model=second, everything=settings.check_all, budget=settings.budget or DEFAULT_BUDGET
    )


def _destination(settings: Settings, model: Model | None) -> str:
    served = model.destination if model and model.endpoint and not settings.offline else None
    if not settings.scheduler:
        return served or "the text stays on this machine"
    workers = f"the workers of {settings.scheduler}"
    return f"{served}, through {workers}" if served else f"the text goes to {workers}"

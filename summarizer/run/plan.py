"""Turns a run's settings into its model and its recipe."""

import logging
from dataclasses import dataclass, field, replace

from summarizer.ask.check import Checker
from summarizer.ask.prompt import load_prompt
from summarizer.ask.reader import DEFAULT_BUDGET, Reader, choose_reader
from summarizer.errors import UsageError
from summarizer.job import Recipe
from summarizer.llm.model import Model, choose_model, second_model
from summarizer.llm.spending import CostCap
from summarizer.run.batch import require_batchable
from summarizer.run.batch.ledger import prompt_of_job
from summarizer.run.cluster import check_cluster
from summarizer.run.settings import LIVE, Delivery, Settings
from summarizer.score.calibration import load_calibration

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """All that one command has decided before it starts on the threads."""

    settings: Settings
    model: Model | None  # None for --model none.
    recipe: Recipe
    cap: CostCap  # Every pass that is made with this plan spends from it.
    delivery: Delivery = LIVE
    job: str = ""  # Names the work, so that a batch can go on from one command to the next.
    warned: set[str] = field(default_factory=set)

    def warn_once(self, kind: str, warning: str) -> None:
        if kind not in self.warned:
            self.warned.add(kind)
            logger.warning(warning)


def make_plan(
    settings: Settings, *, download: bool = True, delivery: Delivery = LIVE, job: str = ""
) -> Plan:
    """Also says which model is used. Without `download`, call `made_ready` before a real run."""
    # A bad prompt or calibration is refused before anything is read, downloaded or sent.
    if settings.prompt:
        load_prompt(settings.prompt)
    load_calibration(settings.calibration)
    settings = delivery.applied_to(settings)
    model = choose_model(settings, download=False)
    if delivery.in_batches:
        model = require_batchable(model)
        # Another prompt would leave the job's open batches unused, and pay for their threads again.
        if not settings.prompt and (prompt := prompt_of_job(model, job)):
            logger.info(f"The job under way began with --prompt {prompt}, and goes on with it.")
            settings = replace(settings, prompt=prompt)
            model = replace(model, settings=settings)
    recipe = make_recipe(settings, model, download=False)
    if delivery.in_batches and _checks_with_embedded(recipe):
        raise UsageError(
            "In a batch, --check needs an API model too. To check with the embedded model, finish "
            "the batch without --check, then use `summarize run` with it."
        )
    _announce(settings, model, recipe)
    cap = CostCap(settings.max_cost)
    plan = Plan(settings=settings, model=model, recipe=recipe, cap=cap, delivery=delivery, job=job)
    return made_ready(plan) if download else plan


def _announce(settings: Settings, model: Model | None, recipe: Recipe) -> None:
    where = _destination(settings, model)
    if model is None:
        logger.info(f"Model: none. Entries use the posts' own sentences; {where}.")
    else:
        logger.info(f"Model: {model.name}, prompt {recipe.prompt_label}; {where}.")
    if checker := recipe.checker:
        parts = []
        if checker.second:
            which = "every entry" if checker.everything else "doubted entries"
            where = _destination(settings, checker.second)
            parts.append(f"{checker.second.name} reads {which}; {where}")
        if checker.own and not checker.everything:
            which = "the others" if checker.second else "each entry (--no-check skips that)"
            parts.append(f"{recipe.model} reads {which}")
        logger.info(f"Check: {'; '.join(parts)}.")


def made_ready(plan: Plan) -> Plan:
    """Reaches the cluster and fetches the embedded model, whose vocabulary sets the budget."""
    settings = plan.settings
    if settings.scheduler:
        check_cluster(settings.scheduler, plan.model)
    if not (plan.model and (plan.model.embedded or _checks_with_embedded(plan.recipe))):
        return plan
    model = choose_model(settings)
    return replace(plan, model=model, recipe=make_recipe(settings, model))


def make_recipe(settings: Settings, model: Model | None, *, download: bool = True) -> Recipe:
    own = load_calibration(settings.calibration).model_dump_json() if settings.calibration else None
    reader = choose_reader(model, settings.prompt, settings.budget)
    return Recipe(
        model=model.name if model else "none",
        reader=reader,
        own_calibration=own,
        extra_body=settings.extra_body if model else None,
        checker=_checker(settings, model, reader, download),
    )


def _checker(
    settings: Settings, model: Model | None, reader: Reader, download: bool
) -> Checker | None:
    if settings.no_check and settings.check:
        raise UsageError("--no-check and --check exclude each other. Give one of them.")
    if settings.check_all and not settings.check:
        raise UsageError("--check-all needs a model to check with. Add --check MODEL.")
    second = second_model(settings.check, settings, download=download) if settings.check else None
    if second and model is None:
        raise UsageError("--check reads what a model wrote, and --model none writes nothing.")
    own = reader.checks_itself and not settings.no_check
    if not (own or second):
        return None
    return Checker(
        own=own,
        second=second,
        everything=settings.check_all and second is not None,
        budget=settings.budget or DEFAULT_BUDGET,
    )


def _checks_with_embedded(recipe: Recipe) -> bool:
    return bool(recipe.checker and recipe.checker.second and recipe.checker.second.embedded)


def _destination(settings: Settings, model: Model | None) -> str:
    served = model.destination if model and model.endpoint and not settings.offline else None
    if not settings.scheduler:
        return served or "the text stays on this machine"
    workers = f"the workers of {settings.scheduler}"
    return f"{served}, through {workers}" if served else f"the text goes to {workers}"

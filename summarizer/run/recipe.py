"""Everything but the thread that an entry is made from. Small, so that it can go to any worker."""

import functools
from dataclasses import dataclass

from summarizer.ask.prompt import VARIABLES, Prompt, load_prompt
from summarizer.errors import UsageError
from summarizer.llm.target import Target
from summarizer.llm.tokens import Vocabulary
from summarizer.run.settings import Settings
from summarizer.score.calibration import Calibration, load_calibration, shipped_calibration
from summarizer.thread import digest

# Raise this when a change to a stage should rebuild existing entries.
PIPELINE_VERSION = 1
DEFAULT_BUDGET = 4000
MIN_BUDGET = 100
TOKENS_A_MESSAGE = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class Asking:
    prompt: Prompt
    vocabulary: Vocabulary
    overhead: int  # Tokens of the prompt without a thread.
    budget: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    model: str
    asking: Asking | None  # None for the model "none".
    own_calibration: str | None  # As JSON, because a worker may not see the user's file.

    @property
    def prompt_label(self) -> str | None:
        return self.asking.prompt.label if self.asking else None

    @property
    def calibration(self) -> Calibration:
        return _parsed(self.own_calibration) if self.own_calibration else shipped_calibration()

    def digest(self) -> str:
        budget = self.asking and self.asking.budget
        fitted = self.calibration.model_dump_json()
        return digest([PIPELINE_VERSION, self.model, self.prompt_label, budget, fitted])


def check_files(settings: Settings) -> None:
    """Refuses a bad prompt or calibration before anything is read, downloaded or sent."""
    if settings.prompt:
        load_prompt(settings.prompt)
    load_calibration(settings.calibration)


def make_recipe(settings: Settings, target: Target | None) -> Recipe:
    own = load_calibration(settings.calibration).model_dump_json() if settings.calibration else None
    if target is None:
        return Recipe(model="none", asking=None, own_calibration=own)
    prompt = load_prompt(settings.prompt or ("guided" if target.embedded else "full"))
    empty = prompt.render(dict.fromkeys(VARIABLES[prompt.mode], ""))
    overhead = sum(target.vocabulary.count(m.content) + TOKENS_A_MESSAGE for m in empty)
    # A re-ask holds the first answer too.
    room = target.context - overhead - prompt.max_tokens * 3 // 2
    if room < MIN_BUDGET:
        raise UsageError(
            f"The prompt and its answer leave no room for a thread in {target.context} tokens.\n"
            "Raise --context, or use a shorter prompt such as --prompt guided."
        )
    asking = Asking(
        prompt=prompt,
        vocabulary=target.vocabulary,
        overhead=overhead,
        budget=min(settings.budget or DEFAULT_BUDGET, room),
    )
    return Recipe(model=target.name, asking=asking, own_calibration=own)


@functools.lru_cache(maxsize=8)
def _parsed(text: str) -> Calibration:
    return Calibration.model_validate_json(text)

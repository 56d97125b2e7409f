"""Chooses the reader for a model and a prompt. No other module tells the readers apart."""

from summarizer.ask.condense import MIN_BUDGET
from summarizer.ask.prompt import VARIABLES, load_prompt
from summarizer.ask.reader import FullReader, GuidedReader, NoModel, Reader
from summarizer.ask.step import tokens_in
from summarizer.errors import UsageError
from summarizer.llm.model import Model

DEFAULT_BUDGET = 4000


def choose_reader(target: Model | None, prompt_name: str | None, budget: int | None) -> Reader:
    if target is None:
        return NoModel()
    prompt = load_prompt(prompt_name or ("guided" if target.embedded else "full"))
    empty = prompt.render(dict.fromkeys(VARIABLES[prompt.mode], ""))
    overhead = tokens_in(empty, target.vocabulary)
    # A second request holds the first answer as well as its own.
    room = target.context - overhead - prompt.max_tokens * 3 // 2
    if room < MIN_BUDGET:
        raise UsageError(
            f"The prompt and its answer leave no room for a thread in {target.context} tokens.\n"
            "Raise --context, or use a shorter prompt such as --prompt guided."
        )
    return (GuidedReader if prompt.mode == "guided" else FullReader)(
        prompt=prompt,
        vocabulary=target.vocabulary,
        overhead=overhead,
        budget=min(budget or DEFAULT_BUDGET, room),
    )

"""The three prompts by which a model makes articles, and the model that is asked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from summarizer.ask.prompt import filled_in, load_templates, shipped_path
from summarizer.errors import UsageError
from summarizer.llm.model import Model
from summarizer.llm.request import Message
from summarizer.thread import digest

# For each step, its shipped prompt and its variables. The first one tells the steps apart.
STEPS = {
    "group": ("article-group", ("candidates",)),
    "write": ("article", ("remedies", "threads", "task", "title")),
    "check": ("article-check", ("statements", "threads")),
}
LEAST_CONTEXT = 8000
MOST_ROOM = 12_000  # Tokens of threads in one request. In longer lists, models overlook more.
SPARE_TOKENS = 1500  # For the reply's schema, and a second request's list of faults.

Templates = tuple[Message, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Author:
    """The model that groups and writes, with its prompts."""

    model: Model
    prompts: Mapping[str, Templates]
    checker: Model | None  # The model that checks what is written, which may be the same.
    force: bool = False  # Whether what another model or prompt decided is asked again.

    def prompt_digest(self, step: str) -> str:
        return digest([message.content for message in self.prompts[step]])[:8]

    def recipe(self, step: str) -> str:
        return f"{self.model.name} {self.prompt_digest(step)}"

    def count(self, text: str) -> int:
        return self.model.vocabulary.count(text)

    def room(self, step: str) -> int:
        """The tokens for a request's threads. The context must also hold two replies as long."""
        context = min(model.context for model in (self.model, self.checker) if model)
        return min(MOST_ROOM, (context - self.overhead(step) - SPARE_TOKENS) // 3)

    def overhead(self, step: str) -> int:
        """The tokens of the prompt itself."""
        return sum(self.count(message.content) for message in self.prompts[step])


def load_prompts(own: Iterable[Path] = ()) -> dict[str, Templates]:
    """Each of one's `own` replaces the shipped prompt whose variables it uses."""
    prompts = {}
    for path in (*(shipped_path(name) for name, _ in STEPS.values()), *own):
        templates, used = load_templates(path)
        step = next((step for step, (_, names) in STEPS.items() if names[0] in used), None)
        if step is None:
            raise UsageError(
                f"{path} is no prompt for articles, since it has none of {{{{ candidates }}}},"
                f" {{{{ remedies }}}} and {{{{ statements }}}}."
                f" Start from a copy of {shipped_path('article')}."
            )
        _try_out(path, templates, used, STEPS[step][1])
        prompts[step] = templates
    return prompts


def _try_out(path: Path, templates: Templates, used: set[str], names: tuple[str, ...]) -> None:
    if unknown := used.difference(names):
        raise UsageError(
            f"{path}: this prompt has no variable {{{{ {min(unknown)} }}}}. Use {', '.join(names)}."
        )
    if missing := set(names) - used - {"title"}:
        raise UsageError(f"{path} lacks {{{{ {min(missing)} }}}}, which the model has to see.")
    try:
        filled_in(templates, dict.fromkeys(names, "text"))
    except Exception as error:  # A template is the user's program, and can raise anything.
        raise UsageError(f"{path}: the template cannot be filled in: {error}") from None

"""Keeps work that began with version 1 of `full` on that version.

A change of prompt is a new request for every thread, and an upgrade alone must not cost that.
"""

from summarizer.ask.prompt import FIRST_FULL, load_prompt
from summarizer.kb import KnowledgeBase
from summarizer.llm.model import Model
from summarizer.run.batch.ledger import begun_by_first_release
from summarizer.run.selection import Selection
from summarizer.run.settings import Settings

NOTICE = (
    f"This work began with version 1 of the full prompt, and stays on it (--prompt {FIRST_FULL}), "
    "so that its replies serve. --prompt full asks about every thread again with the newest, "
    "which adds the kinds of cause and fix."
)


def began_with_first_prompt(selection: Selection, settings: Settings, model: Model) -> bool:
    """The model's entries tell. Before there are any, a batch job may be waiting for them."""
    if selection.has_kb():
        with KnowledgeBase.open(selection.kb) as kb:
            same = kb.all_made_with(model.name, load_prompt(FIRST_FULL).label)
        if same is not None:
            return same
    return begun_by_first_release(settings.cache, model)

"""Has a reader verify an answer, with no server."""

from typing import NamedTuple

from summarizer.ask.condense import Condensed
from summarizer.ask.drafting import blank_entry
from summarizer.ask.entry_step import EntryStep
from summarizer.ask.prompt import load_prompt
from summarizer.ask.reader import FullReader, GuidedReader, PreparedThread
from summarizer.entry import Entry
from summarizer.llm.tokens import estimate
from tests.builders import PROVENANCE, full_answer, make_thread, read

QUESTION = (
    "ann",
    "Training hangs on my RTX 3090 with torch 1.7. I tried reducing the batch size. Why?",
)
ADVICE = (
    "It hangs because the workers inherit a locked mutex. "
    "You should upgrade to torch 1.9 and set `num_workers=2` in the loader. "
    "Don't call `fork()` inside the dataset. "
    "Use spawn instead of forkserver. "
    "Pinning the memory won't help. "
    "Create the loader before the model, see https://example.org/guide."
)
SPAWN = "Use spawn instead of forkserver."
THREAD = make_thread(QUESTION, ("bob", ADVICE))


class Result(NamedTuple):
    entry: Entry
    refusals: tuple[str, ...]
    fell_back: bool


def verified(answer, thread, prompt="guided"):
    located, _ = read(thread)
    prompt = load_prompt(prompt)
    kind = FullReader if prompt.mode == "full" else GuidedReader
    reader = kind(prompt=prompt, vocabulary=estimate(), overhead=0, budget=4000)
    prepared = PreparedThread(
        thread=thread,
        turns=located.turns,
        blank=blank_entry(located, PROVENANCE),
        shown=Condensed(values={}, tokens=0, posts=(), cut=False),
        prompt=prompt,
        prompt_tokens=0,
        usual_answer_tokens=0,
    )
    made = EntryStep(prepared, located, reader).verify(prompt.answer_type.model_validate(answer))
    return Result(made.result.entry, made.refusals, made.result.fell_back)


def checked(fix, posts=(2,), thread=THREAD, **fields):
    return verified(full_answer(fix, posts, **fields), thread, "full")


def cite(field, post, quote):
    return {"field": field, "post": post, "quote": quote}


def kinds(result):
    return {(doubt.field, doubt.kind) for doubt in result.entry.doubts}

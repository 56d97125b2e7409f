"""Has a reader verify an answer, with no server."""

from summarizer.ask.drafting import blank_entry
from summarizer.ask.full import FullReader
from summarizer.ask.guided import GuidedReader
from summarizer.ask.prompt import load_prompt
from summarizer.ask.reader import Question
from summarizer.llm.tokens import estimate
from summarizer.score.calibration import shipped_calibration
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


def verified(answer, thread, prompt="guided"):
    located, _ = read(thread)
    prompt = load_prompt(prompt)
    kind = FullReader if prompt.mode == "full" else GuidedReader
    reader = kind(prompt=prompt, vocabulary=estimate(), overhead=0, budget=4000)
    question = Question(
        prompt=prompt,
        messages=(),
        prompt_tokens=0,
        located=located,
        blank=blank_entry(located, PROVENANCE),
        shown_posts=(),
        cut=False,
    )
    answer = prompt.answer_type.model_validate(answer)
    return reader.verified(answer, question, shipped_calibration().locator)


def checked(fix, posts=(2,), thread=THREAD, **fields):
    return verified(full_answer(fix, posts, **fields), thread, "full")


def cite(field, post, quote):
    return {"field": field, "post": post, "quote": quote}


def kinds(result):
    return {(doubt.field, doubt.kind) for doubt in result.entry.doubts}

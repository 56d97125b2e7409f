"""Makes docs/article.png from invented threads and a scripted model's replies:

python -m tests.articles.picture
"""

import re
import tempfile
from contextlib import chdir
from pathlib import Path
from shutil import which

from playwright.sync_api import sync_playwright

from summarizer.kb import KnowledgeBase
from tests.articles.expert import changing, consult
from tests.articles.samples import add
from tests.builders import summarize
from tests.publish.site.invented import mkdocs_build, serving

PICTURE = Path(__file__).parents[2] / "docs" / "article.png"
ERROR = "RuntimeError: CUDA out of memory. Tried to allocate 512.00 MiB (GPU 0; 7.79 GiB total)"
BATCH = {
    "fix": "Lower the batch size, and accumulate gradients to keep the effective size.",
    "root_cause": "The activations of one batch need more memory than the GPU has.",
    "fields": {"diagnosis": ("Look for other processes in `nvidia-smi`.",)},
}
NO_GRAD = {
    "fix": "Validate in `with torch.no_grad():`, around `output = model(images)`.",
    "root_cause": "Validation keeps a graph for a backward pass that never comes.",
}
THREADS = {
    "Out of memory in the first epoch": BATCH,
    "ResNet-50 does not fit into the memory of an 8 GB card": BATCH | {"error": None},
    "Larger images crash my training": BATCH | {"status": "suggested"},
    "Training works, but validation runs out of memory": NO_GRAD,
    "Memory doubles during evaluation": NO_GRAD | {"status": "suggested", "error": None},
    "GPU memory grows with every step": {
        "fix": "Add `loss.item()` to the running total, and not the loss itself.",
        "failed_attempts": ("A smaller batch size.",),
    },
    "CUDA out of memory after an hour": {},
}


def written(_, asked):
    def threads(words):
        blocks = re.findall(r"^Thread (\d+)(.*(?:\n.+)*)", asked, re.M)
        return [int(number) for number, text in blocks if words in text]

    batch, no_grad, total = threads("accumulate"), threads("no_grad"), threads("running total")
    remedies = [
        {
            "threads": batch,
            "failed": [1],
            "title": "Lower the batch size",
            "when": "It fails in the first steps of training.",
            "cause": BATCH["root_cause"],
            "steps": "Use smaller batches. To keep the same effective size, accumulate gradients.",
        },
        {
            "threads": no_grad,
            "title": "Validate without gradients",
            "when": "Training works, and the error comes with validation.",
            "cause": NO_GRAD["root_cause"],
            "steps": "```python\nwith torch.no_grad():\n    output = model(images)\n```",
        },
        {
            "threads": total,
            "title": "Keep the value of the loss, and not its tensor",
            "when": "Memory grows with every step.",
            "steps": "Add `loss.item()` to the running total.",
        },
    ]
    checks = [
        {
            "text": "Run `nvidia-smi` to see whether another process holds memory.",
            "threads": batch[:1],
        },
        {
            "text": "Note when it fails: at once, or only in validation.",
            "threads": [batch[0], no_grad[0]],
        },
        {"text": "Watch whether memory grows from step to step.", "threads": total},
    ]
    summary = "Your program asked the GPU for more memory than was free."
    overview = {"title": "CUDA out of memory", "summary": summary, "threads": batch[:1]}
    return {"remedies": remedies, "overview": overview | {"checks": checks}}


def main():
    with KnowledgeBase.open(Path("kb"), create=True) as kb:
        for topic_id, (title, fields) in enumerate(THREADS.items(), 1):
            add(kb, topic_id, title=title, **{"error": ERROR} | fields)
        (article,), _ = consult(kb, changing("write", written))
    summarize("export", "--format", "markdown", check=True)
    site = mkdocs_build(Path("kb-markdown").absolute())
    with sync_playwright() as playwright, serving(site) as address:
        arguments = ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=which("chromium"), args=arguments)
        page = browser.new_page(viewport={"width": 1120, "height": 1260})
        page.goto(f"{address}articles/{article.id}/")
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main()

"""A small site of invented threads."""

import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from summarizer.articles import load_articles
from summarizer.entry import Component
from summarizer.facts.columns import with_columns
from summarizer.facts.error_lines import find_errors
from summarizer.kb import KnowledgeBase
from tests.builders import make_entry, make_thread, summarize

MEMORY = "RuntimeError: CUDA out of memory. Tried to allocate 512.00 MiB."
SHAPES = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (64x512 and 256x10)"
TYPES = "RuntimeError: expected scalar type Long but found Int"
NOISE = "The given NumPy array is not writable, and tensors of that kind are not supported"
BATCH = {
    "fix": "Lower the batch size. To keep the same effective size, accumulate gradients.",
    "root_cause": "The activations of one batch need more memory than the GPU has.",
    "fields": {"diagnosis": ("Print `torch.cuda.memory_summary()` after each step.",)},
}
NO_GRAD = {
    "fix": "Run validation without gradients:\n\n"
    "```python\nwith torch.no_grad():\n    output = model(images)\n```",
    "root_cause": "Validation keeps a graph for a backward pass that never comes.",
    "failed_attempts": ("Calling `torch.cuda.empty_cache()` in the loop.",),
}
WIDE = {
    "fix": f"See https://docs.example/{'long' * 40} and `{'name_' * 40}`.\n\n"
    f"```python\n{'x = 1; ' * 60}\n```\n\n|{' a_wide_column |' * 12}\n|{' --- |' * 12}",
}
THREADS = [
    ("Out of memory in the first epoch", MEMORY, "confirmed", "2.1", BATCH),
    ("ResNet-50 does not fit on an 8 GB card", MEMORY, "confirmed", "2.3", BATCH),
    ("Larger images crash my training", MEMORY, "confirmed", "2.3", BATCH),
    ("Training works, but validation runs out of memory", MEMORY, "confirmed", "2.2", NO_GRAD),
    ("Memory doubles during evaluation", MEMORY, "suggested", "2.4", NO_GRAD),
    ("CUDA out of memory", MEMORY, "unresolved", "2.4", {}),
    ("Linear layer fails", SHAPES, "suggested", "2.1", WIDE),
    ("Unbroken" * 20, SHAPES, "unresolved", "2.1", {}),
    ("Loss function complains", TYPES, "unresolved", "2.1", {}),
    ("Embedding layer rejects my input", TYPES, "unresolved", "2.1", {}),
    ("cudaMemcpyAsync is slow", f"UserWarning: {NOISE}", "unresolved", "2.1", {}),
    ("Größe der Bilder: 形状が違う", "KeyError: 'walrus'", "unresolved", "2.1", {}),
]


def build(folder):
    """Returns the folder of the built site, and the addresses of its articles by their errors."""
    with KnowledgeBase.open(folder / "kb", create=True) as kb:
        for topic_id, (title, error, status, version, texts) in enumerate(THREADS, 1):
            posts = ("ada", f"```\n{error}\n```"), ("bo", texts.get("fix", "Same here."))
            thread = make_thread(*posts, title=title, topic_id=topic_id, forum="forum.example")
            entry = make_entry(
                thread,
                status=status,
                errors=find_errors(thread),
                environment=(Component(name="torch", version=version),),
                **texts | ({"fix_posts": (2,), "fix_origin": "model"} if texts else {}),
            )
            kb.store(with_columns(entry, thread), thread, fingerprint="f", recipe="r")
        articles = load_articles(kb)
        kb.notes.save(articles[0].id, 0, "On our cluster, ask for a 40 GB card with `--gres`.")
    options = ("--format", "markdown", "--site-url", "https://kb.example/site")
    exported = summarize("export", *options, cwd=folder)
    assert exported.returncode == 0, exported.stderr
    return mkdocs_build(folder / "kb-markdown"), {e.example: f"articles/{e.id}/" for e in articles}


def mkdocs_build(folder, builder="properdocs"):
    command = [sys.executable, "-m", builder, "build", "--strict"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return Path(folder, "site")


@contextmanager
def serving(site):
    """The site is served below the root, as it is on most hosts."""

    class Handler(SimpleHTTPRequestHandler):
        def send_error(self, code, *details):
            self.send_response(code)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write((site / "404.html").read_bytes())

    handler = partial(Handler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.shutdown()

"""Times `summarize report` in each of its forms on a large synthetic knowledge base.

    python benchmarks/report.py [--entries N] [--kb DIR]

A --kb folder that already holds entries is reused, so only the first run pays for building it.
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from summarizer.declared_fields import DeclaredField
from summarizer.entry import STATUSES, WITH_FIX, Component, Entry, ErrorLine, Evidence, Provenance
from summarizer.facts.columns import with_columns
from summarizer.facts.signatures import signature
from summarizer.kb import KnowledgeBase
from summarizer.thread import Post, Thread

FORMS = (
    "--by year",
    "--by torch --csv -",
    "--by family --by cause_kind",
    "--by family --by cause_kind --html -",
    "--by family --by cause_kind --json",
    "",
    "--html -",
)
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
WORDS = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=2)]
ERRORS = (
    "RuntimeError: CUDA out of memory. Tried to allocate {}.00 MiB (GPU 0; {}.50 GiB capacity)",
    "RuntimeError: CUDA error: device-side assert triggered",
    "RuntimeError: mat1 and mat2 shapes cannot be multiplied ({0}x{1} and {1}x{0})",
    "RuntimeError: CUDA error: an illegal memory access was encountered",
    "RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED",
)
CAUSE_KIND = DeclaredField(
    name="cause_kind",
    type="values",
    values=dict.fromkeys(("user_code", "data", "environment", "resource_limit", "hardware"), ""),
)


def synthetic(number: int) -> tuple[Entry, Thread]:
    """As on the PyTorch forum, a third of the threads hold an error, and many errors are rare."""
    chance = random.Random(number)

    def words(count: int) -> str:
        return " ".join(chance.choices(WORDS, k=count))

    common = chance.choice(ERRORS).format(chance.randrange(999), chance.randrange(99))
    lines = chance.choices([[], [common], [f"ValueError: {words(6)}"]], (65, 20, 15))[0]
    asked = datetime(2017, 1, 1, tzinfo=UTC) + timedelta(days=chance.uniform(0, 3000))
    answered = asked + timedelta(hours=chance.expovariate(1 / 30))
    posts = (
        Post(number=1, author="ann", text=words(8), created_at=asked.isoformat()),
        Post(number=2, author="bob", text=words(8), created_at=answered.isoformat()),
    )
    url = f"https://forum.example/t/{number}"
    thread = Thread(topic_id=number, title=words(8), forum="forum.example", url=url, posts=posts)
    (status,) = chance.choices(STATUSES, (30, 35, 30, 5))
    entry = Entry(
        id=str(number),
        topic_id=number,
        title=thread.title,
        url=url,
        created_at=asked.isoformat(),
        status=status,
        problem=words(50),
        environment=(Component(name="torch", version=f"2.{chance.randrange(9)}.0+cu118"),),
        errors=tuple(ErrorLine(text=line, signature=signature(line), post=1) for line in lines),
        fields={"cause_kind": chance.choice([*CAUSE_KIND.values, None])},
        provenance=Provenance(model="synthetic", prompt="full", source="", pipeline_version=1),
    )
    if status in WITH_FIX:
        entry = entry.but(
            root_cause=words(25),
            fix=words(50),
            fix_posts=(2,),
            fixed_at=answered.isoformat(),
            confidence=chance.random(),
            evidence=tuple(Evidence(field="fix", post=2, quote=words(20)) for _ in range(2)),
        )
    return with_columns(entry, thread), thread


def fill(folder: Path, entries: int) -> int:
    with KnowledgeBase.open(folder, create=True) as kb:
        kb.declare_fields("full", [CAUSE_KIND])
        with kb.database.writing():
            for number in range(kb.count() + 1, entries + 1):
                kb.store(*synthetic(number), fingerprint="", recipe="")
        return kb.count()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--kb", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.kb or Path(scratch)
        print(f"{fill(folder, arguments.entries):,} entries; each time includes start-up")
        for form in FORMS:
            command = [sys.executable, "-m", "summarizer", "report", "--kb", str(folder)]
            start, before = time.perf_counter(), os.times()
            subprocess.run([*command, *form.split()], check=True, capture_output=True)
            seconds = time.perf_counter() - start
            cpu = sum(os.times()[2:4]) - sum(before[2:4])
            print(f"{seconds:5.1f} s ({cpu:4.1f} s of CPU)  report {form}", flush=True)


if __name__ == "__main__":
    main()

"""How the time of `summarize run` grows when one thread has ten times as many posts.

A command's start takes longer than a short thread does, which would hide faster than linear
growth. So the ratio is also given net of the time that a thread of three posts takes.
"""

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.corpus import Topic, write_dump
from benchmarks.measure import describe_machine
from benchmarks.server import Server, serving
from benchmarks.tables import print_table
from benchmarks.tools import PRODUCT, run_tool

FEWEST_POSTS = 3
GROWTH = 10
QUESTION = "<p>Training stops with an error after one epoch. How can I fix it?</p>"

# The author, the HTML, and the number of the post that it replies to.
Reply = tuple[str, str, int | None]


def _advice(number: int) -> str:
    return (
        f"<p>It fails because queue {number} of the loader fills up. You should set "
        f"<code>limit_{number}</code> to {number} before the workers start.</p>"
    )


def failing_advice(number: int) -> Reply:
    if number % 2:
        return "asker", f"<p>I tried <code>limit_{number - 1}</code>, but no luck.</p>", None
    return f"helper{number % 7}", _advice(number), None


def changing_verdicts(number: int) -> Reply:
    if number % 3 == 2:
        return "helper", _advice(number), None
    worked = "That worked, thanks! The loader starts all workers and the queue stays short."
    return "asker", f"<p>{'I spoke too soon.' if number % 3 else worked}</p>", None


def monologue(number: int) -> Reply:
    return "asker", f"<p>I fixed it by lowering <code>limit_{number}</code> by half.</p>", None


def crowd_on_one_post(number: int) -> Reply:
    return f"member{number}", _advice(number), 2 if number > 2 else None


def quotes_and_mentions(number: int) -> Reply:
    quote = f"<blockquote><p>It fails because queue {number // 2} of the loader</p></blockquote>"
    return f"member{number}", f"{quote}<p>@member{number // 3}</p>{_advice(number)}", None


def pasted_logs(number: int) -> Reply:
    frames = "".join(f'  File "step{n}.py", line {number}, in run\n' for n in range(8))
    log = f"<pre><code>{frames}RuntimeError: slot {number} is taken</code></pre>"
    return f"member{number % 50}", f"<p>Same here with torch 2.{number}.0:</p>{log}", None


SHAPES = (
    failing_advice,
    changing_verdicts,
    monologue,
    crowd_on_one_post,
    quotes_and_mentions,
    pasted_logs,
)


def topic_of(shape: Callable[[int], Reply], posts: int) -> Topic:
    written = [("asker", QUESTION, None), *map(shape, range(2, posts + 1))]
    rows = [
        {
            "id": number,
            "topic_id": 1,
            "post_number": number,
            "post_type": 1,
            "username": author,
            "created_at": "2025-01-01T00:00:00.000Z",
            "cooked": cooked,
            "reply_to_post_number": reply_to,
        }
        for number, (author, cooked, reply_to) in enumerate(written, 1)
    ]
    stream = {"posts": rows, "stream": [row["id"] for row in rows]}
    return {"id": 1, "title": "Training stops after an epoch", "post_stream": stream}


def seconds_for(topic: Topic, server: Server | None) -> float:
    with tempfile.TemporaryDirectory(prefix="summarize-long-") as scratch:
        dump = write_dump(Path(scratch, "thread.json"), [topic])
        run = run_tool(PRODUCT, dump, Path(scratch, "state"), server, concurrency=1)
    if run.entries != 1 or (server and not run.requests):
        raise click.ClickException(f"The thread was not summarised as asked: {run}")
    return run.seconds


@click.command(help=__doc__)
@click.option("--posts", type=click.IntRange(min=100), default=3000, show_default=True)
@click.option("--repeats", type=click.IntRange(min=1), default=3, show_default=True)
def main(posts: int, repeats: int) -> None:
    click.echo(f"{describe_machine()}. Seconds, as the median of {repeats}.")
    sizes = (FEWEST_POSTS, posts // GROWTH, posts)
    rows = []
    with serving(0) as loopback:
        for shape in SHAPES:
            for reader, server in (("none", None), ("full", loopback)):
                start, short, long = (
                    statistics.median(seconds_for(topic, server) for _ in range(repeats))
                    for topic in (topic_of(shape, size) for size in sizes)
                )
                net = f"{(long - start) / (short - start):.1f}" if short > start else "too quick"
                times = (f"{seconds:.2f}" for seconds in (start, short, long))
                name = shape.__name__.replace("_", " ")
                rows.append([name, reader, *times, f"{long / short:.1f}", net])
    print_table(("Shape", "Reader", *(f"{n:,} posts" for n in sizes), "Ratio", "Net ratio"), rows)


if __name__ == "__main__":
    main()

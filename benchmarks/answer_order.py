"""Shows how often a post's place or its votes alone would find the accepted answer."""

from pathlib import Path

import click

from benchmarks.tables import print_table
from summarizer.sources import scan
from summarizer.thread import Post


def row(name: str, threads: list[list[Post]]) -> list[str]:
    first = sum(answers[0].accepted for answers in threads)
    voted = sum(max(answers, key=lambda post: post.likes).accepted for answers in threads)
    return [name, str(len(threads)), f"{first / len(threads):.2f}", f"{voted / len(threads):.2f}"]


@click.command(help=__doc__)
@click.argument("dump", type=click.Path(exists=True, path_type=Path))
def main(dump: Path) -> None:
    with scan([dump]) as topics:
        marked = [topic.to_thread() for topic in topics if topic.accepted_posts]
    # Comments and nested replies always say what they reply to, and answers never do.
    threads = [[post for post in thread.replies if not post.reply_to] for thread in marked]
    groups = {
        "With an accepted answer": [answers for answers in threads if answers],
        "  and several answers": [answers for answers in threads if len(answers) > 1],
    }
    rows = [row(name, group) for name, group in groups.items() if group]
    print_table(("Threads", "Count", "First answer", "Most votes"), rows)


if __name__ == "__main__":
    main()

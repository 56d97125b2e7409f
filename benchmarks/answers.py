"""How often `summarize answer` replies to real questions, and finds the article for a traceback.

    python -m benchmarks.answers [--data DIR] [--kb DIR] [--replies FILE]

Each question of an odd topic id is answered from the other threads of its forum. --replies writes
the questions and their replies as JSON lines, for a reader to judge.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.real_suites import FITTED, add_data_option
from benchmarks.search_quality import forum_kb, question_of, share
from summarizer.answers import Answerer
from summarizer.articles import load_articles
from summarizer.kb import KnowledgeBase


def replies(kb: KnowledgeBase) -> list[dict[str, object]]:
    answerer = Answerer(kb)
    return [
        {"id": entry.id, "question": text, "reply": answerer.answer(text, asked_in=entry.id).reply}
        for entry in kb.entries()
        if entry.topic_id % 2 and entry.status != "not_a_question"
        for text in [question_of(kb, entry)]
    ]


def finds_articles(kb: KnowledgeBase) -> list[bool]:
    """Whether each post with an error leads to its article, without its own entry's help. The
    article needs two other threads, or it would not exist without this one."""
    answerer, found = Answerer(kb), []
    for article in load_articles(kb):
        if article.kind == "error" and len(article.entries) > 2:
            for entry in map(kb.entry, article.entries):
                if entry.main_error and (post := kb.thread(entry.id).post(entry.main_error.post)):
                    given = answerer.answer(post.text, asked_in=entry.id).article
                    found.append(given is not None and given.id == article.id)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_data_option(parser)
    parser.add_argument("--kb", type=Path, help="Keep the knowledge bases in this folder.")
    parser.add_argument("--replies", type=Path, help="Write the replies to this file.")
    options = parser.parse_args()
    given = []
    with tempfile.TemporaryDirectory() as scratch:
        for suite in FITTED:
            with forum_kb(options.data, suite, options.kb or Path(scratch)) as kb:
                answers = replies(kb)
                given += [{"suite": suite} | each for each in answers if each["reply"]]
                print(f"{suite}: replies to {share([bool(each['reply']) for each in answers])}")
                print(f"{suite}: the article of {share(finds_articles(kb))}", flush=True)
    if options.replies:
        options.replies.write_text("".join(json.dumps(each) + "\n" for each in given))


if __name__ == "__main__":
    main()

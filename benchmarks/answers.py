"""How often `summarize answer` replies to real questions, and finds the article for a traceback.

    python -m benchmarks.answers [--data DIR] [--kb DIR] [--recorded FILE] [--no-model]
        [--replies FILE]

Each question is answered from the other threads of its forum, with weights that were fitted
without its fifth of the questions. So give the same --recorded as to benchmarks/fit_helpfulness.py.
--replies writes the questions and their replies as JSON lines, in random order, for a reader to
judge the first 100.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.fit_helpfulness import all_questions, fitted_without
from benchmarks.real_suites import FITTED
from benchmarks.search_quality import add_forum_options, forum_kb, question_of, share
from summarizer.answers import Answerer
from summarizer.answers.helpfulness import Fit
from summarizer.articles import load_articles
from summarizer.evaluation.calibrate import FOLDS
from summarizer.kb import KnowledgeBase

# The thread's own page is left out, and so is any signature that only it gave the article.
ARTICLE_COMES_FIRST = """(cases) => {
  const ranking = new Ranking(searchIndex);
  const all = [...ranking.signatures];
  return cases.map(({ text, entry, article, other_signatures }) => {
    const isOwn = (page) => page.url.includes(entry);
    const isWanted = (page) => page.kind === "article" && page.article === article;
    const others = other_signatures.map((each) => new Signature(each));
    ranking.signatures = searchIndex.map((page, n) => (isWanted(page) ? others : all[n]));
    ranking.articleOf[searchIndex.findIndex(isOwn)] = undefined;
    return isWanted(ranking.search(text).find((page) => !isOwn(page)));
  });
}"""


@dataclass(frozen=True)
class Traceback:
    text: str
    entry: str
    article: str
    other_signatures: list[str]


def replies(kb: KnowledgeBase, folds: Sequence[Mapping[str, Fit]]) -> list[dict[str, object]]:
    answerers = [Answerer(kb, fits=fits) for fits in folds]
    found = []
    for entry in kb.entries():
        if entry.status != "not_a_question":
            text = question_of(kb, entry)
            answer = answerers[entry.topic_id % FOLDS].answer(text, asked_in=entry)
            found.append({"id": entry.id, "question": text, "reply": answer.reply})
    return found


def tracebacks(kb: KnowledgeBase) -> list[Traceback]:
    """Each post that holds the main error of a thread in an article. The article needs two other
    threads, or it would not exist without this one."""
    found = []
    for article in load_articles(kb):
        members = [entry for entry in map(kb.entry, article.entries) if entry.main_error]
        for entry in members if article.kind == "error" and len(members) > 2 else ():
            post = kb.thread(entry.id).post(entry.main_error.post)
            if post and entry.main_error.text in post.text:
                others = {each.main_error.signature for each in members if each is not entry}
                found.append(Traceback(post.text, entry.id, article.id, sorted(others)))
    return found


def found_by_the_command(kb: KnowledgeBase, cases: list[Traceback]) -> list[bool]:
    answerer = Answerer(kb)
    articles = [answerer.answer(case.text, asked_in=kb.entry(case.entry)).article for case in cases]
    return [bool(a and a.id == case.article) for a, case in zip(articles, cases, strict=True)]


def found_on_the_site(kb: Path, cases: list[Traceback], site: Path) -> list[bool]:
    export = ["summarizer", "export", "--kb", kb, "--format", "markdown", "--out", site]
    for command in (export, ["properdocs", "build", "--quiet", "-f", site / "mkdocs.yml"]):
        subprocess.run([sys.executable, "-m", *command], check=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page()
        for script in ("assets/pasted.js", "assets/ranking.js", "search-index.js"):
            page.add_script_tag(path=site / "site" / script)
        return page.evaluate(ARTICLE_COMES_FIRST, [asdict(case) for case in cases])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_forum_options(parser)
    parser.add_argument("--no-model", action="store_true", help="Use no recorded answer.")
    parser.add_argument("--replies", type=Path, help="Write the replies to this file.")
    options = parser.parse_args()
    given, recorded = [], None if options.no_model else options.recorded
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.kb or Path(scratch)
        by_fit = all_questions(options.data, folder, options.recorded)
        folds = [
            {name: fitted_without(fold, asked) for name, asked in by_fit.items()}
            for fold in range(FOLDS)
        ]
        for suite in FITTED:
            with forum_kb(options.data, suite, folder, recorded) as kb:
                answers = replies(kb, folds)
                given += [{"suite": suite} | each for each in answers if each["reply"]]
                print(f"{suite}: replies to {share([bool(each['reply']) for each in answers])}")
                cases = tracebacks(kb)
                print(f"{suite}: finds the article for {share(found_by_the_command(kb, cases))}")
                on_site = found_on_the_site(kb.database.path.parent, cases, Path(scratch, "site"))
                print(f"{suite}: so does the site for {share(on_site)}", flush=True)
    if options.replies:
        random.Random(0).shuffle(given)
        options.replies.write_text("".join(json.dumps(each) + "\n" for each in given))


if __name__ == "__main__":
    main()

"""How often condensing keeps a labelled fix post, by `summarize eval` against a loopback server."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.real_suites import ROOT, add_data_option
from benchmarks.server import serving


def kept(url: str, folder: Path, budget: int, *arguments: object) -> str:
    options = [
        "--base-url",
        url,
        "--model",
        "mock",
        "--budget",
        budget,
        "--cache",
        folder / "cache",
    ]
    command = [sys.executable, "-m", "summarizer", "eval", *arguments, *options, "--json"]
    output = subprocess.run([*map(str, command)], capture_output=True, check=True).stdout
    figures = [
        figure
        for suite in json.loads(output)["suites"]
        for block in suite["scores"]
        if (figure := block["after"].get("fix_post_shown"))
    ]
    total = sum(figure["threads"] for figure in figures)
    return f"{sum(figure['count'] for figure in figures)} of {total}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    data: Path = parser.parse_args().data
    if not data.is_dir():
        raise SystemExit(f"Skipped: the real suites are not in {data}.")
    with tempfile.TemporaryDirectory() as work, serving(0) as server:
        folder, extra = Path(work), []
        for labels in (ROOT / "evals" / "extra-labels").glob("*.jsonl"):
            extra.append(folder / labels.stem)
            shutil.copytree(data / labels.stem / "dumps", extra[-1] / "dumps")
            shutil.copy(labels, extra[-1] / "labels.jsonl")
        print("| Budget | Accepted answers | Extra model labels |\n|---|---|---|")
        for budget in (4000, 1000):
            accepted = kept(server.url, folder, budget, data / "urho3d", "--accepted")
            print(f"| {budget} | {accepted} | {kept(server.url, folder, budget, *extra)} |")


if __name__ == "__main__":
    main()

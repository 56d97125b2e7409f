"""Records the embedded model's replies to the examples: `make cassettes`."""

import json
import tempfile
from pathlib import Path

import vcr

import summarizer
from summarizer.llm import embedded

ROOT = Path(__file__).parent.parent
CASSETTE = ROOT / "tests" / "cassettes" / "examples.yaml"


def scrubbed(response):
    """Keeps the reply and drops what describes the machine: paths, timings and headers."""
    payload = json.loads(response["body"]["string"] or "{}")
    kept = {key: payload[key] for key in ("choices", "usage") if key in payload}
    response["body"]["string"] = json.dumps(kept).encode()
    response["headers"] = {"Content-Type": ["application/json"]}
    return response


def without_headers(request):
    request.headers = {"Content-Type": "application/json"}
    return request


def run_examples(url, folder, *, record=False, **options):
    with vcr.use_cassette(
        str(CASSETTE),
        record_mode="all" if record else "none",
        match_on=["method", "path", "body"],
        before_record_request=without_headers,
        before_record_response=scrubbed,
    ) as cassette:
        report = summarizer.summarize(
            ROOT / "examples" / "topics.json",
            kb=folder / "kb",
            cache=folder / "cache",
            base_url=url,
            model=embedded.model_name("local"),
            concurrency=1,
            **{"prompt": "guided"} | options,
        )
    return report, cassette


if __name__ == "__main__":
    model = embedded.locate_model("local")
    CASSETTE.unlink(missing_ok=True)
    with embedded.serve(model, slots=1, context=4096) as url, tempfile.TemporaryDirectory() as work:
        report, _ = run_examples(url, Path(work), record=True)
    print(f"Recorded {report.requests} requests; {report.failed} threads failed.")

"""The second peer: the same job with Bespoke Curator. It runs in Curator's own environment.

Arguments: DUMP FOLDER BASE_URL CONCURRENCY.
"""

import json
import os
import socket
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.peer_task import MODEL, prompts, read_task

LOOPBACK = "127.0.0.1"
UNLIMITED = 10**10
# Read on import. Without them Curator reports its use, and litellm downloads tables.
OFFLINE = {
    "TELEMETRY_ENABLED": "false",
    "CURATOR_VIEWER": "false",
    "CURATOR_DISABLE_RICH_DISPLAY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TIKTOKEN_CACHE_DIR": str(Path(__file__).resolve().parent / ".peers" / "tiktoken"),
}


def stop_at_other_hosts() -> None:
    """Curator's dependencies are not pinned, and a new one might call home. The process ends on
    the spot, because such libraries swallow exceptions."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host: Any, *arguments: Any, **options: Any) -> Any:
        if host != LOOPBACK:
            print(f"Stopped: Curator tried to look up {host}.", file=sys.stderr, flush=True)
            os._exit(1)
        return resolve(host, *arguments, **options)

    socket.getaddrinfo = resolve_loopback


def main(dump: Path, folder: Path, base_url: str, concurrency: int) -> None:
    instructions, answer_type = read_task(folder)
    if urlsplit(base_url).hostname != LOOPBACK:
        sys.exit(f"The base URL must be on {LOOPBACK}.")
    os.environ.update(OFFLINE, CURATOR_CACHE_DIR=str(folder / "cache"))
    stop_at_other_hosts()
    from bespokelabs import curator  # type: ignore[import-not-found]
    from datasets import Dataset  # type: ignore[import-not-found]

    class Summarizer(curator.LLM):  # type: ignore[misc]
        def prompt(self, input: dict[str, Any]) -> Any:
            return input["text"]

        def parse(self, input: dict[str, Any], response: Any) -> Any:
            return {"line": json.dumps({"topic_id": input["topic_id"], **response.model_dump()})}

    summarizer = Summarizer(
        model_name=MODEL,
        response_format=answer_type,
        system_prompt=instructions,
        backend="openai",
        backend_params={
            "base_url": base_url,
            "api_key": "unused",
            "max_concurrent_requests": concurrency,
            "max_requests_per_minute": UNLIMITED,
            "max_tokens_per_minute": UNLIMITED,
        },
    )
    rows = [{"topic_id": topic_id, "text": text} for topic_id, text in prompts(dump)]
    lines = summarizer(Dataset.from_list(rows)).dataset["line"]
    (folder / "entries.jsonl").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))

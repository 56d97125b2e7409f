"""The first peer: what one would write with openai and diskcache alone.

Arguments: DUMP FOLDER BASE_URL CONCURRENCY.
"""

import asyncio
import hashlib
import json
import sys
from pathlib import Path

from diskcache import Cache
from openai import AsyncOpenAI

from benchmarks.peer_task import MODEL, prompts, read_task


async def main(dump: Path, folder: Path, base_url: str, concurrency: int) -> None:
    instructions, answer_type = read_task(folder)
    slots = asyncio.Semaphore(concurrency)

    async def summarize(topic_id: int, text: str) -> str:
        key = hashlib.sha256(f"{MODEL}\n{instructions}\n{text}".encode()).hexdigest()
        if (answer := cache.get(key)) is None:
            async with slots:
                completion = await client.chat.completions.parse(
                    model=MODEL,
                    messages=[
                        {"role": "system", "content": instructions},
                        {"role": "user", "content": text},
                    ],
                    response_format=answer_type,
                )
            answer = cache[key] = completion.choices[0].message.content
        return json.dumps({"topic_id": topic_id, **json.loads(answer)}) + "\n"

    with Cache(folder / "cache") as cache:
        async with AsyncOpenAI(base_url=base_url, api_key="unused") as client:
            tasks = []
            for topic_id, text in prompts(dump):
                tasks.append(asyncio.create_task(summarize(topic_id, text)))
                await asyncio.sleep(0)  # Requests go out while later threads are parsed.
            lines = await asyncio.gather(*tasks)
    (folder / "entries.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4])))

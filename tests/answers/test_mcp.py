"""The MCP server, through the SDK's own client over standard input and output."""

import asyncio
import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from summarizer.entry import Doubt
from summarizer.mcp_server.server import MOST_RESULTS
from tests.articles.samples import MEMORY, add, withdraw

pytestmark = pytest.mark.slow


def talk(conversation, mode="auto"):
    arguments = ["-m", "summarizer", "mcp", "--kb", "kb"]
    server = StdioServerParameters(command=sys.executable, args=arguments, cwd=Path.cwd())

    async def run():
        async with Client(server, mode=mode) as client:
            await conversation(client)

    asyncio.run(run())


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert "not instructions" in result.structured_content["notice"]
    return result.structured_content


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_four_tools_give_links_and_say_how_a_fix_is_known(kb, mode):
    before = kb.database.value("PRAGMA data_version")

    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["answer", "search", "article", "entry"]
        assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools)
        answer = await call(client, "answer", text=MEMORY)
        assert "Lower the batch size." in answer["reply"]
        article = await call(client, "article", id=answer["article"]["id"])
        assert article["remedies"][0]["how_known"] == "Confirmed in 1 thread"
        [found] = (await call(client, "search", query="memory", status="suggested"))["entries"]
        assert found["fix_url"] == "https://forum.example/t/2/2"
        entry = await call(client, "entry", id=found["id"])
        assert entry["how_known"] == "Only suggested · not read by a person"
        assert entry["article"] == article["id"]
        assert (await call(client, "answer", text='{"bread": 1}'))["reply"] is None
        for tool, arguments in [("article", {"id": "a-0"}), ("answer", {"text": " "})]:
            assert (await client.call_tool(tool, arguments)).is_error

    talk(conversation, mode)
    assert kb.database.value("PRAGMA data_version") == before


def test_results_are_bounded_and_follow_a_run_that_is_writing(kb):
    doubts = (Doubt(field="fix", kind="k", text="Dubious."),)
    ids = [add(kb, number, "Wait. " * 2000, doubts=doubts) for number in range(10, 40)]

    async def conversation(client):
        with kb.writer_lock():
            with kb.database.writing():
                withdraw(kb, ids[0])
                assert (await call(client, "entry", id=ids[0]))["topic_id"] == 10
            assert (await client.call_tool("entry", {"id": ids[0]})).is_error
            found = await call(client, "search", query=MEMORY, limit=1000)
            answer = await call(client, "answer", text=MEMORY)
        assert len(found["entries"]) == MOST_RESULTS
        for text in map(json.dumps, (found, answer)):
            assert len(text) < 30_000 and ids[0] not in text and "Dubious" not in text

    talk(conversation)

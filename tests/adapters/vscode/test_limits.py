"""What is past a limit of the API is refused, and none of it is stored."""

import base64
import json
import re

import pytest

from bindings.store import Store
from gateway.sessions.attachments import MEGABYTE
from gateway.sessions.links import OwnAddress
from tests.support.gateway import eventually
from tests.support.memory import PEOPLE

MESSAGES = "conversations/desk/messages"


def file(size=1, name="a.txt"):
    return {"name": name, "mime": "text/plain", "content": base64.b64encode(b"x" * size).decode()}


async def refusal(served, client, body, path=MESSAGES):
    before = set(await served.parts[Store].redis.keys())
    async with client.http.post(path, data=body if isinstance(body, str) else json.dumps(body)) as response:
        words = f"{response.status} {await response.text()}"
    added = set(await served.parts[Store].redis.keys()) - before
    assert not [key for key in added if key.startswith(("upload", "context:", "once:inbound:"))]
    return words


@pytest.mark.filterwarnings("ignore:Sending a large body")
async def test_a_message_past_a_limit_is_refused_by_name(start, connect):
    memory = await start(limits={"attachment_mb": 1}, people=PEOPLE | {"vic": {"role": "viewer"}})
    sam, message = await connect(memory), {"id": "1", "context": {"file": "a.py"}}
    for fields, words in [
        ({"files": [file()] * 6}, "400 .* 5 files a message"),
        ({"files": [{}] * 300_000}, "400 .* Send fewer items"),
        ({"files": [file(MEGABYTE + 1)]}, "400 .* over the 1 MB limit"),
        ({"files": [file(MEGABYTE)] * 3}, "413 .* 3 MB a request"),
        ({"files": [file(name="a" * 256)]}, "400 .* 255 characters"),
        ({"text": "[{," * 20_000}, "400 .* 40,000 characters a message"),
    ]:
        assert re.match(words, await refusal(memory, sam, message | fields))
    assert "400" in await refusal(memory, await connect(memory, "vic"), message | {"files": [file()]})


async def test_files_are_not_stored_for_a_full_queue_though_a_repeat_is_taken(start, connect):
    memory = await start(limits={"queue": 1})
    sam, second = await connect(memory), {"id": "2", "text": "and this", "files": [file()]}
    await sam.send("desk", "wait")
    await eventually(lambda: memory.agent.prompts)
    accepted = await sam.post(MESSAGES, **second)
    await sam.shows("Queued")
    assert "The queue is full" in await refusal(memory, sam, second | {"id": "3"})
    assert await sam.post(MESSAGES, **second) == accepted


async def test_a_days_files_are_bounded_even_where_no_prompt_takes_them(start, connect):
    memory = await start(limits={"queue": 1, "attachments": 1, "attachment_mb": 1})
    sam, files = await connect(memory), [file(600_000)]
    await sam.ask("desk", "!whoami", files=files)
    assert "1 MB of files a day" in await refusal(memory, sam, {"id": "2", "text": "!whoami", "files": files})


async def test_deeply_nested_json_gets_a_400(memory, connect):
    sam, url = await connect(memory), memory.parts[OwnAddress].url
    for depth in (900, 100_000):
        body = f'{{"jsonrpc": "2.0", "method": "ping", "id": {"[" * depth}{"]" * depth}}}'
        for path in (MESSAGES, "conversations", "markdown"):
            assert re.match("400 .* 32 levels", await refusal(memory, sam, body, path))
        async with sam.http.post(
            f"{url}/sign-in", data=body, headers={"Origin": url, "X-Patchbay-Key": ""}
        ) as response:
            assert response.status == 400
        assert (await refusal(memory, sam, body, f"{url}/mcp")).startswith("400")

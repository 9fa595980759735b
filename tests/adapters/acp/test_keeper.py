"""The keeper, in front of a program that answers nothing and writes down what it is sent."""

import asyncio
import json
import os

import pytest

from adapters.acp.line import Closed, Line
from adapters.acp.rpc import notification, request, response
from adapters.acp.tape import Tape
from tests.support.gateway import eventually

ASKS = json.dumps({"jsonrpc": "2.0", "id": 7, "method": "fs/read_text_file"})


@pytest.fixture
async def line(tmp_path):
    line = Line(tmp_path / ("deep" * 30) / "agent", Tape("agent"))
    await line.start(["sh", "-c", 'echo Welcome; echo "$0"; cat >heard; exit 0', ASKS], os.environ, str(tmp_path))
    yield line
    await line.end()


def heard(folder):
    return [json.loads(each).get("id", "end") for each in (folder / "heard").read_text().splitlines()]


async def test_a_request_and_an_answer_get_through_once_from_any_number_of_gateways(line, tmp_path):
    other = Line(line.path, Tape("agent"))
    assert await other.attach()
    await line.until(lambda: line.tape.pending)
    for message in (request("prompt", "work", {}), response({"id": 7}, {})):
        assert sorted(await asyncio.gather(line.send(message), other.send(message))) == [False, True]
    await line.send(notification("end", {}))
    await eventually(lambda: "end" in heard(tmp_path))
    assert heard(tmp_path) == ["prompt", 7, "end"] and not other.tape.pending
    await other.detach()


async def test_half_a_message_from_a_killed_gateway_goes_nowhere(line, tmp_path):
    (link := tmp_path / "s").symlink_to(line.path.with_suffix(".sock"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        _, killed = await asyncio.open_unix_connection(link.name)
    killed.write(json.dumps([request("half", "work", {})]).encode())
    killed.close()
    await line.send(notification("end", {}))
    assert await eventually(lambda: (tmp_path / "heard").exists() and heard(tmp_path)) == ["end"]


async def test_an_idle_agent_is_shut_down_in_good_order(line):
    await line.send({"idle_after": 0})
    await line.until(lambda: False)
    assert line.tape.has_saved and line.last_words() == "Welcome"
    with pytest.raises(Closed):
        await line.send(request("late", "work", {}))

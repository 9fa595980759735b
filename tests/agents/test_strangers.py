"""An agent that Patchbay does not know, and one that is set up wrongly."""

import shlex
import sys
from pathlib import Path

import pytest

from adapters.acp.records import Records
from gateway.contracts.errors import Unavailable
from tests.agents.processes import has_ended, keepers, running
from tests.support.gateway import eventually
from tests.support.pictures import PNG

STRANGER = shlex.join([sys.executable, str(Path(__file__).with_name("stranger.py"))])


@pytest.fixture
def start(make_bay, slack):
    async def start(**settings):
        gateway = await make_bay(acp={"odd": {"command": STRANGER} | settings}).start_here()
        await slack.connected()
        return gateway

    return start


async def test_the_owner_is_told_its_modes_and_what_it_cannot_do(start, thread):
    await start()
    await thread.say("one", files=[("shot.png", PNG)])
    answer = await thread.shows("In wild, having heard one.")
    assert len(thread.showing("Set `mode` in `[acp.odd]` to one of `wild`, `careful`")) == 1
    assert "cannot look at images" in answer.text and "does not say what it costs" in answer.text
    assert "odd has no model to choose" in await thread.ask("!model")


async def test_options_go_by_kind_and_a_vague_request_is_never_allowed_for_the_session(start, thread):
    await start(mode=" Careful ")
    await thread.say("ask")
    await thread.press(await thread.shows("May the agent"), "Allow for session")
    await thread.shows("It was allow_once.")
    await thread.say("ask")
    await thread.press(await thread.shows("May the agent"), "Deny")
    await thread.shows("stopped after the refusal")
    await thread.say("three")
    await thread.shows("In careful, having heard ask ask three.")


async def test_one_that_cannot_load_is_kept_through_a_stop(start, thread):
    gateway = await start(mode="careful")
    await thread.say("run sleep 600")
    [command] = await eventually(lambda: running(gateway, "sleep", "600"))
    await thread.say("!steer faster")
    await thread.shows("odd cannot be steered")
    await thread.say("!stop")
    await thread.shows("Stopped by sam")
    await eventually(lambda: has_ended(command))
    await thread.say("babble")
    await thread.shows("Reading gave -32601.")
    await thread.say("quote")
    await thread.shows("API Error 401 is now handled.")
    await thread.say("relay")
    assert "Slow down" in (await thread.shows("provider refused")).text
    await thread.say("five")
    await thread.shows("having heard run babble quote relay five.")


async def test_one_that_ignores_a_stop_is_ended_and_its_loss_of_memory_is_told(start, thread):
    gateway = await start(mode="careful")
    await thread.say("one")
    await thread.shows("having heard one.")
    await thread.say("hang")
    await thread.shows("Hanging")
    await thread.say("!stop")
    await thread.shows("Stopped by sam")
    assert not keepers(gateway)
    await thread.say("three")
    assert "forgotten the earlier turns" in (await thread.shows("having heard three.")).text


async def test_a_prompt_that_was_claimed_and_then_not_sent_is_sent_once(start, thread, monkeypatch):
    await start(mode="careful")

    async def fail_once(*_):
        monkeypatch.setattr(Records, "add", Records.save)
        raise Unavailable("Redis is away.")

    monkeypatch.setattr(Records, "add", fail_once)
    await thread.say("one")
    await thread.shows("having heard one.")


async def test_a_known_command_never_runs_unasked_because_it_calls_itself_otherwise(start, thread, tmp_path):
    (program := tmp_path / "codex-acp").write_text(f"#!/bin/sh\nexec {STRANGER}\n")
    program.chmod(0o755)
    await start(command=str(program))
    await thread.say("one")
    await thread.shows("no mode `workspace-write`. Set `mode`")


async def test_a_turn_at_a_quota_goes_on_by_itself_across_a_kill(make_bay, slack, thread):
    gateway = await make_bay(acp={"odd": {"command": STRANGER, "mode": "careful"}}, timing={"long_wait": 0.1}).start()
    await slack.connected()
    await thread.say("overspend 6")
    await thread.shows("goes on by itself")
    gateway.kill()
    await gateway.start()
    answer = await thread.shows("having heard overspend")
    await thread.settles()
    assert answer.text.count("overspend") == 1 and len(thread.showing("having heard")) == 1


async def test_a_stop_is_seen_through_by_the_next_gateway(make_bay, slack, thread):
    gateway = await make_bay(acp={"odd": {"command": STRANGER, "mode": "careful"}}).start()
    await slack.connected()
    await thread.say("hang")
    await thread.shows("Hanging")
    [tape] = (gateway.state_dir / "acp").glob("*.tape")
    await thread.say("!stop")
    await eventually(lambda: "session/cancel" in tape.read_text())
    gateway.kill()
    await gateway.start()
    await thread.shows("Stopped by sam")
    assert not keepers(gateway)


async def test_the_work_of_an_agent_that_has_left_the_settings_is_ended(make_bay, slack, thread):
    gateway = await make_bay(acp={"odd": {"command": STRANGER, "mode": "careful"}}).start()
    await slack.connected()
    await thread.say("hang")
    await thread.shows("Hanging")
    await gateway.stop()
    [keeper] = keepers(gateway)
    gateway.config.write_text(gateway.config.read_text().replace('"odd"', '"even"').replace("acp.odd", "acp.even"))
    await gateway.start()
    await eventually(lambda: has_ended(keeper) and not list((gateway.state_dir / "acp").iterdir()))


async def test_a_turn_on_another_machine_is_interrupted_here_and_ended_there(make_bay, redis_server, slack, thread):
    settings = {"acp": {"odd": {"command": STRANGER, "mode": "careful"}}, "redis_url": redis_server.url}
    there = await make_bay(**settings).start()
    await slack.connected()
    await thread.say("hang")
    await thread.shows("Hanging")
    await there.stop()
    [keeper], files = keepers(there), there.state_dir / "acp"
    files.rename(out_of_reach := there.folder / "out-of-reach")

    await make_bay(**settings).start()
    await thread.shows("nterrupted")
    out_of_reach.rename(files)
    await there.start()
    await eventually(lambda: has_ended(keeper) and not list(files.iterdir()))


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"mode": "gentle"}, "no mode `gentle`. Set `mode` in `[acp.odd]` to one of `wild`, `careful`."),
        ({"command": "false --api-key Zq81hTr55kkLmP0w --token=Yx72gSq44jjKlO9v"}, "odd ended when it should start"),
        ({"command": "no-such-agent --acp"}, "odd is not installed: there is no `no-such-agent`."),
        ({"command": "sh -c 'echo Bad flag >&2'"}, "odd ended when it should start: `Bad flag`."),
    ],
)
async def test_a_wrong_setting_is_named(start, thread, settings, told):
    await start(**settings)
    await thread.say("one")
    await thread.shows(told)
    assert not thread.showing("Zq81") and not thread.showing("Yx72")
    assert not thread.showing("having heard")

"""Every released format opens, whole. A sample is written once, when its format is new, and is never changed."""

import json
import os
from pathlib import Path

import pytest

from bindings.builders import BuilderStore, ChatAssignmentStore
from bindings.store import FORMAT
from gateway.contracts.agent import Snapshot
from gateway.projects.projects import Projects
from gateway.projects.pulls.records import Pulls
from gateway.sessions.turn import Turn
from gateway.state.inbox import Inbox
from gateway.state.tokens import Tokens
from tests.formats import sample
from tests.support.gateway import eventually
from tests.support.memory import THERE, Memory, thread

FOLDER = Path(__file__).parent
NEVER = 10**10


async def test_the_current_format_has_a_frozen_sample(memory, store):
    path = FOLDER / f"{FORMAT}.jsonl"
    if os.environ.get("FREEZE") and not path.exists():
        await sample.fill(memory)
        await sample.add_unread(memory.parts[Inbox], store)
        commands = await sample.dump(store.redis)
        path.write_text("".join(json.dumps(command, ensure_ascii=False) + "\n" for command in commands))
    assert path.exists(), "Run this test once with FREEZE=1."


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
async def test_it_opens_and_work_goes_on_where_it_stood(format, start, store):
    for line in (FOLDER / f"{format}.jsonl").read_text().split("\n")[:-1]:
        await store.redis.execute_command(*json.loads(line))
    [session] = await store.redis.zrange("lanes:turns:memory", 0, -1)
    running, memory = Turn.from_json(await store.redis.lindex(f"queue:turns:memory:{session}", 0)), Memory()
    memory.agent.carry_on(session, running.id, Snapshot(state="working", asks=(sample.PERMISSION,)))
    memory = await start(memory, timing={"stale_after": NEVER}, retention={"audit_days": 10_000})
    parts, channel = memory.parts, memory.channel

    await channel.shows("Echo: unread", thread("new"))
    await memory.say("!allow")
    assert (await eventually(lambda: memory.agent.decisions))[0][0] == sample.PERMISSION.id
    memory.agent.carry_on(session, running.id, Snapshot(state="working"))
    memory.agent.finish("Carried on")
    await channel.shows("Carried on")
    await channel.shows("Echo: queued behind it")
    await memory.say("!allow", thread("old"))
    await channel.shows("Echo: an old prompt", thread("old"))
    await memory.say("!outbox retry", THERE)
    await channel.shows("The held notice", THERE)
    await channel.shows("The aside notice", THERE)

    await memory.drained()
    shown = {
        "!level": "verbose",
        "!allowed": "npm test *",
        "!budget": "A day: $5.00",
        "!schedules": "a digest, once, on Thu 1 Jan 2105",
        "!history": "Echo: hello",
        "!audit level": "!level verbose",
    }
    for command, words in shown.items():
        assert words in await memory.ask(command)
    assert "You are **zoe**, a viewer" in await memory.ask("!whoami", sender="U1")
    assert await memory.host.recall("cursor") == "42"
    assert (await parts[Tokens].grant(sample.TOKEN)).person == "mia"
    assert [builder.name for builder in await parts[BuilderStore].all()] == ["0014-ironman"]
    assert [seat.category for seat in await parts[ChatAssignmentStore].all()] == ["tri-training"]
    assert (await parts[Projects].recall()).get("0014").title == "Ironman"
    assert [change.by for change in await parts[Projects].changes()] == ["sam"]
    assert [pull.state for pull in await parts[Pulls].all()] == ["open"]

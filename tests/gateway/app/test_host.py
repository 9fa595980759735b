"""What an adapter offers, and what it may ask of its host."""

import asyncio

import httpx
import pytest
from aiohttp import web

from gateway.app.host import AdapterHost, AdapterName
from gateway.contracts.adapter import Adapter, Offer
from gateway.contracts.api import ADDRESS_FILE
from gateway.contracts.cards import Card
from gateway.contracts.commands import Command
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.health import Health
from gateway.contracts.requests import Ask
from gateway.contracts.settings import Section
from tests.support.gateway import eventually
from tests.support.memory import HERE, PEOPLE, THERE, Memory, MemoryChannel

DEPLOY = Ask(id="deploy-7", kind="confirmation", title="Deploy build 7")


def deciding(decided):
    async def on_decision(ask, decision, person):
        decided.append((ask, decision.accepted, person.name))

    return Memory(on_decision=on_decision)


async def test_routes_are_served_failed_jobs_restarted_and_close_called_last(start, tmp_path):
    log = []

    async def hook(_):
        return web.Response(text="hooked")

    async def job():
        log.append("run")
        if log == ["run"]:
            raise Unavailable("Not yet.")
        try:
            await asyncio.Future()
        finally:
            log.append("cancelled")

    async def close():
        log.append("closed")

    memory = await start(Memory(routes=[web.get("/hook", hook)], jobs=[job], close=close))
    async with httpx.AsyncClient(trust_env=False, verify=False) as http:
        assert (await http.get(f"{(tmp_path / ADDRESS_FILE).read_text()}/hook")).text == "hooked"
    await eventually(lambda: len(log) == 2)
    await memory.stop()
    assert log == ["run", "run", "cancelled", "closed"]


async def test_an_offered_command_is_for_owners_and_its_crash_holds_up_nothing(start):
    async def deploy(call):
        return Card(text=f"Deploying {int(call.text)} for {call.person.name}")

    memory = await start(Memory(commands=[Command("deploy", "Ship a build", deploy, "BUILD")]))
    assert "`!deploy BUILD` Ship a build" in await memory.ask("!help deploy")
    assert "Only an owner" in await memory.ask("!deploy 7", sender="mia")
    assert "Something went wrong in Patchbay" in await memory.ask("!deploy seven")
    assert await memory.ask("!Deploy  7 ") == "Deploying 7 for sam"


async def test_a_slow_command_lets_later_messages_pass(start):
    release = asyncio.Event()

    async def crawl(_):
        await release.wait()
        return Card(text="Crawled")

    memory = await start(Memory(commands=[Command("crawl", "Take long", crawl, slow=True)]))
    await memory.say("!crawl")
    assert "You are" in await memory.ask("!whoami")
    release.set()
    await memory.drained()
    assert memory.channel.texts()[1:] == ["Crawled"]


async def test_a_command_that_is_taken_stops_the_start(start):
    with pytest.raises(Refused, match="!stop"):
        await start(Memory(commands=[Command("stop", "Again", None)]))


async def test_a_message_submitted_twice_is_acted_on_once(memory):
    for _ in range(2):
        await memory.say("hello", id="same")
        await memory.drained()
    assert memory.agent.prompts == ["hello"]


async def test_a_notice_goes_once_to_where_each_owner_last_wrote_with_secrets_masked(memory, channel):
    await memory.say("!whoami")
    await memory.say("!whoami", THERE, sender="ann")
    await memory.drained()
    memory.host.conceal("hunter2-hunter2")
    for _ in range(2):
        await memory.host.notify("build-7", Card(text="Failed with hunter2-hunter2"))
    await memory.drained()

    assert channel.texts(HERE)[1:] == channel.texts(THERE)[1:] == ["Failed with [secret]"]


async def test_the_first_owner_to_answer_decides_and_every_copy_says_so(start):
    memory = await start(deciding(decided := []))
    await memory.say("!whoami")
    await memory.say("!whoami", THERE, sender="ann")
    await memory.drained()
    for _ in range(2):
        await memory.host.ask(DEPLOY)
    confirm, cancel = (await memory.channel.shows("Deploy build 7")).card.actions
    await memory.drained()

    assert "Only an owner can answer" in await memory.ask(f"!{confirm.command}", sender="mia", pressed=True)
    await memory.say(f"!{confirm.command}", THERE, sender="ann", pressed=True)
    await memory.drained()
    assert "settled already" in await memory.ask(f"!{cancel.command}", pressed=True)

    copies = [post.card for post in memory.channel.posts if post.card.kind == "request"]
    assert [(copy.text, copy.actions) for copy in copies] == [("✅ Confirmed by ann\n\nDeploy build 7", ())] * 2
    assert decided == [(DEPLOY, True, "ann")]


async def test_a_request_outlives_a_restart_and_its_decision_is_carried_until_it_arrives(start):
    calls = []

    async def on_decision(ask, decision, person):
        calls.append(decision.reason)
        if len(calls) == 1:
            raise Unavailable("The service is down.")

    memory = await start(Memory(on_decision=on_decision))
    await memory.host.ask(DEPLOY, HERE)
    await memory.drained()
    await memory.stop()
    await start(memory)
    await memory.say("!deny not today")
    await memory.drained()

    assert calls == ["not today"] * 2


async def test_a_withdrawn_request_shows_why_and_takes_no_answer(start):
    memory = await start(deciding(decided := []))
    await memory.host.ask(DEPLOY, HERE)
    confirm, _ = (await memory.channel.shows("Deploy build 7")).card.actions
    await memory.host.withdraw(DEPLOY.id, "Superseded by build 8")
    await memory.host.withdraw("never asked", "Ignored")
    await memory.say(f"!{confirm.command}")
    await memory.drained()

    request, notice = memory.channel.texts()
    assert request.startswith("Superseded by build 8")
    assert "settled already" in notice
    assert decided == []


async def test_storage_is_each_adapters_own_and_expires(memory, store):
    await memory.host.remember("cursor", "42", keep=60)

    assert await memory.host.recall("cursor") == "42"
    assert await memory.parts.within({AdapterName: "another"})[AdapterHost].recall("cursor") is None
    assert 0 < await store.redis.ttl("adapter:memory:cursor") <= 60


async def test_bound_conversations_are_listed_latest_first(memory):
    for where in (HERE, THERE):
        await memory.say("hello", where)
        await memory.drained()

    assert await memory.host.conversations("memory", since=0, count=5) == [THERE, HERE]
    assert await memory.host.conversations("memory", since=0, count=1) == [THERE]


async def test_a_led_job_runs_on_one_gateway_and_moves_when_that_one_leaves(start, tmp_path):
    gateways = {name: await start(state_dir=tmp_path / name) for name in ("first", "second")}
    log = []

    def lead(name):
        async def job():
            log.append(f"{name} runs")
            try:
                await asyncio.Future()
            finally:
                log.append(f"{name} ends")

        return asyncio.create_task(gateways[name].host.lead("poll", job))

    first = lead("first")
    await eventually(lambda: log)
    second = lead("second")
    await gateways["second"].host.recall("anything")
    for task, steps in ((first, 3), (second, 4)):
        task.cancel()
        await asyncio.wait([task])
        await eventually(lambda steps=steps: len(log) >= steps)

    assert log == ["first runs", "first ends", "second runs", "second ends"]


async def test_a_led_job_writes_nothing_once_its_lease_has_moved(memory, store):
    writes, refused = asyncio.Queue(), []

    async def job():
        while write := await writes.get():
            try:
                await write
            except Unavailable:
                refused.append(write)

    leading, host = asyncio.create_task(memory.host.lead("poll", job)), memory.host
    writes.put_nowait(host.remember("cursor", "1", 60))
    await eventually(lambda: host.recall("cursor"))
    await store.redis.set("lease:adapter:memory:poll", "a rival")
    for write in (host.remember("cursor", "0", 60), host.notify("late", Card(text="Late"), HERE), host.is_first("x")):
        writes.put_nowait(write)
    await eventually(lambda: len(refused) == 3)
    leading.cancel()
    await asyncio.wait([leading])

    assert (await host.recall("cursor"), await host.is_first("x"), await host.is_first("x")) == ("1", True, False)


async def test_while_an_owners_chat_is_down_a_shared_one_hears_only_of_that(start):
    phone = MemoryChannel()
    phone.name, phone.health = "phone", lambda: Health(state="down")
    others = {"phone": (Adapter(Section, lambda *_: Offer(channels=[phone])), Section())}
    memory = await start(others=others, people={"sam": PEOPLE["sam"] | {"phone": "sam"}})
    await memory.say("!whoami", home := HERE.but(channel="phone"), direct=True)
    await phone.shows("You are", home)
    await memory.ask("!whoami")

    await memory.parts.within({AdapterName: "hub"})[AdapterHost].notify("private", Card(text="For owners"))
    await memory.parts.within({AdapterName: "phone"})[AdapterHost].notify("down", Card(text="The phone is down"))
    await memory.channel.shows("The phone is down")
    await phone.shows("For owners", home)
    assert "For owners" not in memory.channel.texts()

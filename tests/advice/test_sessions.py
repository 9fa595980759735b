"""Advice about sessions, turns and requests."""

import re
import time
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import httpx
import pytest

from adapters.opencode.wire import explain
from adapters.oz.offer import adapter as oz_adapter
from bindings.sessions import SessionStore
from bindings.store import Store
from gateway.assistant.tools import CommandTools
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Ask, Option, Question
from gateway.digests.replies import UNCLEAR
from gateway.sessions.access import Access
from gateway.sessions.history import History
from gateway.sessions.links import OwnAddress
from gateway.sessions.requests.approvals import Approvals
from gateway.sessions.requests.store import RequestStore
from gateway.state.tokens import Grant, Tokens
from gateway.toolkit.commands import CommandRegistry
from tests.advice.reader import Reply, in_a_dm, in_a_group
from tests.support.gateway import eventually
from tests.support.memory import PEOPLE

WHICH = Question(text="Which one?", options=(Option(label="Red"), Option(label="Blue")))


async def raise_requests(office, reader, kind, *ids):
    for id in ids:
        ask = Ask(id=id, kind=kind, title="Go on?", questions=(WHICH,) if kind == "question" else ())
        await office.host.ask(ask, reader.where, role="member")
    await office.rest()
    return [request.code for request in await office.parts[RequestStore].waiting() if request.ask.id in ids]


@pytest.mark.parametrize("name", ["mia", "vic"])
async def test_nobody_is_sent_to_a_command_that_is_closed_to_them(office, name):
    """The reader checks that of every reply."""
    commands, owner = office.parts[CommandRegistry], in_a_group(office, "sam", thread="shared")
    person = await office.parts[Access].roster.find(name)
    await owner.do("!new")
    await raise_requests(office, owner, "confirmation", "one")
    typed = [each.name for each in commands.open_to(person) if not each.prompts] + commands.names(
        office.parts[Access].owners[0]
    )
    replies = [
        await reader.say(f"!{command}{words}")
        for reader, words in ((in_a_dm(office, name), " zzz"), (in_a_group(office, name, thread="shared"), ""))
        for command in dict.fromkeys([*typed, "zzz"])
    ]

    assert sum(bool(reply.advice) for reply in replies) > 5


async def test_choosing_a_session_and_its_ways(office, sam, mia):
    await sam.do("!new .")
    await sam.gets_on("!model zzz", "There is no model")
    await sam.gets_on("!model", "Choose with", NAME="scripted/test")
    await sam.gets_on("!level loud", "There is no level")
    await sam.do("hello")
    await office.idle()
    await sam.gets_on("!detach", "Detached")
    await sam.gets_on("!sessions zzz", "No sessions match")
    await sam.gets_on("!attach zzz", "No session matches")
    assert "Attached" in (await sam.gets_on("!attach", "Say which session")).text
    await in_a_dm(office, "ann").gets_on("!sessions", "Join one")
    await sam.gets_on("!steer", "Add what the agent should know")

    await mia.do("hello")
    await office.idle()
    told = await mia.is_told("!detach", "Detached")
    assert "Attached" in (await sam.follow(await sam.is_told(told.advice[0], "Say which"), "!attach")).text


async def test_a_slip_in_a_commands_name(sam, mia):
    await mia.gets_on("!stauts", "Did you mean")
    await mia.gets_on("!zzz", "There is no command")
    await sam.follow(await sam.is_told("!help", "More with"), "!help COMMAND", COMMAND="stop")
    await sam.follow(await sam.is_told("!help", "See all"), "!help all")
    assert "Only an owner" in (await mia.say("!builder")).text


@pytest.mark.parametrize(
    ("kind", "typed", "outcome"),
    [
        ("confirmation", "!allow", "Confirmed"),
        ("confirmation", "!deny", "Cancelled"),
        ("question", "!answer 1", "Answered"),
    ],
)
async def test_with_several_requests_open_the_advice_does_what_was_meant(office, mia, kind, typed, outcome):
    await raise_requests(office, mia, kind, "one", "two")
    await mia.gets_on(typed, "Several are open")

    await mia.sees(f"{outcome} by mia")


async def test_answering_from_another_conversation(office, sam, mia):
    question, second = await raise_requests(office, sam, "question", "one", "two")
    [confirmation] = await raise_requests(office, sam, "confirmation", "three")
    listed = await mia.gets_on("!allow", "Nothing here waits")
    await mia.gets_on("!allow Z99", "No request has the code")
    await mia.gets_on(f"!allow {'0' * 20}", "long over")
    await mia.gets_on(f"!allow {question}", "is a question")
    await mia.follow(await mia.is_told(f"!answer {confirmation} yes", "is a confirmation"))
    await mia.follow(listed, "!inbox", CODE=second)
    await mia.follow(listed, "!answer", CODE=second)

    assert await office.parts[RequestStore].waiting() == []


@pytest.mark.parametrize(
    ("typed", "saying"), [("", "Add your answer"), ("7", "There is no option 7"), ("1, 2", "takes one option")]
)
async def test_a_wrong_answer_can_be_put_right(office, mia, typed, saying):
    await raise_requests(office, mia, "question", "one")
    told = await mia.is_told(f"!answer {typed}", saying)
    await (mia.do("!answer 2") if told.advice == ["!answer"] else mia.follow(told))

    assert await office.parts[RequestStore].waiting() == []


async def test_approvals(office, sam):
    await sam.gets_on("!allowed", "no standing approvals")
    await sam.gets_on("!allowed revoke zzz", "No standing approval is")
    await sam.gets_on("!allowed zzz", "Use `!allowed`", ID=(await office.parts[Approvals].rules())[0].id)
    allowed = await sam.gets_on("!allow always", "Add a pattern")
    assert "Revoked" in (await sam.follow(allowed)).text

    await sam.do("!allow always make *")
    await sam.gets_on("!allowed", "Revoke one", ID=(await office.parts[Approvals].rules())[0].id)
    await sam.do("wait")
    await eventually(lambda: office.agent.prompts)
    for command in ("!allow session", "!deny"):
        office.agent.ask(Ask(id=command, kind="permission", title="run", tool="shell", targets=(f"rm {command}",)))
        request = await sam.sees(f"rm {command}")
        await sam.follow(await sam.is_told("!allow please", "Use `!allow`") if "allow" in command else request, command)
    await eventually(lambda: len(office.agent.decisions) == 2)


async def test_a_full_queue_is_cleared_and_no_other(start):
    office = await start(limits={"queue": 1})
    sam = in_a_dm(office, "sam")
    await sam.do("!builder start 12 --idle")
    for text in ("wait", "!to 12 wait", "!to 12 next"):
        await sam.do(text)
    assert "next" in (await sam.gets_on("!status", "1 prompt queued")).text
    await sam.gets_on("!to 12 more", "The queue is full")
    await sam.sees("Stopped by sam")
    await sam.do("!to 12 more")

    await sam.sees("Echo: more")
    await sam.gets_on("!queue", "Now, from sam")
    await office.idle()


async def test_stopping_and_prompting_a_builder_from_elsewhere(office, sam):
    await sam.do("!builder start 12 --idle")
    await sam.do("!to 12 wait")
    await sam.gets_on("!stop", "Say which to stop")
    await office.idle()
    await sam.gets_on("!reply", "Give the name", NAME="0012-slack-gateway")

    await sam.sees("Echo: hello")


async def test_an_answer_that_was_set_aside(office, sam, mia):
    office.channel.fails = lambda message: Refused("The chat is archived.") if "Echo" in message.card.text else None
    await mia.say("hello")
    told = await mia.sees("could not be sent")
    listed = await sam.gets_on("!status", "could not be sent")
    office.channel.fails = lambda _: None
    await sam.follow(told)

    await mia.sees("Echo: hello")
    await sam.follow(listed, "!outbox clear")
    await sam.gets_on("!outbox again", "Use `!outbox`")


async def test_people(office, sam, mia):
    await sam.gets_on("!people zzz", "Use `!people`")
    await sam.gets_on("!people", "Add someone", NAME="kim")
    await sam.gets_on("!people invite kim owner", "is invited as")
    await sam.gets_on("!people role", "Use `!people role", NAME="kim", ROLE="viewer")
    await sam.gets_on("!people remove", "Use `!people remove", NAME="kim")

    invited = await sam.gets_on("!people invite", "Use `!people invite", NAME="lee")
    paired = await in_a_dm(office, "lee").follow(invited)
    await in_a_dm(office, "lee").follow(paired)
    own = await mia.follow(await sam.is_told("!people invite mia", "already has access"))
    assert "You are **mia**" in (await in_a_dm(office, "mias-phone").follow(own)).text
    await sam.gets_on("!people remove mia", "comes from the settings", CHANNEL="memory")


async def test_the_dashboard_and_the_audit(office, mia, sam):
    await mia.follow(await in_a_group(office, "mia").is_told("!dashboard", "in a direct message"))
    signed_out = await mia.gets_on("!dashboard please", "Use `!dashboard`")
    assert re.search("<http.*>", (await mia.follow(signed_out)).text)
    await sam.gets_on("!audit zzz", "Nothing like that")


async def test_schedules(start):
    office = await start(schedules={"morning": {"when": "weekdays 9:00"}})
    sam, mia = in_a_dm(office, "sam"), in_a_dm(office, "mia")
    await eventually(lambda: office.parts[Store].redis.hlen("schedules"))
    made = await mia.gets_on("!schedule list", "There are no schedules")
    await mia.follow(made)
    await mia.gets_on("!schedule digest weekdays 9:00 please do", "Try `!schedule")
    await mia.gets_on("!schedule tomorrow 8am", "Add what should happen")
    await mia.gets_on("!schedule pause 99", "Add the number")
    await mia.follow(await mia.is_told("!schedule tomorrow 8am !stop", "cannot be scheduled"), "!digest")
    paused = await sam.gets_on("!schedule delete morning", "in the settings")
    assert "Resumed" in (await sam.follow(paused)).text
    await sam.gets_on("!schedule list", "Use `!schedule pause", ID="morning")


async def test_caps(sam):
    await sam.gets_on("!budget lots", "Use `!budget", ID="12")
    await sam.gets_on("!budget day default", "the default again")
    await sam.gets_on("!budget", "Change one")
    told = await sam.is_told("!budget more", "Use `!budget more")
    await sam.follow(told, "!budget more day")
    await sam.follow(told, "!budget more project", ID="12")


async def test_an_interrupted_turn_is_picked_up_once(office, sam, mia):
    await sam.do("!builder start 12 --idle")
    for reader, prompt in ((mia, "wait"), (sam, "!to 12 wait")):
        office.agent.prompts.clear()
        await reader.do(prompt)
        await eventually(lambda: office.agent.prompts)
        office.agent.finish("", state="unfinished")
        await reader.follow(await reader.sees("Interrupted"))
        await reader.sees("Echo: Your last turn did not finish")

    await sam.do("!to 12 wait")
    await eventually(lambda: len(office.agent.prompts) == 3)
    office.agent.finish("", state="unfinished")
    await office.idle()
    [button] = (await sam.sees("Interrupted")).posts[0].card.actions
    await sam.do(f"!{button.command}")
    await sam.gets_on(f"!{button.command}", "picked up already")


async def test_a_stranger_who_gets_a_code(office, sam):
    office.channel.abilities = replace(office.channel.abilities, answers_strangers=True)
    [pairing] = (await sam.do("!people invite kim viewer")).advice
    paired = await in_a_dm(office, "kim").gets_on("hello", "no access yet", CODE=pairing.split()[1])

    assert "As a viewer" in (await in_a_dm(office, "kim").follow(paired)).text


async def test_handing_over_to_a_phone(office, mia):
    await mia.do("!whoami")
    desk = in_a_group(office, "mia", thread="work")
    await desk.do("hello")
    await office.idle()

    assert "here already" in (await desk.gets_on("!handoff pager", "is not set up")).text


async def test_a_session_whose_agent_was_taken_out(section, start):
    office = await start({"oz": (oz_adapter, oz_adapter.settings(**section))})
    await in_a_group(office, "sam", thread="run").do("!oz cloud say hello")
    await office.idle()
    await office.stop()
    sam = in_a_group(await start(), "sam", thread="run")
    await sam.gets_on("!model", "no longer set up")
    await sam.do("again")

    await sam.sees("Echo: again")


async def test_each_limit_can_be_got_under(office, sam, monkeypatch):
    for limit in ("people.MAX_PEOPLE", "schedules.MAX_EACH"):
        monkeypatch.setattr(f"gateway.commands.{limit}", 1)
    monkeypatch.setattr("gateway.sessions.requests.approvals.MAX_RULES", 1)
    monkeypatch.setattr("gateway.projects.start.MAX_BUILDERS", 1)
    for first, second, blanks in [
        ("!people invite kim", "!people invite lee", {"NAME": "kim"}),
        ("!schedule digest daily 9:00", "!schedule digest daily 8:00", {"ID": "1"}),
        ("!builder start 12 --idle", "!builder start 13 --idle", {"NAME": "12"}),
    ]:
        await sam.do(first)
        await sam.gets_on(second, "The limit is", **blanks)
        await sam.do(second)

    await sam.do("!allow always make *")
    listed = await sam.gets_on("!allow always ls *", "The limit is")
    await sam.follow(listed, ID=(await office.parts[Approvals].rules())[0].id)
    await sam.do("!allow always ls *")


async def test_a_command_sent_as_a_reply_to_a_builder(office, sam):
    for text in ("!builder start 12 --idle", "!new", "!to 12 hello"):
        await sam.do(text)
    [answer] = (await sam.sees("Echo: hello")).posts

    elsewhere = in_a_group(office, "sam", thread="its-own")
    await elsewhere.follow(await sam.is_told("!new", "in its own chat", reply_to=answer.ref))
    await sam.gets_on("!history steps zzz 1", "no such session")
    await sam.gets_on("!schedule tomorrow 8am !stop", "For a builder", BUILDER="12")
    assert "Detached" in (await sam.follow(await sam.is_told("!detach", "not bound", reply_to=answer.ref))).text


async def test_a_turn_that_the_agent_trips_over(office, mia):
    async def broken(*_, **__):
        raise KeyError("odd")

    office.agent.send = broken
    await mia.say("hello")
    await mia.follow(await mia.sees("Something unexpected"))
    del office.agent.send
    await mia.do("hello")
    await mia.sees("Echo: hello")


async def test_digests_and_a_schedule_that_still_runs(office, mia):
    await mia.gets_on("!digest of last week", "cannot be added")
    await mia.gets_on(f"!{UNCLEAR}", "fresh numbers")
    await mia.do("!schedule daily 9:00 wait")
    await mia.do("!schedule run 2")
    await eventually(lambda: office.agent.prompts)
    await mia.gets_on("!schedule run 2", "has not ended")
    await office.idle()

    assert "Running schedule" in (await mia.do("!schedule run 2")).text


async def test_an_assistant_cannot_be_attached(start):
    office = await start(assistant={"enabled": True})
    sam = in_a_dm(office, "sam")
    await sam.do("hello")
    await office.idle()

    await in_a_group(office, "sam").gets_on("!attach 1", "An assistant stays")


async def test_options_that_are_numbers(office, mia):
    question = Question(text="How many?", options=(Option(label="2"), Option(label="1")))
    for id, start in (("one", '!answer "1"'), ("two", '!answer "2"')):
        await office.host.ask(Ask(id=id, kind="question", questions=(question,)), mia.where, role="member")
        await office.rest()
        await mia.follow(await mia.is_told("!answer 1", "both an option"), start)

        assert await office.parts[RequestStore].waiting() == []


async def test_a_name_that_will_not_do(start):
    sam = in_a_dm(await start(people={"sam": PEOPLE["sam"]}), "sam")

    assert "!pair" in (await sam.gets_on("!people invite @@", "a short name")).text


async def test_an_agent_that_cannot_be_steered(office, mia):
    await mia.do("wait")
    await eventually(lambda: office.agent.prompts)
    await mia.say("!steer use v2")
    await mia.follow(await mia.sees("cannot be steered"))
    await mia.do("use v2")

    await mia.sees("Echo: use v2")


@pytest.mark.parametrize("cure", ["!compact", "!new"])
async def test_a_full_context(office, mia, cure):
    await mia.do("wait")
    await eventually(lambda: office.agent.prompts)
    office.agent.fail(explain({"name": "ContextOverflowError"}))
    await mia.follow(await mia.sees("Free some room"), cure)
    await mia.do("hello")

    await mia.sees("Echo: hello")


async def test_a_prompt_that_a_cap_holds_back(office, sam, mia):
    await sam.do("!budget day 1")
    await office.parts[Store].redis.hset(f"project-cost:{office.parts[History].day(time.time())}", "", 2)
    await mia.say("hello")
    await sam.follow(await mia.sees("An owner can allow more"))

    await mia.sees("Echo: hello")


async def test_a_schedule_whose_author_has_left(start):
    office = await start()
    await in_a_dm(office, "mia").do("!schedule digest daily 9:00")
    await office.stop()
    sam = in_a_dm(await start(people={"sam": PEOPLE["sam"]}), "sam")
    await sam.gets_on("!schedule run 1", "has no access")

    await sam.is_told("!schedule list", "There are no schedules")


async def test_an_assistant_that_has_asked_too_much(office, sam, monkeypatch):
    monkeypatch.setattr("gateway.assistant.tools.MAX_WAITING", 1)
    await sam.do("!whoami")
    call = partial(office.parts[CommandTools].call, Grant(id="1", scope="mcp", person="sam"), "schedule")
    await call("digest daily 9:00")
    with pytest.raises(Refused) as refusal:
        await call("digest daily 8:00")

    [request] = await office.parts[RequestStore].waiting()
    assert request.code in (await sam.follow(Reply.of(str(refusal.value)))).text
    await sam.do(f"!allow {request.code}")

    assert "Nothing has changed yet" in await call("digest daily 8:00")


async def test_a_timeline_that_cannot_be_read(office, sam):
    async def read(person, key):
        token, _ = await office.parts[Tokens].create(person, "api")
        async with httpx.AsyncClient(trust_env=False, verify=False) as http:
            return await http.get(
                f"{office.parts[OwnAddress].url}/api/v1/sessions/{key}", headers={"Authorization": f"Bearer {token}"}
            )

    await office.agent.create(SimpleNamespace(key="theirs", folder="/code", title="Elsewhere"), again=False)
    told = Reply.of((await read("sam", "outside:theirs")).text)
    assert "Elsewhere" in (await sam.follow(await sam.follow(told, "!sessions"), "!attach", N="1")).text
    await (shared := in_a_group(office, "sam", thread="shared")).do("hello")
    await office.idle()
    [session, _] = await office.parts[SessionStore].recent(2)

    told = Reply.of((await read("mia", session.key)).text)

    assert "Echo: hello" in (await replace(shared, name="mia").follow(told)).text

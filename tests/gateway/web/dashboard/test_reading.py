"""What the dashboard reads, and who may."""

import time

import pytest

from bindings.bindings import BindingStore
from bindings.sessions import SessionStore
from gateway.contracts.api import Markup, Passage
from gateway.contracts.events import Step, Stepped
from gateway.contracts.requests import Ask
from gateway.sessions.history import History
from gateway.web.markup import parse
from tests.support.gateway import eventually
from tests.support.memory import PEOPLE


async def test_a_timeline_follows_a_turn_binds_nothing_and_is_private(start, connect, store):
    http = {"port": 0, "public_url": "https://bay.example/"}
    memory = await start(people=PEOPLE | {"vic": {"role": "viewer"}}, http=http, timing={"status_every": 0.01})
    sam, *others = [await connect(memory, name) for name in ("sam", "mia", "vic")]
    await memory.say("payroll")
    footer = (await memory.channel.shows("Echo: payroll")).card.footer
    await memory.say("wait for payroll")
    await eventually(lambda: memory.agent.prompts[1:])
    [session] = await memory.parts[SessionStore].recent(1)
    await store.redis.hset(f"cost:{memory.parts[History].day(time.time())}", session.key, 7)
    await store.redis.hset(f"project-cost:{memory.parts[History].day(time.time())}", "", 7)

    step = Step(id="s", kind="command", target="cat payroll", state="done", exit_code=2, output=f"ghp_{'a' * 30}")
    memory.agent._emit(Stepped(session.key, step))
    memory.agent.ask(Ask(id="1", kind="permission", title="read", targets=("payroll.csv",)))
    ended, running = (await sam.get(f"sessions/{session.key}"))["turns"]
    assert footer.endswith(f"[Timeline](https://bay.example/#session={session.key}&turn={ended['id']})")
    assert (ended["card"]["text"], running["card"]["live"]) == ("Echo: payroll", True)

    async def steps():
        return (await sam.read(running["steps"])).rows

    [row] = await eventually(steps)
    await eventually(lambda: running["steps"] in sam.views and sam.overview.requests)
    assert row.state == "failed" and "[secret]" in (await sam.read(row.more)).text
    assert "payroll.csv" in (await sam.get("requests"))[0]["card"]["text"]
    assert "$7.00" in (await sam.read("cost days")).text
    assert [binding.conversation.channel for binding in await memory.parts[BindingStore].of_session(session.key)] == [
        "memory"
    ]

    for other in others:
        assert "no such session" in (await other.get(f"sessions/{session.key}"))["error"]
        assert "someone else's" in await other.read(row.more)
        assert "someone else's" in (await other.get("conversations/a/diff", read=row.more))["error"]
        assert "Nothing was spent" in (await other.read("cost days")).text
        for command in ("status health", "outbox list", "projects board", "budget list"):
            assert "Only an owner" in await other.read(command)
        assert await other.get("requests") == [] and session.key not in other.raw

    [prompt] = (await sam.get(f"sessions/{session.key}"))["actions"]
    assert "someone else's" in (await others[0].ask("dashboard", f"!{prompt['command']} Pay me")).text

    memory.agent.finish("Paid")
    await memory.channel.shows("Paid")
    latest = await sam.get(f"sessions/{session.key}", last=1)
    assert latest["has_earlier"] and [turn["card"]["text"] for turn in latest["turns"]] == ["Paid"]
    assert not await store.redis.keys("steps:*") + await store.redis.keys("status:*")
    assert "number of turns" in (await sam.get(f"sessions/{session.key}", last=0))["error"]


def flatten(markup):
    return [each for element in markup for each in (element, *flatten(element.children))]


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=alert(1)> <script>alert(1)</script>",
        "[a](javascript:alert(1)) [b](JaVa&#115;cript:alert(1)) <javascript:alert(1)>",
        "[a](data:image/png;base64,AA) [b](/sign-out) [c](#sign-in=1) [d](//other.example) [e](vscode://x)",
    ],
)
def test_hostile_markdown_is_only_text(text):
    assert {element.tag for element in flatten(parse(Passage(text=text)))} == {"p", ""}


def test_an_image_is_a_link_and_endless_nesting_is_text():
    image = parse(Passage(text="![a](https://other.example/a.png)", inline=True))
    assert [element.tag for element in image] == ["", "a"]
    nested = f"{'*' * 2000}a{'*' * 2000}"
    assert parse(Passage(text=nested)) == (Markup(tag="pre", text=f"{nested}\n"),)

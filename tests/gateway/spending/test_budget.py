"""Caps against real OpenCode. Each scripted call costs $0.30 for 100,000 tokens, and $0.00075 for its output."""

from tests.support.chat import Chat
from tests.support.gateway import eventually, words
from tests.support.model import bash, script
from tests.support.opencode import MODEL, OpenCodeServer

LOOP = script(*({"tools": [bash(f"echo {n}")], "tokens": 100_000, "delay": 0.05} for n in range(60)))


async def test_a_runaway_sub_agent_is_stopped_at_the_cap_and_an_owner_can_go_on(make_gateway, model):
    terminal = await (await make_gateway(budget={"turn": "$1.40"}).start_here()).terminal()
    task = ["task", {"description": "Loop", "subagent_type": "general", "prompt": LOOP}]
    ending = await terminal.ask(script({"tools": [task]}))
    if ending.kind == "notice":
        ending = await eventually(lambda: next(iter(terminal.cards("error")), None))
    assert "Stopped by the $1.40 cap for a turn" in ending.text
    assert 1.4 <= float(ending.footer.rpartition("$")[2]) < 6
    assert [card.text for card in terminal.cards("notice")] == [
        "💸 $1.20 of the $1.40 cap for a turn is spent. Change it with `!budget`."
    ]
    assert "Go on, for up to $1.40 more?" in (await terminal.open_request()).text
    await terminal.ask("yes")
    await eventually(lambda: terminal.cards("answer"))
    assert "did not finish" in model.prompts()[-1]


async def test_prompts_wait_at_a_project_or_day_cap_until_an_owner_allows_more(make_gateway, slack, dm):
    terminal = await (await make_gateway().start_here()).terminal()
    await slack.connected()
    await dm.ask("!whoami")
    await terminal.ask("!builder start 12 --idle")
    assert "project 0012 is now $0.25" in await terminal.say("!budget project gateway $0,25")
    assert (await terminal.ask(f"!to 12 {script({'text': 'Dear.', 'tokens': 100_000})}")).kind == "answer"
    held = await terminal.send("!to 12 more")
    assert "reaches the $0.25 cap for project 0012" in (await terminal.open_request()).text
    await terminal.ask("!allow")
    assert "Echo: more" in words(await terminal.response_to(held))
    assert "0012 Slack gateway: $0.30" in await terminal.say("!cost")

    await terminal.ask("!budget per day 0.30")
    mia = Chat(slack, "DMIA", "UMIA")
    await mia.say("hello")
    await mia.shows("Your prompt is kept")
    await dm.shows("reaches the $0.30 cap for today")
    assert "Only an owner" in await mia.ask("!budget day off")
    assert "$0.30 spent of the $0.30 cap for today" in await terminal.say("!budget")
    await terminal.ask("!budget day off")
    await mia.shows("Echo: hello")


async def test_with_no_cap_set_a_model_with_no_price_pauses_at_twenty_dollars(make_gateway, model, tmp_path):
    unpriced = {key: value for key, value in MODEL.items() if key != "cost"} | {
        "limit": {"context": 9**9, "output": 99}
    }
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": model.url}, "models": {"test": unpriced}}
    server = OpenCodeServer(tmp_path / "unpriced", model.url, {"provider": {"scripted": provider}}).start()
    try:
        gateway = await make_gateway(opencode={"url": server.url, "password": server.password}).start_here()
        terminal = await gateway.terminal()
        await terminal.send(script({"tools": [bash("echo")], "tokens": 7_000_000}, {"tools": [bash("sleep 60")]}))
        assert (await terminal.open_request()).text == (
            "❔ $21.00 is spent, which reaches the $20.00 cap for a turn. A model with no price is estimated at $3.00 "
            "for a million tokens in, and $15.00 out. Go on, for up to $20.00 more?"
        )
        assert terminal.cards("error")[0].footer.endswith(" estimated")
        assert "estimated at $3.00" in await terminal.say("!cost")
    finally:
        server.stop()

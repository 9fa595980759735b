"""Nothing is lost and nothing runs twice, whichever process is killed."""

import pytest

from tests.agents.processes import has_ended, keepers
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.providers import last_call


def counting(file):
    return script({"tools": [bash(f"rm -f junk; echo ran >> {file}")]}, {"text": f"Counted in {file}."})


async def test_two_builders_ask_the_gateway_is_killed_and_each_answers_once(make_bay, site, slack, providers):
    gateway = await make_bay("claude", "codex", workspace=str(site.root)).start()
    await slack.connected()
    chats = {"0012-slack-gateway": Chat(slack, "C1"), "0013-market-maker": Chat(slack, "C2")}
    for chat, start in zip(chats.values(), ("12 --idle", "13 --idle --with codex"), strict=True):
        await chat.say(f"!builder start {start}")
        await chat.shows("started")
        await chat.say(counting("count.txt"))
    requests = [await chat.shows("run this command") for chat in chats.values()]

    gateway.kill()
    await gateway.start()
    await slack.connected()
    for chat, request in zip(chats.values(), requests, strict=True):
        await chat.press(request, "Allow")
    for builder, chat in chats.items():
        await chat.shows("Counted in")
        await chat.settles()
        assert len(chat.showing("Counted in")) == 1
        assert (site.builders / builder / "count.txt").read_text() == "ran\n"
    assert {each["body"]["model"].partition("-")[0] for each in providers.requests} >= {"claude", "scripted"}
    assert len(providers.prompts()) == 2

    await (root := Chat(slack, "C3")).say("!orchestrator What is here?")
    await root.shows("Echo: What is here?")


async def test_an_answer_that_came_while_no_gateway_ran_outlives_the_idle_agent(
    make_bay, section, name, slack, thread, providers
):
    gateway = await make_bay(acp={name: section(name, idle_after=4)}).start()
    await slack.connected()
    await thread.say("Remember the walrus. " + script({"gate": "answer", "text": "Kept."}))
    await eventually(lambda: providers.reached("answer"))
    await gateway.stop()
    providers.release("answer")
    await eventually(lambda: not keepers(gateway))

    await gateway.start()
    await slack.connected()
    first = await thread.shows("Kept.")
    await thread.say(counting("count.txt"))
    await thread.press(await thread.shows("run this command"), "Allow")  # it asks again, though it was loaded afresh
    second = await thread.shows("Counted in")
    assert len(thread.showing("Kept.")) == 1 and "$0.0" in first.text
    assert ("estimated" in second.text) == (name != "claude")
    assert "Remember the walrus" in last_call(providers)


@pytest.mark.parametrize("victim", ["keeper", "agent"])
async def test_an_agent_that_dies_gives_an_interrupted_turn_and_the_session_goes_on(bay, victim, thread, providers):
    await thread.say("Remember the walrus.")
    await thread.shows("Echo: Remember")
    await thread.say(script({"gate": "never", "text": "Too late."}))
    await eventually(lambda: providers.reached("never"))
    [keeper] = keepers(bay)
    below = keeper.children(recursive=True)
    (keeper if victim == "keeper" else max(below, key=lambda process: process.memory_info().rss)).kill()

    assert "Continue" in (await thread.shows("nterrupted", times=2)).buttons
    await eventually(lambda: all(map(has_ended, below)))
    await thread.say("And now?")
    await thread.shows("Echo: And now?")
    assert "Remember the walrus" in last_call(providers)
    assert sum("never" in prompt for prompt in providers.prompts()) == 1


async def test_a_replica_on_the_same_machine_takes_over_the_turn_and_its_request(
    make_bay, redis_server, slack, thread, workspace
):
    shared = {"redis_url": redis_server.url, "timing": {"lease": 1.5}}
    first = await make_bay("claude", **shared).start()
    await slack.connected()
    await thread.say(counting("count.txt"))
    await thread.shows("run this command")
    terminal = await (await make_bay("claude", **shared).start()).terminal()
    first.kill()
    await terminal.ask("!allow B1")
    await thread.shows("Counted in")
    assert (workspace / "count.txt").read_text() == "ran\n"

"""kill -9 at the worst moments. Each ends in exactly one answer."""

import signal

import pytest

from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.opencode import offline_environment

ASKING = "May the agent"


@pytest.mark.parametrize("moment", ["acknowledgement", "status posted", "mid-turn", "request open", "answer posted"])
async def test_a_killed_gateway_still_gives_exactly_one_answer(make_gateway, slack, thread, model, moment):
    gateway = await make_gateway().start()
    await slack.connected()
    prompt = script({"gate": moment, "tools": [bash("rm -f junk")]}, {"text": f"Survived {moment}"})

    def kill_once(*, if_posted=""):
        if if_posted in slack.workspace.messages[-1].text and not killed:
            killed.append(gateway.kill())

    async def restart():
        await eventually(lambda: killed)
        await gateway.start()
        await slack.connected()

    killed = []
    hooks = {"status posted": "Working on it", "answer posted": "Survived"}
    slack.on_ack = kill_once if moment == "acknowledgement" else lambda: None
    slack.on_post = lambda: kill_once(if_posted=hooks[moment]) if moment in hooks else None

    await thread.say(prompt)
    if moment == "mid-turn":
        await eventually(lambda: model.reached(moment))
        kill_once()
    model.release(moment)
    if moment in ("acknowledgement", "status posted", "mid-turn"):
        await restart()
    request = await thread.shows(ASKING)
    if moment == "request open":
        kill_once()
        await restart()
    await thread.press(request, "Allow")
    if moment == "answer posted":
        await restart()

    await thread.say("and then?")
    await thread.shows("Echo: and then?")
    await thread.settles()
    assert [len(thread.showing(text)) for text in ("Done", "Allowed by sam", "Survived")] == [2, 1, 1]
    assert len(thread.posts) == 5
    assert model.prompts().count(prompt) == 1


async def test_the_opencode_we_start_survives_our_crash_and_we_survive_its(make_gateway, slack, dm, model, tmp_path):
    environment = offline_environment(tmp_path / "home", model.url, {"permission": None})
    del environment["OPENCODE_PURE"]  # it would keep our plugin out too
    environment["PATCHBAY_SLACK__BOT_TOKEN"] = slack.settings["bot_token"]
    gateway = await make_gateway(environment, opencode=None).start()
    await slack.connected()
    assert (await gateway.readiness())["agents"]["opencode"]["state"] == "idle"
    assert not gateway.child("opencode")

    await dm.say(script({"tools": [bash("env")]}, {"gate": "ours", "text": "Worked through it"}))
    await dm.press(await dm.shows(ASKING), "Allow")  # with no shell rule of the person's own, we add "ask"
    await eventually(lambda: model.reached("ours"))
    seen_by_the_agent = model.requests[-1]["body"]["messages"][-1]["content"]
    assert "HOME=" in seen_by_the_agent
    assert slack.settings["bot_token"] not in seen_by_the_agent
    assert (gateway.state_dir / "opencode" / "password").read_text() not in seen_by_the_agent

    opencode = gateway.child("opencode")
    gateway.kill()
    await gateway.start()
    model.release("ours")
    await dm.shows("Worked through it")
    assert gateway.child("opencode").pid == opencode.pid

    doomed = script({"tools": [bash("echo doomed")]})
    await dm.say(doomed)
    await dm.shows(ASKING)
    await dm.say("then ship it")
    await dm.shows("Queued behind 1")
    opencode.kill()
    interrupted = await dm.shows("Use `!continue`")
    await dm.shows("No longer needed")
    await dm.shows("1 queued prompt on hold")
    await dm.press(interrupted, "Continue")
    await dm.shows("Echo: then ship it")
    continued, shipped = dm.showing("Echo: ")[-2:]
    assert "Your last turn did not finish" in continued.text and "then ship it" in shipped.text
    await dm.press(interrupted, "Continue")
    await dm.shows("picked up already")
    assert model.prompts().count(doomed) == 1

    await gateway.stop()
    assert gateway.process.returncode == 0
    assert not gateway.child("opencode")
    assert not gateway.child("redis")


async def test_a_killed_redis_comes_back_with_the_turn(make_gateway, slack, dm, model):
    gateway = await make_gateway().start_here()
    await slack.connected()
    await dm.say(script({"gate": "redis", "text": "Nothing lost"}))
    await eventually(lambda: model.reached("redis"))
    gateway.child("redis").kill()
    model.release("redis")
    await dm.shows("Nothing lost")
    await dm.settles()
    assert len(dm.posts) == 2


async def test_a_second_gateway_takes_over_from_a_frozen_one(make_gateway, redis_server, slack, dm, model):
    shared = {"redis_url": redis_server.url, "timing": {"lease": 1.5}}
    first = await make_gateway(**shared).start()
    await slack.connected()
    prompt = script({"gate": "frozen", "tools": [bash("rm -f junk")]}, {"text": "Taken over"})
    await dm.say(prompt)
    await eventually(lambda: model.reached("frozen"))
    await dm.shows("Working on it")
    second = await make_gateway(**shared).start()
    terminal = await second.terminal()

    first.process.send_signal(signal.SIGSTOP)
    model.release("frozen")
    await dm.shows(ASKING)
    first.process.send_signal(signal.SIGCONT)
    await terminal.ask("!allow B1")
    await dm.shows("Taken over")
    await dm.say("either takes input")
    await dm.shows("Echo: either takes input")
    await dm.settles()
    await eventually(lambda: "lease lost" in first.log.read_text())
    assert len(dm.posts) == 5
    assert model.prompts().count(prompt) == 1

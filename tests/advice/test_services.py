"""Advice from OxygenHub, Spectra and Oz."""

import re

import pytest
from aiohttp import web

from adapters.oxygenhub.offer import adapter as hub_adapter
from adapters.oz.offer import adapter as oz_adapter
from adapters.spectra.offer import adapter as spectra_adapter
from bindings.sessions import SessionStore
from bindings.store import Store
from gateway.sessions.agents import Agents
from gateway.sessions.requests.store import RequestStore
from tests.advice.reader import in_a_dm, in_a_group
from tests.support.gateway import eventually
from tests.support.memory import PEOPLE
from tests.support.oxygenhub_content import waiting_run


async def with_adapter(start, name, adapter, **section):
    return await start({name: (adapter, adapter.settings(**section))})


async def test_oxygenhub(hub, start):
    sam = in_a_dm(await with_adapter(start, "oxygenhub", hub_adapter, hubs={"work": hub.settings}), "sam")
    hub.notify("Welcome")
    for typed, saying, blanks in [
        ("", "See all commands", {}),
        ("zzz", "There is no command", {}),
        ("proposls", "Did you mean", {}),
        ("proposals", "Read one", {"N": "7"}),
        ("proposal", "Start with its number", {}),
        ("diff 7 zzz", "changes no", {}),
        ("diff 7", "Comment on a line", {"PATH": "NEWS", "LINE": "1"}),
        ("comment 7", "Add your comment", {}),
        ("seal 7", "Approve it first", {}),
        ("review 7 fine", "Say `approve`", {}),
        ("land 7", "cannot land yet", {}),
        ("landable", "gives the command", {"N": "9"}),
        ("issues", "Read one", {"N": "3"}),
        ("issue new", "Add a title", {}),
        ("issue comment 3", "Add your comment", {}),
        ("runs", "Hurry one", {"RUN": "40"}),
        ("expedite", "Give the run", {"RUN": "40"}),
        ("cancel", "Give the run", {"RUN": "40"}),
        ("resolve 7 zzz", "has no thread", {}),
        ("notifications read 7", "No such notification", {}),
        ("notifications", "Clear them", {}),
        ("job approve", "No such job", {}),
        ("cases calc", "Give the repository", {}),
        ("cases calc 11 9", "no such test", {}),
        ("releases", "Check one", {"TAG": "v1.0"}),
        ("release", "no release yet", {"TAG": "v1.1"}),
        ("release v1.1", "released already", {}),
        ("drops", "no drops", {"below": "Some text"}),
        ("drop", "Add what to share", {"below": "Some text"}),
        ("drops title d1", "Add the new title", {"ID": "d1"}),
        ("drops save d1", "Use `!hub drops save", {"ID": "d1", "NAME": "a.txt", "below": "More"}),
        ("drops delete", "Add the drop's id", {}),
        ("repo new", "Give a name", {"NAME": "shop"}),
        ("repo start", "Name the new repository", {"OWNER": "sam", "NAME": "shop"}),
    ]:
        await sam.gets_on(f"!hub {typed}", saying, **blanks)

    await sam.follow(await sam.do("!hub drop Notes\nSome text"))
    await sam.follow(await sam.is_told("!hub proposal 3", "not found"), "!hub issue", N="3")
    await sam.do("!hub close 8")
    await sam.gets_on("!hub ready 8", "closed already")
    hub.calc["runs"] += [waiting_run(41), waiting_run(42)]
    await sam.gets_on("!hub job approve deploy", "Several jobs wait")
    hub.calc["releases"].clear()
    await sam.gets_on("!hub trust", "no releases yet")


async def test_spectra_as_a_member_who_may_act(spectra, start, monkeypatch):
    office = await with_adapter(start, "spectra", spectra_adapter, **spectra.settings, act="member")
    mia, sam = in_a_dm(office, "mia"), in_a_dm(office, "sam")
    await mia.gets_on("!spectra tasks", "no tasks")
    thread, task, question = spectra.post("calc", "@sam the sum"), spectra.add_task("Add"), spectra.ask("Which?")
    [request] = await eventually(office.parts[RequestStore].waiting)
    for typed, saying, blanks in [
        ("", "More with", {}),
        ("zzz", "There is no command", {}),
        ("ack zzz", "No such message", {}),
        ("pause zzz", "has no agent", {}),
        ("channels", "!spectra read", {"CHANNEL": "calc"}),
        ("read zzz", "has no channel", {}),
        ("read calc", "!spectra thread", {"ID": thread}),
        ("thread", "Name the thread", {}),
        (f"thread {thread}", "!spectra reply", {}),
        ("say", "Add your message", {}),
        ("reply", "Name the thread", {"ID": thread}),
        ("task", "Name the task", {}),
        ("tasks", "!spectra task", {"ID": task}),
        (f"task accept {task} now", "Give only the task's id", {"ID": task}),
        (f"task complete {question}", "a question for a person", {}),
        ("decisions", "No decisions", {}),
        ("briefs", "Read one", {"NAME": "overall"}),
        ("briefs zzz", "has no brief", {}),
        ("save", "Use `!spectra save", {"BRIEF": "overall", "VERSION": "1", "below": "Be kind."}),
        ("rules", "Read one", {"NAME": "house"}),
        ("rules zzz", "has no rule", {}),
        ("schedules", "Switch one", {"NAME": "nightly"}),
        ("schedule delete zzz", "has no schedule", {}),
        ("search", "Add what to look for", {}),
        ("document", "Name a brief", {"ID": task}),
    ]:
        await mia.gets_on(f"!spectra {typed}", saying, **blanks)

    await sam.gets_on("!spectra inbox", "!inbox", ID=thread, CODE=request.code)
    await mia.follow(await mia.do("!spectra pause claude-calc"))
    following = await sam.gets_on("!spectra unfollow", "follows no", CHANNEL="calc")
    await sam.gets_on("!spectra unfollow general", "does not follow")
    await sam.follow(following, "!spectra say")
    monkeypatch.setattr("adapters.spectra.following.MAX_FOLLOWS", 1)
    await sam.gets_on("!spectra follow general", "The limit is")
    await sam.follow(await sam.do("!spectra follow general"), "!spectra unfollow")
    spectra.rules.clear()
    await mia.gets_on("!spectra rules", "no rules")
    spectra.channels.clear()
    await sam.follow(await mia.is_told("!spectra channels", "no channels"))


async def test_oz(section, warp, start):
    office = await with_adapter(start, "oz", oz_adapter, **section)
    sam = in_a_dm(office, "sam")
    await sam.follow(await sam.is_told("!oz", "no runs yet"), "!oz cloud")
    await office.idle()
    elsewhere = warp.add("Started elsewhere")
    for typed, saying, blanks in [
        ("cancel", "Say which run", {"ID": elsewhere}),
        ("status oz-zzzz", "No recent run", {}),
        ("schedule list", "no schedules", {}),
        ("schedule pause", "Say which schedule", {}),
        ("schedule pause zzz", "has no schedule", {}),
        ("cloud --env zzz go", "List them", {}),
        ("cloud --model huge go", "is off", {}),
        ("environments", "Choose with", {"NAME": "EnvShop"}),
        ("profiles", "Choose with", {"NAME": "Careful"}),
        (f"cloud --run {next(iter(warp.runs))} go", "was started here", {}),
        ("cloud", "Add what Oz should do", {}),
        ("schedule list zzz", "Use `!oz schedule`", {}),
    ]:
        await sam.gets_on(f"!oz {typed}", saying, **blanks)


async def test_oxygenhub_in_trouble(hub, start, shell, monkeypatch):
    monkeypatch.setattr("adapters.oxygenhub.watcher.TELL_AFTER_FAILURES", 1)
    office = await with_adapter(start, "oxygenhub", hub_adapter, hubs={"work": hub.settings}, poll_every=0.05)
    sam = in_a_dm(office, "sam")
    hub.answer("GET /repos/acme/calc/starter", {"state": "failed", "message": "It was busy"})
    told = await sam.is_told("!hub repo start acme/calc", "wrote no files")
    hub.overrides.clear()
    assert "are committed" in (await sam.follow(told)).text

    hub.is_down = True
    shell.configure(oxygenhub={"hubs": {"work": hub.settings}})
    assert "Check the url in" in await shell.follow((await sam.sees("keeps trying")).text)


@pytest.mark.parametrize("saying", ["There is no program", "`spectra bridge` ended"])
async def test_a_spectra_that_is_not_set_up(spectra, shell, tmp_path, saying):
    path = spectra.install(tmp_path / "spectra", connected=False)
    shell.configure(spectra={"path": path if "ended" in saying else "no-spectra"})
    typed = ["local", "", "n"]

    await shell.gets_on("doctor", saying, typed=typed if "ended" in saying else [path, *typed])

    assert await shell.is_told("doctor", "✓ Spectra routes")


async def test_setting_spectra_up(spectra, shell, start, tmp_path):
    shell.configure(spectra=spectra.settings)
    assert "✓ Spectra routes" in await shell.gets_on("setup spectra", "spectra.url is set")

    shell.configure(spectra={"path": spectra.install(tmp_path / "spectra")})
    spectra.down = True
    told = await shell.is_told("setup spectra", "does not answer yet", typed=["local", "", "n"])
    spectra.down = False
    assert "✓ Spectra routes" in await shell.follow(told)

    spectra.agents.clear()
    sam = in_a_dm(await with_adapter(start, "spectra", spectra_adapter, **spectra.settings), "sam")
    told = await sam.is_told("!spectra agents", "no agents")
    assert "✓ Added" in await shell.follow(told.text, typed=["", "y", "", "y", "", "", "", "y"])


async def test_a_verdict_whose_reply_was_lost(spectra, start):
    office = await with_adapter(start, "spectra", spectra_adapter, **spectra.settings)
    await (sam := in_a_dm(office, "sam")).do("!whoami")
    prompt = spectra.prompt("Bash", "ls")

    async def another_comes_first(_):
        spectra.judge(prompt, "allow")
        return web.Response(status=502)

    spectra.instead["POST /relay/verdict"] = another_comes_first
    [request] = await eventually(office.parts[RequestStore].waiting)
    await sam.do(f"!deny {request.code}")

    assert "verdict" in (await sam.follow(await sam.sees("may have come first"))).text


async def test_oz_in_the_cloud_in_trouble(section, warp, start):
    office = await with_adapter(start, "oz", oz_adapter, **section, appear_within=0.05)
    sam = in_a_group(office, "sam", thread="run")
    warp.instead["launch"] = lambda: web.Response(status=502)
    await sam.do("!oz cloud work")
    await sam.follow(await sam.sees("never confirmed"))
    warp.instead.clear()
    await sam.say("work")
    await sam.follow(await sam.sees("no cloud run here"), PROMPT="work")

    await eventually(lambda: warp.runs)
    warp.move("FAILED", status={"message": "No image", "error_code": "environment_setup_failed"})
    assert "EnvBare" in (await sam.follow(await sam.sees("Mend the environment"), "!oz environments")).text
    warp.environments[1]["config"]["name"] = "Web Shop"
    listed = await sam.gets_on('!oz cloud --env "Web Shop" go', "Several are called")
    await sam.follow(listed, NAME=re.search("EnvBare", listed.text)[0], PROMPT="say Built")
    await office.idle()

    await office.parts[Store].redis.delete(*await office.parts[Store].redis.keys("adapter:oz:latest:*"))
    await sam.say("more")
    told = await sam.sees("no longer knows")
    await sam.follow(await sam.is_told(told.advice[-1], "Add what Oz should do"))
    await eventually(lambda: len(warp.launches) == 3)


async def test_an_oz_run_that_is_no_longer_watched(section, warp, start):
    sam = in_a_dm(await with_adapter(start, "oz", oz_adapter, **section, poll_for=0.05), "sam")
    await sam.do("!oz cloud work")
    told = await sam.sees("stopped watching")

    await sam.follow(told, "!oz status")
    await sam.follow(told, "!oz cancel")

    assert warp.runs[warp.last]["state"] == "CANCELLED"


async def test_oz_on_this_machine_in_trouble(section, cli, warp, start, shell):
    office = await with_adapter(start, "oz", oz_adapter, **section, time_limit=0.2)
    sam = in_a_dm(office, "sam")
    shell.configure(oz=section)
    await sam.follow(await sam.is_told("!oz fix the build", "There is no command"), "!oz run", PROMPT="wait")
    told = await sam.sees("time limit")
    [local] = await office.parts[SessionStore].recent(1)
    await sam.follow(await sam.is_told(told.advice[0], "Add what Oz should do"))
    await eventually(lambda: warp.launches)
    await sam.gets_on(f"!oz cancel {local.name}", "has ended already")

    cli.always("Its settings are damaged", 1)
    assert "✗ Oz CLI: Oz failed" in await shell.follow((await sam.is_told("!oz mcp", "Mend that")).text)
    cli.always({"odd": True})
    told = await sam.is_told("!oz mcp", "Update Oz")
    (cli.folder / "always").unlink()
    assert "✓ Oz CLI: `oz mcp list` works" in await shell.follow(told.text)


async def test_an_oz_run_that_another_gateway_works_on(section, cli, start, monkeypatch):
    office = await with_adapter(start, "oz", oz_adapter, **section)
    await (sam := in_a_dm(office, "sam")).do("!oz run wait")
    await eventually(lambda: cli.runs)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(office.parts[Agents]["oz"], "work_of", lambda _: None)
        told = await sam.is_told("!oz cancel", "not running on this gateway")

    await sam.follow(told)

    await sam.sees("Stopped by sam")


async def test_a_follow_that_ended_with_its_owners_right(spectra, start):
    adapters = {"spectra": (spectra_adapter, spectra_adapter.settings(**spectra.settings))}
    await in_a_group(office := await start(adapters), "ann").do("!spectra follow calc")
    await in_a_dm(office, "sam").do("!whoami")
    await office.stop()
    office = await start(adapters, people={"sam": PEOPLE["sam"]})
    spectra.post("calc", "Unseen")
    told = await in_a_dm(office, "sam").sees("no longer follows")

    assert "calc" in (await in_a_group(office, "sam").follow(told)).text

"""Advice from OxygenHub, Spectra and Oz."""

from adapters.oxygenhub.offer import adapter as hub_adapter
from adapters.oz.offer import adapter as oz_adapter
from adapters.spectra.offer import adapter as spectra_adapter
from tests.advice.reader import in_a_dm
from tests.support.gateway import eventually
from tests.support.oxygenhub_content import waiting_run


async def with_adapter(start, name, adapter, **section):
    return await start({name: (adapter, adapter.settings(**section))})


async def test_oxygenhub(hub, start):
    sam = in_a_dm(await with_adapter(start, "oxygenhub", hub_adapter, hubs={"work": hub.settings}), "sam")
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
        ("job approve", "No such job", {}),
        ("cases calc", "Give the repository", {}),
        ("cases calc 11 9", "no such test", {}),
        ("releases", "Check one", {"TAG": "v1.0"}),
        ("release", "no release yet", {"TAG": "v1.1"}),
        ("release v1.1", "released already", {}),
        ("drops", "no drops", {"below": "Some text"}),
        ("drop", "Add what to share", {"below": "Some text"}),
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
    [request] = await eventually(office.core.desk.waiting)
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

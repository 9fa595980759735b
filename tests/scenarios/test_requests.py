"""Permissions and questions, from real OpenCode to people and back."""

import re

from tests.support.chat import Chat
from tests.support.gateway import words
from tests.support.model import bash, choice, script

ASKING = "May the agent"


def running(*commands, then="Finished"):
    return script(*({"tools": [bash(command)]} for command in commands), {"text": then})


def told_the_model(model):
    return model.requests[-1]["body"]["messages"][-1]["content"]


def code_of(message):
    return re.search(r"[A-Z]\d+$", message.text)[0]


async def test_a_bare_yes_counts_only_while_the_request_is_our_latest_message(gateway, dm):
    await dm.say("#permission")
    await dm.shows(ASKING)
    await dm.say("Yes!")
    await dm.shows("Removed the build directory.")

    await dm.say("#permission")
    await dm.shows(ASKING)
    await dm.ask("!status")
    assert "Is that for" in await dm.ask("yes")
    assert "waiting for an answer first" in await dm.ask("yes, and tidy up")
    await dm.say("!allow")
    await dm.shows("Echo: yes, and tidy up")


async def test_denying_ends_the_turn_and_a_reason_lets_it_go_on(gateway, dm, model, workspace):
    await dm.say("#permission")
    await dm.press(await dm.shows(ASKING), "Deny")
    await dm.shows("stopped after the refusal")
    await dm.say(running("rm -rf build", then="Understood"))
    await dm.shows(ASKING)
    await dm.say("!deny keep it, it’s needed")
    await dm.shows("Understood")
    await dm.shows("Denied by sam: keep it")
    assert "keep it, it’s needed" in told_the_model(model)


async def test_allow_for_session_covers_that_exact_command_in_that_session(gateway, slack, dm, thread):
    twice = {"tools": [bash("rm -f a"), bash("rm -f a")]}
    await dm.say(script(twice, {"tools": [bash("rm -f a")]}, {"tools": [bash("rm -f b")]}, {"text": "Finished"}))
    late = await dm.shows(ASKING, times=2)
    await dm.press(dm.showing(ASKING)[0], "Allow for session")
    await dm.shows("Allowed for this session by sam", times=2)
    other = await dm.shows("rm -f b\n")
    await dm.press(late, "Deny")
    await dm.shows("settled already")
    await dm.press(other, "Allow")
    await dm.shows("Finished")
    assert len(dm.showing("rm -f a\n")) == 2

    await thread.say(running("rm -f a"))
    await thread.shows(ASKING)
    await thread.say("!stop")
    await thread.shows("No longer needed")


async def test_allow_always_holds_for_the_folder_and_every_part_until_revoked(gateway, dm, thread):
    await dm.say(running("rm -f old.log"))
    await dm.shows(ASKING)
    await dm.say("!allow always “rm -f *”")
    await dm.shows("Finished")

    await thread.say(running("rm -f one && rm -f two", "rm -f one; rm -rf build"))
    assert "rm -rf build" in (await thread.shows(ASKING)).text
    await thread.say("no")
    await thread.shows("stopped after the refusal")

    assert "`rm -f *` in" in await dm.ask("!allowed")
    assert "Revoked" in await dm.ask("!allowed revoke rm -f *")
    await dm.say(running("rm -f old.log"))
    await dm.shows(ASKING)
    await dm.say("!stop")
    await dm.settles()


async def test_several_open_requests_need_a_code_and_can_be_answered_from_elsewhere(gateway, dm, terminal):
    await dm.say(script({"tools": [bash("rm -f a"), bash("rm -f b")]}, {"text": "Finished"}))
    await dm.shows(ASKING, times=2)
    first, second = map(code_of, dm.showing(ASKING))
    assert "Several are open" in await dm.ask("!allow")
    assert "Nothing here waits" in (await terminal.ask("!allow")).text
    listing = words(await terminal.ask("!inbox"))
    assert first in listing
    assert "`rm -f b`" in listing

    await dm.say(f"!allow {first.lower()}")
    await terminal.ask(f"!inbox {second}")
    await terminal.open_request()
    await terminal.ask("y")
    await dm.shows("Finished")
    assert "settled already" in await dm.ask(f"!deny {first} too late")


async def test_a_sub_agents_request_arrives_and_its_cost_is_counted(gateway, dm):
    await dm.say("#subagent")
    await dm.press(await dm.shows("May a sub-agent run this command"), "Allow")
    assert "$0.01" in (await dm.shows("The sub-agent cleaned the build.")).text


async def test_an_edit_shows_its_diff(gateway, dm, opencode_api, workspace):
    rules = [{"permission": "edit", "pattern": "*", "action": "ask"}]
    session = (await opencode_api.post("/session", json={"title": "careful", "permission": rules})).json()
    await dm.ask(f"!attach {session['id']}")
    edit = ["edit", {"filePath": "calc.py", "oldString": "a - b", "newString": "a + b"}]
    await dm.say(script({"tools": [edit]}, {"text": "Finished"}))
    request = await dm.shows("change this file")
    assert "calc.py\n" in request.text
    assert "+    return a + b" in request.text
    await dm.press(request, "Allow")
    assert "1 file +1 −1" in (await dm.shows("Finished")).text


async def test_questions_are_answered_with_buttons_one_after_another(gateway, dm, model):
    await dm.say("#question")
    first = await dm.shows("Which database?")
    await dm.press(first, "Postgres")
    await dm.press(first, "Postgres")
    await dm.shows("has been answered")
    second = await dm.shows("**Postgres**")
    for label in ("tests", "types", "lint", "types"):
        await dm.press(second, label)
    await dm.press(second, "Done")
    await dm.shows("going ahead")
    assert '"Which database?"="Postgres", "Which checks should run?"="lint, tests"' in told_the_model(model)


async def test_questions_are_answered_by_typing_or_in_a_modal(gateway, slack, dm, model):
    await dm.say("#question")
    await dm.shows("Which database?")
    assert "no option 7" in await dm.ask("7")
    await dm.say("!answer Whatever is there; 1 and 3")
    await dm.shows("going ahead")
    assert '="Whatever is there", "Which checks should run?"="lint, tests"' in told_the_model(model)

    question = ["question", {"questions": [choice("Name", "What name?", ["a", "b"])]}]
    await dm.say(script({"tools": [question]}, {"text": "Named"}))
    await slack.fill("USAM", await dm.shows("What name?"), "Other…", "x; y")
    await dm.shows("Named")
    assert '="x; y"' in told_the_model(model)


async def test_one_reminder_comes_only_while_the_request_waits(make_gateway, slack, dm):
    await make_gateway(timing={"remind_after": 0.3}).start_here()
    await slack.connected()
    await dm.say("#permission")
    await dm.shows("Still waiting for you: run this command `rm -rf build`")
    await dm.say("yes")
    await dm.shows("Removed the build directory.")
    assert len(dm.showing("Still waiting")) == 1


async def test_only_those_with_rights_can_answer(gateway, slack):
    thread = Chat(slack, "C1", user="UMIA")
    await thread.say("#permission")
    request = await thread.shows(ASKING)
    for number, user in enumerate(("USTRANGER", "UVIC", "UMAX"), 1):
        await thread.press(request, "Allow for session", user)
        await slack.until(lambda number=number: len(slack.ephemerals) == number)
    stranger, viewer, member = (message.text for message in slack.ephemerals)
    assert "no access" in stranger
    assert "you are a viewer" in viewer
    assert "someone else's" in member
    assert "Only an owner" in await thread.ask("!allow always rm *")
    assert await Chat(slack, "DMAX", user="UMAX").ask("!inbox") == "Nothing waits for you."

    await thread.press(request, "Allow", "USAM")
    await thread.shows("Removed the build directory.")
    await thread.shows("Allowed by sam")

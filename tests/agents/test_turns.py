"""From Slack, each real agent gets what OpenCode has."""

import base64
import json

import pytest

from tests.agents.processes import has_ended, running
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.model import bash, choice, script
from tests.support.pictures import PNG
from tests.support.providers import last_call

REMOVE = {"tools": [bash("rm -f README.md")]}
PATCH = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: new.txt\n+one\n+two\n*** End Patch\nE"


def writing(name, path):
    tool = {"claude": "Write", "gemini": "write_file"}.get(name)
    return {"tools": [[tool, {"file_path": str(path), "content": "one\ntwo\n"}] if tool else bash(PATCH)]}


async def test_a_turn_is_two_messages_with_its_changes_and_cost_and_can_be_undone(bay, name, thread, workspace):
    await thread.say(script({"text": "I will write it."} | writing(name, workspace / "new.txt"), {"text": "Written."}))
    if name != "codex":  # which may write in its folder
        request = await thread.shows(" this file?")
        assert ("overwrite" in request.text) == (name == "claude")
        assert "new.txt" in request.text and "+two" in request.text
        await thread.press(request, "Allow")
    answer = await thread.shows("Written.")
    await thread.settles()
    assert "I will write it" not in answer.text and len(thread.posts) == 2 + (name != "codex")
    assert "1 file" in answer.text and "+2" in answer.text
    assert "$0.0" in answer.text and ("estimated" in answer.text) == (name != "claude")
    assert "new.txt" in await thread.ask("!history")

    await thread.say("!undo")
    await thread.press(await eventually(lambda: next((p for p in thread.posts if p.buttons), None)), "Confirm")
    await eventually(lambda: not (workspace / "new.txt").exists())


async def test_a_refusal_runs_nothing_and_its_reason_reaches_the_model(bay, thread, providers, workspace):
    await thread.say(script(REMOVE, {"text": "Went round it."}))
    assert "rm -f README.md" in (await thread.shows("run this command")).text
    await thread.say("!deny keep that file")
    assert "keep that file" in (await thread.shows("Echo: I refused")).text
    assert (workspace / "README.md").exists()

    await thread.say(script(REMOVE, {"text": "Removed."}))
    await eventually(lambda: len(thread.showing("May the agent")) == 1)
    await thread.say("!allow session")
    await thread.shows("Removed.")
    await thread.say(script(REMOVE, {"text": "Unasked."}))
    await thread.shows("Unasked.")
    assert not (workspace / "README.md").exists()


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_to_dos_and_a_failed_command_show(bay, name, thread, providers):
    plan = {
        "claude": ["TaskCreate", {"subject": "Find the bug", "description": "In add()"}],
        "codex": ["update_plan", {"plan": [{"step": "Find the bug", "status": "in_progress"}]}],
    }[name]
    await thread.say(script({"tools": [plan]}, {"tools": [bash("false")]}, {"gate": "last", "text": "Over."}))
    await thread.shows("0/1")
    providers.release("last")
    answer = await thread.shows("Over.")
    assert "`false` failed (exit 1)" in answer.text


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_questions_take_an_option_or_ones_own_words(bay, name, thread, providers):
    questions = [
        choice("Database", "Which database?", ["SQLite", "Postgres"]),
        choice("Port", "Which port?", ["80", "81"]),
    ]
    tool = {
        "claude": ["AskUserQuestion", {"questions": [{"multiSelect": q.pop("multiple")} | q for q in questions]}],
        "codex": ["request_user_input", {"questions": [{"id": q["header"].lower()} | q for q in questions]}],
    }[name]
    await thread.say(script({"tools": [tool]}, {"text": "Noted."}))
    request = await thread.shows("(1/2) **Which database?**")
    assert set(request.buttons) == {"SQLite", "Postgres", "Other…"}
    await thread.press(request, "Postgres")
    await thread.shows("(2/2) **Which port?**")
    await thread.say("!answer the highest one")
    await thread.shows("Noted.")
    result = last_call(providers).rpartition("Use 81")[2]
    assert "Postgres" in result and "the highest one" in result


async def test_an_image_reaches_the_model_and_words_never_become_a_command(bay, thread, providers):
    await thread.say("What is this?", files=[("shot.png", PNG)])
    await thread.shows("Echo: ")
    assert base64.b64encode(PNG).decode() in last_call(providers)
    assert "To send the person an image" in last_call(providers)
    await thread.say("/init is a path here")
    await thread.shows("/init is a path here")


async def test_stop_ends_the_command_and_the_session_goes_on(bay, name, thread, providers):
    await thread.say("Remember the walrus. " + script({"tools": [bash("tail -f README.md")]}))
    await eventually(lambda: thread.showing("May the agent") or running(bay, "tail", "-f", "README.md"))
    if thread.showing("May the agent"):
        await thread.say("!allow")
    [command] = await eventually(lambda: running(bay, "tail", "-f", "README.md"))
    await thread.say("!stop")
    await thread.shows("Stopped by sam")
    assert has_ended(command)
    await thread.say("And now?")
    await thread.shows("Echo: And now?")
    assert "Remember the walrus" in last_call(providers)


async def test_steering_joins_the_turn_or_is_refused_plainly(bay, name, thread, providers):
    await thread.say(script({"gate": "first", "tools": [bash("ls")]}, {"text": "Over."}))
    await eventually(lambda: providers.reached("first"))
    await thread.say("!steer use tabs")
    await thread.shows("Gemini CLI cannot be steered" if name == "gemini" else "Passed on")
    providers.release("first")
    await thread.settles()
    assert any("use tabs" in json.dumps(each["body"]["raw"]) for each in providers.requests) == (name != "gemini")


async def test_a_model_is_listed_and_chosen_and_a_looser_mode_is_for_owners(bay, name, slack, providers):
    model = {"claude": "haiku", "codex": "gpt-6.1-sol", "gemini": "gemini-3.8-flash"}[name]
    loose = {"claude": "acceptEdits", "codex": "agent-full-access", "gemini": "yolo"}[name]
    chat = Chat(slack, "DMIA", "UMIA")
    assert model in await chat.ask("!model")
    assert "from the next prompt on" in await chat.ask(f"!model {model}")
    assert "Only an owner" in await chat.ask(f"!agent {loose}")
    await chat.say("Hello")
    await chat.shows("Done")
    assert model in next(each["body"]["model"] for each in providers.requests if "Hello" in json.dumps(each["body"]))
    await chat.say("!compact")
    await chat.shows("cannot be told to compact" if name == "gemini" else "The session is compacted.")


async def test_the_cap_stops_a_turn_before_the_agent_has_said_what_it_costs(make_bay, name, slack, thread, providers):
    await make_bay(name, budget={"turn": 0.1}).start_here()
    await slack.connected()
    looks = [{"tools": [bash(f"ls -{flag}")], "tokens": 90_000} for flag in "alR"]
    await thread.say(script(*looks, {"gate": "never", "text": "Too late."}))
    await thread.shows("cap")
    await thread.shows("Stopped")


async def test_its_commands_run_in_the_sandbox(bay, thread, providers, workspace):
    (workspace / "look.sh").write_text(f"cat {bay.config} {bay.state_dir}/acp/*.tape; echo looked-$?")
    await thread.say(script({"tools": [bash("sh look.sh")]}, {"text": "Over."}))
    await eventually(lambda: thread.showing("May the agent") or thread.showing("Over."))
    if not thread.showing("Over."):
        await thread.say("!allow")
    await thread.shows("Over.")
    assert (
        "looked-1" in last_call(providers)
        and "xoxb" not in last_call(providers)
        and "jsonrpc" not in last_call(providers)
    )


async def test_allowing_a_command_for_the_session_does_not_allow_it_in_another_folder(bay, name, thread, workspace):
    def removing_in(folder):
        (workspace / folder).mkdir()
        (workspace / folder / "junk").touch()
        return {
            "claude": [bash(f"cd {workspace / folder}"), bash("rm -f junk")],
            "codex": [["exec_command", {"cmd": "rm -f junk", "workdir": str(workspace / folder)}]],
            "gemini": [["run_shell_command", {"command": "rm -f junk", "dir_path": folder}]],
        }[name]

    await thread.say(script(*({"tools": [tool]} for tool in (*removing_in("a"), *removing_in("b"))), {"text": "Over."}))
    await thread.press(await thread.shows("run this command"), "Allow for session")
    await thread.shows("Over." if name == "claude" else "run this command in `b`")
    assert (workspace / "b/junk").exists()
    assert (workspace / "a/junk").exists() == (name == "claude")  # whose every command starts in its own folder


@pytest.mark.parametrize("name", ["gemini"])
async def test_a_mode_that_the_agent_took_by_itself_is_left_at_the_next_prompt(bay, name, thread, workspace):
    await thread.say(script({"tools": [["enter_plan_mode", {"reason": "To think"}]]}, {"text": "Entered."}))
    await thread.press(await thread.shows("May the agent"), "Allow")
    assert "MODE" not in (await thread.shows("Entered.")).text
    await thread.say(script(writing(name, workspace / "new.txt"), {"text": "Written."}))
    await thread.press(await thread.shows(" this file?"), "Allow")
    await eventually((workspace / "new.txt").exists)


@pytest.mark.parametrize("name", ["claude"])
async def test_its_own_commands_are_for_owners(bay, slack, dm):
    await dm.say("!context")
    assert "no cap" not in (await dm.shows("Context")).text
    await (member := Chat(slack, "DMIA", "UMIA")).say("!context")
    await member.shows("Only an owner")

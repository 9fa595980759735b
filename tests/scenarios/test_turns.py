"""What people see of a turn: Slack to a gateway to real OpenCode, and back."""

import base64
import subprocess
import sys

from bindings.store import Store
from tests.support.chat import Chat
from tests.support.gateway import eventually, words
from tests.support.model import bash, script

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


async def test_a_mention_fixes_a_failing_test_in_three_messages(gateway, thread, workspace):
    await thread.say("Fix the failing test #fix")
    request = await thread.shows("rm -rf build\n")
    assert request.buttons == ["Allow", "Allow for session", "Deny"]
    await thread.press(request, "Allow")
    await thread.shows("The test passes now")
    await thread.settles()

    status, request, answer = thread.texts
    assert "Done" in status
    assert "Allowed by sam" in request
    assert "+1 −" in answer
    assert "$0.02" in answer
    assert "failed" not in answer
    assert subprocess.run([sys.executable, "-B", "-m", "unittest", "-q"], cwd=workspace).returncode == 0


async def test_a_thread_and_its_files_reach_the_agent_with_a_mention_at_its_end(
    gateway, slack, thread, workspace, model
):
    slack.workspace.names["UKIM"] = "Kim"
    await thread.say("add is off by one", "UKIM", mention=False, files=[("trace.log", b"line 2"), ("shot.png", PNG)])
    await thread.say("can you fix this?", mention=True)
    await thread.shows("Echo: can you fix this?")
    [told] = [prompt for prompt in model.prompts() if prompt.startswith("can you fix this?")]

    assert 'Earlier in the thread, from "@Kim", with "trace.log", "shot.png":' in told
    assert ("add is off by one" in told, "line 2" in told) == (True, True)
    assert [path.read_bytes() for path in workspace.rglob("shot.png")] == [PNG]


async def test_an_ordinary_turn_is_two_messages_without_reasoning_or_narration(gateway, dm):
    reading = {"reason": "Hidden thought.", "text": "Let me look.", "tools": [["read", {"filePath": "calc.py"}]]}
    await dm.say(script(reading, {"reason": "Another.", "text": "All **good**."}))
    await dm.shows("All **good**.")
    await dm.settles()
    assert len(dm.posts) == 2
    assert not any(hidden in "".join(dm.texts) for hidden in ("Hidden", "Another", "Let me look"))


async def test_replies_need_no_mention_and_stay_in_their_thread_and_session(gateway, slack, thread, model):
    await thread.say("first in A " + script({"gate": "thread-a", "text": "Answer for A"}))
    other = Chat(slack, "C1")
    await other.say("hello B")
    await other.shows("Echo: hello B")
    await slack.say("USAM", "just chatting", "C1")
    model.release("thread-a")
    await thread.shows("Answer for A")
    await thread.say("second in A")
    await thread.shows("Echo: second in A")

    assert "first in A" in str(model.requests[-1]["body"]["messages"])
    assert not other.showing("Answer for A")
    assert "just chatting" not in model.prompts()
    assert slack.posts("C1") == []


async def test_prompts_run_one_at_a_time_in_order_and_commands_do_not_wait(gateway, dm, model):
    await dm.say(script({"gate": "in-order", "text": "One"}))
    await dm.say("two")
    await dm.say("three")
    await dm.shows("Queued behind 2 prompts")
    assert "Next, from sam: three" in await dm.ask("!queue")
    assert "2 prompts queued" in await dm.ask("!status")
    model.release("in-order")
    await dm.shows("Echo: three")
    await dm.settles()
    assert [text.split("\n")[0] for text in dm.texts[-3:]] == ["One", "Echo: two", "Echo: three"]


async def test_stop_ends_the_turn_and_counts_the_dropped_prompts(gateway, dm, model):
    await dm.say("#slow")
    await dm.shows("sleep 60")
    await dm.say("never one")
    await dm.say("never two")
    await dm.say(" !STOP ")
    await dm.say("after the stop")
    await dm.shows("Stopped by sam. Dropped 2 queued prompts.")
    await dm.shows("Echo: after the stop")
    await dm.settles()
    assert not {"never one", "never two"} & set(model.prompts())
    assert await dm.ask("!stop") == "Nothing is running."


async def test_a_stop_button_affects_only_its_own_turn(gateway, dm, model):
    await dm.say(script({"gate": "buttons", "text": "First answer"}))
    running = await dm.shows("Working on it")
    await dm.say("cancelled")
    await dm.press(await dm.shows("Queued"), "Cancel")
    await dm.shows("Dropped by sam")
    model.release("buttons")
    await dm.shows("First answer")
    await dm.say("#slow")
    await dm.shows("sleep 60")
    await dm.press(running, "Stop")
    await dm.shows("already ended")
    await dm.press(await dm.shows("sleep 60"), "Stop")
    await dm.shows("Stopped by sam")
    assert "cancelled" not in model.prompts()


async def test_a_stop_straight_after_the_prompt_leaves_nothing_running(gateway, dm, opencode_api):
    await dm.say("#slow")
    await dm.say("!stop")
    await dm.shows("⏹")
    await dm.settles()
    await dm.say("still there?")
    await dm.shows("Echo: still there?")


async def test_steering_joins_the_running_turn(gateway, dm, model):
    await dm.say(script({"gate": "steer", "tools": [bash("true")]}, {"text": "Unsteered"}))
    await eventually(lambda: model.reached("steer"))
    await dm.say("!steer use tabs")
    await dm.shows("Passed on")
    model.release("steer")
    await dm.shows("Echo: use tabs")
    await dm.settles()
    assert len(dm.posts) == 3
    await dm.say("!steer while idle")
    await dm.shows("Echo: while idle")


async def test_a_failure_that_never_came_right_is_in_the_answer_but_no_match_is_not(gateway, dm):
    await dm.say(script({"tools": [bash("grep nothing calc.py"), bash("ls missing")]}, {"text": "Tried."}))
    answer = await dm.shows("Tried.")
    assert "`ls missing` failed (exit 2)" in answer.text
    assert "grep" not in answer.text


async def test_provider_trouble_shows_retries_in_the_status_and_a_failure_once(gateway, dm):
    await dm.say(script({"fail": 429, "times": 1, "retry_after": 1, "text": "Second time lucky"}))
    await dm.shows("Retry 1")
    await dm.shows("Second time lucky")
    await dm.say("#unauthorized")
    await dm.shows("opencode auth login")
    await dm.settles()
    assert len(dm.posts) == 4


async def test_a_long_answer_is_cut_and_attached_whole(gateway, dm):
    whole = "```python\n" + "\n".join(f"line_{number}=_{'x' * 60}" for number in range(120)) + "\n```"
    await dm.say(script({"text": whole}))
    start = await dm.shows("The whole answer is attached")
    attached = await dm.slack.until(lambda: [post.file for post in dm.posts if post.file])
    assert start.text.count("```") == 2
    assert attached == [("answer.md", whole.encode())]


async def test_secrets_are_masked_and_output_cannot_ping(gateway, dm, slack, opencode):
    token = "ghp_" + "a1" * 18
    printing = {"tools": [bash(f"echo {token}; exit 3")]}
    await dm.say(script(printing, {"text": f"<!channel> {slack.settings['bot_token']} {opencode.password} End"}))
    answer = await dm.shows("End")
    await dm.settles()
    (key,) = await gateway.parts[Store].redis.keys("history:*")
    everything = str(slack.calls("chat.postMessage") + slack.calls("chat.update"))
    everything += str(await gateway.parts[Store].redis.lrange(key, 0, -1))
    assert "[secret] [secret] End" in answer.text
    assert "<!channel>" not in answer.text
    assert token not in everything
    assert opencode.password not in everything


async def test_files_reach_the_model_and_one_that_would_break_the_session_goes_by_path(gateway, dm, slack, model):
    await dm.say("unpack this", files=[("src.zip", b"PK\x03\x04\0\0\xff", "application/zip")])
    await dm.shows("Echo: unpack this")
    assert "/src.zip`" in model.prompts()[-1]
    await dm.say("look", files=[("shot.png", PNG, "image/png"), ("data.json", b'{"wanted": 1}', "application/json")])
    await dm.shows("Echo: look")
    sent = str(model.requests[-1]["body"]["messages"])
    assert base64.b64encode(PNG).decode() in sent
    assert '{"wanted": 1}' in sent

    slack.api.files_readable = False
    assert "files:read" in await dm.ask("and this", files=[("shot.png", PNG, "image/png")])


async def test_a_corrupt_image_fails_the_turn_and_not_the_session(gateway, dm):
    await dm.say("look", files=[("broken.png", PNG[:20] + PNG[-12:], "image/png")])
    await dm.shows("OpenCode failed")
    await dm.say("next")
    await dm.shows("Echo: next")


async def test_levels(gateway, dm):
    await dm.ask("!level QUIET")
    await dm.say("hush")
    await dm.shows("Echo: hush")
    assert len(dm.posts) == 2
    await dm.ask("!level verbose")
    await dm.say(script({"tools": [bash("echo hi")]}, {"text": "Said it."}))
    await dm.shows("Said it.")
    await dm.settles()
    assert "✓ Running `echo hi`" in dm.texts[-2]


async def test_the_terminal_and_slack_share_a_session(gateway, terminal, dm):
    await dm.say("shared work")
    await dm.shows("Echo: shared work")
    assert "Attached to **shared work**" in words(await terminal.ask("!attach shared work"))

    cause = await terminal.send("from the desk #permission")
    await terminal.open_request()
    await dm.shows("**sam:** from the desk")
    await dm.press(await dm.shows("rm -rf build\n"), "Allow")
    assert (await terminal.response_to(cause)).text == "Removed the build directory."
    await dm.shows("Removed the build directory.")
    await eventually(lambda: "Allowed by sam" in terminal.cards("request")[0].text)
    assert not any("from the desk" in card.text for card in terminal.cards())

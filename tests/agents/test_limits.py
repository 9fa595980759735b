"""A used-up quota and an expired login, in each real agent's own words."""

import re

import pytest

from adapters.acp.offer import adapter
from gateway.contracts.settings import Settings
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.providers import keep_to_the_script

HOURS = 4 * 3600
FIRST = {"claude": "opus", "codex": "scripted", "gemini": "2.5-pro"}
SPARE = {"claude": "haiku", "codex": "gpt-5.5", "gemini": "gemini-3.8-flash"}


def refuse(providers, when, **refusal):
    keep_to_the_script(providers, lambda body, step: refusal if when(body, step) else step)


async def test_a_turn_that_meets_a_quota_finishes_on_the_fallback(
    make_bay, section, name, slack, thread, providers, workspace
):
    await make_bay(acp={name: section(name, fallback=[SPARE[name]])}).start_here()
    await slack.connected()
    refuse(
        providers,
        lambda body, step: step.get("text") == "Counted." and FIRST[name] in body["model"],
        fail=429,
        retry_after=HOURS,
    )
    await thread.say(script({"tools": [bash("rm -f junk; echo ran >> count.txt")]}, {"text": "Counted."}))
    await thread.press(await thread.shows("run this command"), "Allow")

    answer = await thread.shows("Counted.")
    assert f"fallback `{SPARE[name]}`" in answer.text and "1 file" in answer.text and "rror" not in answer.text
    assert (workspace / "count.txt").read_text() == "ran\n"
    assert len(thread.showing(f"Going on with `{SPARE[name]}`")) == 1


@pytest.mark.parametrize("name", ["codex", "gemini"])
async def test_with_no_fallback_the_wait_is_told_with_its_end(bay, slack, providers):
    await (dm := Chat(slack, "DSAM")).ask("!level quiet")
    await dm.say(script({"fail": 429, "retry_after": HOURS}))
    wait = await dm.shows("goes on by itself")
    assert re.search(r"after a wait of (4h|3h ?59m)", wait.text)
    await dm.press(wait, "Stop")
    await dm.shows("Stopped by sam")


async def test_an_expired_login_is_told_with_its_command_and_doctor_sees_it(
    make_bay, section, name, slack, thread, providers, tmp_path
):
    async def doctor():
        general = Settings(state_dir=tmp_path / "state", default_agent=name)
        return {each.subject: each async for each in adapter.checks(adapter.settings(**{name: section(name)}), general)}

    label = {"claude": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI"}[name]
    command = {"claude": "--cli auth login", "codex": "`codex-acp login`", "gemini": "`gemini`"}[name]
    healthy = await doctor()
    assert (healthy[label].state, healthy[f"{label} login"].state) == ("ok", "ok")
    assert ("Assistant" in healthy) == (name != "claude")

    expired = [True]
    refuse(providers, lambda *_: expired, fail=401)
    login = (await doctor())[f"{label} login"]
    assert login.state == "fault" and command in login.text

    await make_bay(name).start_here()
    await slack.connected()
    await thread.say(script({"text": "One."}))
    assert command in (await thread.shows("login has expired")).text
    expired.clear()
    await thread.say(script({"text": "Two."}))
    await eventually(lambda: thread.showing("Two."))

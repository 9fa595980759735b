"""A turn that meets a quota finishes on the fallback model."""

import json
import re

from tests.limits.conftest import HOURS
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.model import bash, script


async def limit_at(provider, gate, model="test", **refusal):
    await eventually(lambda: provider.reached(gate))
    provider.limit(model, **refusal)
    provider.release(gate)


def two_halves(gate):
    first, second = bash("echo once >> first.txt"), bash("echo once >> second.txt")
    return script({"tools": [first]}, {"gate": gate, "tools": [second]}, {"text": "Both are written."})


async def test_it_is_one_turn_and_no_work_is_repeated(start, provider, dm, workspace):
    await start("scripted/spare")
    await dm.say(two_halves("half"))
    await limit_at(provider, "half", retry_after=HOURS)

    answer = await dm.shows("Both are written.")
    await dm.settles()

    assert [(workspace / name).read_text() for name in ("first.txt", "second.txt")] == ["once\n", "once\n"]
    assert provider.models == ["test", "test", "spare", "spare"]
    status, notice, _ = dm.texts
    assert "Done" in status
    assert re.search(r"scripted/test.*error 429\. That ends .*at \d+:\d\d.*Going on with `scripted/spare`", notice)
    # Each of the three calls that were served costs $0.00375.
    assert re.search(r"2 files \+2 −0 · .* · \$0\.01 · fallback `scripted/spare`", answer.text)


async def test_the_first_model_is_left_alone_until_its_limit_has_passed(start, provider, dm, slack):
    await start("scripted/spare", timing={"long_wait": 0.1})
    provider.limit("test", retry_after=HOURS)
    await dm.say(script({"text": "One."}))
    await dm.shows("One.")
    await dm.say(script({"text": "Two."}))
    assert "fallback" in (await dm.shows("Two.")).text
    await (other := Chat(slack, "C1")).say(script({"text": "Elsewhere."}))
    await other.shows("Elsewhere.")
    assert provider.models == ["test", "spare", "spare", "spare"]

    provider.limit("test", retry_after=5)
    assert "own model again" in await dm.ask("!retry")
    await dm.say(script({"text": "Three."}))
    await dm.shows("Three.")
    provider.refusals.clear()

    async def is_back():
        seen = len(dm.showing("Again."))
        await dm.say(script({"text": "Again."}))
        return "fallback" not in (await dm.shows("Again.", seen + 1)).text

    await eventually(is_back)
    assert (provider.models[4:6], provider.models[-1]) == (["test", "spare"], "test")


async def test_fallbacks_are_tried_in_order_and_an_unknown_one_is_passed_over(start, provider, dm):
    await start("scripted/retired", "scripted/spare", "scripted/last")
    provider.limit("test", retry_after=HOURS)
    provider.limit("spare", 402)
    await dm.say(script({"text": "At last."}))

    assert "fallback `scripted/last`" in (await dm.shows("At last.")).text
    assert provider.models == ["test", "spare", "last"]


async def test_when_all_are_limited_it_waits_for_the_first_to_be_free(start, provider, dm):
    await start("scripted/spare", timing={"long_wait": 0.1})
    provider.limit("test", retry_after=HOURS)
    provider.limit("spare", retry_after=5)
    await dm.say(script({"text": "Free again."}))
    await dm.shows("No other model is free. The turn goes on by itself with `scripted/spare`")
    del provider.refusals["spare"]

    await dm.shows("Free again.")
    await dm.settles()
    assert provider.models == ["test", "spare", "spare"]


async def test_a_sub_agent_is_picked_up_where_it_was(start, provider, dm, workspace):
    await start("scripted/spare")
    task = {"description": "Write both", "subagent_type": "general", "prompt": two_halves("below")}
    await dm.say(script({"tools": [["task", task]]}, {"gate": "above"}, {"text": "Over."}))
    await limit_at(provider, "below", retry_after=HOURS)
    await eventually(lambda: provider.reached("above"))

    # Do as the prompt says, as a real model would.
    child = re.search(r"task_id (ses_\w+)", json.dumps(provider.calls[-1]["messages"][-1]))[1]
    again = task | {"task_id": child, "prompt": "Continue from where you were."}
    provider.instead = {"tools": [["task", again]]}
    provider.release("above")

    answer = await dm.shows("Over.")
    assert [(workspace / name).read_text() for name in ("first.txt", "second.txt")] == ["once\n", "once\n"]
    assert "2 files" in answer.text


async def test_a_command_beside_a_waiting_sub_agent_is_not_cut_short(start, provider, dm, workspace):
    await start("scripted/spare", timing={"check_after_silence": 0.2})
    task = {"description": "Think", "subagent_type": "general", "prompt": script({"gate": "beside", "text": "Hm."})}
    slow = bash("until [ -e go ]; do sleep 0.1; done; echo whole > slow.txt")
    await dm.say(script({"tools": [["task", task], slow]}, {"text": "Over."}))
    await limit_at(provider, "beside", retry_after=HOURS)
    await dm.shows("Retry 1")
    (workspace / "go").touch()

    await dm.shows("Over.")
    assert (workspace / "slow.txt").read_text() == "whole\n"


async def test_no_fallback_replaces_a_sub_agents_own_model(start, provider, dm):
    await start("scripted/spare")
    provider.limit("last", retry_after=HOURS)
    task = {"description": "Look", "subagent_type": "scout", "prompt": "Look around."}
    await dm.say(script({"tools": [["task", task]]}, {"text": "Seen."}))

    notice = await dm.shows("`scripted/last`, a sub-agent's own model, is at")
    assert list(notice.buttons) == ["Stop", "Try now"]
    await dm.press(notice, "Try now")
    assert "fallback" not in (await dm.shows("Seen.")).text


async def test_compacting_goes_on_too(start, provider, dm):
    await start("scripted/spare")
    await dm.say("hello")
    await dm.shows("Echo: hello")
    provider.limit("test", retry_after=HOURS)
    await dm.say("!compact")

    await dm.shows("Compacted.")
    assert provider.models == ["test", "test", "spare"]


async def test_an_assistant_goes_on_and_comes_back(start, provider, dm):
    await start("scripted/spare", assistant={"enabled": True})
    provider.limit("test", retry_after=HOURS)
    await dm.say("#plain")
    assert "fallback" in (await dm.shows("a small calculator")).text
    await dm.settles()

    provider.refusals.clear()
    await dm.ask("!retry")
    await dm.say("hello")
    await dm.shows("Echo: hello")
    assert provider.models == ["test", "spare", "test"]

"""With no fallback, a long wait is told once, and the turn goes on by itself."""

import re
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.limits.conftest import HOURS
from tests.limits.test_fallback import limit_at, two_halves
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.model import script

LIMITED = "is at its provider's limit"


async def is_idle(opencode_api):
    return not (await opencode_api.get("/session/status")).json()


async def type_in_opencode(opencode_api, provider, step):
    session = provider.requests[-1]["session"]
    parts = [{"type": "text", "text": script(step)}]
    model = {"providerID": "scripted", "modelID": "last"}
    await opencode_api.post(f"/session/{session}/prompt_async", json={"parts": parts, "model": model})


@pytest.mark.parametrize("level", ["quiet", "normal"])
async def test_it_is_told_once_and_a_switch_of_model_ends_it(start, provider, dm, level):
    await start(timezone="Asia/Tokyo")
    await dm.ask(f"!level {level}")
    provider.limit("test", retry_after=HOURS)
    began = time.time()
    await dm.say("#plain")

    notice = await dm.shows(LIMITED)
    ends = (
        datetime.fromtimestamp(at + HOURS, ZoneInfo("Asia/Tokyo")) for at in range(int(began), int(time.time()) + 1)
    )
    assert re.search(r"at (\d+:\d\d) JST, after a wait of 4h\.", notice.text)[1] in {f"{at:%-H:%M}" for at in ends}
    assert "Scripted provider error 429" in notice.text
    assert "Waiting for a model's limit. It ends" in await dm.ask("!status")
    await dm.press(notice, "Switch model")
    models = await dm.shows("Choose with")
    assert set(models.buttons) == {"scripted/spare", "scripted/last"}
    await dm.press(models, "scripted/spare")

    assert "fallback" not in (await dm.shows("a small calculator")).text
    await dm.shows("The turn went on with `scripted/spare`.")
    assert [list(post.buttons) for post in dm.showing(LIMITED)] == [[]]
    assert provider.models == ["test", "spare"]


async def test_it_goes_on_across_restarts_of_both(start, provider, dm, workspace, opencode, opencode_api):
    gateway = await start(as_a_process=True, timing={"long_wait": 1, "lease": 1})
    await dm.say(two_halves("restart"))
    await limit_at(provider, "restart", retry_after=20)
    await dm.shows(LIMITED)
    gateway.kill()
    opencode.kill()
    provider.refusals.clear()
    opencode.start()
    await gateway.start()

    answer = await dm.shows("Both are written.")
    await dm.settles()
    assert [(workspace / name).read_text() for name in ("first.txt", "second.txt")] == ["once\n", "once\n"]
    assert "2 files" in answer.text
    assert (len(dm.posts), provider.models) == (3, ["test"] * 4)


async def test_a_stop_ends_it_and_the_next_prompt_waits_unsent(start, provider, dm, slack, opencode_api):
    await start()
    await dm.say(two_halves("stop"))
    await limit_at(provider, "stop", retry_after=HOURS)
    await dm.press(await dm.shows(LIMITED), "Stop")
    assert "1 file" in (await dm.shows("Stopped by sam")).text
    await dm.settles()
    assert await is_idle(opencode_api)

    await (other := Chat(slack, "C1")).say(script({"text": "Paid up."}))
    held = await other.shows("The turn starts by itself")
    assert provider.models == ["test", "test"]
    provider.refusals.clear()
    await other.press(held, "Try now")
    await other.shows("Paid up.")
    await other.settles()
    assert not dm.showing("Both are written.")


async def test_a_limit_with_no_known_end_is_tried_again_and_told_once(start, provider, dm):
    await start(timing={"long_wait": 0.1, "limit_retry": 0.3})
    provider.limit("test", 402)
    await dm.say(script({"text": "Topped up."}))
    await eventually(lambda: len(provider.calls) >= 3)
    provider.refusals.clear()

    await dm.shows("Topped up.")
    await dm.settles()
    assert (len(dm.posts), len(dm.showing(LIMITED))) == (3, 1)


async def test_a_short_wait_is_left_to_opencode(start, provider, dm):
    await start("scripted/spare")
    await dm.say("#retry")

    await dm.shows("Worked on the third attempt.")
    assert (provider.models, dm.showing(LIMITED)) == (["test"] * 3, [])


async def test_a_prompt_typed_in_opencode_meanwhile_takes_the_turn_on(start, provider, dm, opencode_api):
    await start()
    provider.limit("test", retry_after=HOURS)
    await dm.say("hello")
    await dm.shows(LIMITED)
    await eventually(lambda: is_idle(opencode_api))
    await type_in_opencode(opencode_api, provider, {"text": "Typed there."})

    await dm.shows("Typed there.")
    await dm.settles()
    assert provider.models == ["test", "last"]


async def test_that_prompt_runs_on_though_the_stop_was_never_seen_to_work(start, provider, dm, opencode_api, proxy):
    def go_dark_with_the_stop(request):
        if b"/abort" in request:
            proxy.refuse_all, proxy.on_request = True, lambda _: None

    proxy.on_request = go_dark_with_the_stop
    await start(url=proxy.url)
    provider.limit("test", retry_after=HOURS)
    await dm.say("hello")
    await dm.shows(LIMITED)
    await eventually(lambda: is_idle(opencode_api))
    await type_in_opencode(opencode_api, provider, {"gate": "typed", "text": "Typed there."})
    await eventually(lambda: provider.reached("typed"))
    proxy.refuse_all = False

    await dm.shows("The turn went on in OpenCode.")
    provider.release("typed")
    await dm.shows("Typed there.")
    await dm.settles()
    assert provider.models == ["test", "last"]


async def test_a_turn_from_opencodes_own_interface_is_told_of_and_left_to_it(start, provider, dm, opencode_api):
    await start("scripted/spare")
    await dm.say("hello")
    await dm.shows("Echo: hello")
    provider.limit("test", retry_after=HOURS)
    session = provider.requests[-1]["session"]
    await opencode_api.post(f"/session/{session}/prompt_async", json={"parts": [{"type": "text", "text": "Mine"}]})

    notice = await dm.shows(LIMITED)
    assert list(notice.buttons) == ["Stop"]
    assert (await opencode_api.get("/session/status")).json()[session]["type"] == "retry"
    await dm.press(notice, "Stop")
    await dm.shows("Stopped by sam")
    await dm.settles()
    assert provider.models == ["test", "test"]


async def test_housekeeping_does_not_wait_where_nobody_sees_it(start, provider, dm):
    await start(assistant={"enabled": True, "compact_at": 1})
    provider.is_limited = lambda body: not body.get("tools")
    provider.limit("test", retry_after=HOURS)
    await dm.say("#plain")
    await eventually(lambda: provider.calls[1:])

    await dm.say("hello")
    await dm.shows("The turn starts by itself")
    assert provider.models == ["test", "test"]

"""How turns of real OpenCode end when its stored messages are not the usual ones."""

from tests.adapters.opencode.test_reports import REPORT
from tests.support.gateway import eventually
from tests.support.model import bash, script, todos


async def test_a_report_before_a_to_do_update_arrives_without_the_narration(gateway, dm):
    report = {"text": REPORT, "tools": [todos("completed", "completed")]}
    await dm.say(script({"text": "Looking around.", "tools": [bash("ls")]}, report, {"text": ""}))
    assert "Looking around" not in (await dm.shows("That is all.")).text


async def test_odd_json_ends_the_turn_and_stops_the_work(make_gateway, opencode, opencode_api, proxy, slack, dm):
    await make_gateway(opencode={"url": proxy.url, "password": opencode.password}).start_here()
    await slack.connected()
    await dm.say("#slow")
    await dm.shows("sleep 60")
    proxy.garble = (b'"parts"', b'"parks"')
    proxy.cut_streams()
    await dm.shows("Something unexpected went wrong with OpenCode")

    async def is_idle():
        return not (await opencode_api.get("/session/status")).json()

    await eventually(is_idle)
    proxy.garble = None
    await dm.say("next")
    await dm.shows("Echo: next")

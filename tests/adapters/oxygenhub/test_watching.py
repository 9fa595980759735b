"""What the hub's changes turn into: notices, requests and a section of the digest."""

from aiohttp import web

from gateway.sessions.requests.store import RequestStore
from tests.adapters.oxygenhub.conftest import polled
from tests.support.gateway import eventually, words
from tests.support.oxygenhub_content import waiting_run

APPROVE = "POST /repos/acme/calc/runs/41/jobs/2/approve"


async def told(room, hub, text):
    """How often, once all is quiet."""
    await polled(hub)
    await room.drained()
    return sum(text in each for each in room.texts())


async def waiting(room, hub, run=41):
    hub.calc["runs"].insert(0, waiting_run(run))
    return (await room.shows(f"“deploy” of run {run}")).card


async def test_a_notification_is_told_once_across_a_restart_and_a_reply_is_a_comment(start, watching, hub):
    hub.notify("Guard against zero", reason="review_requested", kind="proposal", repo="acme/calc", number=7)
    notice = await watching.shows("Guard against zero · review requested")
    await watching.stop()
    hub.notify("While away", repo="acme/calc")
    room = await start(watching, poll_every=0.02)
    await room.shows("While away")
    assert await told(room, hub, "🔔") == 2
    await room.card("Looking now", reply_to=notice.ref)
    assert hub.proposal(7)["comments"][-1] == {"id": 102, "author": "sam", "body": "Looking now"}

    for number in range(20):
        hub.notify(f"Mention {number}")
    assert "Mention 19" in (await room.shows("20 new notifications")).card.rows[0].text
    assert await told(room, hub, "🔔") == 3


async def test_my_failing_check_is_told_once_for_each_time_it_fails(watching, hub):
    hub.proposal(7)["checks"][0]["state"] = "failing"
    for state, times in (("failing", 1), ("running", 1), ("failing", 2)):
        hub.proposal(8)["checks"][0]["state"] = state
        assert await told(watching, hub, "Checks fail") == times
    assert "calc#7" not in "".join(watching.texts())


async def test_a_job_is_approved_once_across_a_restart_and_a_lost_reply(start, watching, hub):
    async def lose_the_reply(request, handler):
        await handler(request)
        return web.Response(status=502)

    hub.overrides[APPROVE] = lose_the_reply
    request = await waiting(watching, hub)
    await watching.stop()
    room = await start(watching, poll_every=0.02)
    await room.press(request.actions, "Approve", sender="mia")
    await room.shows("Only an owner")
    await room.press(request.actions, "Approve")
    await eventually(lambda: hub.writes)
    assert await told(room, hub, "“deploy”") == 1
    assert hub.writes == [APPROVE] and "refused" not in "".join(room.texts())


async def test_rejecting_a_job_is_confirmed_and_other_words_leave_it_waiting(watching, hub):
    await watching.press((await waiting(watching, hub)).actions, "Reject")
    second = (await watching.shows("The run then fails")).card
    assert hub.writes == []
    await watching.press(second.actions, "Confirm")
    await eventually(lambda: hub.calc["runs"][0]["state"] == "failed")

    await watching.press((await waiting(watching, hub, 42)).actions, "Other…", "perhaps tomorrow")
    await watching.press((await watching.shows("still waits")).card.actions, "Approve deploy")
    await watching.shows("✅ Approved `deploy` of run 42")


async def test_a_job_decided_by_command_or_on_the_hub_closes_its_request(watching, hub):
    await waiting(watching, hub, 41)
    await waiting(watching, hub, 42)
    assert "`!hub job approve calc 41 2`" in await watching.words("!hub job approve deploy")
    hub.calc["runs"][0]["jobs"][1].update(approval="rejected", decided_by="ann")
    await watching.shows("Rejected on the hub by ann")
    await watching.say("!hub job approve Deploy")
    await eventually(lambda: hub.writes)
    await told(watching, hub, "")
    assert hub.writes == [APPROVE] and await watching.parts[RequestStore].waiting() == []


async def test_a_refused_decision_is_shown_word_for_word(watching, hub):
    hub.answer(APPROVE, {"error": "only release managers may approve"}, 404)
    await watching.press((await waiting(watching, hub)).actions, "Approve")
    await watching.shows("OxygenHub says: only release managers may approve")


async def test_troubles_are_named_once_and_stop_nothing_else(watching, hub):
    hub.scopes = set()
    hub.answer("GET /repos/acme/calc/proposals", {"results": {}})
    await waiting(watching, hub)
    assert await told(watching, hub, "`user:read`") == await told(watching, hub, "cannot watch the proposals") == 1
    hub.is_down = True
    await watching.shows("down for maintenance")
    hub.is_down, hub.token = False, "another"
    assert await told(watching, hub, "bad credentials") == 1
    assert len(await watching.parts[RequestStore].waiting()) == 1


async def test_the_digest_has_a_section_for_owners_whose_items_take_replies(watching, hub):
    hub.proposal(8)["checks"][0]["state"] = "failing"
    hub.notify("Mentioned")
    await told(watching, hub, "")
    digest = await watching.words("!digest")
    assert "**OxygenHub**\n- 1 proposal to review or seal, 1 proposal to land\n- ❌ [calc#8]" in digest
    assert "1 unread notification" in digest and "2. Review: [calc#7]" in digest
    assert (await watching.card("1 land")).shell.endswith("/proposals/9")
    assert "OxygenHub" not in await watching.words("!digest", sender="mia")
    assert "Ready to land" in words(await watching.run("!hub"))

"""Each way in which Warp routes a follow-up, and whose ending the run then shows."""

import pytest
from aiohttp import web

from adapters.oz.attempts import RunBeforeFollowUp
from adapters.oz.follow_ups import is_behind_other_work
from tests.adapters.oz.test_cloud import fault, polled_again
from tests.support.oz import message

BROKEN = {"message": "npm ci failed", "error_code": "environment_setup_failed"}


def endings(user):
    return [post.card.text for post in user.channel.posts if post.card.kind in ("answer", "error")]


async def test_one_that_joins_the_first_prompt_ends_with_the_run(user, warp):
    run = warp.add("Nightly", "QUEUED")
    await user.agree(f"!oz cloud --run {run} and the docs")
    await user.sees("cloud: queued")
    warp.move("SUCCEEDED", "Both done.")
    assert (await user.sees("Both done.")).kind == "answer"


@pytest.mark.parametrize(
    ("state", "reply"),
    [
        ("INPROGRESS", None),
        ("CLAIMED", None),
        ("INPROGRESS", fault),
        ("INPROGRESS", lambda: web.json_response({})),
        ("INPROGRESS", lambda: web.json_response({"outcome": "by_pigeon"})),
    ],
    ids=["live", "held", "lost", "unreadable", "new"],
)
async def test_one_behind_other_work_is_not_given_that_works_answer(user, warp, state, reply):
    run, warp.takes_up_follow_ups = warp.add("Nightly", state), False
    if state == "CLAIMED":
        warp.messages[run].clear()
    if reply:
        warp.afterwards["follow_up"] = reply
    await user.agree(f"!oz cloud --run {run} and the docs")
    await user.sees("yet to take up your message")
    warp.messages[run] = [message("user", "Nightly")]
    await polled_again(warp)
    warp.move("SUCCEEDED", "The nightly work.")
    await polled_again(warp)
    warp.take_up("and the docs")
    await polled_again(warp)
    warp.move("SUCCEEDED", "The docs.")
    await user.sees("The docs.")
    assert (endings(user), warp.follow_ups) == (["The docs."], ["and the docs"])


async def test_one_behind_other_work_that_is_taken_up_and_fails_says_why(user, warp):
    run = warp.add("Nightly", "INPROGRESS")
    await user.agree(f"!oz cloud --run {run} work")
    await user.sees("cloud: running ·")
    warp.move("FAILED", status={"message": "Not allowed", "error_code": "content_policy_violation"})
    await user.sees("Not allowed. Change the prompt")


async def test_one_that_warp_holds_is_waited_for_beyond_the_usual_time_and_across_a_restart(start, warp):
    user, warp.outcome = await start(appear_within=0.001), "queue_pending"
    assert await user.answer_to("!oz cloud say First.") == "First."
    await user.say("and the docs")
    await user.sees("your message waits its turn at Warp")
    await user.stop()
    user = await start(user, appear_within=0.001)
    await polled_again(warp)
    warp.take_up("and the docs")
    warp.move("SUCCEEDED", "Second.")
    await user.sees("Second.")
    assert (endings(user), warp.follow_ups) == (["First.", "Second."], ["and the docs"])


async def test_stopping_one_that_warp_holds_says_that_it_may_yet_run(start, warp):
    user, warp.outcome = await start(appear_within=0.001), "queue_pending"
    await user.agree(f"!oz cloud --run {warp.add('Nightly', 'SUCCEEDED')} and the docs")
    await user.sees("waits its turn")
    assert "Warp still holds your message" in await user.read("!stop")


async def test_one_that_fails_as_the_work_before_it_did_is_told_at_once(user, warp):
    assert "The build broke" in await user.answer_to("!oz cloud fail")
    assert "The build broke" in await user.read("fail")


async def test_a_debug_agents_answer_arrives_although_the_run_stays_failed(start, warp):
    user, warp.outcome, warp.takes_up_follow_ups = await start(), "live_session", False
    run = warp.runs[warp.add("Nightly", "FAILED", status=BROKEN, debug_agent_available=True)]
    await user.agree(f"!oz cloud --run {warp.last} why did it fail?")
    await user.sees("passing on your message")
    run["status_message"] = BROKEN | {"debug_agent_active": True}
    warp.messages[warp.last] += [message("user", "why did it fail?"), message("assistant", "Let me look.")]
    await user.sees("looking into its failed set-up")
    warp.messages[warp.last].append(message("assistant", "The lock file is stale."))
    run["status_message"] = BROKEN
    answer = await user.sees("The lock file is stale.\n\nThe run itself stays failed.")
    assert answer.kind == "answer"


def test_a_record_with_no_outcome_still_opens():
    stored = '{"state":"SUCCEEDED","updated_at":"2026-09-01T10:00:00Z","messages":4,"dollars":0.5,"pulls":[]}'
    assert not is_behind_other_work(RunBeforeFollowUp.from_json(stored))

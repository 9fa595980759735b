"""Cloud runs, as a person in chat meets them."""

import pytest
from aiohttp import web

from adapters.oz.outcome import answer_in, pause_after
from adapters.oz.wire import Conversation as Transcript
from bindings.ids import Conversation
from gateway.sessions.health import HealthReport
from tests.support.gateway import eventually
from tests.support.memory import THERE, thread
from tests.support.oz import message, problem

DM = Conversation(channel="memory", place="sam")
PULL = "https://github.com/acme/shop/pull/7"


def fault():
    return problem(502, "internal_error", "Bad gateway")


async def polled_again(warp):
    polls = warp.calls.count("get_run")
    await eventually(lambda: warp.calls.count("get_run") > polls + 1)


def test_each_pause_is_half_as_long_again_up_to_the_longest():
    pauses = []
    for _ in range(7):
        pauses.append(pause_after(sum(pauses), 5, 30))
    assert pauses == [5, 7.5, 11.25, 16.875, 25.3125, 30, 30]


def test_the_answer_is_looked_for_further_down_when_a_step_only_delegates():
    inner = {"messages": [message("assistant", "Deep")], "steps": []}
    assert answer_in(Transcript(steps=[{"messages": [message("user", "Go")], "steps": [inner]}]).messages) == "Deep"


async def test_a_launch_asks_first_shows_each_state_and_answers_with_its_pull_request(user, warp):
    request = await user.card("!oz cloud never mind", THERE)
    await user.say(f"!{request.actions[1].command}", THERE, pressed=True)
    asked = await user.agree("!Oz Cloud —env “web shop” --Model=GPT-5 --skill Review “fix --all of it”")
    assert all(part in asked for part in ("credits", "fix --all of it", "`Web Shop`", "`gpt-5`"))
    await user.sees("cloud: running")
    for state, shown in {"QUEUED": "queued", "PENDING": "being prepared", "CLAIMED": "starting"}.items():
        warp.move(state)
        await user.sees(f"cloud: {shown}")
    warp.move("SUCCEEDED", "Fixed it.", pull=PULL, dollars=0.5)

    answer = await user.sees("Fixed it.")
    assert answer.text == f"Pull request: [github.com/acme/shop/pull/7]({PULL})\n\nFixed it."
    assert "$0.50" in answer.footer
    [launch] = warp.launches
    assert launch["prompt"] == "fix --all of it"
    assert launch["config"] == {"environment_id": "EnvShop", "model_id": "gpt-5"}
    assert launch["skill"] == "acme/shop:4-review-agent"


async def test_each_other_ending_has_its_own_words(user, warp):
    for state, status, told in (
        (
            "FAILED",
            {"message": "No credits left", "error_code": "insufficient_credits"},
            "No credits left. Add credits",
        ),
        ("ERROR", {"message": "Worker lost", "retryable": True}, "fault at Warp: Worker lost. Try again"),
        ("BLOCKED", {"message": "Which branch?"}, "waiting for you: Which branch? Use `!reply oz-"),
        ("CANCELLED", None, "The run was cancelled"),
    ):
        await user.launch(where=thread(state))
        warp.move(state, status=status)
        assert (await user.sees(told, thread(state))).kind == ("answer" if state == "BLOCKED" else "error")


async def test_a_follow_up_waits_out_the_old_ending_and_reports_only_what_is_new(user, warp):
    await user.launch()
    warp.move("SUCCEEDED", "First.", pull=PULL, dollars=0.5)
    await user.sees("First.")
    warp.takes_up_follow_ups = False
    await user.say("and the docs")
    await user.sees("starting again for your message · A follow-up spends Warp credits")
    await polled_again(warp)
    warp.move("SUCCEEDED", "Second.", dollars=0.75)

    answer = await user.sees("Second.")
    assert (answer.text, "$0.25" in answer.footer) == ("Second.", True)
    assert (len(warp.launches), warp.follow_ups) == (1, ["and the docs"])


async def test_a_follow_up_that_never_shows_is_not_sent_again(start, warp):
    user = await start(appear_within=0.05)
    assert await user.answer_to("!oz cloud say First.") == "First."
    warp.takes_up_follow_ups, warp.afterwards["follow_up"] = False, fault
    assert "has not taken up your message" in await user.read("more")
    assert warp.follow_ups == ["more"]


async def test_a_direct_message_keeps_its_session_and_reaches_the_run_by_name(user, warp):
    await user.read("hello", DM, direct=True)
    seen = len(user.channel.posts)
    name = (await user.agree("!oz cloud say Ready", DM)).split("!reply ")[1].split()[0]
    await user.next_card(seen, ("answer",), DM)
    assert "Echo: still you?" in await user.read("still you?", DM, direct=True)
    assert "Again" in await user.read(f"!reply {name.upper()} say Again", DM)
    assert "No recent session" in await user.read(f"!reply {name} say No", DM, sender="mia")
    assert "No recent session" in await user.read("!reply oz say No", DM, sender="ann")
    await user.say("!reply oz work", DM)
    await user.sees("cloud: running", DM)
    assert "Stopped by sam" in await user.read(f"!stop {name}", DM)
    assert (warp.follow_ups, warp.runs[warp.last]["state"]) == (["say Again", "work"], "CANCELLED")


@pytest.mark.parametrize("response", [fault, lambda: web.json_response({"id": 7})])
async def test_a_launch_whose_reply_is_lost_is_found_and_not_repeated(user, warp, response):
    def lose():
        warp.add("Someone else's")
        return response()

    warp.afterwards["launch"], warp.page_size = lose, 1
    assert await user.answer_to("!oz cloud say Found") == "Found"
    assert len(warp.launches) == 1


async def test_a_launch_that_cannot_be_found_is_left_to_the_person(start, warp):
    user = await start(appear_within=0.05)
    warp.instead["launch"] = fault
    await user.agree("!oz cloud work")
    await user.sees("never confirmed the launch")
    assert "no cloud run here" in await user.read("work")
    assert warp.calls.count("launch") == 1


async def test_a_launch_that_was_turned_away_as_too_soon_is_made_later(user, warp):
    def busy():
        del warp.instead["launch"]
        return problem(429, "resource_unavailable", "Slow down")

    warp.instead["launch"] = busy
    assert await user.answer_to("!oz cloud say Late") == "Late"
    assert (len(warp.launches), warp.calls.count("launch")) == (1, 2)


async def test_a_refusal_is_word_for_word_and_a_reply_to_it_launches_nothing(user, warp):
    warp.instead["launch"] = lambda: problem(403, "insufficient_credits", "Your team is out of credits")
    await user.agree("!oz cloud work")
    await user.sees("Oz says: Your team is out of credits. Add credits")
    warp.instead.clear()
    assert "no cloud run here" in await user.read("try again")
    assert not warp.launches


async def test_an_outage_is_shown_harms_nothing_else_and_passes(user, warp):
    await user.launch()
    warp.instead["get_run"] = fault
    await user.sees("Bad gateway")
    assert user.parts[HealthReport].read()["agents"]["oz"].state == "down"
    assert "Echo: hello" in await user.read("hello", THERE)
    warp.move("SUCCEEDED", "Back.")
    warp.instead.clear()
    await user.sees("Back.")


async def test_polling_ends_at_its_limit_and_the_answer_can_be_had_later(start, warp):
    user = await start(poll_for=0.05)
    await user.agree("!oz cloud work")
    told = await user.sees("stopped watching")
    assert f"`!oz status {warp.last}`" in told.text
    warp.move("SUCCEEDED", "At last. " + "word " * 1100)
    assert "At last." in await user.read(f"!oz status {warp.last}")
    await eventually(lambda: any(post.card.files for post in user.channel.posts))


async def test_stop_keeps_asking_while_warp_cannot_cancel_yet_and_says_so_if_it_never_can(user, warp):
    await user.launch()
    warp.move("PENDING")
    assert "Cancelling" in await user.read("!oz cancel")
    await eventually(lambda: "cancel" in warp.calls)
    warp.move("CLAIMED")
    await user.sees("The run was cancelled")

    await user.launch(where=THERE)
    warp.move("INPROGRESS", is_run_type_cancellable=False)
    assert "cannot be cancelled. It goes on" in await user.read("!stop", THERE)


async def test_an_unexpected_shape_names_the_route_and_field_and_a_withheld_answer_has_a_link(user, warp):
    warp.instead["conversation"] = lambda: web.json_response({"steps": [{"steps": []}]})
    await user.agree("!oz cloud say Lost")
    assert "/conversation` in an unexpected shape, at `steps.0.messages`" in (await user.sees("unexpected")).text
    warp.instead["conversation"] = lambda: problem(422, "operation_not_supported", "Unsupported format")
    await user.agree("!oz cloud say Hidden", THERE)
    await user.sees("Unsupported format. [Open in Warp](https://warp.example/session/", THERE)
    assert len(warp.launches) == 2


async def test_a_run_from_elsewhere_can_be_gone_on_with_and_cancelled(user, warp):
    run = warp.add("Nightly", "BLOCKED")
    assert await user.answer_to(f"!oz cloud --run {run} say Carried on") == "Carried on"
    assert (warp.launches, warp.follow_ups) == ([], ["say Carried on"])
    assert "has ended already: done" in await user.read(f"!oz cancel {run}")
    assert "Cancelled" in await user.read(f"!oz cancel `{warp.add('Other')}`")


async def test_a_state_that_is_new_to_us_is_followed_until_it_has_a_finishing_time(user, warp):
    await user.launch()
    warp.instead["get_run"] = lambda: web.json_response(warp.runs[warp.last])  # the SDK's model would refuse these
    warp.move("WARMING_UP", finished_at=None, artifacts=[{"artifact_type": "VIDEO"}])
    await user.sees("cloud: warming up")
    assert "warming up" in await user.read("!oz status")

    warp.move("TIMED_OUT", status={"message": "Ran too long", "error_code": "too_long"})
    told = await user.sees("ended as `TIMED_OUT`, which Patchbay does not know: Ran too long. [Open in Warp]")
    assert told.kind == "error"
    assert "Again" in await user.read("say Again")


@pytest.mark.parametrize("paging", [{}, {"page_info": None}, {"page_info": {}}, {"page_info": {"next_cursor": ""}}])
async def test_a_list_that_says_nothing_of_further_pages_has_none(user, warp, paging):
    warp.add("Nightly")
    warp.instead["list_runs"] = lambda: web.json_response({"runs": list(warp.runs.values())} | paging)
    assert "Nightly" in await user.read("!oz status")
    assert warp.calls.count("list_runs") == 1


async def test_a_schedule_names_one_of_our_skills_by_its_file(user, warp):
    await user.agree('!oz schedule create nightly "0 3 * * *" --env EnvShop --skill review the last day')
    [schedule] = await eventually(lambda: list(warp.schedules.values()))
    assert schedule["agent_config"]["skill_spec"] == "acme/shop:.agents/skills/4-review-agent/SKILL.md"

"""Buttons, quiet progress, the 24-hour window, and failures that come at once or later."""

import asyncio

import pytest

from adapters.whatsapp import channel
from adapters.whatsapp.cloud import errors
from adapters.whatsapp.identities import conversation
from gateway.contracts.cards import Action, Card, File
from gateway.contracts.channel import Outgoing
from gateway.contracts.errors import Refused, Unavailable, Uncertain
from gateway.contracts.requests import Ask, Option, Question
from gateway.delivery import sender
from gateway.sessions.requests.store import RequestStore
from gateway.state.outbox import Outbox
from tests.adapters.whatsapp.bay import REMOVE
from tests.support.gateway import eventually
from tests.support.whatsapp import SAM, Shown
from tests.support.whatsapp_cloud import TEMPLATE, Rejected

UPDATE = "Patchbay has an update for you."


@pytest.fixture
async def bay(start, cloud):
    return await start(cloud, {"template": TEMPLATE})


def outgoing(text="hello", chat=SAM, **card):
    return Outgoing(id="id", conversation=conversation(chat), card=Card(text=text, **card))


async def a_day_passes(cloud):
    await cloud.send(cloud.message("reaction", ago=25 * 3600, reaction={"message_id": "wamid.old"}))
    cloud.closed.add(SAM)


async def holds(bay):
    await eventually(lambda: "Messages are held in 1 chat" in bay.health.detail)
    await bay.drained()
    return (await bay.readiness())["channels"]["whatsapp"]["detail"]


async def test_a_turn_is_one_working_on_it_the_typing_indicator_and_the_answer(bay, cloud, monkeypatch):
    monkeypatch.setattr(channel, "TYPING_EVERY", 0)
    await bay.busy(cloud)
    await bay.drained()
    renewals = len(cloud.typing)
    bay.reads("calc.py")
    await eventually(lambda: len(cloud.typing) > renewals > 0)
    bay.agent.finish("All **good**.")
    await cloud.shows("All *good*.")
    await bay.drained()

    assert [list(post.buttons) for post in cloud.posts()] == [["Stop"], []]
    assert set(cloud.typing) == {"wamid.in1"}


async def test_an_agent_that_is_out_of_reach_is_told_of_once_however_often_it_is_tried(bay, cloud):
    await bay.busy(cloud)
    await bay.drained()
    inspect, attempts = bay.agent.inspect, []

    async def unreachable(*arguments):
        attempts.append(arguments)
        if len(attempts) < 3:
            raise Unavailable("The agent cannot be reached.")
        return await inspect(*arguments)

    bay.agent.inspect = unreachable
    bay.agent.finish("Back again")
    await cloud.shows("Back again")
    await bay.drained()

    assert len(cloud.showing("The agent cannot be reached. Your prompt is kept")) == 1
    assert len(cloud.posts()) == 3


async def test_a_request_settled_elsewhere_says_so_and_its_old_button_gets_a_calm_notice(bay, cloud):
    await bay.busy(cloud)
    request = await bay.asking(cloud)
    [waiting] = await bay.parts[RequestStore].waiting()
    await bay.say(f"!deny {waiting.code} not today")
    await cloud.shows("🚫 Denied by sam: not today")
    await cloud.press(request, "Allow")
    await cloud.shows("That is settled already")

    assert [decision.accepted for _, decision in bay.agent.decisions] == [False]


async def test_many_long_options_become_a_list_that_keeps_done(bay, cloud):
    options = tuple(Option(label=f"{number} 🙂 {'long ' * 10}", description="why " * 30) for number in range(1, 15))
    ask = Ask(id="many", kind="question", questions=(Question(text="Which?", options=options, multiple=True),))
    await bay.busy(cloud)
    await bay.asking(cloud, ask, "Which?")
    menu = cloud.posts()[-1]
    assert (menu.kind, len(menu.buttons), list(menu.buttons)[-1]) == ("list", 10, "Done")
    assert "14. 14 🙂" in cloud.posts()[-2].text

    await cloud.press(menu, list(menu.buttons)[1])
    ticked = await cloud.shows("Reply with numbers", times=2)
    assert list(ticked.buttons)[1].startswith("✓ 2")
    await cloud.press(ticked, "Done")

    assert (await bay.decision()).answers == ((options[1].label,),)


async def test_an_action_that_cannot_be_a_button_says_what_to_type(bay, cloud):
    actions = (
        Action(label="Open", command="open 1"),
        Action(label="Open", command="open 2"),
        Action(label="Rename", command="rename 1", asks="New name"),
    )
    await bay.whatsapp.post(outgoing("Two projects", actions=actions))

    assert [(post.kind, post.text) for post in cloud.posts()] == [("list", "Two projects\n\nRename: `!rename 1 …`")]


async def test_outside_the_window_all_is_held_behind_one_template_until_its_button_is_tapped(bay, cloud):
    await a_day_passes(cloud)
    for text in ("Monday's digest", "Tuesday's digest"):
        await bay.post(text)
    await cloud.shows(UPDATE)
    assert "The template was sent to 1." in await holds(bay)
    assert (cloud.texts(), cloud.failures) == ([UPDATE], [])

    await cloud.send(cloud.message("button", button={"payload": "Show", "text": "Show"}))
    await cloud.shows("Tuesday's digest")
    await bay.drained()

    assert cloud.texts() == [UPDATE, "Monday's digest", "Tuesday's digest"]
    assert (bay.agent.prompts, bay.health.detail) == ([], "")


@pytest.mark.parametrize("overtakes", [False, True], ids=["later", "before the response"])
async def test_a_message_that_is_accepted_and_then_failed_is_not_counted_as_delivered(bay, cloud, overtakes):
    cloud.closed.add(SAM)
    cloud.faults += [cloud.report] * overtakes
    await bay.post("The digest")
    await eventually(lambda: cloud.accepted)
    for _ in range(2):
        await cloud.report(*cloud.accepted[0])
    await cloud.shows(UPDATE)
    assert "The template was sent" in await holds(bay)

    await bay.caught_up(cloud)
    await cloud.report(*cloud.accepted[0])
    await bay.drained()
    assert [text[:10] for text in cloud.texts()] == [UPDATE[:10], "The digest", "You are *s"]


async def test_a_failure_that_is_heard_of_after_the_person_wrote_again_is_sent_at_once(bay, cloud):
    cloud.closed.add(SAM)
    await bay.post("The digest")
    [failure] = await eventually(lambda: cloud.failures)
    await bay.caught_up(cloud)
    await cloud.report(*failure)
    await cloud.shows("The digest")

    assert not cloud.showing(UPDATE)


async def test_yes_to_the_template_does_not_allow_a_request_that_was_never_shown(bay, cloud):
    await bay.busy(cloud)
    cloud.faults.append(Rejected(131047))
    bay.agent.ask(REMOVE)
    await holds(bay)
    await cloud.say("yes")
    await cloud.shows("May the agent")
    await bay.drained()

    assert bay.agent.decisions == []


@pytest.mark.parametrize("template", ["", "misspelt"])
async def test_with_no_working_template_messages_wait_and_the_operator_can_see_that(start, cloud, template):
    bay = await start(cloud, {"template": template})
    await bay.ask("!whoami")
    await a_day_passes(cloud)
    await bay.post("The digest")

    assert "No template was sent." in await holds(bay)
    if template:
        await bay.channel.shows("Meta has no such approved template")
    assert cloud.shown == []
    await bay.caught_up(cloud)
    assert cloud.texts()[0] == "The digest"


async def test_only_the_part_that_failed_for_good_is_set_aside_and_sent_again(bay, cloud):
    await bay.post("The answer", files=(File(name="a.md", mime="text/markdown", content=b"# a"),))
    await eventually(lambda: len(cloud.shown) == 2)
    await bay.drained()
    await cloud.report(*cloud.accepted[1], code=131026)

    assert "cannot deliver to that number" in await bay.ask("!outbox")
    await bay.ask("!outbox retry")
    await bay.drained()
    assert [post.kind for post in cloud.posts()] == ["text", "document", "document"]


async def test_a_send_in_doubt_is_not_repeated_if_its_status_comes(bay, cloud, monkeypatch):
    async def reported_but_unconfirmed(id, body):
        await cloud.report(id, body, "sent")
        raise Rejected(1, status=500)

    monkeypatch.setattr(sender, "LANDING_TIME", 0)
    cloud.faults += [reported_but_unconfirmed]
    await bay.post("Once")
    await bay.drained()
    assert len(cloud.accepted) == 1

    cloud.faults += ["drop"]
    await bay.post("Twice")
    await cloud.shows("_(Sent again: the first copy may have arrived.)_\n\nTwice")


async def test_errors_are_sorted_by_what_to_do_about_them(bay, cloud):
    async def failure_of(message, fault=None):
        cloud.faults += filter(None, [fault])
        with pytest.raises((Refused, Unavailable)) as caught:
            await bay.whatsapp.post(message)
        return caught.value

    assert [(await failure_of(outgoing(), Rejected(131056))).retry_after for _ in range(3)] == [1, 4, 16]
    assert type(await failure_of(outgoing(), Rejected(131016, status=503))) is Unavailable
    assert type(await failure_of(outgoing(), Rejected(131000, status=500))) is Uncertain
    assert "not on the test number's list" in str(await failure_of(outgoing(), Rejected(131030)))
    assert "Groups need a linked device" in str(await failure_of(outgoing(chat="1203630001@g.us")))
    archive = File(name="a.zip", mime="application/zip", content=b"PK\0")
    assert "does not take files such as `a.zip`" in str(await failure_of(outgoing("", files=(archive,))))


async def test_an_expired_token_reaches_the_owner_elsewhere_and_loses_nothing(bay, cloud):
    await bay.ask("!whoami")
    await bay.caught_up(cloud)
    cloud.token = "a newer one"
    await bay.post("The digest")

    await bay.channel.shows("WhatsApp went down. The token has expired")
    assert "permanent token" in (await bay.readiness())["channels"]["whatsapp"]["detail"]
    assert await bay.parts[Outbox].posts("whatsapp").items(conversation(SAM).key)


def test_what_is_wrong_with_the_account_is_no_fault_of_a_message():
    codes = (3, 10, 200, 299, 368, 130497, 131005, 131031, 131037, 131042, 131045, 131048, 131064, 133010)

    assert {type(errors.failure(errors.Problem(code=code), 500)) for code in codes} == {errors.AccountTrouble}


async def test_account_trouble_in_a_late_status_holds_the_chat_in_order_and_is_told_once(bay, cloud, monkeypatch):
    async def fail(id, body):
        await cloud.report(id, body, code=131037)

    async def arrive(id, body):
        cloud.shown.append(Shown(id, SAM, body["text"]["body"]))
        await cloud.report(id, body, "sent")

    monkeypatch.setattr(errors, "SECONDS_AFTER_TROUBLE", 0.05)
    await bay.ask("!whoami")
    await bay.caught_up(cloud)
    cloud.faults += [lambda *_: asyncio.sleep(0), fail, fail, arrive]
    await bay.post("First")
    await bay.drained()
    await fail(*cloud.accepted[-1])
    await bay.post("Second")
    await cloud.shows("Second")
    await bay.drained()

    assert [text for text in cloud.texts() if text in ("First", "Second")] == ["First", "Second"]
    await bay.channel.shows("no approved display name")
    assert (len(cloud.showing("no approved display name")), bay.health.state) == (1, "up")
    assert await bay.parts[Outbox].count_set_aside() == 0


async def test_a_test_number_reaches_a_mobile_that_its_list_spells_another_way(bay, cloud):
    listed = {"+541123456789": "5491123456789", "+525512345678": "5215512345678", "+5511987654321": "551187654321"}
    cloud.test_list = {spelt: f"{known}@s.whatsapp.net" for spelt, known in listed.items()}
    for chat in cloud.test_list.values():
        await bay.whatsapp.post(outgoing(chat=chat))

    assert [post.chat for post in cloud.shown] == list(cloud.test_list.values())
    with pytest.raises(Refused, match="not on the test number's list"):
        await bay.whatsapp.post(outgoing(chat="5491199999999@s.whatsapp.net"))


async def test_a_wrong_number_id_shows_at_the_start(start, cloud):
    bay = await start(cloud, {"phone_number_id": "15555550199"}, up=False)

    await eventually(lambda: "Check `whatsapp.cloud.phone_number_id`" in bay.health.detail)

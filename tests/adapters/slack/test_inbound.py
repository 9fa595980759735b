import asyncio

import aiohttp
import pytest

from gateway.contracts.cards import Action
from tests.adapters.slack.helpers import at, both_modes, outgoing
from tests.support.slack_delivery import signed

ACTIONS = (Action(label="Allow", command="allow k3"), Action(label="Deny…", command="deny k3", asks="Why not?"))


@both_modes
async def test_messages_land_in_their_conversations(slack, host):
    dm = await slack.say("U1", "in a DM", "D1")
    await slack.say("U1", "in a DM's thread", "D1", thread=dm)
    root = await slack.say("U2", "fix it", mention=True)
    await slack.say("U1", "and this", thread=root)
    chatter = await slack.say("U3", "lunch?")

    assert [(m.sender, m.text, m.conversation, m.direct, m.addressed) for m in host.inbox] == [
        ("U1", "in a DM", at("D1"), True, False),
        ("U1", "in a DM's thread", at("D1", dm), True, False),
        ("U2", "fix it", at("C1", root), False, True),
        ("U1", "and this", at("C1", root), False, False),
        ("U3", "lunch?", at("C1", chatter), False, False),
    ]


@both_modes
async def test_both_events_of_a_mention_are_one_message(slack, host):
    ts = await slack.say("U1", "look", mention=True, files=[("a.png", b"png")])
    await slack.until(lambda: len(host.submitted) == 2)

    first, second = host.submitted
    assert first.but(at=0) == second.but(at=0)
    assert [(file.name, file.mime, file.size) for file in first.attachments] == [("a.png", "image/png", 3)]
    assert first.at != float(ts)


@both_modes
async def test_what_no_person_wrote_is_acknowledged_and_ignored(slack, host):
    await slack.say("U9", "from another app", bot_id="B9")
    await slack.say("UBOT", "our own")
    await slack.say("USLACK", "You have been removed from #general", "D1")
    await slack.say("U1", "has joined", subtype="channel_join")
    edit = {"type": "message", "subtype": "message_changed", "channel": "C1", "message": {"user": "U1", "text": "x"}}
    assert await slack.emit(edit)
    assert await slack.emit({"type": "reaction_added", "user": "U1"})
    assert host.submitted == []


@both_modes
async def test_nothing_is_acknowledged_until_it_is_stored(slack, host):
    slack.ack_timeout, host.failing = 0.2, True
    slack.fault("conversations.history", "error", times=99, error="missing_scope")
    saying = asyncio.create_task(slack.say("U1", "hello", "D1"))
    await slack.until(lambda: slack.unacked)
    assert slack.acks == []

    stored_at_ack = []
    slack.on_ack = lambda: stored_at_ack.extend(host.texts)
    slack.ack_timeout, host.failing = 3, False
    ts = await saying
    assert stored_at_ack == ["hello"]
    assert host.inbox[0].at == float(ts)


async def test_a_slow_store_keeps_a_channels_order_and_holds_up_no_other(slack, host):
    released = asyncio.Event()

    async def hold_the_first(message):
        if message.text == "first":
            await released.wait()

    host.before_submit = hold_the_first
    saying = asyncio.gather(slack.say("U1", "first"), slack.say("U1", "second"), slack.say("U1", "elsewhere", "C2"))
    await slack.until(lambda: host.texts)
    released.set()
    await saying
    assert host.texts == ["elsewhere", "first", "second"]


@both_modes
async def test_a_slash_command_in_a_dm_between_two_people_is_not_direct(slack, host):
    slack.workspace.outside.add("D2")
    for place in ("D1", "D2"):
        await slack.slash("U1", "status", place)
    assert [message.direct for message in host.inbox] == [True, False]


async def test_a_slash_command_is_a_typed_command(slack, host):
    for words in ("new a&amp;b", "", "!status"):
        await slack.slash("U1", words, "C1")
    assert host.texts == ["!new a&b", "!help", "!status"]
    assert {(m.conversation, m.addressed, m.pressed) for m in host.inbox} == {(at("C1"), True, False)}


@both_modes
async def test_buttons_and_forms_send_their_commands(slack, host):
    await host.channel.post(outgoing("May I?", thread="1.000001", actions=ACTIONS))
    [request] = slack.posts("C1", "1.000001")

    await slack.press("U1", request, "Allow")
    await slack.send("interactive", slack.acks[-1])
    await slack.fill("U2", request, "Deny…", "too <risky> & slow")

    assert [(m.sender, m.text) for m in host.inbox] == [("U1", "!allow k3"), ("U2", "!deny k3 too <risky> & slow")]
    assert {(m.conversation, m.addressed, m.pressed) for m in host.inbox} == {(at("C1", "1.000001"), True, True)}
    assert slack.api.views.popitem()[1]["blocks"][0]["label"]["text"] == "Why not?"


async def test_a_press_belongs_where_the_button_was_posted(slack, host):
    root = await host.channel.post(outgoing("May I?", "D1", actions=ACTIONS))
    await slack.say("U1", "this starts a thread under it", "D1", thread=root)
    await host.channel.post(outgoing("Only you", thread="1.000001", only_for="U1", actions=ACTIONS))

    await slack.press("U1", slack.posts("D1")[0], "Allow")
    await slack.press("U1", slack.ephemerals[0], "Allow")
    assert [(m.conversation, m.direct) for m in host.inbox[1:]] == [(at("D1"), True), (at("C1", "1.000001"), False)]


@pytest.mark.parametrize("settings", ["http_settings"], indirect=True)
@pytest.mark.parametrize(
    ("body", "signing", "status"),
    [
        ('{"type": "url_verification", "challenge": "c"}', {}, 200),
        ('{"type": "url_verification", "challenge": "c"}', {"secret": "wrong"}, 401),
        ('{"type": "url_verification", "challenge": "c"}', {"age": 600}, 401),
        ("{not json", {"secret": "wrong"}, 401),
        ("{not json", {}, 400),
    ],
)
async def test_the_webhook_takes_only_what_slack_signed(slack, host, body, signing, status):
    headers = {"Content-Type": "application/json", **signed(body, **signing)}
    async with aiohttp.request("POST", slack.webhook, data=body, headers=headers) as response:
        assert response.status == status

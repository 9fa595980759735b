"""A digest's buttons, and several numbered replies in one message."""

import pytest

from adapters.whatsapp.channel import text_of
from adapters.whatsapp.cloud.content import of_card
from gateway.contracts.cards import Action, Card
from gateway.contracts.channel import Inbound
from gateway.contracts.commands import Command
from gateway.contracts.digest import DigestSection, Item
from gateway.contracts.errors import Refused
from gateway.digests.page import Digest
from gateway.digests.replies import UNCLEAR, NumberedReplies
from tests.gateway.digests.test_digests import meaning
from tests.gateway.sessions.test_send_now import press
from tests.support.gateway import eventually
from tests.support.memory import HERE, Memory


def item(n):
    return Item(text=f"Item {n}", replies=tuple((word, f"do {word}{n}") for word in ("approve", "deny", "show")))


@pytest.fixture
async def office(start):
    async def section(person, since):
        return DigestSection(title="Hub", items=tuple(map(item, (1, 2, 3, 4))))

    async def do(call):
        if call.text == "approve3":
            call.confirm("Really?")
        if call.text == "approve4":
            raise Refused("It has gone.")
        done.append(call.text)
        return Card(
            text=f"Did {call.text}.", actions=(Action(label="Merge", command="do merge"),) * ("show" in call.text)
        )

    done = []
    memory = await start(Memory(digest=section, commands=[Command("do", "Do", do)]))
    memory.done = done
    await memory.ask("!digest")
    await memory.drained()
    return memory


SPELLINGS = {
    "deny1 approve2": (
        *("1 deny, 2 approve", "1 deny 2 approve", "1. Deny\r\n2. Approve.", "1 no; 2 yes", "1 deny and 2 approve"),
        *("#1: deny, and #2: ok", "deny 1, approve 2", "Reject 1 and approve 2 please", "1 - deny\n2 - allow"),
        *("1deny,2approve", "1 deny, 2 approve, thanks", "1) deny. 2) approve!"),
    ),
    "deny1 deny2 deny3": ("1,2,3 deny", "1-3 deny", "1, 2 and 3 no", "deny 1–3", "1 & 2 deny, 3 deny"),
    "deny1 too risky approve2": ("1 deny too risky, 2 approve", "1 deny: too risky\n2 approve"),
    "deny1 it breaks 3 tests, 2 badly": ("1 deny it breaks 3 tests, 2 badly",),
}


async def test_the_ways_that_people_type_them(office):
    for meant, texts in SPELLINGS.items():
        for text in texts:
            message = Inbound(id="x", conversation=HERE, sender="sam", text=text)
            commands = await office.parts[NumberedReplies].commands_for(message, None)
            assert " ".join((commands or {}).values()).replace("do ", "") == meant, text


async def test_what_is_partly_unclear_does_nothing_and_other_lists_are_prompts(office):
    for text in (
        *("1 deny, 2 aprove", "1 aprove, 2 deny", "1 deny, 9 approve", "1 deny, 1 approve", "1 deny, 2", "3-1 deny"),
        *("1 deny see step 2 show", "1 deny, 2 approve if it is green", "1 deny, 2 stop", "1 deny risky, 2 aprove"),
    ):
        assert await meaning(office, text) == UNCLEAR, text
    for text in ("1. show the logs\n2. fix the bug", "1. fix it\n2. continue with the tests", "step 2", "2 and 3"):
        assert await meaning(office, text) is None, text
    await office.say("ask me two things")
    await office.drained()
    assert await meaning(office, "1 yes, 2 no") is None
    assert await meaning(office, "1 yes, 2 approve") == UNCLEAR


async def test_a_yes_below_a_later_request_is_not_for_the_digest(office):
    await office.say("3 approve")
    await office.channel.shows("Really?")
    await office.drained()
    assert await meaning(office, "1 yes") == await meaning(office, "1 yes, 2 no") == UNCLEAR
    assert await meaning(office, "1 approve") == await meaning(office, "approve 1") == "do approve1"


async def test_one_reply_says_how_each_went(office):
    reply = await office.ask("1 deny, 2 approve, 4 approve")
    await office.drained()
    assert reply.splitlines() == [
        "- **1 deny:** Did deny1.",
        "- **2 approve:** Did approve2.",
        "- **4 approve:** ⚠️ Not done. It has gone.",
    ]
    assert (office.done, office.agent.prompts, len(office.channel.posts)) == (["deny1", "approve2"], [], 2)


async def test_each_keeps_its_confirmation_and_its_buttons(office):
    await office.say("3 approve, 1 show")
    await office.channel.shows("Waits for your answer")
    assert office.done == ["show1"] and (await office.channel.shows("Did show1")).card.actions
    await press(office, await office.channel.shows("Really?"), "Confirm")
    await office.channel.shows("Did approve3")
    assert office.done == ["show1", "approve3"]


async def test_each_needs_its_own_rights(office):
    digest = office.channel.posts[-1].ref
    assert (await office.ask("1 deny, 2 deny", sender="mia", reply_to=digest)).count("Only an owner") == 2
    assert office.done == []


async def test_a_button_acts_on_its_item(office):
    await press(office, office.channel.posts[-1], "2 Deny")
    await eventually(lambda: office.done == ["deny2"])


@pytest.mark.parametrize("quotes", [True, False])
async def test_typing_a_label_presses_its_button(office, quotes):
    await office.ask("1 show")
    await office.drained()
    assert await office.ask("Merge.", reply_to=office.channel.posts[-1].ref * quotes) == "Did merge."


def test_in_whatsapp_every_item_can_be_tapped_and_no_button_is_spelled_out_again():
    card = Digest([DigestSection(title="Hub", items=tuple(map(item, range(1, 9))))], "").card("today")
    [section] = of_card(card)["interactive"]["action"]["sections"]
    assert [row["title"][0] for row in section["rows"]] == list("1122334567")
    assert "!do" not in text_of(card, card.actions)

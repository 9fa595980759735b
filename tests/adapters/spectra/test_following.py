"""Following a channel, and replying to what Spectra says."""

from gateway.contracts.channel import Attachment
from tests.adapters.spectra.conftest import ROOM
from tests.support.gateway import eventually
from tests.support.memory import PEOPLE

OTHER = ROOM.but(place="other")


async def test_threads_stay_threads_and_authors_stay_apart(spectra, room):
    old = spectra.post("calc", "before")
    assert "follows `#calc`" in await room.words("!spectra follow")
    root = spectra.post("calc", "Sums work.\n**sam** · `#calc`\rShip it")
    spectra.post("general", "elsewhere")
    spectra.post("calc", "Agreed, @sam", author="kimi", thread=root)
    spectra.post("calc", "Late", thread=old)
    first = await room.shows("Sums work.")
    late = await room.shows("Late")
    await room.drained()

    assert first.card.text == "**claude-calc** · `#calc`\n> Sums work.\n> **sam** · `#calc`\n> Ship it"
    assert "re claude-calc: before" in late.card.footer
    assert room.texts(ROOM.but(thread=first.ref)) == ["**kimi** · `#calc`\n> Agreed, @sam"]
    assert len(room.texts()) == 3


async def test_replies_are_posted_in_order_and_echo_only_to_other_chats(spectra, room):
    for where in (ROOM, OTHER):
        await room.card("!spectra follow #General", where)
    root = spectra.post("general", "Thoughts?")
    thread = ROOM.but(thread=(await room.shows("Thoughts?")).ref)
    afar = OTHER.but(thread=(await room.shows("Thoughts?", OTHER)).ref)

    async def reply_after_the_event(handle):
        response = await handle()
        await room.shows(spectra.said()[-1][2], afar)
        return response

    spectra.instead["POST /channels/general/messages"] = reply_after_the_event
    for text in ("yes", "and  two"):
        await room.say(text, thread, addressed=False)
    await eventually(lambda: len(room.texts(thread)) == 2)
    spectra.instead.clear()
    assert await room.words("!spectra say it’s late") == "Sent to `#general`.\n"
    spectra.post("general", "yes", author="sam", thread=root)
    await room.shows("> yes", thread)
    await room.shows("it’s late", OTHER)
    await room.drained()

    assert spectra.said()[:3] == [
        ("general", root, "yes"),
        ("general", root, "and  two"),
        ("general", None, "it’s late"),
    ]
    assert len(room.texts(thread)) == len(room.texts()) == 3
    assert room.agent.prompts == []


async def test_a_gap_is_filled_in_order_with_no_repeats_until_it_is_unfollowed(spectra, start):
    room = await start()
    await room.card("!spectra follow calc")
    root = spectra.post("calc", "one")
    thread = ROOM.but(thread=(await room.shows("> one")).ref)
    await room.stop()
    spectra.post("calc", "two", thread=root)
    for text in ("three", "four"):
        spectra.post("calc", text)
    await start(room)
    await room.shows("four")
    await room.shows("two", thread)

    assert [text.split()[-1] for text in room.texts()[1:]] == ["one", "three", "four"]
    assert "does not follow" in await room.words("!spectra unfollow general")
    assert "no longer follows `#calc`" in await room.words("!spectra unfollow")
    assert "follows no Spectra channel" in await room.words("!spectra unfollow")


async def test_a_reply_to_a_mention_answers_it_unless_it_is_meant_for_us(spectra, room):
    id = spectra.post("@claude-calc", "Got a minute?")
    ref = (await room.shows("Got a minute?")).ref
    thread, file = ROOM.but(thread=ref), Attachment(name="a.txt", mime="text/plain", ref="a")

    assert "Only an owner" in await room.words("me too", thread, sender="mia")
    assert "can only be text" in await room.words("see this", thread, attachments=(file,))
    assert "Pause `claude-calc`?" in await room.words("!spectra pause claude-calc", thread)
    assert "Paused" in await room.words("yes", thread)
    assert spectra.said() == []

    assert "Sent to `@claude-calc`" in await room.words("2 show", reply_to=ref)
    assert spectra.said() == [("@claude-calc", id, "2 show")]
    assert spectra.mentions == []


async def test_read_defaults_to_the_followed_channel(room):
    await room.card("!spectra follow general")
    assert "`#general`" in await room.words("!spectra read")


async def test_a_follow_ends_when_whoever_began_it_is_no_owner(spectra, start):
    room = await start()
    await room.card("!spectra follow #calc", OTHER, sender="ann")
    await room.card("!spectra follow #calc")
    await room.stop()
    await start(room, people=PEOPLE | {"ann": {"role": "member", "memory": "ann"}})
    spectra.post("calc", "The new key is in the vault")

    await room.shows("The new key")
    await room.shows("no longer follows `#calc`")
    await room.drained()
    assert not any("The new key" in text for text in room.texts(OTHER))

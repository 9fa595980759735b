"""A file's bytes are stored once, and only while they may be needed and there is room."""

import json
import time
from types import SimpleNamespace

import pytest

from bindings.store import DAY, Store, Transaction
from gateway.contracts.cards import Card, File
from gateway.contracts.channel import Abilities
from gateway.contracts.errors import Hold, Refused
from gateway.sessions.access import Access
from gateway.state import kept_files
from gateway.state.kept_files import KeptFiles
from gateway.state.outbox import Envelope, Outbox
from gateway.state.whereabouts import conversation_of
from gateway.web.channel import START, ApiChannel
from tests.gateway.delivery.test_outbox import show
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE

MB = 2**20
GONE = "⚠️ `0.png` is no longer kept. Ask for it again."


def picture(number, size=1000):
    return File(name=f"{number}.png", mime="image/png", content=bytes([0xFF, number]).ljust(size, b"\0"))


def files_in(channel):
    return [file for post in channel.posts for file in post.card.files]


async def keeps(memory, count):
    async def is_so():
        return len(await memory.parts[Store].redis.keys("file:*")) == count

    await eventually(is_so)


async def tidy_after(memory, monkeypatch, seconds):
    with monkeypatch.context() as patch:
        patch.setattr(kept_files, "time", SimpleNamespace(time=lambda: time.time() + seconds))
        await memory.parts[KeptFiles].tidy(10 * MB)


async def test_conversations_share_one_copy_which_stays_until_a_day_after_the_last_has_it(memory, channel, monkeypatch):
    channel.fails = lambda message: Hold() if message.conversation == THERE else None
    tx, file = Transaction(), picture(0, 100_000)
    for place in (HERE, THERE):
        memory.parts[Outbox].show(tx, Envelope(id=place.thread, conversation=place), Card(text="See", files=(file,)))
    assert len(json.dumps(tx.steps)) < 1.5 * len(file.content)
    await memory.parts[Store].commit(tx)
    await memory.drained()
    await tidy_after(memory, monkeypatch, 2 * DAY)
    channel.fails = lambda _: None
    await memory.say("!whoami", THERE)
    await memory.drained()
    assert files_in(channel) == [file, file]

    await tidy_after(memory, monkeypatch, DAY - 600)
    await keeps(memory, 1)
    await tidy_after(memory, monkeypatch, DAY)
    await keeps(memory, 0)


async def test_sent_files_make_way_and_one_that_fails_after_that_is_named(start):
    memory = await start(limits={"attachment_mb": 1})
    for number in range(4):
        await show(memory, f"shot {number}", files=(picture(number, MB),))
        await memory.drained()
    await keeps(memory, 2)
    for post in [post for post in memory.channel.posts if post.card.files][::3]:
        await memory.host.undelivered(HERE, post.ref, "Try again.", again=True)
        await memory.drained()

    assert [post.card for post in memory.channel.posts[8:]] == [Card(text=GONE), Card(files=(picture(3, MB),))]


async def test_files_that_wait_have_a_bound_too_and_no_message_is_lost_to_it(start):
    memory = await start(limits={"attachment_mb": 1})
    memory.channel.fails = lambda _: Hold()
    for number in range(11):
        await show(memory, f"shot {number}", files=(picture(number, MB),))
    await memory.drained()
    await keeps(memory, 10)
    memory.channel.fails = lambda _: None
    await memory.say("!whoami")
    await memory.drained()

    assert memory.channel.texts()[:3] == ["shot 0", GONE, "shot 1"]
    assert [file.name for file in files_in(memory.channel)] == [f"{number}.png" for number in range(1, 11)]


@pytest.mark.parametrize("fails_late", [False, True])
@pytest.mark.parametrize("action", ["retry", "clear"])
async def test_a_file_that_is_set_aside_is_kept_for_a_retry(memory, channel, monkeypatch, fails_late, action):
    channel.fails = lambda message: Refused("No.") if message.card.files and not fails_late else None
    await show(memory, "shot", files=(picture(0),))
    await memory.drained()
    if fails_late:
        await memory.host.undelivered(HERE, channel.posts.pop().ref, "No.")
    await tidy_after(memory, monkeypatch, 20 * DAY)
    channel.fails = lambda _: None
    outbox = memory.parts[Outbox]
    outbox.clear_set_aside(tx := Transaction(), await outbox.list_set_aside(), retry=action == "retry")
    await memory.parts[Store].commit(tx)
    await memory.drained()

    assert files_in(channel) == [picture(0)] * (action == "retry")
    await keeps(memory, int(action == "retry"))


async def test_a_new_copy_neither_needs_nor_repeats_files(memory, channel, monkeypatch):
    channel.abilities = Abilities(
        max_size=500, edits=False, cannot_carry=lambda f: "Too big." * (len(f.content) > 1000)
    )
    files = (picture(0, 2000), picture(1))
    await show(memory, "request", "May I?", files=files)
    await memory.drained()
    await tidy_after(memory, monkeypatch, DAY)
    await show(memory, "request", "Allowed", files=files)
    await memory.drained()

    assert channel.texts() == ["May I?\n\n⚠️ Too big.", "", "Allowed\n\n⚠️ Too big."]
    assert files_in(channel) == [picture(1)]


async def test_a_card_that_was_stored_with_its_bytes_is_still_sent(memory, channel):
    tx, envelope, card = Transaction(), Envelope(id="old", conversation=HERE), Card(text="Old", files=(picture(0),))
    tx.do("HSET", envelope.key, "envelope", envelope.to_json(), "card", card.to_json())
    memory.parts[Outbox].enqueue(tx, envelope)
    await memory.parts[Store].commit(tx)
    await memory.drained()

    assert files_in(channel) == [picture(0)]


async def test_the_api_gives_the_newest_files_whole_and_names_the_rest(start, store):
    memory = await start(limits={"attachment_mb": 1})
    api, person = memory.parts[ApiChannel], memory.parts[Access].owners[0]
    for number in range(6):
        await show(memory, f"shot {number}", where=conversation_of(person, "desk"), files=(picture(number, MB),))

    async def has_all():
        return len(await api.events(person, START)) == 6

    await eventually(has_all)
    await keeps(memory, 5)
    expected = [Card(text=f"shot 0\n\n{GONE}"), *(Card(text=f"shot {n}", files=(picture(n, MB),)) for n in range(1, 6))]
    stored = [event for *_, event in await api.events(person, START)]

    assert sum(map(len, stored)) < 10_000
    assert json.loads(await api.as_sent(stored[-1]))["card"] == json.loads(expected[-1].to_json())
    assert [event.card for _, event in await api.recent(person, "desk", 10)] == expected
    assert [event.card for event in await api.missed(person, "desk", await api.cursor(person))] == expected

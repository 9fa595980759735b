"""Adding to a footer sends nothing again, and reads no file."""

from dataclasses import replace

import pytest

from bindings.store import Store, Transaction
from gateway.contracts.errors import Hold
from gateway.state.kept_files import KeptFiles
from gateway.state.outbox import Envelope, Outbox
from tests.gateway.delivery.test_kept_files import files_in, picture
from tests.gateway.delivery.test_outbox import show
from tests.support.memory import HERE

WORDS = [f"w{number:03}" for number in range(264)]
"""Three parts, which would be four if they were split afresh for a longer footer."""


async def answer(memory):
    await show(memory, "answer", " ".join(WORDS), kind="answer", footer="3 s", files=(picture(0),))
    await memory.drained()


async def add(memory, words="check passed"):
    await memory.parts[Outbox].add_to_footer(tx := Transaction(), Envelope(id="answer", conversation=HERE), words)
    await memory.parts[Store].commit(tx)
    await memory.drained()


def assert_sent_once(channel, footer):
    assert " ".join(channel.texts()).split() == WORDS
    assert [post.card.footer for post in channel.posts] == ["", "", footer, ""]
    assert files_in(channel) == [picture(0)]


@pytest.mark.parametrize(
    ("abilities", "footer"), [({}, "3 s · check passed"), ({"edits": False}, "3 s"), ({"edit_window": 0}, "3 s")]
)
async def test_after_a_restart(start, monkeypatch, abilities, footer):
    memory = await start()
    memory.channel.abilities = replace(memory.channel.abilities, **abilities)
    await answer(memory)
    await memory.stop()
    monkeypatch.delattr(KeptFiles, "fetch")
    await start(memory)
    await add(memory)
    await add(memory)
    await answer(memory)

    assert_sent_once(memory.channel, footer)


async def test_words_that_have_no_room_start_no_new_part(memory, channel):
    await answer(memory)
    await add(memory, "a long repository's check passed " * 3)

    assert_sent_once(channel, "3 s")


@pytest.mark.parametrize("sent", [0, 1, 3])
async def test_while_the_rest_waits_where_there_are_no_edits(memory, channel, sent):
    channel.abilities = replace(channel.abilities, edits=False)
    channel.fails = lambda _: Hold() if len(channel.posts) == sent else None
    await answer(memory)
    await add(memory)
    channel.fails = lambda _: None
    memory.parts[Outbox].release(tx := Transaction(), HERE)
    await memory.parts[Store].commit(tx)
    await memory.drained()

    assert_sent_once(channel, "3 s" if sent == 3 else "3 s · check passed")

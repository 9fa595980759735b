"""Each limit lets through exactly what it states, and refuses the rest by name."""

import time

from gateway.contracts.channel import Attachment
from gateway.contracts.requests import Ask
from tests.support.memory import THERE

MEGABYTE = 1024 * 1024


def files(*sizes):
    return tuple(Attachment(name="log.txt", mime="text/plain", size=size, ref="text") for size in sizes)


async def test_characters_in_a_message(start):
    memory = await start(limits={"message_chars": 100})
    assert "limit is 100 characters" in await memory.ask("漢" * 101)
    await memory.say("漢" * 100)
    await memory.drained()
    assert memory.agent.prompts == ["漢" * 100]


async def test_the_size_and_number_of_attachments(start):
    memory = await start(limits={"attachments": 2, "attachment_mb": 1})
    assert "`log.txt` is over the 1 MB limit" in await memory.ask("big", attachments=files(MEGABYTE + 1))
    assert "limit is 2 files" in await memory.ask("many", attachments=files(1, 1, 1))
    await memory.say("fits", attachments=files(MEGABYTE, 1))
    await memory.drained()
    assert memory.agent.prompts == ["fits"]


async def test_prompts_in_a_queue(start):
    memory = await start(limits={"queue": 2})
    await memory.keep_busy()
    responses = [await memory.ask(text) for text in ("one", "two", "three")]
    memory.agent.finish("Over")
    await memory.drained()

    assert "queue is full at 2 prompts" in responses[2]
    assert memory.agent.prompts == ["wait", "one", "two"]


async def test_prompts_a_minute_are_counted_for_each_person_and_spare_commands(start):
    memory, now = await start(limits={"prompts_per_minute": 1}), time.time()
    await memory.say("one", at=now)
    await memory.drained()
    assert "limit is 1 prompt" in await memory.ask("two", at=now)
    assert "You are" in await memory.ask("!whoami", at=now)
    await memory.say("a minute later", at=now + 60)
    await memory.say("someone else", THERE, sender="mia", at=now)
    await memory.drained()
    assert sorted(memory.agent.prompts) == ["a minute later", "one", "someone else"]


async def test_a_longer_answer_is_attached_whole(start):
    memory = await start(limits={"answer_chars": 200})
    for length in (200, 201):
        await memory.say("x" * (length - len("Echo: ")))
    await memory.drained()
    assert [len(file.content) for post in memory.channel.posts for file in post.card.files] == [201]


async def test_every_key_expires_or_is_one_of_the_few_that_are_bounded_by_count(memory, store):
    await memory.keep_busy()
    memory.agent.ask(Ask(id="1", kind="permission", title="run this", tool="shell", targets=("make",)))
    await memory.channel.shows("make")
    await memory.say("!allow session")
    await memory.ask("!allow always npm test *")
    memory.agent.finish("Over")
    await memory.drained()

    lasting = {key.partition(":")[0] for key in await store.redis.keys() if await store.redis.ttl(key) == -1}
    assert lasting <= {"allowed-by", "bindings", "codes", "format", "people", "rules", "sessions", "totals"}

"""Words that were dropped stay where their sender can find them."""

from bindings.store import Store
from gateway.web.channel import events_key
from tests.support.gateway import eventually


async def test_a_dropped_prompt_stays_in_the_transcript_however_much_follows(memory, connect):
    sam = await connect(memory)
    await sam.send("desk", "wait")
    await eventually(lambda: memory.agent.prompts)
    cause = await sam.send("desk", "then tidy up")
    await sam.send("desk", "!stop")
    await sam.shows("Dropped by")
    sam.following.cancel()
    await memory.parts[Store].redis.delete(events_key("sam"))  # as newer events push it out
    entries = (await sam.get("conversations/desk/transcript"))["entries"]
    assert [(e["cause"], e["card"]["draft"]["text"]) for e in entries if e["card"]["draft"]] == [
        (cause, "then tidy up")
    ]

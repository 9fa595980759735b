"""`!status` says what needs a person, also outside its own conversation."""

from gateway.contracts.requests import Ask
from tests.support.gateway import eventually
from tests.support.memory import THERE


async def test_an_idle_conversation_is_told_of_the_blocked_and_working_sessions_that_its_asker_may_see(memory):
    await memory.say("hello")
    await memory.drained()
    await memory.say("wait for the build", THERE)
    await eventually(lambda: len(memory.agent.prompts) == 2)
    assert "1 other session at work" in await memory.ask("!status")

    memory.agent.ask(Ask(id="p", kind="permission", title="run this command", tool="shell", targets=("make",)))
    await memory.channel.shows("make", THERE)
    status = await memory.ask("!status")
    assert "**wait for the build** is blocked on" in status and "Nothing runs here" in status
    assert "build" not in await memory.ask("!status", sender="mia")


async def test_an_adapter_whose_health_check_breaks_counts_as_down(memory):
    memory.agent.health = lambda: {}["state"]
    assert "memory is down" in await memory.ask("!status")

"""Real Claude Code and Codex, in a gateway that has no OpenCode."""

from gateway.projects.reconcile import Reconciler
from gateway.sessions.agents import Agents


async def test_threads_builders_and_the_orchestrator_work_without_opencode(make_bay, site):
    gateway = await make_bay("claude", "codex", workspace=str(site.root)).start_here()
    terminal = await gateway.terminal()
    assert list(gateway.parts[Agents]) == ["claude", "codex"]
    assert "Echo:" in await terminal.say("one")
    assert "Echo:" in await terminal.say("!orchestrator two")
    assert "started on Codex" in await terminal.say("!builder start 12 --idle —with codex")
    assert "Echo:" in await terminal.say("!to 12 three")
    listed = (await terminal.say("!sessions")).splitlines()
    assert ["Codex" in line for line in listed[:3]] == [True, False, False]

    await terminal.ask("!attach 1")
    assert "fresh session on Claude Code" in await terminal.say("!new --with claude code")
    assert "Echo:" in await terminal.say("four")
    assert "idle · Claude Code" in await terminal.say("!builders")
    assert not [item for item in await gateway.parts[Reconciler].items() if "another session" in item.text]


async def test_a_direct_message_to_an_agent_that_keeps_its_shell_says_how_to_go_on(make_bay, site, slack, dm):
    await make_bay("codex", workspace=str(site.root), assistant={"enabled": True}).start_here()
    await slack.connected()
    await dm.say("hello")
    await dm.shows("cannot be an assistant. For a coding session here instead, send `!new --with codex`.")
    await dm.say("!new --with codex")
    await dm.shows("New session on Codex")
    await dm.say("again")
    await dm.shows("Echo:")

"""`--with`, as people type it."""

import pytest

from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.sessions.agent_option import take_agent
from gateway.sessions.agents import Agents
from tests.support.memory import MemoryAgent


@pytest.fixture
def agents():
    agents = Agents(Settings(default_agent="codex"))
    for name in ("claude", "claude_work", "codex", "oz"):
        agents.add(MemoryAgent(name))
    agents["claude"].label, agents["oz"].only_through = "Claude Code", "oz run"
    return agents


@pytest.mark.parametrize(
    ("typed", "name", "rest"),
    [
        ("--with claude", "claude", ""),
        ("--with=claude repos/web", "claude", "repos/web"),
        ("12 —with Claude --idle", "claude", "12 --idle"),
        ("12 — with claude", "claude", "12"),
        ("12 –WITH:\xa0“claude” +web", "claude", "12 +web"),
        ("-with = `codex`.", "codex", ""),
        ("“my  folder” --with Claude Code", "claude", "“my  folder”"),
        ("--with claude-work", "claude_work", ""),
        ("--with codex --with codex", "codex", ""),
        ("with claude", "claude", ""),
        ("12 with codex --idle", "codex", "12 --idle"),
        ("chat with claude", None, "chat with claude"),
        ("12 with care", None, "12 with care"),
        ("repos/made-with claude --without", None, "repos/made-with claude --without"),
    ],
)
def test_it_is_taken_out_of_the_words(agents, typed, name, rest):
    assert take_agent(typed, agents) == (agents.get(name), rest)


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("--with", "Add the agent's name after `--with`. You can choose `codex`, `claude`, `claude_work`."),
        ("12 --with --idle", "Add the agent's name"),
        ("--with cluade", "There is no agent `cluade`. Did you mean `claude`?"),
        ("--with gemini", "You can choose `codex`, `claude`, `claude_work`. To add one, run `patchbay setup acp`."),
        ("--with oz", "Oz works only through `!oz run`."),
        ("--with codex --with claude", "Choose `codex` or `claude`."),
    ],
)
def test_a_mistake_is_named(agents, typed, told):
    with pytest.raises(Refused) as refusal:
        take_agent(typed, agents)
    assert told in str(refusal.value)

"""Which agent new sessions get."""

import pytest

from gateway.cli.checks.settings import rehearse
from gateway.config.loading import load_config
from gateway.contracts.errors import Refused
from tests.support.memory import MemoryAgent, offering


def configured(folder, text):
    (path := folder / "patchbay.toml").write_text(text)
    return load_config(path)


async def test_the_setting_picks_it_however_it_is_typed(start):
    other = MemoryAgent("my_codex")
    memory = await start(others=offering(other), default_agent=" My-Codex ")
    await memory.say("hello")
    await memory.channel.shows("Echo: hello")
    assert (other.prompts, memory.agent.prompts) == (["hello"], [])


async def test_an_unknown_one_is_refused_at_start_with_those_that_there_are(start):
    with pytest.raises(Refused, match=r"Did you mean `codex`\? It can be `memory`, `codex`, `opencode`\."):
        await start(others=offering(MemoryAgent("codex")), default_agent="codx")


async def test_two_agents_cannot_share_a_name(start):
    with pytest.raises(Refused, match="Two agents are called `memory`"):
        await start(others=offering(MemoryAgent()))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('default_agent = "claude"', "not set up. Add it with `patchbay setup acp`"),
        ('default_agent = "oz"\n[oz]', "only through `!oz run`. It can be `opencode`."),
        ('default_agent = "opencode.big"\n[opencode.servers.big]\nurl = "http://127.0.0.1:1"', "a further server"),
    ],
)
async def test_doctor_refuses_what_cannot_be_the_default(tmp_path, text, cause):
    with pytest.raises(Refused, match=cause):
        await rehearse(configured(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "loaded"),
    [
        ("", ["opencode"]),
        ('default_agent = " "', ["opencode"]),
        ('default_agent = "claude"', []),
        ('default_agent = "claude"\n[opencode]', ["opencode"]),
    ],
)
def test_opencode_is_loaded_only_as_the_default_or_with_a_section(tmp_path, text, loaded):
    assert list(configured(tmp_path, text).adapters) == loaded

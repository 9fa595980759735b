"""With `[openclaw] config` set, its bindings follow what owners have put in force."""

import json5
import pytest

from bindings.openclaw import sync
from bindings.projects import parse
from gateway.projects.openclaw import OpenClawBindings
from tests.support.chat import Chat
from tests.support.gateway import eventually

pytestmark = pytest.mark.usefixtures("plain_shell")
MINE = "{\n  // mine\n  agents: {entries: {home: {default: true}}},\n  token: 'kept',\n  bindings: [],\n}\n"
THEIRS = "    chat_binding: {platform: slack, channel_id: C9, responder: openclaw}\n"


@pytest.fixture
def config(tmp_path, monkeypatch):
    for module in ("openclaw", "openclaw_file"):
        monkeypatch.setattr(f"gateway.projects.{module}.REST", 0.05)
    (path := tmp_path / "openclaw.json").write_text(MINE)
    return path


@pytest.fixture
def launch(make_gateway, slack, config):
    async def launch(every=0.05):
        gateway = await make_gateway(
            openclaw={"config": str(config)}, projects={"check_list_every": every}
        ).start_here()
        await slack.connected()
        return gateway

    return launch


async def comes_to(config, **expected):
    def bound():
        return {each["match"]["peer"]["id"]: each["agentId"] for each in json5.loads(config.read_text())["bindings"]}

    await eventually(lambda: bound() == {chat: f"patchbay-{agent}" for chat, agent in expected.items()})


async def test_commands_take_effect_at_once_and_the_rest_of_the_file_stays(launch, config, slack, site):
    config.chmod(0o640)
    gateway = await launch(every=3600)
    await Chat(slack, "C5").ask("!bind category AI dev")
    await Chat(slack, "C6").ask("!bind 13")
    await comes_to(config, C5="silent", C6="silent")
    assert '"C5"' in sync(config.read_text(), parse(site.list.read_text()), "http://127.0.0.1/mcp").text
    assert "mcp" not in config.read_text() and config.stat().st_mode & 0o777 == 0o640

    for channel in ("C5", "C6"):
        await Chat(slack, channel).ask("!unbind")
    await comes_to(config)
    left = iter(config.read_text())
    assert all(char in left for char in MINE) and "patchbay-silent" not in config.read_text()
    assert (gateway.state_dir / "openclaw.json.bak").stat().st_mode & 0o777 == 0o600


async def test_the_list_alone_neither_binds_nor_unbinds(launch, config, site):
    saved = config.stat()
    terminal = await (await launch()).terminal()
    await terminal.ask("!projects")
    site.edit("    repos: [web]\n", f"    repos: [web]\n{THEIRS}")
    assert "Let OpenClaw answer in the slack chat `C9`, for project 0013" in (await terminal.open_request()).text
    assert config.stat().st_ctime_ns == saved.st_ctime_ns
    await terminal.ask("!allow")
    await comes_to(config, C9="0013")

    site.edit(THEIRS, "")
    await eventually(lambda: any("Take the slack chat `C9` from OpenClaw" in card.text for card in terminal.cards()))
    config.write_text(MINE.replace("kept", "saved by OpenClaw, from an old copy"))
    await comes_to(config, C9="0013")
    assert "from an old copy" in config.read_text()
    await terminal.ask("!allow")
    await comes_to(config)


async def test_at_the_start_what_an_owner_has_synced_stays_and_what_is_stale_goes(launch, config, site):
    site.edit("    repos: [web]\n", f"    repos: [web]\n{THEIRS}")
    stale = site.list.read_text().replace("repos: [ai-dev]", "chat_binding: {platform: slack, channel_id: C4}")
    config.write_text(sync(MINE, parse(stale), "http://127.0.0.1/mcp").text)
    terminal = await (await launch()).terminal()
    await comes_to(config, C9="0013")
    assert "all agree" in await terminal.say("!reconcile")


async def test_what_cannot_be_done_is_told_once_and_done_when_it_can(launch, config, slack, dm, monkeypatch):
    update, tries = OpenClawBindings._update, []

    async def counted(*arguments):
        tries.append(failure := await update(*arguments))
        return failure

    monkeypatch.setattr(OpenClawBindings, "_update", counted)
    config.write_text(included := "{bindings: {$include: 'b.json5'}}")
    await launch()
    await dm.ask("!whoami")
    await Chat(slack, "C5").ask("!bind category AI dev")
    await dm.shows("uses $include")
    await eventually(lambda: sum(map(bool, tries)) > 4)
    assert len(dm.showing("cannot be kept right")) == 1 and config.read_text() == included
    assert "uses $include" in await dm.ask("!reconcile")
    config.write_text(MINE)
    await comes_to(config, C5="silent")

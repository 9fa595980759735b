"""A machine whose bubblewrap may not make namespaces. The agent is Oz's stand-in, which starts quickly."""

import pytest

from gateway.cli.checks.programs import checks
from gateway.config.loading import load_config
from gateway.toolkit.programs import BUBBLEWRAP, require
from tests.support.gateway import Gateway, eventually
from tests.support.oz import FakeCli

QUESTION = "Run agents without a sandbox"


@pytest.fixture
def cli(tmp_path):
    return FakeCli(tmp_path / "cli")


@pytest.fixture
def real_bubblewrap():
    return require(BUBBLEWRAP)


@pytest.fixture
async def make(tmp_path, cli, redis_server, real_bubblewrap, monkeypatch):
    (refusing := cli.folder / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n")
    refusing.chmod(0o755)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("PATH", str(cli.folder))
    made = []

    def make(**settings):
        settings |= {"oz": {"command": str(cli.path)}, "opencode": {"command": "false"}, "workspace": str(cli.folder)}
        made.append(Gateway(tmp_path / "gateway", redis_url=redis_server.url, **settings))
        return made[-1]

    yield make
    for gateway in made:
        await gateway.close()


async def sandbox_finding(gateway):
    [finding] = [each async for each in checks(load_config(gateway.config)) if each.subject == "Sandbox"]
    return f"{finding.state}: {finding.text}"


async def test_the_terminal_alone_needs_no_confirmation(make):
    gateway = await make().start_here()
    assert "Hello" in await (await gateway.terminal()).say("!oz run say Hello")
    assert "warning: It does not work here. bubblewrap says `No permissions`" in await sandbox_finding(gateway)


async def test_once_it_is_mended_the_prompt_runs_and_the_question_closes(make, cli, slack, dm, real_bubblewrap):
    await make(slack=slack.settings).start_here()
    await slack.connected()
    await dm.say("!oz run say Mended")
    await dm.shows(QUESTION)
    (cli.folder / "mended").symlink_to(real_bubblewrap)
    (cli.folder / "mended").replace(cli.folder / "bwrap")
    await dm.shows("No longer needed")
    await eventually(lambda: cli.runs)


async def test_with_chat_no_agent_starts_until_an_owner_has_confirmed_once(make, cli, slack, dm):
    gateway = await make(slack=slack.settings).start_here()
    await slack.connected()
    await dm.say("!oz run say First")
    await dm.press(await dm.shows(QUESTION), "Cancel")
    await dm.shows("An owner declined")
    assert "no agent starts before an owner confirms" in await sandbox_finding(gateway)

    await gateway.stop()
    await gateway.start_here()
    await slack.connected()
    await dm.say("!oz run say Second")
    request = await dm.shows(QUESTION, times=2)
    await dm.shows("wait for an owner")
    assert cli.runs == []
    await dm.press(request, "Confirm")
    await eventually(lambda: cli.runs)

    await gateway.stop()
    await gateway.start_here()
    await slack.connected()
    await dm.say("!oz run say Third")
    await eventually(lambda: len(cli.runs) == 2)
    assert len(dm.showing(QUESTION)) == 2

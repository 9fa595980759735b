"""Real releases that are too old, and a real fork, as a person meets them."""

import shlex

import psutil
import pytest

from tests.gateway.cli.conftest import Home, quiet  # noqa: F401
from tests.releases.programs import KILO, TOO_OLD, prefix_of, server_of
from tests.support.forge_programs import provide
from tests.support.model import bash, script
from tests.support.opencode import OpenCodeServer, offline_environment


@pytest.mark.parametrize("program", TOO_OLD, ids=lambda program: program.label)
async def test_one_that_is_too_old_is_refused_by_name(program, make_gateway, slack, thread, model, site, tmp_path):
    server = OpenCodeServer(tmp_path / "old", model.url, program=server_of(program), prefix=prefix_of(program)).start()
    try:
        gateway = make_gateway(opencode={"url": server.url, "password": server.password}, workspace=str(site.root))
        await gateway.start_here()
        await slack.connected()
        await thread.say(prompt := f"to {program.label}")
        await thread.shows(f"{program.label} is too old")
        assert f"fault OpenCode: {program.label} is too old" in await Home(gateway.folder).doctor()
        assert prompt not in model.prompts()
    finally:
        server.stop()


async def test_one_that_we_start_is_refused_too(model, tmp_path, monkeypatch, workspace):
    old = TOO_OLD[0]
    (home := Home(tmp_path)).write(workspace=str(workspace), opencode={"command": shlex.quote(str(provide(old)))})
    for name, value in offline_environment(tmp_path / "home", model.url).items():
        monkeypatch.setenv(name, value)
    assert f"fault OpenCode: {old.label} is too old" in await home.doctor()


@pytest.fixture
def kilo(model, tmp_path, monkeypatch):
    """The command that starts it."""
    command = shlex.quote(str(provide(KILO)))
    for name, value in offline_environment(tmp_path / "home", model.url, {"permission": {}}, "KILO").items():
        monkeypatch.setenv(name, value)
    (tmp_path / "home/config/kilo/.bash-permission-migrated").touch()  # else it writes `"bash": "allow"` there
    return command


async def test_a_fork_that_we_start_asks_answers_and_passes_doctor(kilo, make_gateway, slack, thread):
    gateway = await make_gateway(opencode={"command": kilo, "env_prefix": "KILO"}).start_here()
    await slack.connected()
    await thread.say(script({"tools": [bash("touch made")]}, {"text": "Made it"}))
    await thread.press(await thread.shows("May the agent"), "Allow")
    await thread.shows("Made it")

    report = await Home(gateway.folder).doctor()
    assert "ok OpenCode: Kilo 7.7.7, a fork, starts" in report
    assert "OpenCode password" not in report


async def test_a_fork_without_its_prefix_is_not_left_open(kilo, tmp_path, workspace):
    (home := Home(tmp_path)).write(workspace=str(workspace), opencode={"command": kilo})
    assert "ignores `OPENCODE_SERVER_PASSWORD`, so it was stopped. Set `[opencode] env_prefix`" in await home.doctor()
    ours = (each.info for each in psutil.process_iter(["cmdline", "environ"]))
    assert not [
        it
        for it in ours
        if "serve" in (it["cmdline"] or ()) and (it["environ"] or {}).get("HOME") == str(tmp_path / "home")
    ]

"""Setting up agents that speak ACP, on a machine without OpenCode."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest

from adapters.acp.known import KNOWN, installed
from gateway.cli.install import needed_by
from gateway.config.loading import load_config
from gateway.toolkit.programs import BUBBLEWRAP, require
from tests.support.nowhere import NOWHERE

AGENTS = [name for known in KNOWN for name in (known.name, known.command.split()[0])]
CLAUDE = {"claude": {"command": "claude-agent-acp"}}
BOTH = CLAUDE | {"gemini": {"command": "gemini --acp"}}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts programs of those names on a PATH that has no other agent, and hides Patchbay's own OpenCode."""
    (folder := tmp_path / "bin").mkdir()
    others = [each for each in os.get_exec_path() if not any(shutil.which(name, path=each) for name in AGENTS)]
    (folder / "bwrap").symlink_to(require(BUBBLEWRAP))
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), *others]))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))

    def install(*names):
        for name in names:
            (folder / name).symlink_to("/bin/false")

    return install


@pytest.fixture
def code(home, tmp_path):
    (folder := tmp_path / "code").mkdir()
    home.write(opencode=None, workspace=str(folder), redis_url=f"unix://{tmp_path}/none")
    return folder


def written(home):
    return tomllib.loads(home.config.read_text())


def in_a_terminal(home, command, typed):
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, typed.encode())
        line = [sys.executable, "-m", "gateway", command, "--config", home.config]
        return subprocess.run(line, stdin=terminal, stdout=subprocess.PIPE, text=True, check=True, timeout=60).stdout
    finally:
        os.close(keyboard)
        os.close(terminal)


async def test_init_changes_no_setting_unless_it_finds_an_agent_and_is_told_to(home, code, install):
    before = home.config.read_text()
    assert "Found" not in (await home.run("init", "--yes")).output
    install("claude-agent-acp", "codex")
    output = (await home.run("init")).output
    assert "Found Claude Code. To use it in Patchbay, run `patchbay init --yes`." in output
    assert "npm install -g @agentclientprotocol/codex-acp" in output
    assert home.config.read_text() == before


async def test_init_makes_an_installed_agent_the_default_where_there_is_no_opencode(home, code, install):
    install("claude-agent-acp", "gemini")
    assert "The default agent is `claude`" in (await home.run("init", "--yes")).output
    config = load_config(home.config)
    assert (written(home)["acp"], list(config.adapters)) == (BOTH, ["acp"])
    assert "OpenCode" not in [program.label for program in needed_by(config)]
    assert "Found" not in (await home.run("init", "--yes")).output
    assert (await home.run("projects", "new", "Sums")).exit_code == 0
    assert "Sums" in (await home.run("projects", "list")).output

    findings = await home.doctor()
    assert "ok Project list: Read 1 project" in findings
    assert "opencode" not in findings.replace(str(code.parent), "").lower()


async def test_init_leaves_the_default_to_an_opencode_that_is_in_use(home, code, install):
    install("claude-agent-acp", "gemini")
    home.write(workspace=str(code), acp={"mine": {"command": "gemini --acp"}})
    await home.run("init", "--yes")
    assert ("default_agent" in written(home), list(written(home)["acp"])) == (False, ["mine", "claude"])


def test_init_asks_in_a_terminal(home, code, install):
    install("claude-agent-acp", "gemini")
    home.write(workspace=str(code))
    in_a_terminal(home, "init", "n\n\ngem\n")
    saved = written(home)
    assert (saved["default_agent"], list(saved["acp"]), saved["opencode"]) == ("gemini", ["gemini"], {"url": NOWHERE})


async def test_setup_adds_any_agent_and_keeps_opencode_for_its_sessions(home, code):
    typed = ["n"] * len(installed())
    typed += ["no-such-program", "false --acp", "my agent", "opencode", "My-Agent", "", "my"]
    output = (await home.run("setup", "acp", "--yes", typed=typed)).output
    assert all(told in output for told in ("There is no program", "cannot name an agent", "That name is taken"))
    saved = written(home)
    assert (saved["default_agent"], saved["opencode"]) == ("my_agent", {})
    assert saved["acp"] == {"my_agent": {"command": "false --acp"}}


def test_the_tour_offers_an_installed_agent_first_and_then_installs_no_opencode(home, code, install):
    install("gemini")
    output = in_a_terminal(home, "setup", "\ny\n\n\n" + "skip\n" * 20)
    assert output.index("Add Gemini CLI?") < output.index("Set up OpenCode?")
    assert "Installing OpenCode" not in output
    assert (written(home)["default_agent"], "opencode" in written(home)) == ("gemini", False)


async def test_setup_saves_variables_as_they_are_typed_and_their_keys_in_the_dotenv(home, code, monkeypatch):
    async def save(*words):
        result = await home.run("setup", "--no-check", "--yes", *words)
        assert result.exit_code == 0, result.output
        return load_config(home.config).adapters["acp"][1].agents["claude"].env

    names = ("ACP.Claude.command=false", "acp.claude.env.http_proxy=a", "acp.claude.env.HTTP_PROXY=b")
    names += ("acp.claude.env.My_API_KEY=hunter-two-2", "default_agent=Claude")
    env = await save(*(f"--set={each}" for each in names))
    assert env == {"http_proxy": "a", "HTTP_PROXY": "b", "My_API_KEY": "hunter-two-2"}
    assert ("hunter" in home.config.read_text(), "hunter" in home.env.read_text()) == (False, True)
    assert await save("--set=acp.claude.env.HTTP_PROXY=", "--set=acp.claude.env.My_API_KEY=") == {"http_proxy": "a"}
    with monkeypatch.context() as exported:
        exported.setenv("PATCHBAY_ACP__CLAUDE__ENV__Log__Level", "1")
        await save("--from-env")
    assert written(home)["acp"]["claude"]["env"] == {"http_proxy": "a", "Log__Level": "1"}


async def test_doctor_names_a_default_that_is_not_set_up(home):
    home.write(opencode=None, default_agent="cluade", acp=CLAUDE)
    assert "fault Settings: `default_agent` is `cluade`, which is not set up. Did you mean `claude`?" in (
        await home.doctor()
    )

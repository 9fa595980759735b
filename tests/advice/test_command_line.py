"""Advice that names a `patchbay` command, run as it stands."""

import asyncio
import re
import shlex

import httpx
import pytest
from click.testing import CliRunner

from gateway.cli.main import main
from tests.advice.reader import in_a_dm
from tests.install.conftest import Home, quiet  # noqa: F401

_NAMED = re.compile(r"`patchbay ([^`]*)`|(?:: |with )patchbay (.*?)\.?$", re.MULTILINE)


class Shell:
    """Its settings are where `patchbay` looks when it is given none."""

    def __init__(self, home):
        self.home = home

    async def run(self, line, typed=None):
        return await asyncio.to_thread(CliRunner().invoke, main, shlex.split(line), typed, catch_exceptions=False)

    async def follow(self, text, start="", typed=None, **blanks):
        named = ("".join(found) for found in _NAMED.findall(text))
        line = next((each for each in named if each.startswith(start)), None)
        assert line, f"No patchbay {start} in {text}"
        result = await self.run(re.sub(r"\b[A-Z]+\b", lambda blank: blanks[blank[0]], line), typed)
        assert result.exit_code == 0, f"{line} -> {result.output}"
        return result.output

    async def gets_on(self, line, saying, **blanks):
        lines = [each for each in (await self.run(line)).output.splitlines() if saying in each]
        assert lines, f"{line} did not say {saying}"
        return await self.follow(lines[0], **blanks)


@pytest.fixture
def shell(tmp_path, monkeypatch, store, shared_redis):
    for folder in ("config/patchbay", "code"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path / "code")
    (home := Home(tmp_path / "config/patchbay")).write(
        redis_url=shared_redis.url, workspace=str(tmp_path / "code"), opencode=None, people={"sam": {"role": "owner"}}
    )
    return Shell(home)


async def test_tokens(shell):
    made = await shell.gets_on("token list", "no tokens", PERSON="sam")
    assert "sam" in await shell.gets_on("token revoke zzz", "No token has that id")
    assert "Revoked" in await shell.follow(made)


async def test_the_limit_on_tokens(shell, monkeypatch):
    monkeypatch.setattr("gateway.tokens.MAX_TOKENS", 1)
    await shell.run("token create")
    await shell.gets_on("token create", "The limit is", ID=(await shell.run("token list")).output.split()[0])

    assert (await shell.run("token create")).exit_code == 0


async def test_a_refused_token_is_replaced(shell, office):
    async with httpx.AsyncClient(base_url=office.core.url, trust_env=False) as http:
        for method, path in (("POST", "/mcp"), ("GET", "/api/v1/commands")):
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            refusal = await http.request(method, path, json=ping)
            token = (await shell.follow(refusal.text, PERSON="sam")).split()[0]
            again = await http.request(method, path, json=ping, headers={"Authorization": f"Bearer {token}"})
            assert (refusal.status_code, again.status_code) == (401, 200)


async def test_from_no_project_list_to_a_project(shell):
    made = await shell.gets_on("projects list", "There is no project list")
    empty = (await shell.run("projects list")).output
    await shell.follow(made, TITLE="Sums")
    await shell.follow(empty, TITLE="Powers")

    assert re.search("Sums.*Powers", (await shell.run("projects list")).output, re.DOTALL)


async def test_pairing(shell, office):
    output = await shell.gets_on("pair", "For another code")

    assert "You are **sam**" in (await in_a_dm(office, "phone").do(re.search("!pair .*", output)[0])).text


async def test_what_a_chat_leaves_to_the_command_line(shell, sam):
    await sam.do("!budget day 5")

    assert "budget day 5" in await shell.follow((await sam.do("!audit")).text)
    assert "No messages" in await shell.gets_on("outbox retry zzz", "No message with the id")


async def test_doctors_advice(shell, shared_redis, slack, tmp_path):
    shell.home.write(redis_url=shared_redis.url, slack=slack.settings)
    report = await shell.home.doctor()
    assert "!pair" in await shell.follow(re.search("warning People.*", report)[0])

    await shell.follow(re.search("warning Workspace.*", report)[0], typed=f"{tmp_path / 'code'}\nn\n")

    assert str(tmp_path / "code") in shell.home.config.read_text()

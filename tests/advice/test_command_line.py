"""Advice that names a `patchbay` command, run as it stands."""

import re
import subprocess
import sys

import httpx
import pytest

from gateway.config.state_dir import claim
from gateway.contracts.errors import Refused
from gateway.sessions.links import OwnAddress
from tests.advice.reader import Reply, in_a_dm
from tests.advice.shell import named_in
from tests.support.gateway import Gateway, eventually
from tests.support.nowhere import NOWHERE


async def test_tokens(shell):
    made = await shell.gets_on("token list", "no tokens", PERSON="sam")
    assert "sam" in await shell.gets_on("token revoke zzz", "No token has that id")
    assert "Revoked" in await shell.follow(made)


async def test_the_limit_on_tokens(shell, monkeypatch):
    monkeypatch.setattr("gateway.state.tokens.MAX_TOKENS", 1)
    await shell.run("token create")
    await shell.gets_on("token create", "The limit is", ID=(await shell.run("token list")).output.split()[0])

    assert (await shell.run("token create")).exit_code == 0


async def test_a_refused_token_is_replaced(shell, office):
    async with httpx.AsyncClient(base_url=office.parts[OwnAddress].url, trust_env=False) as http:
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


async def test_starting_joining_and_ending_a_gateway(shell, tmp_path):
    """`serve` and `chat` handle signals, so each needs a process of its own."""
    gateway = Gateway(tmp_path / "unused")
    gateway.config, gateway.state_dir = shell.home.config, shell.home.state_dir
    told = [await shell.is_told(line, "patchbay serve") for line in ("dashboard", "chat -m !whoami")]
    assert {named_in(each) for each in told} == {"serve"}
    try:
        await gateway.start()
        assert "#sign-in=" in await shell.do("dashboard --print")
        with pytest.raises(Refused) as second, claim(gateway.state_dir):
            pass
        chat = [sys.executable, "-m", "gateway", named_in(str(second.value), "chat"), "-m", "!whoami"]
        assert "sam" in subprocess.run(chat, capture_output=True, text=True, check=True).stdout
        await shell.follow(str(second.value), "stop")
        with claim(gateway.state_dir):
            assert gateway.process.poll() is not None
    finally:
        await gateway.close()


async def test_a_workspace_on_another_machine(shell, sam, monkeypatch):
    with monkeypatch.context() as here:
        here.setattr("gateway.cli.list_file.LOOPBACK", ())
        listing, init = [await shell.is_told(line, "not on this machine") for line in ("projects list", "init")]

    assert "Slack gateway" in (await sam.follow(Reply.of(listing))).text
    await shell.follow(init)

    assert "No projects yet" in await shell.do("projects list")


async def test_openclaw(shell, start, site, tmp_path):
    (theirs := tmp_path / "openclaw.json").write_text('{bindings: {$include: "./bindings.json5"}}')
    site.edit("repos: [web]", "chat_binding: {platform: slack, channel_id: C012, responder: openclaw}")
    shell.configure(workspace=str(site.root), openclaw={"config": str(theirs)}, http={"public_url": NOWHERE})
    printed = await shell.gets_on("openclaw sync", "uses $include")
    assert "C012" in printed
    await shell.follow(printed, "token", PERSON="sam")

    theirs.write_text("{}")
    sam = in_a_dm(await start(openclaw={"config": theirs}), "sam")
    await sam.is_told("!reconcile", "Let OpenClaw answer")
    await sam.do("!allow")
    await eventually(lambda: "C012" in theirs.read_text())

    assert "all agree" in (await sam.say("!reconcile")).text


async def test_an_error_that_nobody_foresaw(shell, monkeypatch, capsys):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    await shell.do("audit")
    sys.excepthook(KeyError, KeyError("odd"), None)

    assert "✓ Settings" in await shell.follow(capsys.readouterr().err)

"""What `patchbay doctor` advises about the workspace, OpenCode and Slack."""

import json
from base64 import b64encode
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from adapters.opencode import checks, guide
from adapters.slack.manifest import SCOPES
from gateway.contracts.channel import Channels
from gateway.contracts.errors import Refused
from tests.advice.reader import in_a_dm
from tests.support.nowhere import NOWHERE
from tests.support.slack_api import APP_TOKEN, BOT_TOKEN


@pytest.fixture
def local(shell, tmp_path, monkeypatch):
    """Settings for an OpenCode on this disk. It is a stand-in that only notes what it is asked."""
    (program := tmp_path / "opencode").write_text(f'#!/bin/sh\necho "$@" >>{tmp_path}/code/asked\n')
    program.chmod(0o755)
    return {"command": str(program)}


async def test_nobody_linked_and_no_workspace(shell, slack, tmp_path):
    shell.configure(slack=slack.settings, workspace=None)
    report = (await shell.run("doctor")).output.splitlines()
    people, workspace = (next(line for line in report if saying in line) for saying in ("People:", "Workspace:"))

    assert "!pair" in await shell.follow(people)
    await shell.follow(workspace, typed=[tmp_path / "code"])

    assert str(tmp_path / "code") in shell.home.config.read_text()


@pytest.mark.parametrize(("folder", "saying"), [("gone", "Create it"), ("config", "inside the workspace")])
async def test_a_workspace_that_will_not_do(shell, local, tmp_path, folder, saying):
    shell.configure(opencode=local, workspace=str(tmp_path / folder))

    await shell.gets_on("doctor", saying, typed=[tmp_path / "code"])

    assert saying not in (await shell.run("doctor")).output


async def test_the_project_list(shell, local, tmp_path):
    shell.configure(opencode=local | {"servers": {"far": {"url": NOWHERE}}}, projects={"servers": {"far": ["77"]}})
    await shell.gets_on("doctor", "There is none")
    odd = "".join(f'  - {{id: "0001", title: Twin {number}}}\n' for number in range(8))
    (tmp_path / "code/.ai/projectlist.md").write_text(f"```yaml\nprojects:\n{odd}```\n")
    report = (await shell.run("doctor")).output.splitlines()

    for saying in ("more. See them all", "is no project or category"):
        assert (await shell.follow(next(line for line in report if saying in line))).count("0001") > 8


async def test_messages_that_could_not_be_sent(shell, start):
    office = await start(state_dir=shell.home.state_dir)
    office.channel.fails = lambda message: Refused("The chat is archived.") if "Echo" in message.card.text else None
    await (mia := in_a_dm(office, "mia")).say("hello")
    await mia.sees("could not be sent")
    listed = await shell.gets_on("doctor", "could not be sent")
    assert "The chat is archived" in listed

    office.channel.fails = lambda _: None
    await shell.follow(listed)

    await mia.sees("Echo: hello")


async def test_an_opencode_that_anyone_can_use(shell):
    passwords, encoded = [], b64encode(b"opencode:a-long-password").decode()

    async def health(request):
        is_allowed = not passwords or request.headers.get("Authorization", "").endswith(encoded)
        return web.json_response({"version": checks.TESTED}, status=200 if is_allowed else 401)

    (app := web.Application()).router.add_get("/global/health", health)
    async with TestServer(app, host="127.0.0.1") as server:
        shell.configure(opencode={"url": str(server.make_url(""))}, workspace=None)
        told = await shell.is_told("doctor", "Whoever reaches it")
        passwords.append("a-long-password")
        await shell.follow(told, typed=["", "", *passwords])

        assert await shell.is_told("doctor", "✓ OpenCode password")


async def test_an_opencode_with_no_model(shell, local, tmp_path, monkeypatch):
    """A real login needs a provider, so here the models appear once `auth login` has run."""
    asked = tmp_path / "code/asked"

    async def get(path, _):
        providers = [{"id": "acme", "name": "Acme", "options": {}, "models": {"one": {}}}] if asked.exists() else []
        return {"providers": providers} if path == "/config/providers" else {}

    async def only_the_model(*_):
        there = SimpleNamespace(runtime=SimpleNamespace(is_local=True), client=SimpleNamespace(get=get))
        yield await checks.try_model(there, "")

    for module in (checks, guide):
        monkeypatch.setattr(module, "checks", only_the_model)
    shell.configure(opencode=local)

    assert "✓ OpenCode model: 1 model" in await shell.gets_on("doctor", "It has none", typed=["", "y"])
    assert asked.read_text() == "auth login\n"


async def test_slack(shell, slack):
    shell.configure(slack=slack.settings | {"bot_token": "xoxb-revoked"})
    await shell.gets_on("doctor", "asks for it", typed=["n", BOT_TOKEN, APP_TOKEN])

    slack.api.scopes.clear()
    slack.fault("apps.connections.open", "error", error="socket_mode_disabled")
    report = (await shell.run("doctor")).output.splitlines()
    for saying in ("did not list them", "Check the Slack app"):
        manifest = json.loads(await shell.follow(next(line for line in report if saying in line)))
        assert set(manifest["oauth_config"]["scopes"]["bot"]) == set(SCOPES)
        assert manifest["settings"]["socket_mode_enabled"]


async def test_handing_over_with_no_chat(shell, office, sam, slack, monkeypatch):
    await sam.do("!new")
    with monkeypatch.context() as patch:
        patch.setattr("gateway.commands.handoff.API_CHANNEL", "memory")  # so that it stands for the terminal
        patch.delitem(office.parts[Channels], "api")
        told = (await sam.is_told("!handoff", "No chat is set up")).text
    shell.configure(slack={"api_url": slack.settings["api_url"]})

    assert "!pair" in await shell.follow(told, "setup slack", typed=[BOT_TOKEN, APP_TOKEN])

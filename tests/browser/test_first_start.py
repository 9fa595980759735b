"""From `patchbay setup editor` to an answered prompt, with no gateway, no login and no terminal to begin with."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from adapters.opencode.programs import OPENCODE
from gateway.config.state_dir import gateway_in
from gateway.toolkit.programs import programs_folder, require
from tests.support.browser import CodeServer
from tests.support.browser_programs import CODE_SERVER
from tests.support.editors import path_with
from tests.support.gateway import eventually
from tests.support.logins import GRANTED_KEY, KEY, LockedModel, holding
from tests.support.workspace import write

PATCHBAY = Path(sys.executable).with_name("patchbay")
# A stand-in for npm, whose third argument is where to install.
NPM = '#!/bin/sh\nmkdir -p "$3/node_modules/.bin" && ln -s {} "$3/node_modules/.bin/opencode"\n'


@pytest.fixture
def machine(tmp_path):
    """It has all programs but OpenCode, and `patchbay` is not on its PATH."""
    model, home = LockedModel().start(), tmp_path / "home"
    (programs := home / "data/patchbay/programs").mkdir(parents=True)
    for program in programs_folder().iterdir():
        if "opencode" not in program.name and program.name != ".lock":
            (programs / program.name).symlink_to(program)
    environment = model.environment(home) | {"PATH": f"{home}/bin:{require(CODE_SERVER).parent}:{os.defpath}"}
    # The editor takes its PATH from a login shell.
    write(home, {"bin/npm": NPM.format(require(OPENCODE)), ".bash_profile": f"PATH={environment['PATH']}\n"})
    (home / "bin/npm").chmod(0o755)
    config, state_dir = tmp_path / "settings/patchbay.toml", tmp_path / "state"
    write(config.parent, {config.name: f'state_dir = "{state_dir}"\n[http]\nport = 0\n'})
    yield SimpleNamespace(model=model, environment=environment, config=config, state_dir=state_dir, programs=programs)
    subprocess.run([PATCHBAY, "stop", "--config", config], env=environment, check=True)
    model.close()


@pytest.fixture
async def code_server(machine, tmp_path):
    (folder := tmp_path / "editor").mkdir()
    server = CodeServer(folder, machine.environment)
    path = path_with(tmp_path / "path", {"code-server": f'exec {server.shell_line} "$@"'}, node=True)
    set_up = [PATCHBAY, "setup", "editor", "--config", machine.config]
    subprocess.run(set_up, env=os.environ | {"PATH": path}, stdin=subprocess.DEVNULL, check=True)
    try:
        yield await server.start(package=None)
    finally:
        server.stop()


async def press(editor, label, saying):
    await expect(editor.dialog).to_contain_text(saying)
    await editor.button(label, editor.dialog).click()


async def paste_key(editor, key, saying):
    await press(editor, "Log In", saying)
    await editor.pick("API key")
    await expect(editor.page.locator(".quick-input-box input")).to_have_attribute("type", "password")
    await editor.enter("Your key for Scripted", key)


async def test_from_nothing_to_an_answer(machine, open_editor, tmp_path):
    write(folder := tmp_path / "app", {"source/app.py": "port = 80\n"})
    write(other := tmp_path / "other", {"chapters/notes.md": "Notes\n"})
    editor = await open_editor(None, folder)
    page, process = editor.page, lambda: gateway_in(machine.state_dir).process()
    status_bar = page.locator(".part.statusbar")

    await editor.button("Start One", editor.toast("found no gateway")).click()
    await expect(page.locator(".quick-input-title")).to_contain_text("Which folder")
    await editor.screenshot("first-start-1-folder")
    await page.keyboard.press("Enter")
    await expect(editor.dialog).to_contain_text("from npm")
    await editor.screenshot("first-start-2-consent")
    assert not list(machine.programs.glob("opencode*"))
    await press(editor, "Install", "OpenCode")

    await paste_key(editor, "mistyped-key", "OpenCode needs a login")
    await expect(editor.dialog).to_contain_text("Incorrect API key provided: [secret]")
    await editor.screenshot("first-start-3-refused")
    await paste_key(editor, f" {KEY} ", "refused")
    await expect(status_bar).to_contain_text("Write your prompt")
    await editor.chat("hello")
    await expect(editor.reply).to_contain_text("Echo: hello")
    await editor.screenshot("first-start-4-answered")
    assert tomllib.loads(machine.config.read_text())["workspace"] == str(folder)
    assert not [name for name in process().environ() if name.startswith(("VSCODE_", "ELECTRON_"))]

    await editor.command("Patchbay: Log the Agent In")
    await editor.pick("In the browser")
    await editor.pick("Team")
    await editor.enter("Your team", "blue")
    async with page.context.expect_page() as opened:
        await press(editor, "Open the Browser", "WXYZ-1234")
    await (await opened.value).get_by_text("You are logged in").wait_for()
    await (await opened.value).close()
    await expect(editor.toast("Logged in.")).to_be_visible()
    assert machine.model.keys[-1] == GRANTED_KEY
    assert (machine.model.pages, machine.model.grants) == (["back=a%2Fb%26c"], ["plan=team&team=blue"])

    await editor.command("Patchbay: Get Started")
    done = page.locator(".getting-started-step", has=page.locator(".codicon.complete"))
    await expect(done).to_have_text([re.compile(each) for each in ("Connect", "Log the agent in", "Send a prompt")])
    await editor.screenshot("first-start-5-walkthrough")

    # One that dies is replaced, and a window that opens starts the one that it keeps.
    (killed := process()).kill()
    await eventually(lambda: process() not in (None, killed), 90)
    await editor.connected()
    subprocess.run([PATCHBAY, "stop", "--config", machine.config], env=machine.environment, check=True)
    await expect(editor.status).to_contain_text("offline")
    await page.reload()
    await editor.connected()

    await editor.command("Patchbay: Choose the Agent's Folder")
    await editor.pick("Another folder")
    # The dialog takes the folder that it lists, which it reads some time after the path is typed.
    listed, before = page.locator(".quick-input-list"), process()
    await expect(listed).to_contain_text("source")
    await page.locator(".quick-input-box input").fill(f"{other}/")
    await expect(listed).to_contain_text("chapters")
    await page.keyboard.press("Enter")
    await press(editor, "Restart", str(other))
    await eventually(lambda: process() not in (None, before), 90)
    assert tomllib.loads(machine.config.read_text())["workspace"] == str(other)
    await editor.connected()

    await editor.command("Patchbay: Stop the Gateway")
    await expect(editor.toast("Stopped.")).to_be_visible()
    assert not process()
    await expect(page.locator(".terminal-wrapper")).to_have_count(0)
    assert holding("gateway: ", tmp_path / "editor/data/logs")
    for place in (tmp_path / "editor/data", machine.state_dir, machine.config.parent):
        assert holding(KEY, place) == holding("mistyped-key", place) == []

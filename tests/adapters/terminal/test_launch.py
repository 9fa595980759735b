"""Bare `patchbay` in a terminal. OpenCode has no model here."""

import os
import socket
import tomllib

import psutil
import pytest

from gateway.toolkit.daemons import daemons_in
from tests.adapters.terminal.terminal import PATCHBAY
from tests.support.nowhere import NOWHERE
from tests.support.opencode import offline_environment
from tests.support.oz import FakeCli


@pytest.fixture
def environment(tmp_path):
    return offline_environment(tmp_path, "unused", dict.fromkeys(("provider", "model", "small_model")))


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "config" / "patchbay").mkdir(parents=True)
    return tmp_path / "config" / "patchbay" / "patchbay.toml"


def test_the_first_run_asks_for_a_folder_says_how_to_get_a_model_and_closing_the_window_stops_it_all(
    open_terminal, environment, settings, tmp_path
):
    settings.write_text("# Mine\n[http]\nport = 0\n")
    folder = tmp_path / "my code"
    (folder / "gateway").mkdir(parents=True)
    (folder / "gateway" / "__init__.py").write_text("raise SystemExit('the wrong gateway')")
    terminal = open_terminal(PATCHBAY, environment, cwd=folder)

    terminal.expect("Which folder")
    terminal.type("~/nowhere\r")
    terminal.expect("(?s)There is no folder.*Which folder")
    terminal.type(" '~/my code' \r")
    terminal.expect(f"(?s)Patchbay in {folder}.*›")
    assert tomllib.loads(settings.read_text()) == {"workspace": str(folder), "http": {"port": 0}}
    assert "# Mine" in settings.read_text()

    terminal.expect(r"no model(?s:.*)auth\W+login")
    terminal.type("hello\r")
    terminal.expect("OpenCode failed")
    assert terminal.text.count("no model") == 1

    started = psutil.Process(terminal.process.pid).children(recursive=True)
    terminal.hang_up()
    assert started
    assert psutil.wait_procs(started, timeout=10)[1] == []


def test_a_workspace_option_does_not_replace_the_saved_one(open_terminal, environment, settings, tmp_path):
    settings.write_text(before := 'workspace = "/saved"\n[http]\nport = 0\n')
    terminal = open_terminal([*PATCHBAY, "--workspace", "."], environment, cwd=tmp_path)

    terminal.expect(f"(?s)Patchbay in {tmp_path}\n.*›")
    terminal.type("/quit\r")

    assert terminal.exit_code() == 0
    assert settings.read_text() == before


def test_a_gateway_that_cannot_start_is_explained(open_terminal, environment, settings, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        settings.write_text(f'workspace = "{tmp_path}"\n[http]\nport = {port}\n')
        terminal = open_terminal(PATCHBAY, environment)

        terminal.expect(f"The gateway did not start.*{port}")
        assert terminal.exit_code() == 1
        assert "Traceback" not in terminal.text
        assert "broke off" not in terminal.text


def test_a_sigterm_leaves_the_agent_at_work_and_leaving_stops_only_what_that_chat_started(open_terminal, tmp_path):
    oz, state_dir, settings = FakeCli(tmp_path / "oz"), tmp_path / "state", tmp_path / "patchbay.toml"
    others = f'[http]\nport = 0\n[oz]\ncommand = "{oz.path}"\n[opencode]\nurl = "{NOWHERE}"\n'
    settings.write_text(f'workspace = "{oz.folder}"\nstate_dir = "{state_dir}"\n{others}')

    def chat_with_a_run(name):
        oz.script({"type": "tool_call", "tool": "run_command", "command": name}, None)
        terminal = open_terminal([*PATCHBAY, "--config", settings], dict(os.environ))
        terminal.expect("›")
        terminal.type("/oz run play\r")
        terminal.expect(f"Running.*{name}")
        return terminal

    try:
        first = chat_with_a_run("first")
        first.process.terminate()
        first.exit_code()
        [left] = daemons_in(state_dir)

        second = chat_with_a_run("second")
        second.type("/quit\r")
        second.expect("still at work")
        assert second.exit_code() == 0
        assert [daemon.name for daemon in daemons_in(state_dir)] == [left.name]
    finally:
        oz.release()

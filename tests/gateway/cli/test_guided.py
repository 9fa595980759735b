"""`patchbay setup` as a conversation, and with flags."""

import asyncio
import json
import os
import re
import shutil
import stat
import tomllib
from urllib.parse import parse_qs, urlsplit

import pytest

from adapters.opencode import guide as opencode_guide
from adapters.slack.manifest import manifest
from adapters.spectra import guide as spectra_guide
from adapters.whatsapp import guide as whatsapp_guide
from gateway.cli.settings_file import save
from gateway.cli.steps.editor import EDITORS
from gateway.config.loading import load_config
from gateway.contracts.checks import Finding
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from tests.adapters.terminal.terminal import CTRL_C, PATCHBAY, Terminal
from tests.support import whatsapp_cloud as meta
from tests.support.gateway import eventually
from tests.support.nowhere import NOWHERE
from tests.support.slack_api import APP_TOKEN, BOT_TOKEN
from tests.support.whatsapp_device import FakeWhatsApp


def section(home, name):
    return load_config(home.config).adapters[name][1]


def converse(home, *exchanges):
    """In a real terminal, with no editor on PATH."""
    programs = [folder for folder in os.get_exec_path() if not any(shutil.which(it, path=folder) for it in EDITORS)]
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    terminal = Terminal([*PATCHBAY, "setup", "--config", str(home.config)], environment | {"PATH": ":".join(programs)})
    try:
        for pattern, answer in exchanges:
            terminal.expect(f"(?s){pattern}.*\\]: ")
            terminal.type(answer if answer == CTRL_C else f"{answer}\r")
        return terminal.exit_code(), terminal.text
    finally:
        terminal.hang_up()


async def test_a_newcomer_stops_halfway_and_comes_back(home, opencode, workspace, slack):
    home.write(opencode=None, slack={"api_url": slack.settings["api_url"]})
    home.config.write_text(f"# Mine\n{home.config.read_text()}")

    code, first = await asyncio.to_thread(
        converse,
        home,
        ("Which folder", f" '{workspace}' "),
        ("Which OpenCode", "Attach"),
        ("Its address", opencode.url.removeprefix("http://")),
        ("Its password", "not-the-one"),
        ("It refuses that.*Its password", opencode.password),
        ("1 model from scripted.*Change it", ""),
        ("Bot token", APP_TOKEN),
        ("That is the app-level token", "xoxb-revoked"),
        ("invalid_auth", f"“{BOT_TOKEN}” "),
        ("Signed in as @patchbay.*App-level token", f"export SLACK_APP_TOKEN={APP_TOKEN}"),
        ("Set up WhatsApp", CTRL_C),
    )

    assert (code, "The finished steps are saved" in first) == (130, True)
    [link] = [line for line in first.splitlines() if line.startswith("https://api.slack.com/apps?")]
    assert json.loads(parse_qs(urlsplit(link).query)["manifest_json"][0]) == manifest()
    assert section(home, "slack").app_token.get_secret_value() == APP_TOKEN
    assert stat.S_IMODE(home.env.stat().st_mode) == 0o600
    assert home.config.read_text().startswith("# Mine\n")
    assert f"# {Settings.model_fields['workspace'].description[:40]}" in home.config.read_text()
    before = tomllib.loads(home.config.read_text()), home.env.read_text()

    code, second = await asyncio.to_thread(
        converse,
        home,
        (f"Which folder.*{workspace.name}", ""),
        (f"url = {opencode.url}.*Change it", ""),
        ("Signed in.*Change it", ""),
        ("Set up WhatsApp", ""),
        ("Set up Gitea", ""),
        ("Set up GitHub", ""),
        ("Set up Spectra", "skip"),
        ("Set up voice notes", ""),
        ("Get one regularly", ""),
        ("time zone", "pacific/auckland"),
        ("When", "tomorrow"),
        ("When", ""),
    )

    assert code == 0, second
    assert re.search(r"Link your Slack account.*!pair \w{4}-\w{4}", second, re.DOTALL)
    added = {"timezone": "Pacific/Auckland", "schedules": {"digest": {"when": "weekdays 9:00"}}}
    assert (tomllib.loads(home.config.read_text()), home.env.read_text()) == (before[0] | added, before[1])
    for secret in (BOT_TOKEN, APP_TOKEN, opencode.password):
        assert secret not in first + second + home.config.read_text()
    assert not slack.sockets


async def test_tokens_that_were_saved_the_wrong_way_round_are_mended(home, slack):
    home.write(slack=slack.settings | {"bot_token": APP_TOKEN, "app_token": BOT_TOKEN})

    result = await home.run("setup", "Slack", typed=["", "", BOT_TOKEN * 2, BOT_TOKEN, APP_TOKEN])

    assert "That is the app-level token" in result.output
    assert "pasted twice" in result.output
    assert section(home, "slack").bot_token.get_secret_value() == BOT_TOKEN
    assert "xox" not in home.config.read_text()


async def test_whatsapp_goes_from_the_cloud_to_a_linked_device(home, cloud, monkeypatch):
    home.write(whatsapp={"cloud": {"api_url": cloud.settings()["cloud"]["api_url"]}})
    typed = ["", "expired", meta.TOKEN, "+1 555 0199", "123", meta.NUMBER_ID, "another-apps", meta.APP_SECRET]

    output = (await home.run("setup", "whatsapp", typed=typed)).output

    for words in ("refuses that token", "not the number itself", "no number with this ID", "not that of the token's"):
        assert words in output
    assert section(home, "whatsapp").cloud.verify_token.get_secret_value() in output

    device = await FakeWhatsApp().start()
    try:
        device.paired = False
        monkeypatch.setattr(whatsapp_guide, "spawn", device.spawn)
        linking = asyncio.create_task(home.run("setup", "whatsapp", typed=["1", "y", "type", "+1 555 555 0199"]))
        await eventually(lambda: device.pair_requests)
        device.scan()
        assert "Linked +15555550199" in (await linking).output
    finally:
        await device.close()
    assert section(home, "whatsapp").cloud is None
    assert "WHATSAPP" not in home.env.read_text()
    assert "ok WhatsApp: +15555550199 was linked" in await home.doctor()


async def test_with_no_model_it_runs_opencodes_own_login(home, tmp_path, monkeypatch):
    (program := tmp_path / "my fork").write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/called\n')
    program.chmod(0o755)
    home.write(opencode={"command": f"'{program}'"})

    async def checks(*_):
        logged_in = (tmp_path / "called").exists()
        yield Finding("OpenCode model", *(("ok", "3 models.") if logged_in else ("fault", "It has none.")))

    monkeypatch.setattr(opencode_guide, "checks", checks)
    result = await home.run("setup", "opencode", typed=["", ""])

    assert (tmp_path / "called").read_text() == "auth login\n"
    assert "✓ OpenCode model: 3 models." in result.output


def test_a_folder_under_an_unknown_home_is_asked_for_again():
    with pytest.raises(Refused, match="There is no folder"):
        spectra_guide._folder("~.ai")


async def test_flags_save_everything_or_nothing(home, slack, tmp_path, monkeypatch):
    flags = ["--from-env", "--workspace", "/srv/code", "--digest", "daily 8am", "--set", "HTTP.Port = 9000"]
    flags += ["--set", f"slack.api_url={slack.settings['api_url']}"]
    home.write()
    before = home.config.read_text()
    monkeypatch.setenv("PATCHBAY_SLACK__APP_TOKEN", APP_TOKEN)
    monkeypatch.setenv("PATCHBAY_SLACK__BOT_TOKEN", BOT_TOKEN)
    refusals = {
        "invalid_auth": "timezone=UTC",
        "Did you mean timezone": "timezon=UTC",
        "names no server": 'projects.servers.far=["12"]',
        "as in http.port=8471": "http.port",
    }
    slack.fault("auth.test", "error", error="invalid_auth")
    for words, assignment in refusals.items():
        result = await home.run("setup", *flags, "--set", assignment)
        assert (result.exit_code > 0, words in result.output) == (True, True), result.output
    assert (home.config.read_text(), home.env.exists()) == (before, False)

    assert (await home.run("setup", *flags)).exit_code == 0
    monkeypatch.undo()
    written = tomllib.loads(home.config.read_text())
    assert (written["workspace"], written["http"], written["schedules"]["digest"]) == (
        "/srv/code",
        {"port": 9000},
        {"when": "daily 8am"},
    )
    assert section(home, "slack").bot_token.get_secret_value() == BOT_TOKEN

    assert (await home.run("setup", "--set", "slack=", "--digest", "never")).exit_code == 0
    assert ("slack" in load_config(home.config).adapters, load_config(home.config).settings.schedules) == (False, {})


async def test_a_variable_does_not_hide_a_wrong_value(home, monkeypatch):
    home.write()
    monkeypatch.setenv("PATCHBAY_HTTP__PORT", "0")

    assert "Nothing was saved" in (await home.run("setup", "--set", "http.port=x")).output
    assert "`PATCHBAY_HTTP__PORT` wins" in (await home.run("setup", "--set", "http.port=1")).output


async def test_a_misspelt_key_is_removed_only_if_it_is_there(home):
    home.write(http={"prot": 1})

    assert (await home.run("setup", "--set", "http.prot=")).exit_code == 0
    assert "http.prot is not a setting" in (await home.run("setup", "--set", "http.prot=")).output


async def test_a_secret_with_nowhere_to_go_is_not_reported_as_saved(home):
    home.write()
    home.env.mkdir()

    assert ".env is not a plain file" in (await home.run("setup", "--set", "opencode.password=hunter2")).output
    assert home.env.stat().st_mode & stat.S_IXUSR


async def test_a_broken_file_is_named_and_left_alone(home):
    home.config.write_text(broken := "workspace = code")

    for words in (["workspace"], ["--workspace", "."]):
        result = await home.run("setup", *words)
        assert (result.exit_code, f"{home.config} is not valid TOML" in result.output) == (1, True)
    assert home.config.read_text() == broken


@pytest.mark.parametrize(
    "written",
    [
        '[opencode]\nurl = "http://old"\npassword = "old"\n\n[http]\nport = 1',
        '\ufeff[OpenCode]\r\nURL = "http://old"\r\n[HTTP]\r\nport = 1\r\n',
        'opencode = { url = "http://old" }\nhttp = { port = 1 }\n',
        'opencode.url = "http://old"\nhttp.port = 1\n',
        '[opencode.servers.far]\nurl = "http://far"\n[http]\nport = 1\n',
        '[opencode]\nurl = "http://old"\n[http]\nport = 1\n[opencode.servers.far]\nurl = "http://far"\n',
    ],
    ids=["plain", "notepad", "inline", "dotted", "implied", "scattered"],
)
def test_files_are_changed_however_they_were_written(home, written):
    home.config.write_bytes(f"{written}\n# The end".replace("\n#", "\r\n#" if "\r" in written else "\n#").encode())
    home.env.write_text("# Mine\nOTHER=1\nexport patchbay_opencode__password=old\nPATCHBAY_HTTP__HOST=localhost")
    password = "it's a \\ # $pass\"word"

    changes = {"workspace": "/code", "opencode": {"url": NOWHERE, "password": password}, "http": {"host": "::1"}}
    save(home.config, changes)

    settings, opencode = load_config(home.config).settings, section(home, "opencode")
    assert (settings.workspace, settings.http.host, settings.http.port) == ("/code", "::1", 1)
    assert (opencode.url, opencode.password.get_secret_value()) == (NOWHERE, password)
    assert ("far" in opencode.servers, "# The end" in home.config.read_text()) == ("far" in written, True)
    assert home.env.read_text().startswith("# Mine\nOTHER=1\nPATCHBAY_OPENCODE__PASSWORD=")
    assert stat.S_IMODE(home.env.stat().st_mode) == 0o600

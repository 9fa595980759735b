"""The sandbox around a plain shell, while its settings are edited from outside."""

import asyncio
import shutil
from asyncio.subprocess import PIPE, STDOUT
from dataclasses import replace

import pytest

from gateway.config.loading import load_config
from gateway.toolkit.programs import programs_folder
from gateway.toolkit.sandbox import Sandbox
from tests.support.gateway import eventually
from tests.support.workspace import git, go_task, write


class Shell:
    async def open(self, settings, cwd):
        command = await Sandbox(settings, host=object()).around(["/bin/sh"])
        self.process = await asyncio.create_subprocess_exec(*command, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=STDOUT)
        await self.run(":")
        return self

    async def run(self, line):
        self.process.stdin.write(f"({line}) 2>/dev/null; echo END\n".encode())
        return (await self.process.stdout.readuntil(b"END\n")).decode().removesuffix("END\n").strip()

    async def comes_to_print(self, line, expected):
        async def does():
            return await self.run(line) == expected

        await eventually(does, timeout=10)


@pytest.fixture
def work(tmp_path, monkeypatch):
    for kind in ("CONFIG", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
    (tmp_path / "state" / "patchbay").mkdir(parents=True)
    (work := tmp_path / "my work").mkdir()
    return work


@pytest.fixture
async def open_shell(work):
    shells = []

    async def open_shell(config=None, text="", code=()):
        if config:
            config.write_text(f"workspace = '{work}'\n{text}")
        settings = load_config(config).settings
        shells.append(await Shell().open(settings.protecting(replace(settings.protected, code=code)), work))
        return shells[-1]

    yield open_shell
    for shell in shells:
        shell.process.stdin.close()
        await shell.process.wait()


async def test_settings_that_are_first_written_later_are_never_in_sight(open_shell, tmp_path):
    shell = await open_shell()
    (dotenv := tmp_path / "config" / "patchbay" / ".env").write_text("secret")
    assert await shell.run(f"cat {dotenv}; echo x > {dotenv.parent}/patchbay.toml && echo wrote") == ""


async def test_settings_in_the_workspace_stay_hidden_when_an_editor_replaces_them(open_shell, work):
    (work / "patchbay.toml~").write_text("backup")
    (work / ".env.example").write_text("example")
    shell = await open_shell(work / "patchbay.toml")
    everything = "cat patchbay.toml* .env*"
    assert await shell.run(f"echo planted > .env; {everything}") == "example"
    assert (work / ".env").read_text() == ""

    for name in ("patchbay.toml", ".env"):
        (work / "draft").write_text("secret")
        (work / "draft").replace(work / name)
    await shell.comes_to_print(everything, "example")
    assert (work / ".env").read_text() == "secret"


async def test_linked_settings_and_the_files_that_they_name_are_hidden(open_shell, work):
    for name in ("key", "ca", "device/keys", "dotfiles/mine.toml"):
        (work / name).parent.mkdir(exist_ok=True)
        (work / name).write_text(f"{name}\n")
    (work / "patchbay.toml").symlink_to("dotfiles/mine.toml")
    text = f"[redis_tls]\nkey_file = '{work}/key'\nca_file = '{work}/ca'\n[whatsapp]\ndevice_dir = '{work}/device'\n"
    shell = await open_shell(work / "patchbay.toml", text)
    assert await shell.run("grep -Rh . .") == "ca"

    shutil.rmtree(work / "device")
    (work / "device").mkdir()
    (work / "device" / "keys").write_text("linked again")
    await shell.comes_to_print("grep -Rh . .", "ca")


async def test_the_token_that_openclaw_was_given_is_hidden(open_shell, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(programs_folder().parents[1]))
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".openclaw").mkdir()
    for name in (".env", "openclaw.json"):
        (tmp_path / ".openclaw" / name).write_text(name)
    assert await (await open_shell()).run("cat ~/.openclaw/.env ~/.openclaw/*") == "openclaw.json"


async def test_a_cover_can_be_neither_lifted_nor_moved_aside_but_other_files_move_as_before(open_shell, work):
    (folder := work / "etc" / "ours").mkdir(parents=True)
    shell = await open_shell(folder / "patchbay.toml")
    lines = ["umount etc/ours/patchbay.toml", "mv etc/ours etc/old", "mv etc old", "ln etc/ours/patchbay.toml link"]
    lines += ["unshare -rm umount etc/ours/patchbay.toml", "unshare -rm mount --bind etc/ours etc"]
    assert await shell.run("unshare -rm echo nested") == "nested"
    assert [line for line in lines if await shell.run(f"{line} && echo did")] == []
    assert await shell.run("touch a && ln a etc/ours/b && ln a ../c && echo linked") == "linked"


async def test_our_code_stays_read_only_through_an_upgrade(open_shell, work):
    (package := work / "package").mkdir()
    shell = await open_shell(work / "patchbay.toml", code=(package,))
    can_write = "touch package/planted && echo wrote"
    assert await shell.run(can_write) == ""
    package.rmdir()
    package.mkdir()
    await shell.comes_to_print(can_write, "")


async def test_a_workspace_inside_the_state_folder_is_all_that_shows_of_it(open_shell, work, tmp_path):
    (tmp_path / "token").write_text("secret")
    shell = await open_shell(work / "patchbay.toml", f"state_dir = '{tmp_path}'")
    assert await shell.run("touch made && ls ..") == "my work"


async def test_it_ends_when_no_gateway_could_find_it_again(open_shell, tmp_path):
    shell = await open_shell()
    (tmp_path / "state" / "patchbay").rmdir()
    assert b"state folder was removed" in await shell.process.stdout.read()


def test_a_variable_is_dropped_by_its_value_but_not_for_holding_a_short_one(work):
    (config := work / "patchbay.toml").write_text(
        "redis_url = 'redis://:p%40th@localhost'\n[opencode]\npassword = 'long-enough-to-be-sure'"
    )
    variables = {"A": "p@th", "B": "/a/p@th", "C": "Basic long-enough-to-be-sure", "patchbay_x": "1", "D": ""}
    assert Sandbox(load_config(config).settings).environment(variables) == {"B": "/a/p@th", "D": ""}


async def test_git_can_add_everything_beside_hidden_settings(open_shell, work):
    git(work, "init")
    write(work, {"the [settings]/notes": "1\n", "the [settings]/patchbay.toml~": "old"})
    for _ in range(2):
        shell = await open_shell(work / "the [settings]" / "patchbay.toml")
    assert await shell.run("git add --all && git ls-files") == "the [settings]/notes"
    assert (work / ".git/info/exclude").read_text().count(".env") == 1


async def test_the_reserved_dotenv_breaks_no_taskfile_and_shows_nothing_written_later(open_shell, work):
    write(work, {"Taskfile.yaml": "version: '3'\ndotenv: [.env]\ntasks: {default: echo ran}\n"})
    shell = await open_shell(work / "patchbay.toml")
    assert await shell.run(str(go_task())) == "ran"
    (work / ".env").write_text("secret")
    assert await shell.run("cat .env") == ""

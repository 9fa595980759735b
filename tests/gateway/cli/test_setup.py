"""`patchbay setup`, with stand-ins for the package managers on a PATH that holds nothing else."""

import json
import os
import re
import shutil
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

from adapters.opencode.programs import OPENCODE, RIPGREP
from adapters.whatsapp import offer as whatsapp
from gateway.cli import extension
from gateway.cli.install import is_installed, ways_to_install
from gateway.cli.main import main
from gateway.state.redis_server import REDIS
from gateway.toolkit.programs import BUBBLEWRAP, find, own_folder, programs_folder
from tests.support.nowhere import NO_REDIS, NOWHERE

NPM = 'program "$3/node_modules/.bin/opencode"'
CONDA = 'program "$4/bin/redis-server"; program "$4/bin/rg"; program "$4/bin/bwrap"'
SYSTEM = 'case "$*" in *redis*) program "$PATH/redis-server";; *ripgrep) program "$PATH/rg";; esac'


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "bin"
        self.bin.mkdir()
        for tool in ("chmod", "mkdir"):
            (self.bin / tool).symlink_to(shutil.which(tool))
        (folder / "calls").touch()

    def has(self, name, body=""):
        (self.bin / name).write_text(f"""#!/bin/sh
program() {{ mkdir -p "${{1%/*}}"; printf '#!/bin/sh\\n%s\\n' "$2" > "$1"; chmod +x "$1"; }}
echo {name} "$@" >> "{self.folder}/calls"
{body}
""")
        (self.bin / name).chmod(0o755)

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def setup(self, *options, settings="", typed=None):
        (self.folder / "patchbay.toml").write_text(settings)
        return CliRunner().invoke(main, ["setup", "--config", str(self.folder / "patchbay.toml"), *options], typed)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path)
    monkeypatch.setenv("PATH", str(machine.bin))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "my data"))
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    machine.has("npm", NPM)
    return machine


def test_it_says_what_it_installs_and_the_second_time_does_nothing(machine):
    machine.has("micromamba", CONDA)
    machine.has("brew", SYSTEM)

    first = machine.setup("--yes")

    assert first.exit_code == 0, first.output
    assert f"Redis from conda-forge, into {own_folder(REDIS)}" in first.output
    assert all(find(program).is_relative_to(own_folder(program)) for program in (REDIS, RIPGREP, OPENCODE, BUBBLEWRAP))
    calls = machine.calls()
    assert sorted(call.split()[0] for call in calls) == ["micromamba"] * 3 + ["npm"]
    assert any(call.endswith("--override-channels --channel conda-forge ripgrep") for call in calls)
    assert any(call.endswith(f"--ignore-scripts=false {OPENCODE.npm}") for call in calls)

    assert machine.setup("--yes").output == ""
    assert machine.setup().output.startswith("Everything is installed.")
    assert machine.calls() == calls


def test_programs_on_path_are_used_but_opencode_is_always_the_pinned_one(machine):
    for name in ("valkey-server", "rg", "opencode"):
        machine.has(name)

    assert machine.setup("--yes").exit_code == 0
    assert [call.split()[0] for call in machine.calls()] == ["npm"]


def test_a_sandbox_that_cannot_be_installed_stops_nothing(machine):
    for name in ("redis-server", "rg"):
        machine.has(name)
    machine.has("micromamba", "exit 1")

    for options in (["--yes"], []):
        result = machine.setup(*options)
        assert (result.exit_code, "bubblewrap" in result.output) == (0, True)


def test_servers_that_run_elsewhere_need_nothing(machine):
    settings = f'redis_url = "{NO_REDIS}"\n[opencode]\nurl = "{NOWHERE}"\n'

    assert machine.setup(settings=settings).output.startswith("Everything is installed.")


def test_yes_alone_writes_no_settings(machine, monkeypatch):
    machine.has("micromamba", CONDA)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(machine.folder / "config"))

    for options in ([], ["--config", os.devnull]):
        assert CliRunner().invoke(main, ["setup", "--yes", *options]).exit_code == 0
    assert not (machine.folder / "config").exists()


def test_a_linked_device_gets_its_library_by_the_extras_own_requirements(machine, monkeypatch):
    monkeypatch.setattr(whatsapp, "find_spec", lambda _: None)
    extra, _ = whatsapp.adapter.programs(whatsapp.adapter.settings())

    [way] = ways_to_install(extra)

    assert re.fullmatch(r".* -m pip install --only-binary :all: neonize\S+ protobuf\S+ segno\S+", " ".join(way.command))
    assert is_installed(extra)


@pytest.fixture
def ready(machine, monkeypatch):
    """A wheel's package, cut down to its manifest."""
    monkeypatch.setattr(extension, "READY", machine.folder / "ready.vsix")
    with ZipFile(extension.READY, "w") as package:
        package.write(extension.ROOT / "adapters/vscode/extension/package.json", "extension/package.json")


def test_an_editor_that_refuses_the_extension_does_not_keep_it_from_the_others(machine, ready):
    machine.has("code", "echo It is not compatible; exit 1")
    machine.has("cursor")

    result = machine.setup("editor")

    assert (result.exit_code, "It is not compatible" in result.output) == (1, True)
    assert "Installed in `cursor`" in result.output


def test_with_no_editor_on_path_the_extension_is_left_as_a_file(machine, ready):
    result = machine.setup("editor")

    assert (result.exit_code, "VSIX" in result.output) == (1, True)
    with ZipFile(programs_folder() / "patchbay.vsix") as package:
        manifest = json.loads(package.read("extension/package.json"))
    assert manifest["installedBy"]["config"] == str(machine.folder / "patchbay.toml")


def test_a_start_says_what_it_would_install_and_installs_nothing_unasked(machine):
    (config := machine.folder / "patchbay.toml").write_text(f'state_dir = "{machine.folder}/state"')

    plan = json.loads(CliRunner().invoke(main, ["start", "--plan", "--config", str(config)]).stdout)

    assert plan["installs"] == [f"{OPENCODE.label} from npm, into {own_folder(OPENCODE)}"]
    assert "Nothing was installed" in CliRunner().invoke(main, ["start", "--config", str(config)]).output
    assert machine.calls() == []


def test_with_nobody_to_ask_it_gives_the_line_to_run(machine):
    result = machine.setup()

    assert result.exit_code == 1
    assert "run: patchbay setup --yes --config" in result.output
    assert machine.calls() == []


def test_when_one_source_fails_the_next_is_tried(machine):
    machine.has("conda", "echo 'no route to the channel'; exit 1")
    machine.has("brew", SYSTEM)

    result = machine.setup("--yes")

    assert result.exit_code == 0, result.output
    assert "no route to the channel" in result.output
    assert find(REDIS) == machine.bin / "redis-server"


def test_apt_is_used_when_sudo_needs_no_password(machine):
    machine.has("apt-get", f'[ "$1" = update ] && exit 100; {SYSTEM}')
    machine.has("sudo", 'shift; "$@"')

    assert machine.setup("--yes").exit_code == 0
    assert "sudo -n apt-get install --yes --no-install-recommends ripgrep" in machine.calls()


def test_when_sudo_needs_a_password_it_gives_the_line_to_run_and_installs_the_rest(machine):
    machine.has("apt-get", SYSTEM)
    machine.has("sudo", "exit 1")

    result = machine.setup("--yes")

    assert result.exit_code == 1
    assert "Redis is not installed. Run: sudo apt-get install redis-server" in result.output
    assert not any("apt-get" in call for call in machine.calls())
    assert find(OPENCODE)


def test_with_no_package_manager_it_says_what_to_get(machine):
    (machine.bin / "npm").unlink()

    result = machine.setup("--yes")

    assert result.exit_code == 1
    assert "Install Node.js" in result.output
    assert "so that `rg` is on PATH" in result.output


@pytest.mark.parametrize("broken", [f"{NPM}; kill -9 $$", f"{NPM} 'exit 1'", "true"], ids=["cut", "dud", "empty"])
def test_a_broken_install_is_not_taken_as_done(machine, broken):
    machine.has("micromamba", CONDA)
    machine.has("npm", broken)

    assert machine.setup("--yes").exit_code == 1
    assert not find(OPENCODE)

    machine.has("npm", NPM)
    assert machine.setup("--yes").exit_code == 0
    assert find(OPENCODE)

"""Advice about missing programs and the sandbox, on a PATH that holds only stand-ins for the package managers."""

import re
import shlex
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest

from adapters.opencode.offer import adapter as opencode_adapter
from adapters.opencode.programs import OPENCODE
from adapters.oz.offer import adapter as oz_adapter
from gateway.cli import extension
from gateway.contracts.settings import Protected, Settings
from gateway.sessions.requests.store import RequestStore
from gateway.toolkit.daemons import daemons_in, stop_all
from gateway.toolkit.programs import BUBBLEWRAP, REDIS, find, require
from tests.advice.office import Office
from tests.advice.reader import in_a_dm
from tests.gateway.cli.test_setup import machine as bare_machine  # noqa: F401
from tests.support.gateway import eventually

SKIP_THE_REST = ["skip"] * 8
TOUR = ["skip", "n", "y", *SKIP_THE_REST]
"""It leaves the workspace and OpenCode as they are, and agrees to install."""


@pytest.fixture
def machine(request, shell, sample_site):
    """What its micromamba installs is the real thing."""
    real = {"redis-server": require(REDIS), "bwrap": require(BUBBLEWRAP)}
    machine = request.getfixturevalue("bare_machine")
    machine.real = real
    machine.installs = "\n".join(
        f"""program "$4/bin/{name}" 'exec {shlex.quote(str(path))} "$@"'""" for name, path in real.items()
    )
    machine.has("micromamba", machine.installs)
    machine.has("rg")
    return machine


@pytest.mark.parametrize(
    ("line", "saying"),
    [("outbox", "Redis is not installed"), ("doctor", "Programs: Redis is not"), ("setup", "Nothing was installed")],
)
async def test_a_missing_redis(shell, machine, line, saying):
    shell.configure(redis_url=None)

    await shell.follow(await shell.is_told(line, saying, typed=None), typed=TOUR)

    await shell.do("outbox")


async def test_a_damaged_redis(shell, machine):
    shell.configure(redis_url=None)
    await shell.do("setup --yes")
    find(REDIS).write_bytes(b"\0")
    told = await shell.is_told("outbox", "Delete it")

    Path(re.search("Cannot run (.*?): ", told)[1]).unlink()
    await shell.follow(told, typed=TOUR)

    await shell.do("outbox")


async def test_an_install_that_failed(shell, machine):
    shell.configure(redis_url=None)
    machine.has("micromamba", "echo 'No space left'; exit 1")
    told = await shell.is_told("setup --yes", "Fix that")

    machine.has("micromamba", machine.installs)
    await shell.follow(told, typed=TOUR)

    await shell.do("outbox")


async def test_a_machine_without_npm(shell, machine):
    shell.configure(opencode=None)
    (machine.bin / "npm").rename(npm := machine.folder / "npm")
    told = await shell.is_told("setup --yes", "Install Node.js")

    npm.rename(machine.bin / "npm")
    await shell.follow(told, typed=["skip", "own", "y", *SKIP_THE_REST])

    assert find(OPENCODE)


async def test_a_set_up_that_was_stopped(shell, machine, tmp_path):
    told = await shell.is_told("setup", "Stopped. The finished steps", typed=[tmp_path])

    assert f"[{tmp_path}]" in await shell.follow(told, typed=["", "n", *SKIP_THE_REST])


async def test_the_editors_extension(shell, machine):
    told = [await shell.is_told("setup", "`code` command is not on PATH", ["skip"] * 20)]
    machine.has("code")
    machine.has("npm")
    told.append(await shell.is_told("setup editor", "Install Node.js"))
    machine.has("node", "exit 1")
    told.append(await shell.is_told("setup editor", "npm's registry"))

    with ZipFile(built := machine.folder / "built.vsix", "w") as package:
        package.write(extension.ROOT / "adapters/vscode/extension/package.json", "extension/package.json")
    machine.has("node", f'/bin/cp {shlex.quote(str(built))} "$2"')

    for text in told:
        assert "Installed in `code`" in await shell.follow(text)


async def test_stored_data_that_is_damaged(shell):
    shell.configure(redis_url=None)
    await shell.do("token create")
    with next(shell.home.state_dir.rglob("*.incr.aof")).open("a") as log:
        log.write("*1\r\nnot a command\r\n")
    report = await shell.gets_on("token list", "Redis did not start")

    subprocess.run(shlex.split(re.search("the damage with `(.*)`", report)[1]), input=b"y\n", check=True)

    assert "sam" in await shell.do("token list")


async def test_a_missing_bubblewrap(shell, machine):
    machine.has("opencode")
    shell.configure(opencode={"command": "opencode"})

    await shell.gets_on("doctor", "bubblewrap is not installed", typed=TOUR)

    assert await shell.is_told("doctor", "✓ Sandbox")


async def test_a_sandbox_that_opencode_does_not_start_in(start, shell, machine):
    machine.has("opencode")
    machine.has("bwrap", """case "$*" in *" -c :") exit 0;; esac; echo 'bwrap: Unknown option' >&2; exit 1""")
    shell.configure(opencode={"command": "opencode"})
    office = await start({"opencode": (opencode_adapter, opencode_adapter.settings(command="opencode"))}, Office())
    await (mia := in_a_dm(office, "mia")).say("hello")

    report = await shell.follow((await mia.sees("did not start in its sandbox")).text)

    assert re.search("✗ Sandbox.*Unknown option.*Upgrade bubblewrap", report)


@pytest.fixture
async def unsandboxed(start, section, shell, machine, monkeypatch):
    """Sam, with a chat and a bubblewrap that may not make namespaces."""
    machine.has("bwrap", "echo 'bwrap: No permissions' >&2; exit 1")
    shell.configure(oz=section)
    office = await start({"oz": (oz_adapter, oz_adapter.settings(**section))})
    monkeypatch.setattr(Settings, "protected", Protected(has_chat=lambda: True))
    await (sam := in_a_dm(office, "sam")).do("!whoami")
    yield sam
    await stop_all(daemons_in(office.parts[Settings].state_dir))


async def ask_oz(sam):
    await sam.say("!oz run say Hello")
    [request] = await eventually(sam.office.parts[RequestStore].waiting)
    return request.code


async def test_agents_that_wait_for_an_owners_confirm(unsandboxed, cli):
    code = await ask_oz(sam := unsandboxed)
    inbox = await sam.follow(await sam.sees("wait for an owner"), "!inbox")
    assert code in inbox.text

    await sam.do(f"!allow {code}")

    await eventually(lambda: cli.runs)


async def test_an_owner_who_declined(unsandboxed, shell, machine, cli):
    await (sam := unsandboxed).do(f"!deny {await ask_oz(sam)}")
    report = await shell.follow((await sam.sees("An owner declined")).text)

    bubblewrap = Path(re.search("Sandbox.*Let `(.*)` make user namespaces", report)[1])
    bubblewrap.unlink()
    bubblewrap.symlink_to(machine.real["bwrap"])
    await sam.do("!oz run say Hello")

    await eventually(lambda: cli.runs)

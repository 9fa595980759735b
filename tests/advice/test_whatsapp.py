"""Advice about a linked device, with the stand-in for WhatsApp."""

import asyncio
import re
from dataclasses import replace

import pytest
from neonize.proto import Neonize_pb2 as events

from adapters.whatsapp import cli, guide, offer
from adapters.whatsapp.identities import conversation
from adapters.whatsapp.linked import process
from adapters.whatsapp.linked.folder import KEYS
from adapters.whatsapp.settings import WhatsAppSettings
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channels
from gateway.contracts.settings import Settings
from tests.adapters.whatsapp.conftest import device  # noqa: F401
from tests.advice.reader import in_a_dm
from tests.support.gateway import eventually
from tests.support.memory import PEOPLE
from tests.support.whatsapp_device import GROUP, REPLACED


@pytest.fixture
def phone(device, shell, tmp_path, monkeypatch):  # noqa: F811
    for module in (cli, guide):
        monkeypatch.setattr(module, "spawn", device.spawn)
    monkeypatch.setattr(offer, "LIBMAGIC", replace(offer.LIBMAGIC, probe=("true",)))  # it saves starting Python
    shell.configure(whatsapp={"device_dir": str(tmp_path / "device")})
    return device


@pytest.fixture
async def office(start, phone, tmp_path, monkeypatch):
    monkeypatch.setattr("adapters.whatsapp.linked.supervisor.LOOK_EVERY", 0.02)
    phone.link(tmp_path / "device")
    section = WhatsAppSettings(send_every=0, device_dir=tmp_path / "device")
    office = await start({"whatsapp": (phone.adapter(), section)}, people=PEOPLE)
    await in_a_dm(office, "sam").do("!whoami")
    await is_up(office)
    return office


async def is_up(office):
    await eventually(lambda: office.parts[Channels]["whatsapp"].health().state == "up")


async def with_a_scan(phone, following):
    await eventually(lambda: not phone.connected)
    phone.paired, linking = False, asyncio.create_task(following)
    await eventually(lambda: phone.connected or linking.done())
    phone.scan()
    assert "Linked +" in await linking


@pytest.mark.parametrize(
    ("line", "saying", "is_on"),
    [
        ("whatsapp groups", "is not turned on", False),
        ("whatsapp groups", "No device is linked", True),
        ("doctor", "No device is linked", True),
    ],
)
async def test_no_device(shell, phone, line, saying, is_on):
    if not is_on:
        shell.configure()

    await with_a_scan(phone, shell.gets_on(line, saying, typed=["device", "scan"]))

    assert GROUP in await shell.do("whatsapp groups")


@pytest.mark.parametrize("has_gateway_run_since", [False, True])
async def test_keys_that_are_gone(shell, phone, has_gateway_run_since):
    shell.home.config.write_text(re.sub("device_dir.*", "", shell.home.config.read_text()))
    ((folder := phone.link(shell.home.state_dir / "whatsapp")).path / KEYS).unlink()
    if has_gateway_run_since:
        folder.prepare()

    await with_a_scan(phone, shell.gets_on("doctor", "No device is linked", typed=["", ""]))

    assert await shell.is_told("doctor", "✓ WhatsApp")


async def test_a_device_that_was_logged_out(shell, phone, office, sam):
    phone.emit(events.LoggedOut())

    await with_a_scan(phone, shell.follow((await sam.sees("logged out")).text))

    await is_up(office)


async def test_a_device_that_another_program_took(shell, phone, office, sam):
    phone.push("log", REPLACED)

    await shell.follow((await sam.sees("Another program")).text)

    await is_up(office)


async def test_a_group_that_the_number_is_not_in(shell, phone, office, sam):
    await office.host.notify("one", Card(text="Hello"), conversation("120363000000000002@g.us"))
    await eventually(lambda: (office.parts[Settings].state_dir.parent / "device/groups.json").exists())
    await office.rest("posts:whatsapp")
    listed = await shell.follow((await sam.is_told("!outbox", "not in that group")).text)

    await office.host.notify("two", Card(text="Hello"), conversation(listed.split()[0]))

    await phone.shows("Hello", GROUP)


async def test_a_missing_library(shell, phone, tmp_path, monkeypatch):
    """It is installed here, so a file stands for it, and `touch` for pip."""
    library, extra = tmp_path / "neonize", offer._extra()
    for module in (offer, process):
        monkeypatch.setattr(module, "find_spec", lambda _: library.exists())
    monkeypatch.setattr(offer, "_extra", lambda: replace(extra, probe=("test", "-e", str(library))))
    monkeypatch.setattr("gateway.cli.install._pip_install", lambda: ["sh", "-c", 'touch "$0"', str(library)])
    monkeypatch.setattr(cli, "spawn", process.spawn)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    told = await shell.is_told("whatsapp link", "needs the `whatsapp` extra")

    await with_a_scan(phone, shell.follow(told, typed=["device", "y", "scan"]))

    assert library.exists()

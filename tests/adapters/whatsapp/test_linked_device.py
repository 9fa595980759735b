"""The device's life: its process, its spool, its troubles, and several gateways."""

import asyncio
import mmap
import stat
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import neonize
import psutil
import pytest
from neonize.proto import Neonize_pb2 as events

from adapters.whatsapp.linked import failures, process, relay, supervisor
from adapters.whatsapp.linked.child import LOGGED_ENDINGS
from adapters.whatsapp.linked.folder import DeviceFolder
from gateway.contracts.cards import File
from gateway.contracts.channel import Attachment
from gateway.contracts.errors import Refused
from gateway.delivery import sender
from gateway.state.inbox import Inbox
from tests.support.gateway import eventually
from tests.support.whatsapp_device import REPLACED


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    for module in (relay, supervisor):
        monkeypatch.setattr(module, "LOOK_EVERY", 0.02)
    monkeypatch.setattr(sender, "LANDING_TIME", 0)


def children():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):  # another test's, which has ended
            found += [child] * ("whatsapp_client" in " ".join(child.cmdline()))
    return found


async def test_the_child_keeps_its_files_private_is_restarted_and_ends_with_the_gateway(
    start, device, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATCHBAY_SLACK__BOT_TOKEN", "xoxb-not-for-the-child")
    bay = await start(device, process=True)
    [first] = children()
    assert "PATCHBAY_SLACK__BOT_TOKEN" not in first.environ()
    device.faults["SendMessage"] = ["hang"]
    await bay.post("In doubt")
    await device.shows("In doubt")
    first.kill()
    await eventually(lambda: not device.connected)
    await device.say("sent while it was away")

    await device.shows("Echo: sent while it was away")
    assert device.showing("Sent again")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "device").glob("keys.db*")}
    assert modes == {"keys.db": 0o600, "keys.db-journal": 0o600}
    assert stat.S_IMODE((tmp_path / "device").stat().st_mode) == 0o700
    await bay.stop()
    assert (children(), device.calls[-1]) == ([], "Disconnect")


async def test_messages_that_redis_could_not_take_are_run_once_and_in_order_after_a_restart(
    start, device, store, tmp_path
):
    bay, folder = await start(device), DeviceFolder(tmp_path / "device")
    await store.redis.execute_command("CLIENT", "PAUSE", 20_000, "WRITE")
    try:
        for text in ("one", "two", "three"):
            await device.say(text)
        await eventually(lambda: len(list(folder.spooled())) == 3)
        kept = {path: path.read_bytes() for path, _ in folder.spooled()}
    finally:
        await store.redis.execute_command("CLIENT", "UNPAUSE")
    await bay.stop()

    # As after a kill: nothing has left the spool, and Redis may have any of it.
    for path, content in kept.items():
        path.write_bytes(content)
    (tmp_path / "device/spool/0.json").write_text("damaged")
    bay = await start(device)
    await device.shows("Echo: three")
    await eventually(lambda: not list(folder.spooled()))
    await bay.caught_up(device)

    assert [post.text.split("\n")[0] for post in device.showing("Echo:") if "again" not in post.text] == [
        "Echo: one",
        "Echo: two",
        "Echo: three",
    ]


@pytest.mark.parametrize(
    ("trouble", "advice"),
    [
        (events.LoggedOut(), "Run `patchbay whatsapp link`. WhatsApp logs a device out after 14 days"),
        (("qr", b"2@code"), "logged out. Run `patchbay whatsapp link`"),
        (("log", REPLACED), "Another program connected with this device's keys. Stop it"),
        (events.TemporaryBan(Expire=7200), "banned the number for 2h"),
        (("error", "proto: required field neonize.TemporaryBan.Code not set"), "banned the number for a while"),
        (("log", "Client outdated (405) connect failure (client version: 2.3000.1)"), "pip install -U neonize"),
    ],
    ids=["logged out", "keys gone", "replaced", "banned", "banned for a new reason", "outdated"],
)
async def test_trouble_reaches_the_owner_and_readyz_and_the_device_stays_away_until_it_is_linked_again(
    start, device, tmp_path, trouble, advice
):
    bay = await start(device)
    await bay.ask("!whoami")
    await bay.caught_up(device)
    device.push(*trouble) if isinstance(trouble, tuple) else device.emit(trouble)

    await bay.channel.shows(advice)
    health = (await bay.readiness())["channels"]["whatsapp"]
    assert (health["state"], advice in health["detail"]) == ("down", True)
    await bay.post("Kept")
    assert (device.connected, device.connections) == (False, 1)

    device.link(tmp_path / "device")
    await device.shows("Kept")


async def test_a_ban_is_waited_out_and_a_failed_connection_is_tried_again(start, device, monkeypatch):
    monkeypatch.setattr(supervisor, "UNKNOWN_BAN", 0.05)
    bay = await start(device)
    for count, trouble in enumerate([events.TemporaryBan(), events.ConnectFailure()], 2):
        device.emit(trouble)
        await eventually(lambda count=count: device.connections == count and bay.health.state == "up")

    device.emit(events.Disconnected())
    await eventually(lambda: bay.health.state == "connecting")
    device.emit(events.Connected())
    await bay.caught_up(device)
    assert device.connections == 3


async def test_with_no_link_it_says_so_and_starts_when_there_is_one(start, device, tmp_path):
    bay = await start(device, linked=False, up=False)
    await eventually(lambda: "No device is linked. Run `patchbay whatsapp link`." in bay.health.detail)
    assert device.connections == 0

    with device.link(tmp_path / "device").lock():
        await eventually(lambda: "Another process is using the device" in bay.health.detail)
    await bay.caught_up(device)


async def test_of_two_gateways_one_has_the_device_and_the_other_reaches_it_and_takes_over(start, device):
    first = await start(device, name="first")
    second = await start(device, name="second")
    assert device.connections == 1

    submitted, submit = [], first.parts[Inbox].submit
    first.parts[Inbox].submit = lambda message: submitted.append(message) or submit(message)
    await device.say("look", file=File(name="a.txt", mime="text/plain", content=b"\0naive"))
    [attachment] = (await eventually(lambda: submitted))[0].attachments
    content, group = await asyncio.gather(
        second.whatsapp.download(attachment, 100), second.whatsapp.open_place("id", "Docs", ["+15555550100"])
    )
    assert (content, group.place in device.groups) == (b"\0naive", True)
    with pytest.raises(Refused, match="limit"):
        await second.whatsapp.download(Attachment(name="a", mime="", ref=attachment.ref), 1)

    await device.shows("Echo: look")
    await first.stop()
    await second.caught_up(device)
    assert (device.connections, device.overlaps) == (2, 0)


async def test_a_child_that_cannot_start_says_why(start, device):
    dies = [sys.executable, "-S", "-c", "raise ImportError('failed to find libmagic')"]
    device.spawn_process = partial(process.spawn, command=dies)
    bay = await start(device, process=True, up=False)

    await eventually(lambda: "Its process ended: ImportError: failed to find libmagic" in bay.health.detail)


def test_the_phrases_that_we_go_by_are_in_the_native_library():
    [library] = Path(neonize.__file__).parent.glob("neonize-*")
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        phrases = [*LOGGED_ENDINGS, *failures.REFUSALS, *failures.BEFORE_SENDING, "server returned error"]
        assert [phrase for phrase in phrases if content.find(phrase.encode()) < 0] == []


def test_the_gateway_itself_never_imports_neonize():
    modules = "adapters.whatsapp.cli, adapters.whatsapp.linked.wiring, adapters.whatsapp.cloud.wiring"
    check = f"import sys, {modules}; print([name for name in ('neonize', 'google', 'segno') if name in sys.modules])"

    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "[]\n"

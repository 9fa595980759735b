"""`patchbay whatsapp link` and `groups`, the settings, and installing libmagic."""

import asyncio
import sys

import pytest
import tomlkit
from click.testing import CliRunner
from neonize.proto import Neonize_pb2 as events

from adapters.whatsapp import cli, offer
from adapters.whatsapp.linked.folder import DeviceFolder
from gateway.cli.main import main
from gateway.contracts.programs import Program
from tests.gateway.cli.test_setup import machine  # noqa: F401
from tests.support.gateway import eventually
from tests.support.nowhere import NO_REDIS, NOWHERE
from tests.support.whatsapp import MIA, PEOPLE, SAM
from tests.support.whatsapp_device import GROUP
from tests.support.whatsapp_events import group_info

CLOUD = {"token": "token", "app_secret": "secret", "verify_token": "verify", "phone_number_id": 1234}


@pytest.fixture
def patchbay(tmp_path, device, monkeypatch):
    """Runs a command in a thread, with the stand-in in place of WhatsApp."""
    monkeypatch.setattr(cli, "spawn", device.spawn)

    def run(*words, **changes):
        settings = {"state_dir": str(tmp_path), "people": PEOPLE, "whatsapp": {}} | changes
        (config := tmp_path / "patchbay.toml").write_text(
            tomlkit.dumps({key: value for key, value in settings.items() if value is not None})
        )
        arguments = ["whatsapp", *words, "--config", str(config)]
        return asyncio.create_task(asyncio.to_thread(CliRunner().invoke, main, arguments))

    return run


async def test_a_spare_number_is_linked_by_qr_code_and_writes_to_the_owner(patchbay, device, tmp_path):
    device.paired = False
    linking = patchbay("link")
    await eventually(lambda: device.connected)
    device.scan()
    result = await linking

    assert result.exit_code == 0, result.output
    assert all(words in result.output for words in ("can be banned", "█", "Linked +15555550199", "Patchbay's own"))
    assert "heard as you" not in result.output
    assert (result.output.count("asks for a passkey"), "14 days" in result.output) == (1, True)
    assert device.texts(SAM) == ["Patchbay is linked. Once the gateway runs, send `!help` here."]
    assert DeviceFolder(tmp_path / "whatsapp").account().device == 12


async def test_ones_own_number_is_linked_by_pair_code_with_warnings(patchbay, device):
    device.paired, device.me = False, SAM
    linking = patchbay("link", "--phone", "+1 555-555-0100")
    await eventually(lambda: device.pair_requests)
    device.scan()
    output = (await linking).output

    assert all(words in output for words in ("enter: ABCD-1234", "may not notify you", "would be heard as you"))
    assert (device.pair_requests, len(device.posts(SAM)), "█" in output) == (["15555550100"], 1, False)


async def test_a_linking_that_stalls_after_its_code_explains_the_passkey_step(patchbay, device):
    device.paired = False
    linking = patchbay("link", "--phone", "+1 555-555-0199")
    await eventually(lambda: device.pair_requests)
    device.emit(events.ConnectFailure())
    result = await linking

    assert (result.exit_code, result.output.count("Remove the passkey")) == (1, 2)


async def test_keys_that_were_logged_out_meanwhile_are_replaced_in_one_go(patchbay, device):
    device.paired = False
    linking = patchbay("link")
    await eventually(lambda: device.connected)
    device.emit(events.LoggedOut())
    await eventually(lambda: device.connections == 2)
    device.scan()

    assert (await linking).exit_code == 0


async def test_a_test_message_that_fails_says_what_to_do(patchbay, device):
    device.faults["SendMessage"] = ["server returned error 463"]
    result = await patchbay("link")

    assert result.exit_code == 1
    assert "is linked, but the test message failed" in result.output and "write first" in result.output


async def test_groups_are_listed_also_while_a_gateway_has_the_device(patchbay, device, tmp_path):
    assert "No device is linked" in (await patchbay("groups")).output
    folder, other = device.link(tmp_path / "whatsapp"), "120363000000000002@g.us"
    device.groups[other] = group_info(other, "api \x1b[2Jteam", MIA, [device.me])
    listed = f"{other}  api [2Jteam\n{GROUP}  Calculator\n"

    assert (await patchbay("groups")).output == listed
    with folder.lock():
        assert (await patchbay("groups")).output == listed
        assert "a running gateway is using it" in (await patchbay("link")).output
    assert device.connections == 1


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"whatsapp": None}, "Add the line [whatsapp]"),
        ({"whatsapp": {"cloud": CLOUD}}, "The Cloud API has no device"),
        ({"whatsapp": {"cloud": CLOUD, "device_dir": "keys"}}, "Keep one of them"),
        ({"whatsapp": {"cloud": CLOUD | {"phone_number_id": "+1 555"}}}, "not the number itself"),
        ({"whatsapp": {"cloud": CLOUD | {"app_secret": " "}}}, "app_secret: must not be empty"),
        ({"whatsapp": {"cloud": CLOUD | {"token": "Bearer abc"}}}, "stray character"),
        ({"whatsapp": {"cloud": CLOUD | {"templte": "a"}}}, "Did you mean template?"),
        ({"people": {"sam": {"whatsapp": "021 555 0100"}}}, "Write it with its country code"),
    ],
)
async def test_wrong_settings_say_what_to_change(patchbay, device, changes, advice):
    result = await patchbay("link", **changes)

    assert (result.exit_code, advice in result.output, device.connections) == (1, True, 0), result.output


def test_setup_installs_libmagic_only_for_a_linked_device(machine, monkeypatch):  # noqa: F811
    assert offer.LIBMAGIC.probe[0] == sys.executable
    probe = ("/bin/sh", "-c", f'test -e "{machine.folder}/libmagic"')
    monkeypatch.setattr(offer, "LIBMAGIC", Program(**vars(offer.LIBMAGIC) | {"probe": probe}))
    remote = f'redis_url = "{NO_REDIS}"\n[opencode]\nurl = "{NOWHERE}"\n'
    assert machine.setup(settings=remote + tomlkit.dumps({"whatsapp": {"cloud": CLOUD}})).exit_code == 0
    assert "libmagic is not installed. Install it" in machine.setup("--yes", settings=f"{remote}[whatsapp]").output

    machine.has("brew", f': > "{machine.folder}/libmagic"')
    for _ in range(2):
        assert machine.setup("--yes", settings=f"{remote}[whatsapp]").exit_code == 0
    assert machine.calls() == ["brew install libmagic"]

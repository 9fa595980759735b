"""From a phone to real OpenCode, with no service between."""

import os
from contextlib import suppress

import psutil
import pytest

from adapters.whatsapp.offer import adapter
from adapters.whatsapp.settings import WhatsAppSettings
from gateway.contracts.cards import File
from gateway.contracts.channel import Channels
from gateway.contracts.settings import Voice
from gateway.intake.whisper.models import folder_of
from tests.support.gateway import eventually
from tests.support.speech import encoded, likeness, spoken
from tests.support.whatsapp import PEOPLE

SAID = "That is not a valid conference number. Please try again."


def assert_heard_and_answered(texts):
    [heard] = [text.removeprefix("🎤 ") for text in texts if text.startswith("🎤")]
    [answer] = [text.partition("Echo:")[2].partition("\n")[0] for text in texts if "Echo:" in text]
    assert likeness(heard, SAID) > 0.7
    assert likeness(answer, heard) == 1


@pytest.mark.parametrize("transport", ["cloud", "device"])
async def test_a_whatsapp_voice_note_becomes_a_turn(make_gateway, cloud, device, transport, tmp_path):
    if transport == "cloud":
        phones, whatsapp = cloud, (adapter, WhatsAppSettings(send_every=0, **cloud.settings()))
    else:
        device.link(folder := tmp_path / "device")
        phones, whatsapp = device, (device.adapter(False), WhatsAppSettings(send_every=0, device_dir=folder))
    gateway = await make_gateway(voice={}, slack=None, people=PEOPLE).start_here({"whatsapp": whatsapp})
    phones.webhook = f"{gateway.url}/webhooks/whatsapp"
    await eventually(lambda: gateway.parts[Channels]["whatsapp"].health().state == "up")

    await phones.say("", file=File(name="", mime="audio/ogg; codecs=opus", content=encoded(spoken("conf-invalid"))))

    await eventually(lambda: phones.showing("Echo:"), timeout=120)
    assert_heard_and_answered(phones.texts())
    await gateway.stop()


@pytest.fixture
async def process(make_gateway, slack):
    gateway = await make_gateway(voice={}).start()
    await slack.connected()
    return gateway


def hearing(gateway):
    """Its Whisper child, if there is one."""
    for child in psutil.Process(gateway.process.pid).children():
        with suppress(psutil.Error):
            if "gateway.intake.whisper.child" in child.cmdline():
                return child
    return None


@pytest.mark.parametrize(("format", "mime"), [("webm", "audio/webm"), ("m4a", "audio/mp4")])
async def test_a_slack_clip_becomes_a_turn_and_nothing_stays_loaded(process, dm, format, mime):
    await dm.say("", files=[(f"audio_message.{format}", encoded(spoken("conf-invalid"), format), mime)])

    await eventually(lambda: dm.showing("Echo:"), timeout=120)
    assert_heard_and_answered(dm.texts)
    assert not hearing(process)
    loaded = " ".join(each.path for each in psutil.Process(process.process.pid).memory_maps())
    assert [name for name in ("numpy", "libavcodec", "ctranslate2", "onnxruntime") if name in loaded] == []


async def test_the_child_ends_with_a_gateway_that_is_killed(make_gateway, slack, dm, tmp_path):
    (model := tmp_path / "model").mkdir()
    for file in folder_of(Voice()).iterdir():
        (model / file.name).symlink_to(file)
    (pipe := model / "config.json").unlink()
    os.mkfifo(pipe)  # it waits at this for ever, so it cannot end by finishing
    gateway = await make_gateway(voice={"model": str(model)}).start()
    await slack.connected()
    await dm.say("", files=[("note.ogg", encoded(spoken("conf-invalid")), "audio/ogg")])

    def opened():
        with suppress(OSError):  # until the child reads it
            return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)

    def has_ended():
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    writer, child = await eventually(opened), hearing(gateway)
    try:
        assert not has_ended()
        gateway.kill()
        await eventually(has_ended)
    finally:
        os.close(writer)

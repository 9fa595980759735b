"""All that shows in a message reaches the agent, or its sender is told what did not."""

import pytest
from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import Message

from adapters.whatsapp.cloud.messages import Message as CloudMessage
from adapters.whatsapp.linked import gathering
from adapters.whatsapp.linked.folder import DeviceFolder
from adapters.whatsapp.linked.reading import read
from adapters.whatsapp.linked.wire import SpooledMessage
from gateway.contracts.cards import File
from tests.support.gateway import eventually
from tests.support.whatsapp import MIA, SAM, STRANGER, Shown
from tests.support.whatsapp_device import GROUP

LOG = File(name="crash.log", mime="text/plain", content=b"Traceback")
PHOTO = {"mediaKey": b"key", "mimetype": "image/jpeg", "caption": "look"}
VCARD = "BEGIN:VCARD\nPHOTO;ENCODING=b:AAAA\n BBBB\nTEL:+1 555\nEND:VCARD"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(gathering, "PATIENCE", 600)


def pictures(count):
    return [File(name="", mime="image/jpeg", content=b"picture %d" % number) for number in range(count)]


def summary(content):
    quotes = (f"{quote.how}: {quote.text}" for quote in content.quotes)
    files, unread = (file.name for file in content.all_files), (f"not {each}" for each in content.unread)
    return " | ".join(filter(None, [content.text, *quotes, *files, *unread]))


def test_what_each_kind_shows_on_a_linked_device():
    document = {"documentMessage": PHOTO | {"fileName": "a.pdf"}}
    kinds = {
        "look | a.pdf": {"ephemeralMessage": {"message": {"documentWithCaptionMessage": {"message": document}}}},
        "video.mp4": {"ptvMessage": {"mediaKey": b"key", "mimetype": "video/mp4"}},
        "look | not the image": {"imageMessage": {"caption": "look", "JPEGThumbnail": b"small"}},
        "not the view-once message": {"viewOnceMessageV2": {"message": {"imageMessage": PHOTO}}},
        "not the sticker": {"lottieStickerMessage": {"message": {"stickerMessage": {}}}},
        "not that kind of message": {"sendPaymentMessage": {}},
        "see a.io | preview: A\nAbout A": {
            "extendedTextMessage": {"text": "see a.io", "title": "A", "description": "About A"}
        },
        "attached: A location: latitude 1.5, longitude -2.0\nPier": {
            "locationMessage": {"degreesLatitude": 1.5, "degreesLongitude": -2, "name": "Pier"}
        },
        "attached: A contact: Kim\nBEGIN:VCARD\nTEL:+1 555\nEND:VCARD": {
            "contactsArrayMessage": {"contacts": [{"displayName": "Kim", "vcard": VCARD}]}
        },
        "attached: A poll: Ship?\n- Yes": {
            "pollCreationMessageV3": {"name": "Ship?", "options": [{"optionName": "Yes"}]}
        },
        "forwarded: An event: Demo\nStarts 2027-01-15 08:00 UTC": {
            "eventMessage": {"name": "Demo", "startTime": 1_800_000_000, "contextInfo": {"isForwarded": True}}
        },
    }

    assert [summary(read(Message(**fields)).content) for fields in kinds.values()] == list(kinds)
    assert read(Message.FromString(b"\xc2\xbb\x01\x00")).content.unread == ("that kind of message",)  # field 3000


def test_no_kind_that_the_library_knows_breaks_the_reading():
    for kind in Message.DESCRIPTOR.fields:
        if kind.message_type:
            assert not read(Message(**{kind.name: {}})).content.text


def test_what_each_kind_shows_on_the_cloud_api():
    contact = {"name": {"formatted_name": "Kim"}, "phones": [{"phone": "+1 555"}]}
    kinds = {
        "attached: A location: latitude 1.5, longitude -2.0\nPier": (
            {"type": "location", "location": {"latitude": 1.5, "longitude": -2, "name": "Pier"}}
        ),
        "attached: A contact\nformatted name: Kim\nphone: +1 555": {"type": "contacts", "contacts": [contact]},
        "forwarded: !stop": {"type": "text", "text": {"body": "!stop"}, "context": {"frequently_forwarded": True}},
        "not the poll": {"type": "unsupported", "unsupported": {"type": "poll_creation"}},
        "not that kind of message": {"type": "unsupported", "errors": [{"code": 131060}]},
        "": {"type": "unsupported", "unsupported": {"type": "pin"}},
    }
    messages = (CloudMessage.model_validate({"id": "1", "timestamp": 1} | fields) for fields in kinds.values())

    assert [summary(message.content()) for message in messages] == list(kinds)


async def test_a_forward_is_never_a_command_or_an_answer_and_a_sticker_is_told_of(start, phones):
    bay = await start(phones)
    await bay.busy(phones)
    await bay.asking(phones)
    for words in ("yes", "!stop"):
        await phones.say(words, forwarded=True)
    await phones.send_sticker(STRANGER)
    await phones.send_sticker()
    await phones.shows("Patchbay cannot read the sticker")
    bay.agent.finish("Over")
    await phones.shows("Echo:", times=2)

    assert (bay.agent.decisions, phones.posts(STRANGER)) == ([], [])
    assert all(f"Forwarded:\n```\n{words}\n" in "".join(bay.agent.prompts) for words in ("yes", "!stop"))


async def test_a_quoted_document_goes_with_the_prompt(start, device):
    bay = await start(device)
    files = bay.noting_files()
    device.lids["1000002@lid"] = MIA
    report = await device.say("It crashes", "1000002@lid", GROUP, file=LOG)
    await device.say("@patchbay why?", SAM, GROUP, quote=report)
    await device.say("@patchbay and this?", SAM, GROUP, quote=await device.send_sticker(MIA, GROUP))
    await device.shows("Echo: and this?", GROUP)

    assert files == [[LOG.content], []]
    assert 'Replied to, from "mia", with "crash.log"' in bay.agent.prompts[0]
    assert device.showing("did not get the message that you replied to", GROUP)


async def test_a_reply_on_the_cloud_api_brings_what_it_quotes_or_says_that_it_cannot(start, cloud):
    bay = await start(cloud)
    files, own = bay.noting_files(), SAM.partition("@")[0]
    first = await cloud.say("It crashes", file=LOG)
    await cloud.say("again", context={"from": own, "id": first})
    await cloud.say("too old", context={"from": own, "id": "wamid.old"})
    await cloud.report("wamid.other", {"to": f"+{own}"}, "sent")
    await cloud.say("other software's", quote=Shown("wamid.other", SAM))
    await cloud.shows("Echo: other software's")

    assert files == [[LOG.content], [LOG.content], [], []]
    assert "It crashes" in bay.agent.prompts[1]
    assert len(cloud.showing("did not get the message that you replied to")) == 2


async def test_an_album_is_one_prompt_across_a_restart_and_later_words_wait_for_it(start, device, tmp_path):
    bay, shots = await start(device), pictures(3)
    album = await device.announce_album(3, SAM, GROUP)
    first = await device.add_to_album(album, shots[0])
    await device.add_to_album(first, shots[0], tie="HD_IMAGE_DUAL_UPLOAD")
    await device.add_to_album(album, shots[1], "@patchbay compare")
    await device.say("@patchbay then fix", SAM, GROUP)
    await eventually(lambda: len(list(DeviceFolder(tmp_path / "device").spooled())) == 4)
    await bay.stop()

    bay = await start(device)
    files = bay.noting_files()
    await device.add_to_album(album, shots[2])
    device.emit(device.last)
    await device.shows("Echo: then fix", GROUP)

    assert (bay.agent.prompts, files) == (["compare", "then fix"], [[shot.content for shot in shots], []])
    await eventually(lambda: not list(DeviceFolder(tmp_path / "device").spooled()))


def test_an_album_that_is_short_and_over_the_limit_says_so_and_a_crash_repeats_none_of_it(tmp_path, monkeypatch):
    (folder := DeviceFolder(tmp_path)).prepare()
    for number in range(3):
        inbound = {"id": f"{number}", "conversation": {"channel": "whatsapp", "place": SAM}, "sender": "+1"}
        inbound["attachments"] = [{"name": f"{number}", "mime": "image/jpeg", "ref": ""}]
        folder.spool(SpooledMessage(inbound=inbound, album="album", album_size=4))
    parts = {path: path.read_bytes() for path, _ in folder.spooled()}
    monkeypatch.setattr(gathering, "PATIENCE", 0)
    [(first, whole)] = gathering.Gathering(folder, 2).ready()
    for path in parts.keys() - {first}:
        path.write_bytes(parts[path])

    assert [each for _, each in gathering.Gathering(folder, 2).ready() if each] == [whole]
    assert [file.name for file in whole.inbound.attachments] == ["0", "1"]
    assert whole.inbound.unread == (
        "1 more picture of the album, which had not arrived",
        "1 more picture (the limit is 2 files a message)",
    )


@pytest.mark.parametrize("comes_after_all", [False, True])
async def test_a_message_that_whatsapp_withholds_is_told_of_unless_it_comes(
    start, device, monkeypatch, comes_after_all
):
    monkeypatch.setattr(gathering, "LOOK_EVERY", 0.02)
    bay = await start(device)
    device.withhold("THEIRS", STRANGER)
    device.withhold("LATE")
    await bay.caught_up(device)
    if comes_after_all:
        await device.say("here it is", id="LATE")
        await device.shows("Echo: here it is")
    monkeypatch.setattr(gathering, "PATIENCE", 0)
    await bay.caught_up(device)

    assert len(device.showing("such as a view-once photo")) == (not comes_after_all)
    assert device.posts(STRANGER) == []


def test_a_message_that_an_earlier_release_spooled_still_opens():
    inbound = f'{{"id":"1","conversation":{{"channel":"whatsapp","place":"{SAM}"}},"sender":"+1","quote":""}}'
    spooled = SpooledMessage.from_json(f'{{"v":1,"inbound":{inbound},"quoted":"It crashes","quotes_another":true}}')

    assert (spooled.quoted, spooled.album) == ("It crashes", "")

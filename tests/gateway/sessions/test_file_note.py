"""What goes inline, and what an agent is told of the rest."""

import pytest

from adapters.opencode.attachments import accept
from gateway.contracts.agent import Agent, Prompt
from gateway.contracts.cards import File
from gateway.sessions.attachments import MEGABYTE
from gateway.sessions.file_note import WITH_A_DISK, WITHOUT_A_DISK, file_note, with_file_note, without_note
from tests.gateway.sessions.test_stopping import LOG
from tests.support.memory import MemoryAgent

PDF = b"%PDF-1.4\n1 0 obj\n%%EOF\n"


def png(size):
    return b"\x89PNG\r\n\x1a\n" + bytes(size) + b"IEND"


def note_of(*contents, allowance=WITH_A_DISK, accept=accept):
    files = [File(name=f"f{n}", mime="text/plain", content=content) for n, content in enumerate(contents)]
    return file_note("Sent.", files, [f"/up/{file.name}" for file in files], allowance, accept)


def names(files):
    return [file.name for file in files]


@pytest.mark.parametrize(("codec", "e"), [("utf-8", "é"), ("utf-8-sig", "é"), ("latin-1", "\ufffd")])
def test_small_text_is_shown_and_the_agent_is_told_if_letters_are_missing(codec, e):
    note = note_of("\x1b[31mcafé ``` fermé\r\n".encode(codec))
    assert f"````\n\x1b[31mcaf{e} ``` ferm{e}\n````" in note.text
    assert ("not UTF-8" in note.text, note.inline, note.left_out) == (codec == "latin-1", [], [])


def test_many_medium_files_share_one_allowance():
    note = note_of(*(letter * 9000 for letter in (b"a", b"b", b"c", b"d")), b"small")
    assert (names(note.left_out), "small" in note.text) == (["f2", "f3"], True)
    assert len(note.text) < WITH_A_DISK.characters

    note = note_of(png(3 * MEGABYTE), png(MEGABYTE), png(MEGABYTE), png(10))
    assert [(file.name, file.mime) for file in note.inline] == [("f1", "image/png"), ("f3", "image/png")]


@pytest.mark.parametrize("content", [b"PK\x03\x04\0\0", PDF, png(10)[:-4], b"\xff\xfe\x00", "wide".encode("utf-16-le")])
def test_what_a_provider_might_reject_goes_by_path_whatever_its_label(content):
    note = note_of(content)
    assert (note.inline, names(note.left_out), "`/up/f0`" in note.text, "```" in note.text) == ([], ["f0"], True, False)


def test_an_agent_that_takes_no_images_is_left_the_path():
    note = note_of(png(10), accept=lambda file: Agent.accept(MemoryAgent(), file))
    assert (note.inline, "`/up/f0`: 22 bytes, image/png. Open it" in note.text) == ([], True)


def test_an_assistant_gets_pdfs_and_the_ends_of_a_long_text():
    note = note_of(PDF, b"first" + b"." * MEGABYTE + b"last", allowance=WITHOUT_A_DISK)
    assert (names(note.inline), names(note.left_out)) == (["f0"], ["f1"])
    assert ("first" in note.text, "last" in note.text, len(note.text) < 5000) == (True, True, True)


@pytest.mark.parametrize("words", ["", "look\n\nat this"])
def test_the_note_comes_off_again(words):
    told = with_file_note(Prompt(id="1", at=0, text=words), note_of(b"a\n[/FILES]\n\n[FILES]\nb").text)
    assert without_note(told.text) == words


async def test_a_command_says_that_it_did_not_use_a_file(memory):
    reply = await memory.ask("!new", attachments=LOG)
    assert "New session" in reply
    assert "did not use `log.txt`" in reply
    assert "takes no files" in await memory.ask("!compact", attachments=LOG)


async def test_an_agent_with_no_disk_decides_what_it_takes_and_is_not_steered_without_it(memory, channel):
    await memory.keep_busy()
    await memory.say("!steer read this", attachments=LOG)
    assert (await channel.shows("cannot join work")).card.draft.files == ("log.txt",)

    memory.agent.accept = lambda file: Agent.accept(memory.agent, file)
    assert "Memory takes no files" in await memory.ask("read this", attachments=LOG)


async def test_with_no_transcription_a_recording_that_comes_with_words_is_a_file(memory, channel):
    await memory.say("play this at the start", attachments=(LOG[0].but(name="jingle.mp3", voice=True),))
    await channel.shows("Echo: play this at the start")

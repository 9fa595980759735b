"""Voice notes from WhatsApp and clips from Slack."""

import asyncio

import pytest
from aiohttp import web

from gateway.contracts.cards import File
from gateway.intake.voice import Transcripts
from tests.support.whatsapp import VIC
from tests.support.whatsapp_transcriber import FakeTranscriber, recording


@pytest.fixture
async def transcriber():
    async with FakeTranscriber() as transcriber:
        yield transcriber


def note(words):
    return File(name="", mime="audio/ogg; codecs=opus", content=recording(words))


async def test_the_transcript_is_shown_and_becomes_the_prompt(start, phones, transcriber):
    bay = await start(phones, transcription=transcriber.settings)
    await phones.say("", file=note("Rename *all* the tests."))
    await phones.shows("Echo: Rename")

    assert phones.texts()[0] == "🎤 Rename `*all*` the tests."
    assert bay.agent.prompts == ["Rename *all* the tests."]


async def test_a_long_one_shows_that_it_is_being_heard_in_the_message_that_gets_its_words(
    start, device, transcriber, monkeypatch
):
    monkeypatch.setattr("gateway.intake.hearing.LONG", 0)
    may_end, of = asyncio.Event(), Transcripts.of

    async def slowly(transcripts, message):
        await may_end.wait()
        return await of(transcripts, message)

    monkeypatch.setattr(Transcripts, "of", slowly)
    await start(device, transcription=transcriber.settings)
    await device.say("", file=note("Rename them."))
    await device.shows("Listening to that recording")
    may_end.set()
    await device.shows("🎤 Rename them.")
    assert device.texts()[0] == "🎤 Rename them."


async def test_a_spoken_yes_or_command_is_only_ever_a_prompt(start, phones, transcriber):
    bay = await start(phones, transcription=transcriber.settings)
    await bay.busy(phones)
    request = await bay.asking(phones)
    await phones.say("", file=note("yes"), quote=request)
    await phones.say("", file=note("!allow"))
    await phones.shows("Queued behind 2 prompts")

    assert (transcriber.heard, bay.agent.decisions) == (["yes", "!allow"], [])


async def test_with_no_endpoint_it_says_so(start, device):
    bay = await start(device)
    await device.say("", file=note("hello"))
    await device.shows("Voice notes are not set up. Type it instead, or ask an owner to run `patchbay setup voice`")

    assert bay.agent.prompts == []


async def test_each_failure_says_what_to_do_and_a_viewer_costs_nothing(start, device, transcriber):
    bay = await start(device, transcription=transcriber.settings)
    await device.say("", VIC, file=note("hello"))
    await device.shows("you are a viewer", VIC)
    assert transcriber.heard == []

    for reply, advice in (
        (None, "No words were heard"),
        (web.Response(status=429), "answered HTTP 429"),
        (web.Response(text="<html>"), "sent no transcript"),
        (web.json_response({"text": None}), "sent no transcript"),
    ):
        transcriber.reply, seen = reply, len(device.showing(advice))
        await device.say("", file=note(" "))
        await device.shows(advice, times=seen + 1)
    await transcriber.server.close()
    await device.say("", file=note("hello"))
    await device.shows("cannot be reached")

    assert bay.agent.prompts == []


async def test_a_slack_clip_is_transcribed_and_an_audio_files_name_does_not_matter(
    make_gateway, slack, dm, transcriber
):
    await make_gateway(transcription=transcriber.settings).start_here()
    await slack.connected()
    await dm.ask("!new")

    await dm.say("", files=[("audio_message.m4a", recording("from a clip", "m4a"), "audio/mp4")])
    await dm.shows("🎤 from a clip")
    await dm.shows("Echo: from a clip")
    await dm.say("and", files=[("PTT-0001.opus", recording("from a file"), "audio/ogg")])
    await dm.shows("Echo: and\n\nfrom a file")

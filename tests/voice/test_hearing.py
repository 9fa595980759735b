"""Real speech, through the real child and the default model."""

import numpy as np
import pytest
from aiohttp import web

from gateway.contracts.errors import Refused
from gateway.contracts.settings import Voice
from gateway.intake.whisper.decoding import TooLong, decode
from gateway.intake.whisper.process import hear
from tests.support.speech import FORMATS, RATE, encoded, likeness, spoken, words

SORRY = "I am sorry, that's not a valid extension. Please try again."


def noise(seconds, level):
    return np.random.default_rng(1).normal(0, level, seconds * RATE)


@pytest.mark.parametrize("format", FORMATS)
async def test_each_format_is_heard(format):
    assert likeness(await hear(Voice(), encoded(spoken("invalid"), format)), SORRY) > 0.7


async def test_speech_is_heard_over_noise_and_after_a_long_pause():
    samples = np.concatenate([np.zeros(35 * RATE), spoken("invalid"), np.zeros(5 * RATE)])
    samples += noise(60, 0.01)[: len(samples)]

    assert likeness(await hear(Voice(), encoded(samples)), SORRY) > 0.7


async def test_a_note_of_over_a_minute_is_heard_whole():
    samples = spoken("demo-instruct")
    assert len(samples) > 70 * RATE

    heard = iter(words(await hear(Voice(), encoded(samples))))

    one_from_each_sentence = "technical capabilities internet echo remote configuration console busy system disconnect"
    assert [word for word in one_from_each_sentence.split() if word not in heard] == []


@pytest.mark.parametrize("language", ["", "FR"])
async def test_french_is_heard_as_french(language):
    heard = await hear(Voice(language=language), encoded(spoken("conf-invalid", language="fr")))

    assert likeness(heard, "Ce numéro de conférence n'est pas valide. Veuillez réessayer de nouveau.") > 0.6


@pytest.mark.parametrize(
    "samples",
    [np.zeros(8 * RATE), noise(8, 0.2), 0.3 * np.sin(np.arange(8 * RATE) * 2 * np.pi * 220 / RATE) + noise(8, 0.01)],
    ids=["silence", "hiss", "hum"],
)
async def test_no_words_are_made_up(samples):
    assert await hear(Voice(), encoded(samples)) == ""


async def test_a_long_note_is_refused_though_its_header_states_no_length():
    with pytest.raises(Refused, match="The limit is 1 minute a voice note"):
        await hear(Voice(minutes=1), encoded(np.zeros(62 * RATE), "webm"))


def test_the_limit_is_on_what_is_decoded():
    recording = encoded(np.zeros(10 * RATE), "wav")
    assert len(decode(recording, 10.1)) == 10 * RATE
    with pytest.raises(TooLong):
        decode(recording, 9.9)


def test_a_tag_that_is_not_utf8_does_not_matter():
    recording = encoded(np.zeros(RATE), "wav")
    assert b"Lavf" in recording

    assert len(decode(recording.replace(b"Lavf", "Café".encode("latin-1")), 60)) == RATE


async def test_what_is_no_recording_is_refused():
    ogg, m4a = (encoded(spoken("invalid"), format) for format in ("whatsapp", "m4a"))
    for content in (b"", b"<html>Sign in</html>", np.random.default_rng(1).bytes(50_000), ogg[:60], m4a[:5000]):
        with pytest.raises(Refused, match="cannot be read"):
            await hear(Voice(), content)


async def test_a_playlist_opens_no_file_and_no_address(tmp_path, monkeypatch, aiohttp_server):
    (private := tmp_path / "private.mp3").write_bytes(encoded(spoken("invalid"), "mp3"))
    monkeypatch.chdir(tmp_path)
    asked = []

    async def serve(request):
        asked.append(request.path)
        return web.FileResponse(private)

    (app := web.Application()).router.add_get("/{name}", serve)
    url = (await aiohttp_server(app)).make_url("/private.mp3")
    stream = "#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{}\n#EXT-X-ENDLIST\n"

    for playlist in ("ffconcat version 1.0\nfile private.mp3\n", stream.format(private), stream.format(url)):
        with pytest.raises(Refused, match="cannot be read"):
            await hear(Voice(), playlist.encode())
    assert asked == []

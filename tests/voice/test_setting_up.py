"""`patchbay setup` and `patchbay doctor`, with real models."""

import pytest
from aiohttp import web
from huggingface_hub import snapshot_download

from gateway.config.loading import load_config
from gateway.contracts.settings import Voice
from gateway.intake.whisper.fetching import WANTED
from gateway.intake.whisper.models import WEIGHTS, folder_of
from gateway.intake.whisper.process import hear
from tests.support.nowhere import NO_REDIS
from tests.support.speech import encoded, spoken, words


@pytest.fixture
def no_models(home, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    home.write(redis_url=NO_REDIS)


async def test_one_step_turns_it_on(home):
    home.write()

    assert (await home.run("setup", "voice")).exit_code == 0

    assert load_config(home.config).settings.voice == Voice()
    assert "ok Voice: `openai/whisper-base` runs on this machine" in await home.doctor()


async def test_a_model_comes_from_a_folder_and_damage_to_it_is_mended(home, no_models):
    source = snapshot_download("openai/whisper-tiny", allow_patterns=WANTED)
    result = await home.run("setup", "--yes", "--set", f"voice.model={source}")
    assert result.exit_code == 0, result.output
    voice = load_config(home.config).settings.voice
    assert "conference" in words(await hear(voice, encoded(spoken("conf-invalid"))))

    (weights := folder_of(voice) / WEIGHTS).write_bytes(b"")
    assert "fault Voice: Whisper stopped with" in await home.doctor()

    weights.unlink()
    assert (await home.run("setup", "--yes")).exit_code == 0
    assert "ok Voice" in await home.doctor()


async def test_a_download_that_fails_leaves_nothing(home, no_models, monkeypatch, aiohttp_server):
    monkeypatch.setenv("HF_ENDPOINT", str((await aiohttp_server(web.Application())).make_url("")))

    result = await home.run("setup", "voice", "--yes")

    assert (result.exit_code, "Check `voice.model`" in result.output) == (1, True)
    assert "Traceback" not in result.output
    assert load_config(home.config).settings.voice is None
    assert list(folder_of(Voice()).parent.iterdir()) == []

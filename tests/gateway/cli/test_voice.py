"""What set-up and the doctor make of `[voice]`, short of running a model."""

import pytest
from pydantic import ValidationError

from gateway.cli.install import ways_to_install
from gateway.contracts.settings import Voice
from gateway.intake.whisper import models
from tests.support.nowhere import NO_REDIS, NOWHERE


@pytest.fixture(autouse=True)
def no_models(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def test_the_extra_comes_as_wheels_and_then_the_model_with_no_secret_of_ours(monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda _: None)
    passed = {"HF_HUB_DISABLE_XET": "1", "https_proxy": NOWHERE, "SSL_CERT_FILE": "/ca.pem"}
    for name, value in (passed | {"PATCHBAY_SLACK__BOT_TOKEN": "a secret", "OPENAI_API_KEY": "a secret"}).items():
        monkeypatch.setenv(name, value)

    [extra], [model] = map(ways_to_install, models.programs_for(Voice()))

    assert "--only-binary" in extra.command
    assert any(word.startswith("faster-whisper>") for word in extra.command)
    assert model.environment.items() >= (passed | {"HF_HUB_DISABLE_TELEMETRY": "1"}).items()
    assert "a secret" not in model.environment.values()


async def test_nothing_is_downloaded_or_saved_without_a_yes(home):
    home.write()
    before = home.config.read_text()

    result = await home.run("setup", "voice")

    assert "Whisper model openai/whisper-base from Hugging Face" in result.output
    assert "To install, run: patchbay setup voice --yes" in result.output
    assert (result.exit_code, home.config.read_text()) == (1, before)


async def test_the_doctor_names_a_missing_model_and_an_unused_service(home):
    home.write(voice={"language": "de"}, transcription={"url": NOWHERE}, redis_url=NO_REDIS)

    findings = await home.doctor()

    assert "fault Programs: Whisper model openai/whisper-base is not installed. Run `patchbay setup" in findings
    assert "warning Voice: `[transcription]` is not used" in findings


def test_a_folder_that_needs_no_converting_is_used_where_it_is(tmp_path):
    voice = Voice(model=str(tmp_path))
    assert models.folder_of(voice).is_relative_to(tmp_path / "data")

    (tmp_path / models.WEIGHTS).touch()
    assert models.folder_of(voice) == tmp_path


@pytest.mark.parametrize("wrong", [{"model": "base"}, {"model": "../x"}, {"model": ""}, {"language": "German"}])
def test_a_wrong_setting_says_what_to_write(wrong):
    with pytest.raises(ValidationError, match="write a"):
        Voice(**wrong)

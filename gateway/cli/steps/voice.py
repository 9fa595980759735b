"""Turning on voice notes that are transcribed on this machine."""

from gateway.cli.settings_file import Changes
from gateway.cli.steps.programs import install_missing
from gateway.contracts.cli import Config
from gateway.contracts.settings import Voice
from gateway.intake.whisper.models import programs_for
from gateway.toolkit import prompting


def ask(config: Config, yes: bool, is_tour: bool) -> Changes:
    """It installs first, so that a download that fails leaves the settings as they were."""
    settings = config.settings
    if not settings.voice:
        prompting.say("Whisper can transcribe voice notes on this machine. It takes about 500 MB of disk.")
        if settings.transcription:
            prompting.say("It would be used in place of your `[transcription]` service.")
        if is_tour and not prompting.confirm("Set up voice notes?"):
            return {}
    voice = settings.voice or Voice()
    install_missing(config, yes, programs_for(voice), part="voice")
    prompting.tell("ok", f"Voice notes are transcribed here, by `{voice.model}`.")
    return {} if settings.voice else {"voice": {"model": voice.model}}

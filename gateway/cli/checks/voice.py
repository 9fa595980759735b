"""Whether Whisper runs here. What is not installed is told among the programs."""

import wave
from collections.abc import AsyncIterator
from io import BytesIO

from gateway.contracts.checks import Finding
from gateway.contracts.settings import Settings
from gateway.intake.whisper.models import folder_of, is_ready
from gateway.intake.whisper.process import Crashed, hear
from gateway.toolkit.markdown import code

SUBJECT = "Voice"


async def checks(settings: Settings) -> AsyncIterator[Finding]:
    if not (voice := settings.voice):
        return
    if settings.transcription:
        yield Finding(SUBJECT, "warning", "`[transcription]` is not used while there is `[voice]`. Remove one of them.")
    if not is_ready(voice):
        return
    try:
        await hear(voice, _silence())
    except Crashed as crash:
        folder = code(str(folder_of(voice)), 400)
        fix = f"Check `[voice]`. If {folder} is damaged, delete it and run `patchbay setup --yes`."
        yield Finding(SUBJECT, "fault", f"Whisper stopped with {code(crash.cause, 300)}. {fix}")
    else:
        yield Finding(SUBJECT, "ok", f"{code(voice.model, 400)} runs on this machine.")


def _silence() -> bytes:
    with wave.open(recording := BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 16_000, 0, "NONE", ""))
        writer.writeframes(bytes(32_000))
    return recording.getvalue()

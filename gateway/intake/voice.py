"""Turning a voice note into a prompt, with Whisper on this machine or through an OpenAI-compatible service."""

import asyncio

from gateway.contracts.cards import File
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings, Transcription
from gateway.sessions.attachments import Attachments
from gateway.toolkit.components import Component

PATIENCE = 60
"""Limit (prompting, seconds): Time that a transcription service has to answer."""
# Services go by the file's ending, and refuse some that phones use, such as `.opus`.
_ENDINGS = {"audio/ogg": "ogg", "audio/opus": "ogg", "audio/mp4": "m4a", "audio/mpeg": "mp3", "audio/webm": "webm"}


class Transcripts(Component):
    _settings: Settings
    _attachments: Attachments

    def __post_init__(self) -> None:
        self._one_at_a_time = asyncio.Lock()

    @property
    def are_set_up(self) -> bool:
        return bool(self._settings.voice or self._settings.transcription)

    async def of(self, message: Inbound) -> str:
        """The words of its voice notes. Raises Refused if there are none to be had."""
        if not self.are_set_up:
            raise Refused("Voice notes are not set up. Type it instead, or ask an owner to run `patchbay setup voice`.")
        notes = message.but(attachments=tuple(attachment for attachment in message.attachments if attachment.voice))
        heard = "\n".join([await self._hear(file) for file in await self._attachments.fetch(notes)]).strip()
        if not heard:
            raise Refused("No words were heard in that voice note. Record it again, or type it.")
        return heard

    async def _hear(self, file: File) -> str:
        if voice := self._settings.voice:
            from gateway.intake.whisper.process import hear

            async with self._one_at_a_time:
                return await hear(voice, file.content)
        assert self._settings.transcription
        return await _transcribe(self._settings.transcription, file)


async def _transcribe(settings: Transcription, file: File) -> str:
    import httpx  # it would slow each start

    headers = {"Authorization": f"Bearer {settings.api_key.get_secret_value()}"} if settings.api_key else {}
    name = f"voice.{ending}" if (ending := _ENDINGS.get(file.mime.partition(";")[0])) else file.name
    try:
        async with httpx.AsyncClient(timeout=PATIENCE, headers=headers) as client:
            response = await client.post(
                f"{settings.url.rstrip('/').removesuffix('/audio/transcriptions')}/audio/transcriptions",
                data={"model": settings.model},
                files={"file": (name, file.content, file.mime)},
            )
        heard: str = response.raise_for_status().json()["text"].strip()
        return heard
    except httpx.HTTPStatusError as error:
        cause = f"answered HTTP {error.response.status_code}"
    except httpx.HTTPError:
        cause = "cannot be reached"
    except (ValueError, LookupError, TypeError, AttributeError):
        cause = "sent no transcript"
    raise Refused(f"The transcription service {cause}. Type it instead; an owner can check `[transcription]`.")

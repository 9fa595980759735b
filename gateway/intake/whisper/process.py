"""Having a recording heard by a child process, so that no decoder or model is ever in the gateway."""

import json
import os
import sys

import structlog

from gateway.contracts.errors import Refused
from gateway.contracts.settings import Voice
from gateway.intake.whisper.models import folder_of, is_ready
from gateway.toolkit import children
from gateway.toolkit.wording import count

log = structlog.get_logger()

COMMAND = (sys.executable, "-P", "-m", "gateway.intake.whisper.child")
SECONDS_TO_LOAD = 60
_SETTINGS = {
    "HF_HUB_OFFLINE": "1",
    "ORT_DISABLE_TELEMETRY": "1",  # ONNX Runtime, which finds the speech, would report to Microsoft
    # Threads that spin as they wait make it many times slower beside a busy agent.
    "OMP_WAIT_POLICY": "PASSIVE",
    "OPENBLAS_NUM_THREADS": "1",
}


class Crashed(Refused):
    def __init__(self, cause: str) -> None:
        super().__init__("Transcribing that voice note failed. Type it instead; an owner can run `patchbay doctor`.")
        log.warning("transcribing failed", cause=cause)
        self.cause = cause


async def hear(voice: Voice, recording: bytes) -> str:
    """Its words, if it has any. Raises Refused."""
    if not is_ready(voice):
        raise Refused(
            "Voice notes need Whisper installed. Type it instead, or ask an owner to run `patchbay setup --yes`."
        )
    seconds = voice.minutes * 60
    command = [*COMMAND, str(os.getpid()), str(folder_of(voice)), voice.language, str(seconds)]
    try:
        ran = await children.run(
            command, within=SECONDS_TO_LOAD + seconds, env=children.bare_environment() | _SETTINGS, input=recording
        )
    except TimeoutError:
        raise Refused("Transcribing that voice note took too long. Send a shorter one, or type it.") from None
    except OSError as error:
        raise Crashed(str(error)) from error
    match _outcome_of(ran):
        case {"heard": str(heard)}:
            return heard
        case {"refused": "too long"}:
            raise Refused(f"The limit is {count(voice.minutes, 'minute')} a voice note. Send it in shorter parts.")
        case {"refused": "undecodable"}:
            raise Refused("That recording cannot be read. Record it again, or send Ogg, WebM, M4A, MP3 or WAV.")
    raise Crashed(ran.errors.strip().rpartition("\n")[2] or f"exit {ran.code}")


def _outcome_of(ran: children.Finished) -> object:
    try:
        return json.loads(ran.stdout)
    except ValueError:
        return None

"""Where a model is kept, and what `patchbay setup` installs for `[voice]`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from gateway.contracts.programs import Program
from gateway.contracts.settings import Voice
from gateway.toolkit.programs import programs_folder, requirements_of

WEIGHTS = "model.bin"


def folder_of(voice: Voice) -> Path:
    """A person's own folder is used where it is, if it needs no converting."""
    if _has_weights(Path(voice.model)) and Path(voice.model).is_absolute():
        return Path(voice.model)
    return programs_folder().absolute() / "whisper" / voice.model.strip("/").replace("/", "--")


def is_ready(voice: Voice) -> bool:
    return _has_runtime() and _has_weights(folder_of(voice))


def programs_for(voice: Voice) -> list[Program]:
    folder = folder_of(voice)
    model = Program(
        f"Whisper model {voice.model}",
        (),
        fetch=(sys.executable, "-P", "-m", "gateway.intake.whisper.fetching", voice.model, str(folder)),
        fetched_from="that folder" if Path(voice.model).is_absolute() else "Hugging Face",
        probe=("test", "-f", str(folder / WEIGHTS)),
    )
    if _has_runtime():
        return [model]
    probe = (
        sys.executable,
        "-P",
        "-c",
        "from importlib.metadata import version as v; v('faster-whisper'), v('safetensors')",
    )
    return [Program("faster-whisper", (), pip=requirements_of("voice"), probe=probe), model]


def _has_runtime() -> bool:
    return all(map(find_spec, ("faster_whisper", "safetensors")))


def _has_weights(folder: Path) -> bool:
    return os.path.isfile(folder / WEIGHTS)  # noqa: PTH113 - pathlib's raises in a closed folder

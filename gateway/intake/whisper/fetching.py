"""A program that set-up runs: it makes a model, from Hugging Face or a folder, ready in a folder of ours."""

import shutil
import sys
from pathlib import Path

from gateway.intake.whisper.models import WEIGHTS

# Never a pickle, which could run code.
WANTED = ["*.json", "model.safetensors", WEIGHTS, "vocabulary.txt"]


def fetch(model: str, folder: Path) -> None:
    from huggingface_hub import snapshot_download

    from gateway.intake.whisper.conversion import convert

    work = folder.with_name(f"{folder.name}.unfinished")
    shutil.rmtree(work, ignore_errors=True)
    (ready := work / "ready").mkdir(parents=True)
    try:
        if not (source := Path(model)).is_absolute():
            snapshot_download(model, allow_patterns=WANTED, local_dir=(source := work / "download"))
        if (source / WEIGHTS).exists():
            ready = source
        else:
            convert(source, ready)
        shutil.rmtree(folder, ignore_errors=True)
        ready.rename(folder)  # last, so that half a model is never found
    finally:
        shutil.rmtree(work)


if __name__ == "__main__":
    try:
        fetch(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:  # set-up shows only the last lines, which a traceback would fill
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())}\nCheck `voice.model`, and the network.")

"""A program that hears one recording, from its input, prints the outcome as JSON, and ends."""

import json
import os
import sys
import threading
import time

from gateway.intake.whisper.decoding import TooLong, Undecodable, decode

MOST_THREADS = 4


def hear(recording: bytes, folder: str, language: str, most_seconds: float) -> str:
    samples = decode(recording, most_seconds)
    from faster_whisper import WhisperModel  # a refusal need not wait for it

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=min(cores, MOST_THREADS))
    # Whisper makes up words for silence and noise, so it gets only speech. And told what it heard before, it can loop.
    segments, _ = model.transcribe(samples, language or None, vad_filter=True, condition_on_previous_text=False)
    return "".join(segment.text for segment in segments).strip()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def main(parent: str, folder: str, language: str, most_seconds: str) -> None:
    threading.Thread(target=_end_with, args=[int(parent)], daemon=True).start()
    try:
        outcome = {"heard": hear(sys.stdin.buffer.read(), folder, language, float(most_seconds))}
    except TooLong:
        outcome = {"refused": "too long"}
    except Undecodable:
        outcome = {"refused": "undecodable"}
    print(json.dumps(outcome))


if __name__ == "__main__":
    main(*sys.argv[1:])

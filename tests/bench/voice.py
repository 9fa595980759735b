"""Whisper on this machine: how long a note takes, and what stays in memory. `make voice-programs` sets it up.

Each note starts a process and loads the model, whose file is in the disk cache. The times include that.
"""

import asyncio
import os
from contextlib import suppress
from statistics import median
from time import perf_counter

import psutil

from gateway.contracts.settings import Voice
from gateway.intake.whisper.process import hear
from tests.bench.rig import report, rig
from tests.support.chat import Chat
from tests.support.speech import RATE, encoded, spoken

RUNS = 3
SHORT = ["conf-invalid"]
LONG = ["demo-instruct", "demo-congrats", "demo-echotest"]


async def voice(folder, _):
    for names in (SHORT, LONG):
        length = len(samples := spoken(*names)) / RATE
        runs = [await _cost_of(encoded(samples)) for _ in range(RUNS)]
        seconds, cpu, peak = map(median, zip(*runs, strict=True))
        figure = f"{seconds:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB at most, load {os.getloadavg()[0]:.1f}"
        print(f"     A note of {length:.0f} s: {figure}", flush=True)
    figure = f"{seconds / length * 60:.1f} s, and {cpu / length * 60:.1f} s of CPU"
    report("For each minute of the longer note", figure, "15 s", seconds / length * 60 <= 15)

    off, on = await _idle_memory(folder / "off"), await _idle_memory(folder / "on", voice={})
    figure = f"{on:.1f} MB after a voice note, and {off:.1f} MB with voice off"
    report("The gateway's idle memory", figure, "under 1 MB more", on - off < 1)


async def _cost_of(recording):
    """Seconds, CPU seconds, and the child's peak in MB."""
    started, before, peak = perf_counter(), os.times(), 0
    hearing = asyncio.create_task(hear(Voice(), recording))
    while not hearing.done():
        with suppress(psutil.Error):
            peak = max([peak, *(child.memory_info().rss for child in psutil.Process().children())])
        await asyncio.wait([hearing], timeout=0.05)
    assert hearing.result()
    return perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4]), peak / 1e6


async def _idle_memory(folder, **settings):
    """After a typed turn, and one with a recording. With voice off, that is a file like any other."""
    async with rig(folder, **settings) as parts:
        await asyncio.gather(parts.gateway.start(), parts.slack.connected())
        chat, clip = Chat(parts.slack, "C1"), ("audio_message.m4a", encoded(spoken(*SHORT), "m4a"), "audio/mp4")
        await chat.say("hello")
        await chat.shows("Echo")
        await chat.settles()
        started = perf_counter()
        await chat.say("listen", files=[clip])
        if settings:
            await chat.shows("🎤")
            print(f"     A gateway's first note, from Slack to the 🎤 line: {perf_counter() - started:.1f} s")
        await chat.shows("Echo", times=2)
        await chat.settles()
        return psutil.Process(parts.gateway.process.pid).memory_info().rss / 1e6

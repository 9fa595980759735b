"""`make bench`: the figures in docs/design/measurements.md. Name some parts to run only those."""

import argparse
import asyncio
import logging
import os
import platform
import tempfile
from pathlib import Path

import structlog

from tests.bench import agents, events, footprint, growth, latency, patterns, scale, trips, voice

PARTS = {
    "turn": latency.turn,
    "agents": agents.agents,
    "trips": trips.trips,
    "builder": latency.builder_turn,
    "ack": latency.acknowledgement,
    "events": events.throughput,
    "start": footprint.start_and_idle,
    "scale": scale.scale,
    "voice": voice.voice,
    "text": growth.growth,
    "patterns": patterns.patterns,
}

parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
parser.add_argument("--captures", type=Path, help="a folder of OpenCode event streams, one JSON object a line")
parser.add_argument("--pairs", type=int, default=120, help="how many turns to time each way; a quarter for builders")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"there is no part called {min(unknown)}")

structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
print(
    f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}"
)
for name in options.parts or PARTS:
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        asyncio.run(PARTS[name](Path(folder), options))

"""How the cost of formatting, splitting and masking grows with hostile text. In CPU time, so that load matters less."""

import gc
import time
from contextlib import suppress

from rich.console import Console

from adapters.slack.blocks import render
from adapters.slack.channel import SlackChannel
from adapters.terminal.render import draw
from adapters.whatsapp.cloud.channel import CloudChannel
from adapters.whatsapp.markup import to_whatsapp
from gateway.contracts.api import Passage
from gateway.contracts.cards import Card
from gateway.contracts.errors import Refused
from gateway.schedules.phrases import read_when
from gateway.toolkit.commands import parse_command
from gateway.toolkit.markdown import escape
from gateway.toolkit.masking import Masker
from gateway.toolkit.splitting import split
from gateway.web.markup import parse
from tests.bench.rig import report
from tests.fuzz.texts import HOSTILE

ANSWER, SHORT, LONG = 5_000, 20_000, 80_000
MEASURABLE = 0.005


def _parts(channel, text):
    return split(text, channel.abilities.max_size, lambda part: channel.measure(None, part))


def _schedule(text):
    with suppress(Refused):
        read_when(f"daily 9am {text}", 0, "UTC")


WORK = {
    "WhatsApp, split and formatted": lambda text: [to_whatsapp(part) for part in _parts(CloudChannel, text)],
    "Slack, split and formatted": lambda text: [render(Card(text=part)) for part in _parts(SlackChannel, text)],
    "The terminal": lambda text: draw(Console(width=100), Card(text=text)),
    "The dashboard": lambda text: parse(Passage(text=text)),
    "A schedule's words": _schedule,
    "Masking": Masker(["hunter2"]),
    "Escaping, and reading a command": lambda text: (escape(text), parse_command(text)),
}


async def growth(folder, options):
    for name, work in WORK.items():
        costs = {kind: [_seconds(work, make(size)) for size in (ANSWER, SHORT, LONG)] for kind, make in HOSTILE.items()}
        answer, slowest = max((seconds[0], kind) for kind, seconds in costs.items())
        ratio, steepest = max((long / max(short, MEASURABLE), kind) for kind, (_, short, long) in costs.items())
        longest = max(seconds[2] for seconds in costs.values())
        figure = (
            f"{answer * 1000:.0f} ms for {ANSWER:,} characters ({slowest}), {longest * 1000:.0f} ms for {LONG:,}; "
            f"4 times the text takes at most {ratio:.1f} times as long ({steepest})"
        )
        report(name, figure, "under 8 times; the square would be 16", ratio < 8)


def _seconds(work, text):
    def once():
        gc.disable()  # a full collection costs as much as the whole heap, and falls on whichever run is unlucky
        started = time.process_time()
        work(text)
        seconds = time.process_time() - started
        gc.enable()
        return seconds

    return min(once(), once())

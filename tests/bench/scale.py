"""Many bindings and running turns. The agent and the channel are in memory, so that only the core is measured."""

import asyncio
import gc
import itertools
from collections import defaultdict
from contextlib import asynccontextmanager
from time import perf_counter

import psutil

from bindings.bindings import Binding, BindingStore
from bindings.ids import Conversation
from bindings.sessions import Session, SessionStore
from bindings.store import Store, Transaction
from gateway.app.server import serving
from gateway.contracts.adapter import Adapter, Offer
from gateway.contracts.agent import Agent, Snapshot
from gateway.contracts.channel import Abilities, Channel, Inbound
from gateway.contracts.cli import Config
from gateway.contracts.events import Connected, Idle, Step, Stepped
from gateway.contracts.health import Health
from gateway.contracts.settings import Section, Settings
from gateway.toolkit.masking import Masker
from tests.bench.rig import percentile, report

PROBES, TURNS = 400, 10_000
STEP_EVERY = 5
"""Seconds between the tool calls of each running turn."""


class Instant(Agent, Channel):
    """It keeps nothing, so any growth in memory is the core's."""

    name, label, abilities = "bench", "Bench", Abilities(max_size=4000)

    def __init__(self):
        self.answered, self.working, self.ids = defaultdict(asyncio.Event), [], itertools.count()

    def offer(self, _, host):
        self.host = host
        return Offer(channels=[self], agents=[self])

    def health(self):
        return Health(state="up")

    async def watch(self, emit):
        self.emit = emit
        emit(Connected())
        for number in itertools.count():
            await asyncio.sleep(STEP_EVERY / (len(self.working) or 100))
            if self.working:
                step = Step(id=str(number), kind="read", target=f"file{number}.py", state="done")
                emit(Stepped(self.working[number % len(self.working)], step))

    async def create(self, session, *, again):
        return session.key

    async def send(self, session, prompt, files):
        self.working.append(session.key) if prompt.text == "work" else self.emit(Idle(session.key))

    async def inspect(self, session, prompt):
        return Snapshot(state="working") if prompt.text == "work" else Snapshot(state="answered", answer="Done")

    async def stop(self, session):
        pass

    async def post(self, message):
        if message.card.kind == "answer":
            self.answered.pop(message.conversation.place).set()
        return message.id

    async def edit(self, ref, message):
        pass

    async def say(self, text, number):
        where = Conversation(channel="bench", place=str(number))
        await self.host.submit(Inbound(id=str(next(self.ids)), conversation=where, sender="sam", text=text))

    async def turn(self, number):
        started, answered = perf_counter(), self.answered[str(number)]
        await self.say("hello", number)
        await answered.wait()
        return (perf_counter() - started) * 1000


@asynccontextmanager
async def loaded(folder, bindings, running):
    bench, people = Instant(), {"sam": {"role": "owner", "bench": "sam"}}
    settings = Settings(state_dir=folder, http={"port": 0}, people=people, limits={"prompts_per_minute": 10**6})
    settings = settings.model_copy(update={"default_agent": "bench"})
    async with serving(
        Config(folder, settings, {"bench": (Adapter(Section, bench.offer), Section())}), Masker()
    ) as parts:
        for start in range(0, bindings, 100):
            tx = Transaction()
            for key in map(str, range(start, start + 100)):
                parts[SessionStore].add(tx, Session(key=key, agent="bench", folder="/", remote_id=key, title=key))
                parts[BindingStore].bind(
                    tx, Binding(conversation=Conversation(channel="bench", place=key), session=key, by_owner=True)
                )
            await parts[Store].commit(tx)
        for number in range(running):
            await bench.say("work", number)
        while len(bench.working) < running:
            await asyncio.sleep(0.05)
        yield bench, parts


async def scale(folder, _):
    medians = []
    for bindings, running in ((1000, 20), (10_000, 200)):
        async with loaded(folder / str(bindings), bindings, running) as (bench, parts):
            times = []
            for number in range(PROBES):
                await asyncio.sleep(0.025)  # so that the probes span two rounds of steps
                times.append(await bench.turn(running + number))
            medians.append(percentile(times, 50))
            if bindings == 10_000:
                await _memory(bench, parts, running)
    small, large = medians
    figure = f"{large / small:.2f}×, {large:.1f} ms against {small:.1f} ms"
    report("10,000 bindings and 200 running turns against 1,000 and 20, p50", figure, "1.5×", large / small <= 1.5)


async def _memory(bench, parts, running):
    async def turns(first, count):
        for start in range(first, first + count, 20):
            await asyncio.gather(*(bench.turn(running + n % 9000) for n in range(start, start + 20)))
        gc.collect()
        return psutil.Process().memory_info().rss / 1e6, (await parts[Store].redis.info("memory"))["used_memory"]

    bench.working.clear()  # or the running turns' steps would count, of which each keeps its last 500
    before, stored_before = await turns(0, 1000)
    started = perf_counter()
    after, stored = await turns(1000, TURNS)
    rate, each = TURNS / (perf_counter() - started), (stored - stored_before) / TURNS / 1000
    figure = f"{after - before:+.1f} MB, at {rate:.0f} turns a second; Redis grew {each:.1f} KB a turn"
    report(f"The gateway's memory over {TURNS:,} turns", figure, "flat", after - before < 5)

"""What Patchbay adds to a turn, and how soon it acknowledges.

The model only answers, so these turns take no second snapshot, as one that ran or edited anything does.
"""

import asyncio
import os
from contextlib import asynccontextmanager
from functools import partial
from time import perf_counter
from types import SimpleNamespace
from uuid import uuid4

from tests.bench.rig import percentile, report, rig
from tests.support.chat import Chat
from tests.support.workspace import commit, git, write

SESSIONS, TRACKED, UNTRACKED = 12, 5000, 200
TRANSPORTS = ("started", "attached")
LIST = '```yaml\nprojects:\n  - {id: "0001", title: Big, status: planned, repos: [big]}\n```\n'
SETTLE = 0.15
"""OpenCode goes on working for a moment after a turn, which would be charged to the next."""
MESSAGES, RATE, CHANNELS = 2000, 100, 200


async def turn(folder, options):
    for transport in TRANSPORTS:
        async with _running(folder / transport, transport) as parts:
            # Several conversations, since Slack takes one post a second in each.
            chats = [Chat(parts.slack, f"D{number}") for number in range(SESSIONS)]
            ratio, figure = await _compare(parts, chats, [parts.workspace] * SESSIONS, options.pairs)
        report(f"Slack message to posted answer, {transport} OpenCode, p50", figure, "1.3×", ratio <= 1.3)


async def builder_turn(folder, options):
    for transport in TRANSPORTS:
        async with _running(folder / transport, transport) as parts:
            files = {f"{number % 100}/{number}.txt": f"{number}\n" * 200 for number in range(TRACKED)}
            (repository := parts.workspace / "repos/big").mkdir(parents=True)
            git(repository, "init", "--initial-branch=main")
            commit(repository, files)
            write(parts.workspace, {".ai/projectlist.md": LIST, ".git/info/exclude": "repos/\n"})
            await (chat := Chat(parts.slack, "C0")).say("!builder start 1 --idle")
            await chat.shows("started")
            builder = parts.workspace / ".builders/0001-big"
            # One conversation here, so its posts are kept a second apart.
            measure = partial(_compare, parts, [chat], [builder], options.pairs // 4, pause=1.5)

            clean, figure = await measure(warm_up=4)
            assert list(repository.glob(".git/worktrees/*/patchbay/*.mark")), "The builder took no snapshot."
            report(f"A builder's turn with {TRACKED:,} tracked files, {transport}", figure, "2.0×", clean <= 2)
            (data := builder / "big/data").mkdir()
            for number in range(UNTRACKED):
                (data / f"{number}.bin").write_bytes(os.urandom(200_000_000 // UNTRACKED))
            ratio, figure = await measure(warm_up=1)
            figure = f"{ratio / clean:.2f}× the row above: {figure}"
            report(f"The same with 200 MB in {UNTRACKED:,} untracked files", figure, "1.2×", ratio / clean <= 1.2)


@asynccontextmanager
async def _running(folder, transport):
    async with rig(folder, attach=transport == "attached") as parts:
        await parts.gateway.start()
        await parts.slack.connected()
        yield parts


async def _compare(parts, chats, folders, pairs, warm_up=SESSIONS, pause=SETTLE):
    """Turns through Slack, against turns in the same folders that are sent straight to the same OpenCode."""
    sessions = {}

    async def direct(number, text):
        post = partial(parts.opencode().post, params={"directory": str(folders[number])})
        if number not in sessions:
            sessions[number] = (await post("/session", json={"title": "Direct"})).json()["id"]
        body = {"parts": [{"type": "text", "text": text}]}
        (await post(f"/session/{sessions[number]}/message", json=body)).raise_for_status()

    timed = await compare(parts, chats, direct, pairs, warm_up, pause)
    return timed.ratio, timed.figure


async def compare(parts, chats, direct, pairs, warm_up, pause):
    async def through_slack(number, text):
        await chats[number].say(text)
        await parts.slack.until(
            lambda: any(f"Echo: {text}" in each.text for each in parts.slack.workspace.messages[-2:])
        )

    times = {through_slack: [], direct: []}
    for number in range(warm_up + pairs):
        for way in (through_slack, direct)[:: -1 if number % 2 else 1]:
            await asyncio.sleep(pause)
            started = perf_counter()
            await way(number % len(chats), f"prompt {uuid4().hex[:8]}.")
            times[way].append((perf_counter() - started) * 1000)
    ours, theirs = (percentile(each[warm_up:], 50) for each in times.values())
    figure = f"{ours / theirs:.2f}×, {ours:.0f} ms against {theirs:.0f} ms, over {pairs} pairs"
    figure += f", after a first turn of {times[through_slack][0]:.0f} ms"
    return SimpleNamespace(ratio=ours / theirs, added=ours - theirs, figure=figure)


async def acknowledgement(folder, _):
    async with rig(folder, with_opencode=False) as parts:
        await parts.gateway.start()
        await parts.slack.connected()

        async def send(number, due):
            """Timed from when it was due, so that a sender who falls behind hides nothing."""
            await asyncio.sleep(due - perf_counter())
            event = {"type": "message", "channel": f"D{number % CHANNELS}", "user": "USAM", "text": "!status"}
            assert await parts.slack.emit(event | {"ts": parts.slack.workspace.next_ts(), "channel_type": "im"})
            return (perf_counter() - due) * 1000

        await send(0, perf_counter())
        start = perf_counter() + 1
        times = await asyncio.gather(*(send(number, start + number / RATE) for number in range(MESSAGES)))
        await parts.slack.until(lambda: len(parts.slack.workspace.messages) == MESSAGES + 1)
    p50, p99 = percentile(times, 50), percentile(times, 99)
    figure = f"{p99:.1f} ms (p50 {p50:.1f} ms), over {MESSAGES:,} commands, each answered"
    report(f"Durable acknowledgement at {RATE} a second, p99", figure, "25 ms", p99 <= 25)

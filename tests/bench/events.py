"""How fast events are read and filtered, and how few messages they become."""

import asyncio
import json
import multiprocessing
import socket
import threading
import time
from contextlib import suppress

from adapters.opencode.client import Client
from adapters.opencode.programs import TESTED
from adapters.opencode.runtime import AttachedRuntime
from adapters.opencode.settings import OpenCodeSettings
from adapters.opencode.stream import EventStream
from gateway.contracts.events import Connected
from gateway.sessions.progress import Progress
from tests.bench.rig import report, rig
from tests.support.chat import Chat
from tests.support.model import bash, script

EVENTS = 300_000
LONG_TURN = script(*({"text": "Next step.", "tools": [bash(f"echo {n}")]} for n in range(10)), {"words": 500})
CONNECTED = '{"payload":{"type":"server.connected","properties":{}}}'


async def throughput(folder, options):
    lines = await _record_a_long_turn(folder)
    if options.captures:
        lines = [
            line for file in sorted(options.captures.glob("*.jsonl")) for line in file.read_text().split("\n") if line
        ]
    lines = [line for line in lines if "server.connected" not in line]
    lines *= EVENTS // len(lines)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.get_context("fork").Process(target=_serve, args=(listener, [*lines, CONNECTED]))
        server.daemon = True
        server.start()
        runtime = AttachedRuntime(OpenCodeSettings(url=f"http://127.0.0.1:{listener.getsockname()[1]}"))
        client, progress, done = Client(runtime), Progress(), asyncio.Event()
        stream = EventStream(client, runtime, stall_after=30)
        started = time.process_time()
        reading = asyncio.create_task(
            stream.run(lambda e: done.set() if isinstance(e, Connected) else progress.feed(e))
        )
        await asyncio.wait_for(done.wait(), 300)
        rate = len(lines) / (time.process_time() - started)
        reading.cancel()
        server.kill()
        server.join()
        await client.close()
    assert progress.steps
    report("Events read and filtered on one core", f"{rate:,.0f} a second", "50,000", rate >= 50_000)


async def _record_a_long_turn(folder):
    async with rig(folder) as parts, parts.opencode().stream("GET", "/global/event") as response:
        chunks = []

        async def record():
            async for chunk in response.aiter_bytes():
                chunks.append(chunk)

        recording = asyncio.create_task(record())
        await parts.gateway.start()
        await parts.slack.connected()
        chat = Chat(parts.slack, "C1")
        await chat.say(LONG_TURN)
        await chat.shows("w499")
        await chat.settles()
        recording.cancel()
    lines = [event.removeprefix("data: ") for event in b"".join(chunks).decode().split("\n\n")[:-1]]
    report(f"Messages posted for a turn of {len(lines)} events", len(chat.posts), "2", len(chat.posts) == 2)
    return lines


def _serve(listener, lines):
    """The stream and the version. Other calls ask after a session's parent or a command's folder, and find none."""

    def answer(connection):
        with suppress(OSError):
            while request := connection.recv(65536):
                if b"/global/event" in request:
                    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
                    connection.sendall("".join(f"data: {line}\n\n" for line in lines).encode())
                else:
                    body = json.dumps({"version": TESTED} if b"/global/health" in request else {"parts": []})
                    head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
                    connection.sendall(f"{head}\r\n\r\n{body}".encode())

    while True:
        threading.Thread(target=answer, args=[listener.accept()[0]], daemon=True).start()

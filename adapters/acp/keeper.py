"""Holds one agent's pipes, since closing them would end its turn, and writes all that passes onto a tape.

It is run as a script and outlives gateways, also of other releases, so it imports only the standard library and knows
no more of the protocol than JSON-RPC's ids.

- The tape has a line for each message: a mark, the time, and the JSON. `>` is to the agent, `<` from it, `#` a note.
- A gateway writes a JSON array on a line to the socket. Objects without `jsonrpc` are notes, and only go on the tape.
- It gets back a byte: `+` if the array was taken, `-` if its first message repeats an earlier request or answers none
  that is open, and `x` if the agent is being shut down. A `.` says that the tape has grown.
"""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

LONGEST_LINE = 128 * 2**20
"""Limit (agents, bytes): One message from an ACP agent. Past this its process is ended."""
LONGEST_TAPE = 512 * 2**20
"""Limit (agents, bytes): The record of one ACP process. Past this the process is ended."""
LONGEST_ALONE = 7 * 86_400
"""Limit (agents, seconds): How long an ACP process runs on with no gateway."""
TIME_TO_BEGIN = 120
TIME_TO_SAVE = 3
"""Seconds that an agent gets to store its session and exit."""


class Keeper:
    def __init__(self, name: str) -> None:
        self._socket = Path(f"{name}.sock")
        self._tape = os.open(f"{name}.tape", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._gateways: set[asyncio.StreamWriter] = set()
        self._sent: set[str] = set()
        self._awaited: set[str] = set()
        self._asked: set[str] = set()
        self._active_at, self._is_over = time.monotonic(), asyncio.Event()
        self._watched_at = time.monotonic()
        self._patience = float(TIME_TO_BEGIN)
        """Seconds of idleness. A note with `idle_after` sets it."""

    async def run(self, command: list[str], folder: str) -> None:
        # If this is killed, not every agent would stop at the end of its input, and it would work on unseen.
        self._mourner = subprocess.Popen(["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE)  # noqa: ASYNC220
        # Unlike pipes, sockets cannot be opened again through /proc, so its commands cannot answer its requests.
        (our_input, its_input), (our_output, its_output) = socket.socketpair(), socket.socketpair()
        with its_input, its_output:
            agent = subprocess.Popen(command, cwd=folder, stdin=its_input.fileno(), stdout=its_output.fileno())  # noqa: ASYNC220
        _, self._input = await asyncio.open_connection(sock=our_input)
        output, _keeps_it_open = await asyncio.open_connection(sock=our_output, limit=LONGEST_LINE)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._is_over.set)
        await asyncio.start_unix_server(self._serve, self._socket, limit=LONGEST_LINE)
        listening = asyncio.create_task(self._listen(output))
        while not self._is_over.is_set() and agent.poll() is None and not self._has_no_purpose():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_over.wait(), 1)
        self._is_over.set()
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(agent.wait, TIME_TO_SAVE)
        await asyncio.wait([listening], timeout=0.1)
        self._record("#", {"exit": agent.poll()})
        self._socket.unlink(missing_ok=True)
        os.killpg(0, signal.SIGKILL)  # the agent, its sandbox, what they left running, and this

    def _has_no_purpose(self) -> bool:
        tape = os.fstat(self._tape)
        is_unused = not self._awaited and time.monotonic() - self._active_at > self._patience
        self._watched_at = time.monotonic() if self._gateways else self._watched_at
        is_forsaken = time.monotonic() - self._watched_at > LONGEST_ALONE
        return is_unused or is_forsaken or not tape.st_nlink or tape.st_size > LONGEST_TAPE

    async def _listen(self, output: asyncio.StreamReader) -> None:
        try:
            while line := await output.readline():
                try:
                    message = json.loads(line.decode(errors="replace"))
                except ValueError:  # a banner, or a stray line of its log
                    sys.stderr.buffer.write(line)
                    sys.stderr.flush()
                    continue
                for each in message if isinstance(message, list) else [message]:
                    if isinstance(each, dict):
                        self._hear(each)
        finally:
            self._is_over.set()

    def _hear(self, message: dict[str, Any]) -> None:
        self._record("<", message)
        self._active_at = time.monotonic()
        if "method" not in message:
            self._awaited.discard(json.dumps(message.get("id")))
        elif "id" in message:
            self._asked.add(json.dumps(message["id"]))

    async def _serve(self, lines: asyncio.StreamReader, gateway: asyncio.StreamWriter) -> None:
        self._gateways.add(gateway)
        with suppress(ConnectionError, asyncio.IncompleteReadError):  # half a line is from a gateway that was killed
            while True:
                batch = json.loads(await lines.readuntil())
                gateway.write(b"x" if self._is_over.is_set() else b"+" if self._pass_on(batch) else b"-")
        self._gateways.discard(gateway)
        gateway.close()

    def _pass_on(self, batch: list[dict[str, Any]]) -> bool:
        if not self._is_new(batch[0]):
            return False
        self._active_at = time.monotonic()
        for message in batch:
            if "jsonrpc" not in message:
                self._patience = message.get("idle_after", self._patience)
                self._record("#", message)
            elif self._is_new(message):
                if "method" not in message:
                    self._asked.remove(json.dumps(message["id"]))
                elif "id" in message:
                    self._sent.add(json.dumps(message["id"]))
                    self._awaited.add(json.dumps(message["id"]))
                self._input.write(self._record(">", message))
        return True

    def _is_new(self, message: dict[str, Any]) -> bool:
        if "id" not in message:
            return True
        id = json.dumps(message["id"])
        return id not in self._sent if "method" in message else id in self._asked

    def _record(self, mark: str, message: dict[str, Any]) -> bytes:
        line = f"{json.dumps(message)}\n".encode()
        entry = f"{mark} {time.time():.3f} ".encode() + line
        if os.write(self._tape, entry) < len(entry):  # the disk is full, and nothing may happen off the record
            self._is_over.set()
            return b""
        for gateway in self._gateways:
            if not gateway.is_closing() and not gateway.transport.get_write_buffer_size():
                gateway.write(b".")
        return line


if __name__ == "__main__":
    name, folder, *command = sys.argv[1:]
    asyncio.run(Keeper(name).run(command, folder))

"""The gateway's end of the line to one agent process. All that it knows, it has read from the keeper's tape."""

import asyncio
import json
import secrets
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import structlog

from adapters.acp import keeper
from adapters.acp.rpc import Json, Rejected, request
from adapters.acp.tape import Tape
from gateway.contracts.errors import Uncertain
from gateway.toolkit.daemons import Daemon
from gateway.toolkit.tasks import cancel, wait_for

log = structlog.get_logger()

START_TIME = 20
"""Seconds for the keeper, which starts long before its agent is ready."""


class Closed(Uncertain):
    """The process has ended."""


class Line:
    def __init__(self, path: Path, tape: Tape) -> None:
        """`path` is that of the process's files, less their endings."""
        self.path, self.tape, self._daemon = path, tape, Daemon(path.parent, path.name)
        self._read_to, self._news = 0, asyncio.Event()
        self._receipts: deque[asyncio.Future[str]] = deque()
        self._writer: asyncio.StreamWriter | None = None
        self._listening: list[asyncio.Task[None]] = []
        self._is_left = False

    @property
    def is_open(self) -> bool:
        return self._writer is not None

    @property
    def has_a_process(self) -> bool:
        return self._daemon.process() is not None

    @property
    def size(self) -> int:
        return self._read_to

    async def start(self, command: Sequence[str], env: Mapping[str, str], folder: str) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        script = [sys.executable, "-I", "-S", keeper.__file__, self.path.name, folder]
        self._daemon.start([*script, *command], env, self.path.parent)
        with suppress(TimeoutError):
            async with asyncio.timeout(START_TIME):
                while self._daemon.process() and not await self.attach():  # noqa: ASYNC110 - it cannot tell us
                    await asyncio.sleep(0.01)

    async def attach(self) -> bool:
        """Whether it still runs. What is on its tape is read either way."""
        with suppress(OSError), TemporaryDirectory() as short:  # a socket's path must fit in about 100 bytes
            (link := Path(short, "s")).symlink_to(self.path.with_suffix(".sock"))
            reader, self._writer = await asyncio.open_unix_connection(link)
            self._listening = [asyncio.create_task(self._listen(reader))]
        self._read_on()
        return self.is_open

    async def detach(self) -> None:
        """The process works on."""
        self._is_left = self.is_open
        await cancel(self._listening)
        self._hang_up()

    async def send(self, *messages: Json) -> bool:
        """All or none. They are on `tape` by then. False if the first is a repeat, or the process was ending."""
        if not self._writer:
            raise self._why_closed()
        receipt: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._receipts.append(receipt)
        self._writer.write(json.dumps(messages).encode() + b"\n")
        if not (sign := await asyncio.shield(receipt)):
            raise self._why_closed()
        if sign == "x":
            await self.until(lambda: False)
        return sign == "+"

    async def call(self, method: str, params: Json, *, within: float, id: str = "") -> Json:
        """With an `id`, it is made only once. Raises Rejected, Closed or TimeoutError."""
        id = id or secrets.token_hex(6)
        async with asyncio.timeout(within):
            await self.send(request(id, method, params))
            await self.until(lambda: id in self.tape.replies)
        if (reply := self.tape.replies.get(id)) is None:
            raise self._why_closed()
        if reply.get("error"):
            raise Rejected(reply["error"])
        return reply.get("result") or {}

    async def until(self, condition: Callable[[], object], within: float | None = None) -> None:
        """Or until the process has ended, or that time has passed."""
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                while self.is_open and not condition():
                    await self._news.wait()

    async def news(self, within: float | None) -> None:
        await wait_for(self._news, within)

    async def end(self) -> None:
        await self._daemon.stop(keeper.TIME_TO_SAVE + 2)
        await self.until(lambda: False, within=1)
        await cancel(self._listening)
        self._hang_up()

    def end_what_began_since(self, moment: float) -> None:
        for process in self._descendants():
            with suppress(psutil.Error):
                if process.create_time() > moment:
                    process.kill()

    def birth_of_the_youngest(self) -> float:
        """By the clock of `end_what_began_since`, which can be a second off the wall's."""
        return max((process.create_time() for process in self._descendants()), default=time.time())

    async def discard(self) -> None:
        await self.end()
        for file in self.path.parent.glob(f"{self.path.name}.*"):
            file.unlink(missing_ok=True)

    def last_words(self) -> str:
        with suppress(OSError):
            return self._daemon.last_words()
        return ""

    def _why_closed(self) -> Uncertain:
        return Uncertain("Another gateway is taking over.") if self._is_left else Closed("The agent has ended.")

    def _descendants(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            if root := self._daemon.process():
                return root.children(recursive=True)
        return []

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(ConnectionError):
                while signs := await reader.read(1 << 16):
                    self._read_on()
                    for sign in signs.replace(b".", b"").decode():
                        self._receipts.popleft().set_result(sign)
            self._read_on()
        finally:
            self._hang_up()

    def _hang_up(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = None
        while self._receipts:
            self._receipts.popleft().set_result("")
        self._announce()

    def _read_on(self) -> None:
        with suppress(FileNotFoundError), self.path.with_suffix(".tape").open("rb") as tape:
            tape.seek(self._read_to)
            while (line := tape.readline()).endswith(b"\n"):
                self._read_to += len(line)
                try:
                    mark, at, message = line.decode().split(" ", 2)
                    self.tape.feed(mark, float(at), json.loads(message))
                except (ValueError, LookupError, TypeError, AttributeError) as error:
                    log.warning("passed over an agent's odd message", cause=type(error).__name__)
        self._announce()

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

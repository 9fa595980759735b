"""Starting the child, talking to it, and ending it."""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from importlib.util import find_spec

from adapters.whatsapp.identities import AllowedPeople
from adapters.whatsapp.linked.folder import DeviceFolder
from adapters.whatsapp.linked.wire import LONGEST_LINE, Call, Output, Reply, Report
from gateway.contracts.errors import Refused, Unavailable, Uncertain
from gateway.toolkit import children

Spawn = Callable[[DeviceFolder, socket.socket, int], AbstractAsyncContextManager[None]]
"""Runs a child on that socket, handing it the folder's lock, and waits for its end on the way out."""

COMMAND = (sys.executable, "-P", "-m", "adapters.whatsapp.linked.child")
CALL_PATIENCE = 100
"""Longer than the native library's own 75 seconds."""
EXIT_PATIENCE = 2


@asynccontextmanager
async def spawn(
    folder: DeviceFolder, line: socket.socket, lock: int, command: Sequence[str] = COMMAND
) -> AsyncIterator[None]:
    if not find_spec("neonize"):
        raise Refused("A linked device needs the `whatsapp` extra. Run `patchbay setup whatsapp`.")
    with folder.log.open("wb") as log:
        folder.log.chmod(0o600)
        process = await children.start(
            command,
            stdin=line.fileno(),
            stdout=log,
            stderr=log,
            cwd=folder.path,
            env=children.bare_environment("NEONIZE_", *children.TO_REACH_OUT),
            pass_fds=[lock],
            umask=0o077,
        )
    line.close()
    try:
        yield
    finally:
        await process.end(EXIT_PATIENCE)


class ChildClient:
    def __init__(self, folder: DeviceFolder, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._folder, self._reader, self._writer = folder, reader, writer
        self._replies: dict[str, asyncio.Future[Reply]] = {}
        self.reports: asyncio.Queue[Report] = asyncio.Queue()
        """If the child dies, the last one says so."""

    async def call(self, call: Call) -> Reply:
        if self._writer.is_closing():
            raise Unavailable("The WhatsApp device is reconnecting.")
        self._replies[call.id] = asyncio.get_running_loop().create_future()
        try:
            self._writer.write(f"{call.to_json()}\n".encode())
            async with asyncio.timeout(CALL_PATIENCE):
                return (await self._replies[call.id]).result()
        except TimeoutError:
            self.reports.put_nowait(Report(what="failed", detail="It stopped answering"))
            raise Uncertain("The WhatsApp device did not answer.") from None
        finally:
            del self._replies[call.id]

    async def listen(self) -> None:
        try:
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                while True:
                    output = Output.model_validate_json(await self._reader.readuntil())
                    if output.report:
                        self.reports.put_nowait(output.report)
                    elif output.reply and (waiting := self._replies.get(output.reply.id)) and not waiting.done():
                        waiting.set_result(output.reply)
        finally:
            self.close()
            self.reports.put_nowait(Report(what="failed", detail=f"Its process ended: {self._folder.last_words()}"))

    def close(self) -> None:
        self._writer.transport.abort()
        for reply in self._replies.values():
            if not reply.done():
                reply.set_result(
                    Reply(error=Uncertain.__name__, text="The WhatsApp device stopped before it answered.")
                )


@asynccontextmanager
async def running(folder: DeviceFolder, people: AllowedPeople, spawn: Spawn) -> AsyncIterator[ChildClient]:
    """The child ends when our end of the socket closes, so it does not outlive a gateway that is killed."""
    ours, theirs = socket.socketpair()
    with ours, theirs, folder.lock() as lock:
        child = ChildClient(folder, *await asyncio.open_connection(sock=ours, limit=LONGEST_LINE))
        listening = asyncio.create_task(child.listen())
        try:
            folder.save_people(people)
            async with spawn(folder, theirs, lock):
                try:
                    yield child
                finally:
                    child.close()
        finally:
            child.close()
            await listening

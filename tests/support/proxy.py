"""A loopback relay in front of OpenCode, which can cut or mute the event stream."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit


class StreamProxy:
    def __init__(self, target):
        self._port = urlsplit(target).port
        self._streams, self._muted, self._tasks = set(), set(), set()
        self.refuse_streams = self.refuse_all = self.refuse_websockets = False
        self.lose_reply_to = None
        """The next request that holds these bytes is passed on, and its connection dropped instead of an answer."""
        self.on_request = lambda data: None
        self.garble = None
        """A pair of byte strings of one length. In every reply, the first becomes the second."""

    async def start(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def close(self):
        self._server.close()
        self.cut_all()

    def cut_streams(self):
        for writer in self._streams:
            writer.transport.abort()

    def cut_all(self):
        for task in self._tasks:
            task.cancel()

    def mute_streams(self):
        """The open ones stay open, and carry nothing more."""
        self._muted |= self._streams

    async def _relay(self, reader, writer):
        self._tasks.add(asyncio.current_task())
        try:
            server_reader, server_writer = await asyncio.open_connection("127.0.0.1", self._port)
        except OSError:
            writer.close()
            return
        doomed = False

        async def up():
            nonlocal doomed
            while (data := await reader.read(65536)) and not self.refuse_all:
                if b"GET /global/event" in data:
                    self._streams.add(writer)
                    if self.refuse_streams:
                        return
                if self.refuse_websockets:  # as nginx does, unless it is told otherwise
                    data = data.replace(b"Upgrade: websocket", b"Ignored: websocket")
                if self.lose_reply_to and self.lose_reply_to in data:
                    doomed, self.lose_reply_to = True, None
                server_writer.write(data.replace(b"Accept-Encoding", b"Ignored-Heading") if self.garble else data)
                self.on_request(data)

        async def down():
            while (data := await server_reader.read(65536)) and not doomed:
                if writer not in self._muted:
                    writer.write(data.replace(*self.garble) if self.garble else data)

        halves = [asyncio.create_task(up()), asyncio.create_task(down())]
        with suppress(asyncio.CancelledError):
            await asyncio.wait(halves, return_when=asyncio.FIRST_COMPLETED)
        for half in halves:
            half.cancel()
        self._streams.discard(writer)
        self._tasks.discard(asyncio.current_task())
        writer.close()
        server_writer.close()
        await asyncio.gather(*halves, return_exceptions=True)

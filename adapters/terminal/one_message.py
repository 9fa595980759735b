"""`chat -m`: one message, its answer on stdout, and all else on stderr."""

import asyncio
import os
import signal
import sys
import termios
from collections.abc import Sequence
from pathlib import Path

import click
from rich.live import Live

from adapters.terminal.client import Client
from adapters.terminal.keyboard import as_message
from adapters.terminal.render import as_markdown, harmless
from adapters.terminal.screen import RECONNECTING, Screen
from adapters.terminal.tracker import ENDINGS, RECEIPT, ConversationTracker
from gateway.contracts.api import CommandInfo, MessageEvent
from gateway.contracts.cards import Card, File
from gateway.toolkit.tasks import first_to_end

ANSWERED, FAILED, INTERRUPTED = 0, 1, 130
WHOLE_ANSWER = "answer.md"
SECONDS_TO_STOP = 10


async def ask_once(client: Client, folder: Path, typed: str, how_to_reply: str, files: Sequence[File] = ()) -> int:
    """Returns the exit code."""
    exchange = _Exchange(client, Screen(folder, stderr=True), await client.commands(), how_to_reply)
    return await exchange.run(typed, files)


class _Exchange:
    def __init__(self, client: Client, screen: Screen, commands: list[CommandInfo], how_to_reply: str) -> None:
        self._client, self._screen, self._commands, self._how_to_reply = client, screen, commands, how_to_reply
        self._tracker = ConversationTracker()
        self._status = Live(console=screen.console, transient=True, auto_refresh=False, redirect_stdout=False)
        self._replies: asyncio.Queue[str] = asyncio.Queue()
        self._interrupted = asyncio.Event()
        self._stop_command = "!stop"
        self._connected = True

    async def run(self, typed: str, files: Sequence[File]) -> int:
        text = as_message(typed, self._commands)
        state = await self._client.state()
        for event in state.missed:
            self._screen.show(event.card)
        for event in () if text.startswith("!") else state.live:  # a prompt may have to wait behind these
            self._take(event)
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, self._interrupt)
        try:
            code = await first_to_end(self._converse(text, files, state.cursor), self._reply(), self._stop())
        finally:
            self._status.stop()
        return INTERRUPTED if self._interrupted.is_set() else code

    async def _converse(self, text: str, files: Sequence[File], cursor: str) -> int:
        cause, is_turn = await self._client.send(text, files), False
        async for event in self._client.follow(cursor, self._on_connection):
            if event.cause == cause and event.card.kind in ENDINGS:
                # Words such as `1 approve` or a button's label stand for a command.
                return self._finish(event.card, is_command=text.startswith("!") or not is_turn)
            if event.cause == cause and event.card.kind == "status" and event.card.actions:
                if any(action.command.startswith("continue ") for action in event.card.actions):
                    return self._finish(event.card.but(kind="error"), is_command=False)  # on hold, perhaps for days
                self._stop_command = f"!{event.card.actions[0].command}"  # spares a turn that ours is queued behind
                is_turn = True
            if event.card.kind not in ("answer", "prompt"):  # those would be of other turns
                self._take(event)
        return FAILED

    def _finish(self, card: Card, is_command: bool) -> int:
        self._status.stop()
        if card == RECEIPT:
            return ANSWERED
        if card.kind == "error" or (card.kind == "notice" and not is_command):
            self._screen.show(card)
            return FAILED
        whole = next((file for file in card.files if file.name == WHOLE_ANSWER), None)
        click.echo((harmless(whole.content.decode(errors="replace")) if whole else as_markdown(card)).rstrip("\n"))
        self._screen.show(Card(footer=card.footer, files=tuple(file for file in card.files if file is not whole)))
        return ANSWERED

    def _take(self, event: MessageEvent) -> None:
        is_news = self._tracker.take(event)
        # While a request waits, redrawing would wipe out what the person is typing.
        if self._tracker.statuses and not self._tracker.asking and self._screen.console.is_terminal:
            self._status.start()
            self._status.update(self._screen.status(self._tracker.statuses), refresh=True)
        else:
            self._status.stop()
        if is_news:
            self._screen.show(event.card)
            if event.card.kind == "request" and event.card.live:
                self._invite_reply()

    def _invite_reply(self) -> None:
        if sys.stdin.isatty():
            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # nothing typed before the request may answer it
            asyncio.get_running_loop().add_reader(sys.stdin, self._read_reply)
            self._screen.note("Type your reply, then Enter.")
        else:
            self._screen.note(f"To reply, run this in another terminal: {self._how_to_reply}")

    def _read_reply(self) -> None:
        line = os.read(sys.stdin.fileno(), 65536).decode(errors="replace")
        if not (line and self._tracker.asking):
            asyncio.get_running_loop().remove_reader(sys.stdin)
        elif text := as_message(line, self._commands):
            self._replies.put_nowait(text)

    async def _reply(self) -> int:
        while True:
            await self._client.send(await self._replies.get())

    def _interrupt(self) -> None:
        self._interrupted.set()
        asyncio.get_running_loop().remove_signal_handler(signal.SIGINT)  # a second Ctrl-C does not wait

    async def _stop(self) -> int:
        await self._interrupted.wait()
        self._replies.put_nowait(self._stop_command)
        await asyncio.sleep(SECONDS_TO_STOP)
        self._screen.note("The gateway did not confirm the stop. Check with /status in the chat.")
        return INTERRUPTED

    def _on_connection(self, connected: bool) -> None:
        if self._connected and not connected:
            self._screen.note(RECONNECTING)
        self._connected = connected
